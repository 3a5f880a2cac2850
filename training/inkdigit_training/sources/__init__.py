"""Readers for the public data that the built-in models learn from."""
