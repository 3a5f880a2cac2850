"""Version 1 of the API. `python proto/generate.py` writes the other modules here."""
