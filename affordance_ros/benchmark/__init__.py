"""Speed measurements. Nothing here is imported at run time."""
