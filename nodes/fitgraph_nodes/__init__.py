"""The built-in nodes: a module or package for each category of the palette."""
