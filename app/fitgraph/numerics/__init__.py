"""Least squares, polynomial bases and descent on plain arrays."""
