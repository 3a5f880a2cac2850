"""Limits on one image, set above what phones and scanners make."""

MAX_IMAGE_PIXELS = 250_000_000
MAX_IMAGE_BYTES = 128 * 2**20
