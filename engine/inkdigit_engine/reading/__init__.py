"""Reads whole numbers, rows of them, and pages of rows."""
