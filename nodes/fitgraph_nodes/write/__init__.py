"""Nodes that save tables."""
