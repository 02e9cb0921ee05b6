"""Matrices and vectors. A vector counts as a column, and places count from 0."""
