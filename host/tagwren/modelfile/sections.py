"""A version 2 file: a header, a table of sections, and the sections."""

import enum
import itertools
import struct
from collections.abc import Mapping, Sequence

from tagwren.modelfile.header import MAGIC, sealed

VERSION = 2

_HEADER = struct.Struct("<4sHBBII")
_ENTRY = struct.Struct("<HHII")


class Section(enum.IntEnum):
    SETTINGS = 0
    NAMES = 1
    PILOTS = 2
    ENTRIES = 3
    CELLS = 4
    CANDIDATES = 5
    TEMPLATES = 6
    WEIGHTS = 7
    CURVES = 8
    CONTINUING = 9
    INTENTS = 10
    DIRECTORY = 11
    FEATURES = 12
    FILTER = 13
    TYPES = 14
    ALLOWED = 15
    NUMBER_WORDS = 16
    LISTED_NAMES = 17
    NAME_FORMS = 18
    ABOUT = 256
    LISTS = 257


_FIRST_IGNORABLE = Section.ABOUT


def write_sections(flags: int, sections: Mapping[Section, bytes] | Mapping[int, bytes]) -> bytes:
    start = _HEADER.size + _ENTRY.size * len(sections)
    table, body = b"", b""
    for kind, contents in sections.items():
        table += _ENTRY.pack(kind, kind < _FIRST_IGNORABLE, start + len(body), len(contents))
        body += contents + bytes(-len(contents) % 4)
    head = _HEADER.pack(MAGIC, VERSION, flags, len(sections), start + len(body), 0)
    return sealed(head + table + body)


def read_sections(data: bytes) -> tuple[int, int, int, dict[int, bytes]]:
    """The flags, size, CRC and sections of a file that the runtime has already accepted."""
    _, _, flags, count, size, crc = _HEADER.unpack_from(data)
    table = _ENTRY.iter_unpack(data[_HEADER.size :][: count * _ENTRY.size])
    return flags, size, crc, {kind: data[at : at + length] for kind, _, at, length in table}


def write_strings(strings: Sequence[str]) -> bytes:
    """Their offsets, and then each ended by a 0."""
    encoded = [string.encode() + b"\0" for string in strings]
    starts = itertools.accumulate(map(len, encoded[:-1]), initial=2 * len(encoded))
    return struct.pack(f"<{len(encoded)}H", *starts) + b"".join(encoded)


def read_strings(section: bytes, count: int) -> tuple[str, ...]:
    starts = struct.unpack_from(f"<{count}H", section)
    return tuple(section[at : section.index(0, at)].decode(errors="replace") for at in starts)
