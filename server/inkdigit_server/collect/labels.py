"""Which labels can name a folder: on any system, and so that training reads the same label back."""

import unicodedata

from pathvalidate import is_valid_filename

from inkdigit_engine.shell.labels import SPLIT_FOLDERS, tidy
from inkdigit_engine.shell.walk import is_hidden
from inkdigit_server.errors import InvalidRequestError

# At four bytes a character this is still within every file system's limit.
MAX_LABEL_LENGTH = 60
# Persian and the Indic scripts spell with these, though they are invisible.
_JOINERS = "\u200c\u200d"


def checked_label(text: str) -> str:
    """Return the label's one spelling, or raise InvalidRequestError."""
    text = text.strip()
    if not text.strip(_JOINERS):
        raise InvalidRequestError("The label is empty. Type what is written in the image.")
    if any(unicodedata.category(each)[0] == "C" and each not in _JOINERS for each in text):
        raise InvalidRequestError("The label has an invisible or unknown character. Type it again.")
    label = tidy(text)
    if len(label) > MAX_LABEL_LENGTH:
        raise InvalidRequestError(f"The label is over {MAX_LABEL_LENGTH} characters. Shorten it.")
    if is_hidden(label) or label.lower() in SPLIT_FOLDERS:
        raise InvalidRequestError(
            f"Training would not take a folder named “{label}” for a label. "
            "Use another name, such as “dot” for a dot."
        )
    if tidy(label) != label or not is_valid_filename(label, platform="universal"):
        raise InvalidRequestError(
            f"The label “{label}” can't name a folder on every system. "
            "Use another name, such as “slash” for a slash."
        )
    return label
