"""Run graphs. One evaluator serves the editor, the command line and Python."""
