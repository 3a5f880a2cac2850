"""The models being served, and the folder that they follow."""
