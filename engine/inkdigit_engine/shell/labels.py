"""What those who write a dataset's folders and those who read them must agree on."""

import unicodedata

from inkdigit_engine.shell.escaping import escape_once

TEST_FOLDERS = frozenset({"test", "testing"})
VALIDATION_FOLDERS = frozenset({"val", "valid", "validation"})
SPLIT_FOLDERS = TEST_FOLDERS | VALIDATION_FOLDERS | {"train", "training"}

# East Asian keyboards type these for 0 to 9.
_FULL_WIDTH = str.maketrans("０１２３４５６７８９", "0123456789")


def tidy(text: str) -> str:
    """Return the one spelling of a label. macOS stores accents apart from letters."""
    return escape_once(unicodedata.normalize("NFC", text.strip()).translate(_FULL_WIDTH))
