"""The table of listed names: for each way of saying one, its slot and its canonical form."""

import ctypes
import logging
import struct
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal

from tagwren.io import TagwrenError
from tagwren.text.command import Value
from tagwren.text.tokeniser import COMMAND_RULES, split_words
from tagwren.text.tokens import composed
from tagwren.toolchain.native import library

ENTRY = struct.Struct("<II")
MAX_SENSES = 4
MAX_NAME_WORDS = 8
MAX_NAME_BYTES = 255
_IS_NUMBER = 1 << 22
_KEYS_PER_WORD = 3

_log = logging.getLogger(__name__)

Senses = dict[tuple[int, int], list[Value]]
"""The values of each name, by its hash and its slot's number. Context chooses among several."""


def hash_of(spoken: str) -> int | None:
    """The same whatever its case, spaces and punctuation. None with no word, or if too long."""
    data, found = composed(spoken).encode(errors="replace"), ctypes.c_uint32()
    fits = len(data) <= MAX_NAME_BYTES
    return found.value if fits and library().twh_hash_name(data, len(data), found) else None


def hashed_names(slot: str, names: Iterable[tuple[str, Value]]) -> list[tuple[int, Value]]:
    """The hash and value of each name that `tw_add_name` would take. It warns of doubtful ones."""
    hashed, lost, long, alike = [], [], [], []
    first = dict[int, tuple[str, Value]]()
    for spoken, value in names:
        if (key := hash_of(spoken)) is None:
            lost.append(spoken)
            continue
        hashed.append((key, value))
        if _has_too_many_words(spoken):
            long.append(spoken)
        other, its_value = first.setdefault(key, (spoken, value))
        # The very same words with another value are a second sense, which is no mistake.
        if value != its_value and spoken.casefold() != other.casefold():
            alike.append(f"{other[:60]!r} and {spoken[:60]!r}")
    if lost:
        _log.warning(
            f"A name needs a word, and at most {MAX_NAME_BYTES} bytes, so the list for {slot} "
            f"loses {len(lost):,}, such as {lost[0][:60]!r}."
        )
    if long:
        _log.warning(
            f"A name of over {MAX_NAME_WORDS} words gives its value, but does not help to find the "
            f"slot. The list for {slot} has {len(long):,}, such as {long[0][:60]!r}."
        )
    if alike:
        _log.warning(
            f"Spaces and punctuation do not count in a name, so {alike[0]} may get each other's "
            f"value. The list for {slot} has {len(alike):,} such. Make one a synonym of the other."
        )
    return hashed


def _has_too_many_words(spoken: str) -> bool:
    # Only a long name can, and splitting every name would be slow.
    words = split_words(spoken, *COMMAND_RULES) if len(spoken) > 2 * MAX_NAME_WORDS else []
    return sum(hash_of(word) is not None for word in words) > MAX_NAME_WORDS


def write_names(senses: Mapping[tuple[int, int], Sequence[Value]]) -> tuple[bytes, bytes]:
    """The entries, and the canonical forms that they point to."""
    entries, forms, places = [], bytearray(), dict[bytes, int]()
    for (key, slot), values in sorted(senses.items()):
        for sense, value in reversed(list(enumerate(values[:MAX_SENSES]))):
            text = value if isinstance(value, str) else f"{Decimal(str(value)):f}"
            form = text.replace("\0", "").encode(errors="replace") + b"\0"
            if form not in places:
                places[form] = len(forms)
                forms += form
            about = slot << 25 | (3 - sense) << 23 | _IS_NUMBER * (not isinstance(value, str))
            entries.append(ENTRY.pack(key, about | places[form] % _IS_NUMBER))
    if len(forms) > _IS_NUMBER:
        raise TagwrenError("The names take over 4 MB, which no model holds. Give shorter lists.")
    return b"".join(entries), bytes(forms)


def write_filter(*tables: bytes) -> bytes:
    """Two bits for each hash in the tables, so that the runtime need not search for most others."""
    keys = {key for table in tables for key, _ in _whole(table)}
    words = [0] * min(len(keys) // _KEYS_PER_WORD + 1, 0xFFFF)
    for key in keys:
        mixed = key * 0x9E3779B1 & 0xFFFFFFFF
        bits = 1 << (~mixed >> 6 & 31) | 1 << (~mixed >> 11 & 31)
        words[(mixed >> 16) * len(words) >> 16] |= bits
    return struct.pack(f"<{len(words)}I", *words)


def read_names(entries: bytes, forms: bytes) -> Senses:
    senses: Senses = {}
    for key, about in _whole(entries):
        start = about % _IS_NUMBER
        text = forms[start : forms.index(0, start)].decode(errors="replace")
        number = about & _IS_NUMBER and text.lstrip("-").replace(".", "", 1).isdecimal()
        value: Value = (float(text) if "." in text else int(text)) if number else text
        senses.setdefault((key, about >> 25), []).insert(0, value)
    return senses


def _whole(entries: bytes) -> Iterator[tuple[int, int]]:
    return ENTRY.iter_unpack(entries[: len(entries) - len(entries) % ENTRY.size])
