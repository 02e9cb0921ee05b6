"""The Code Block."""
