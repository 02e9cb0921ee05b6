"""A node editor for regression."""

__version__ = "0.1.0"
