"""Plots. A node reduces its data to a `Chart`; matplotlib is loaded only when one is drawn."""
