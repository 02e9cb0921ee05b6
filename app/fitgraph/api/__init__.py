"""The Python interface. Its names are exported from `fitgraph`."""
