"""Limits on one image, set above what phones and scanners make."""

MAX_IMAGE_PIXELS = 250_000_000
MAX_IMAGE_BYTES = 128 * 2**20
MAX_PAGES = 500
"""In one TIFF or PDF file that is read for numbers."""
MAX_PAGE_MARKS = 30_000
"""Separate patches of ink. A page of small print has about 6,000."""
