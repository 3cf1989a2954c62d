"""Scoring a run's results against labels or against another run."""
