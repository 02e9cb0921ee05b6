"""The graph as an immutable document: its parts, pure edits, file format and layout."""
