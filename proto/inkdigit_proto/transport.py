"""Connection settings on which our server and our client must agree."""

DEFAULT_PORT = 50051

KEEPALIVE_MS = 10_000
"""How often each side pings, to find out that the other has vanished."""
MIN_PING_INTERVAL_MS = KEEPALIVE_MS // 2
"""Pings more frequent than this make the server hang up with `too_many_pings`."""
