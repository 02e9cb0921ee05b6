"""Nodes that turn files and typed text into tables."""
