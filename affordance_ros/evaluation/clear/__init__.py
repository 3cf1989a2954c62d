"""A simulated arm clears tables into a tray."""
