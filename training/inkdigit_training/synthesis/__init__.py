"""Makes training images: a glyph, written with some pen, on some paper, through some lens."""
