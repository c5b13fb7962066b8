"""Users' names in C: as identifiers, as strings and in comments. None can be read as code."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

from tagwren.io import readable

_MAX_SPELLING = 48
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def _escaped(text: str, is_plain: Callable[[str], bool]) -> str:
    """In octal, since such an escape has a fixed end."""
    return "".join(
        char if is_plain(char) else "".join(f"\\{byte:03o}" for byte in char.encode())
        for char in readable(text)
    )


def c_string(text: str) -> str:
    inside = _escaped(text, lambda char: char.isascii() and (char.isalnum() or char in " -_."))
    return f'"{inside}"'


def c_comment(text: str) -> str:
    return f"/* {_escaped(text, lambda char: char.isalnum() or char in ' -_.,:/+&#()')} */"


def _spelling(name: str) -> str:
    """Upper-case words without accents. Any other letter is its code point, as in U6771."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    letters = (
        char if char.isascii() else f" U{ord(char):04X} " if char.isalnum() else " "
        for char in _WORD_START.sub(" ", bare).upper()
    )
    return "_".join(re.findall("[A-Z0-9]+", "".join(letters)))


def identifiers(prefix: str, names: Sequence[str]) -> list[str]:
    """One for each name, whatever their order.

    Where a spelling is empty, too long or shared, it ends in a digest of the name. So a new name
    can make an identifier vanish, which the compiler reports, but never takes over its meaning.
    """
    spellings = list(map(_spelling, names))
    counts, found = Counter(spellings), []
    for name, spelling in zip(names, spellings, strict=True):
        parts = [prefix, spelling[:_MAX_SPELLING].rstrip("_")]
        if counts[spelling] > 1 or not 0 < len(spelling) <= _MAX_SPELLING:
            # No spelling has a lower-case x.
            parts.append("x" + hashlib.sha256(name.encode()).hexdigest()[:8])
        found.append("_".join(filter(None, parts)))
    return found
