"""How numbers are written, for choosing between readings that a model finds about as likely."""

import re

# Each is some way in which a text is odd, and the odds against it. `5/,47` is `51,47`.
_ODDITIES = [
    (re.compile(pattern), odds)
    for pattern, odds in (
        (r"^[/:]|[-+.,:/][/.,:]|[-+.,:/][-+=]\d", 0.004),
        (r"/$", 0.05),
        (r"/.*[.,]|[.,].*/", 0.1),
        (r"\d{5}/|/\d{5}", 0.1),
        (r"\d[+=]\d", 0.2),
        (r":(?!\d\d(\D|$))", 0.1),
    )
]


def plausibility(text: str) -> float:
    """Return 1 for a number written in a usual way, and less for each oddity that it has."""
    chance = 1.0
    if not text.isdecimal():
        for pattern, odds in _ODDITIES:
            if pattern.search(text):
                chance *= odds
    return chance


def meaning(text: str) -> str:
    """Return the number without the marks that only close it, as in `120.-` and `120=`."""
    return text.rstrip(".,-=")
