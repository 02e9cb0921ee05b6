"""Ways to hand a graph on: scripts, reports, archives and reference pages."""
