"""The file formats that we read."""

SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .jpeg .jpg .pbm .pdf .pgm .png .ppm .tif .tiff .webp".split()
)
