r"""Makes any file name one line of harmless, valid text, and gives the name back.

A byte that is not text, or that belongs to a control character, is written as `\x{1b}`.
"""

import os
import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# The braces keep escapes apart from Windows paths such as `scans\x12.png`.
_UNSAFE = re.compile(_CONTROL.pattern + r"|\\(?=x\{[0-9a-f]{2}\})")
_ESCAPE = re.compile(rb"\\x\{([0-9a-f]{2})\}")


def escape(text: str) -> str:
    return _UNSAFE.sub(_escaped, text)


def escape_once(text: str) -> str:
    """Like `escape`, for text that may have been escaped already."""
    return _CONTROL.sub(_escaped, text)


def unescape(text: str) -> str:
    if "\\x{" not in text:
        return text
    return os.fsdecode(_ESCAPE.sub(lambda m: bytes([int(m[1], 16)]), os.fsencode(text)))


def _escaped(character: re.Match[str]) -> str:
    return "".join(f"\\x{{{byte:02x}}}" for byte in os.fsencode(character[0]))
