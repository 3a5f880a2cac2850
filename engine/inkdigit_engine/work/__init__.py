"""Spreads images over cores, for the server and the embedded client alike."""
