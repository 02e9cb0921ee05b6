"""Use a fitted model."""
