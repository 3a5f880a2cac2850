"""HTTP: the connections, and the routes that are served on them."""
