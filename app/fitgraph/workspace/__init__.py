"""The open document, its undo history, results and recovery, without Qt."""
