"""Lift trials in MuJoCo."""
