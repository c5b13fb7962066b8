"""The serial protocol's frames and codes. docs/protocol.md is the specification."""

import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

VERSION = 1
WORD = 4
END_OF_SENTENCE = b"\xff"
END_OF_SPAN = END_OF_ANSWER = NO_INTENT = 0xFF
TAG_FIRST, TAG_LAST, TAG_CONFIDENCE, TAG_ANSWERS = 1, 2, 4, 8
TAG_SKIP_SHIFT = 8
VALUE_TEXT, VALUE_NAME, VALUE_NUMBER = range(3)
JOB_RAW = 2
FEATURE_DENSE, FEATURE_LOWEST_STEP, FEATURE_RAW_JOBS = 1, 2, 4
FEATURE_NO_PACKED, FEATURE_CASCADE, FEATURE_SPAN_CASCADE = 8, 16, 32
FEATURE_CONFIDENCE, FEATURE_USB, FEATURE_ROUGH_TIMER = 64, 128, 256
FEATURE_COMMANDS = 512
REST_LOWEST_STEP, REST_NAMED = 1, 2
REPLY_PAYLOAD = 512
UNKNOWN = -(2**31)

_HEAD = struct.Struct("<BH")
_MAX_RUN = 254


class Command(IntEnum):
    HELLO = 1
    STATUS = 2
    BEGIN = 3
    WRITE = 4
    ACTIVATE = 5
    ROLLBACK = 6
    TAG = 7
    SET_CLOCK = 8
    LOAD_JOB = 9
    TIME_JOB = 10
    JOB_TAGS = 11
    REPEAT = 12
    COUNTS = 13


class Outcome(IntEnum):
    DONE = 0x80
    AGAIN = 0x81
    RESTARTED = 0x82
    UNKNOWN_COMMAND = 0x83
    BAD_REQUEST = 0x84
    NO_MODEL = 0x85
    TOO_BIG = 0x86
    FLASH_FAILED = 0x87
    BAD_MODEL = 0x88
    NO_ROOM = 0x89
    NO_JOB = 0x8A
    CLOCK_REFUSED = 0x8B


class Frame(NamedTuple):
    code: int
    serial: int
    payload: bytes = b""


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def encode_frame(frame: Frame) -> bytes:
    """The frame as it goes on the wire: COBS-encoded, with a zero at each end."""
    body = _HEAD.pack(frame.code, frame.serial) + frame.payload
    stuffed = bytearray(b"\0")
    for run in (body + words(zlib.crc32(body))).split(b"\0"):
        for start in range(0, len(run) + 1, _MAX_RUN):
            piece = run[start : start + _MAX_RUN]
            stuffed.append(len(piece) + 1)
            stuffed += piece
    return bytes(stuffed) + b"\0"


def decode_frame(stuffed: bytes) -> Frame | None:
    """The frame in the bytes between two zeros, or None if it is damaged."""
    whole, at = bytearray(), 0
    while at < len(stuffed):
        run = stuffed[at] - 1
        whole += stuffed[at + 1 : at + 1 + run]
        at += run + 1
        if at < len(stuffed) and run != _MAX_RUN:
            whole.append(0)
    body, stated = bytes(whole[:-WORD]), whole[-WORD:]
    if at != len(stuffed) or len(body) < _HEAD.size or words(zlib.crc32(body)) != stated:
        return None
    code, serial = _HEAD.unpack_from(body)
    return Frame(code, serial, body[_HEAD.size :])


def text_items(sentences: Iterable[Sequence[bytes]]) -> list[bytes]:
    """Each token prefixed with its length, and an end mark after each non-empty sentence."""
    items = []
    for sentence in filter(None, sentences):
        items += [bytes([len(token)]) + token for token in sentence]
        items.append(END_OF_SENTENCE)
    return items


def batches(
    items: Sequence[bytes], max_items: int, max_bytes: Callable[[], int]
) -> Iterator[Sequence[bytes]]:
    """Splits items into requests. `max_bytes` is called for each, since noise changes it."""
    start = 0
    while start < len(items):
        end, room = start, max_bytes()
        while end < min(len(items), start + max_items) and len(items[end]) <= room:
            room -= len(items[end])
            end += 1
        yield items[start:end]
        start = end
