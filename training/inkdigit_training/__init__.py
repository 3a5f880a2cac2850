"""Datasets, networks, fitting and export."""
