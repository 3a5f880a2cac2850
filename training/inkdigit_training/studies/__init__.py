"""Experiments that `inkdigit study` runs. Each writes a table and pictures."""
