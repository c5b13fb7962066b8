"""What every version 2 file has: a table of sections, and lists of names."""

import struct

from micropython import const

from .model import ModelError, decode_names, require

_KNOWN_SECTIONS = const(19)
_REQUIRED = const(1)


def read_table(data: memoryview) -> "tuple[list[int], list[int]]":
    """Each known section's offset and size, which are 0 if it is absent."""
    offsets, sizes = [0] * _KNOWN_SECTIONS, [0] * _KNOWN_SECTIONS
    end, unknown = 16 + 12 * data[7], 0
    require(end <= len(data))
    for index in range(data[7]):
        kind, flags, offset, size = struct.unpack_from("<HHII", data, 16 + 12 * index)
        require(offset % 4 == 0 and end <= offset <= len(data) - size)
        end = offset + size
        if kind < _KNOWN_SECTIONS:
            require(not offsets[kind])
            offsets[kind], sizes[kind] = offset, size
        elif flags & _REQUIRED:
            unknown = kind
    if unknown:
        raise ModelError("The model's section %d needs a later version of this port." % unknown)
    return offsets, sizes


def read_names(section: memoryview, count: int, flags: int) -> "list[str]":
    block = bytes(section)
    require(len(block) > 2 * count and block[-1] == 0)
    starts = struct.unpack_from("<%dH" % count, block)
    require(max(starts) < len(block))
    return decode_names([block[at : block.find(b"\0", at)] for at in starts], flags)
