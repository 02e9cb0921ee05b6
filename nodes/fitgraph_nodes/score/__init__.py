"""Measure errors, and choose between models."""
