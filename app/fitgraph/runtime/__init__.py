"""Services for running code: errors, messages, progress, threads and files."""
