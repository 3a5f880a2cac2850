"""Decoding, ink finding and inference. Import the modules by name: this one stays light."""
