"""Answers for many files from a Ray cluster. Needs the `ray` extra."""
