"""The file formats that we read, and how their first bytes tell them apart."""

import re

from inkdigit_engine.errors import ImageError
from inkdigit_engine.result import Cause

_FORMATS = {
    "PNG": (rb"\x89PNG\r\n\x1a\n", ".png"),
    "JPEG": (rb"\xff\xd8\xff", ".jpg .jpeg .jpe .jfif .mpo"),
    # AVIF and HEIC share a container, and may both lead with its general brand.
    "AVIF": (rb"....ftyp(?:avi[fs]|m[is]f1(?:....){1,6}avi[fs])", ".avif"),
    "HEIC": (rb"....ftyp(?:hei[cxms]|hev[cxms]|m[is]f1)", ".heic .heif .hif"),
    "WebP": (rb"RIFF....WEBP", ".webp"),
    "TIFF": (rb"II[*+]\0|MM\0[*+]", ".tif .tiff"),
    "PDF": (rb"%PDF-", ".pdf"),
    "BMP": (rb"BM.{12}[\x0c-\x7c]\0\0\0", ".bmp"),
    "GIF": (rb"GIF8[79]a", ".gif"),
    "PNM": (rb"P[1-6]\s", ".pbm .pgm .ppm .pnm"),
}
_SIGNATURES = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), start) for name, (start, _) in _FORMATS.items()),
    re.DOTALL,
)

SUFFIXES = frozenset(suffix for _, suffixes in _FORMATS.values() for suffix in suffixes.split())
"""For finding files in a folder. Decoding goes by content alone."""


def format_of(data: bytes) -> str:
    """Return the name of the format that the content is in."""
    match = _SIGNATURES.match(data)
    if match and match.lastgroup:
        return match.lastgroup
    if not data:
        raise ImageError(Cause.UNREADABLE, "The file is empty. Copy or export it again.")
    raise ImageError(
        Cause.UNSUPPORTED,
        f"The file is not in a supported image format. Save it as one of {', '.join(_FORMATS)}.",
    )
