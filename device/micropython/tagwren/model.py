"""What every version of a .twm file shares: the start of its header, and its checksum."""

import struct

from micropython import const

from .crc import crc32

FORMAT_VERSION = const(2)
SPEECH = const(1)
CONTRACTIONS = const(2)
SPANS = const(4)
INTENTS = const(16)
_MAGIC = b"\x89TWM"
_LEAST_BYTES = const(60)

# A decoder yields percent << 8 | tag for each word. A version 2 one also yields this in place of
# a tag, with a span's percent, after the span's last word and before any later word.
END_OF_SPAN = const(255)


class ModelError(ValueError):
    """The model is missing or cannot be used."""


def require(condition: object) -> None:
    if not condition:
        raise ModelError("The model is malformed, although its checksum is right.")


def decode_names(names: "list[bytes]", flags: int) -> "list[str]":
    require(not flags & SPANS or all(len(name) >= 2 for name in names[1:]))
    try:
        return [name.decode() for name in names]
    except UnicodeError:
        raise ModelError("The model is malformed: a tag's name is not UTF-8.")


def whole_file(data: "bytes | memoryview") -> memoryview:
    """The model's bytes without any that follow, once its checksum has been found right."""
    view = memoryview(data)
    if not _MAGIC.startswith(bytes(view[:4])):
        raise ModelError("This is not a Tagwren model.")
    if len(view) < _LEAST_BYTES:
        raise ModelError("The model is cut short.")
    version, _, size, crc = struct.unpack_from("<HHII", view, 4)
    if not 1 <= version <= FORMAT_VERSION:
        raise ModelError("The model has format version %d, which this port cannot read." % version)
    if size > len(view):
        raise ModelError("The model is cut short.")
    if size < _LEAST_BYTES or crc != crc32(view[16:size], crc32(view[:12], 0)):
        raise ModelError("The model is damaged: its checksum is wrong.")
    return view[:size]
