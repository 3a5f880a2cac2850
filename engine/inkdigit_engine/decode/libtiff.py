"""Takes over libtiff's error reports, which Pillow leaves to be printed."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import _imaging

_Handler = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p)
# The handler is one for the whole process.
_HANDLER = threading.Lock()


@contextmanager
def errors_raised() -> Iterator[None]:
    """Print nothing, and raise for damage that libtiff decodes past, as it does in a fax."""
    # Where libtiff is linked statically, as on Windows, its handler is out of reach.
    set_handler = getattr(ctypes.CDLL(_imaging.__file__), "TIFFSetErrorHandler", None)
    if set_handler is None:
        yield
        return
    set_handler.argtypes = [ctypes.c_void_p]
    set_handler.restype = ctypes.c_void_p
    sources: list[bytes] = []
    handler = _Handler(lambda source, _template, _values: sources.append(source or b""))
    with _HANDLER:
        previous = set_handler(handler)
        try:
            yield
        finally:
            set_handler(previous)
    if any(b"Decode" in source for source in sources):
        raise ValueError("the compressed pixels are damaged")
