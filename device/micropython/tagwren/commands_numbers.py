"""Exact decimal numbers, from digits and from words.

A word is (kind, value, decimals, is negative). A fraction has decimals if it is in figures.
Only a number of ten digits leaves the small ints.
"""

from micropython import const

ONES = const(1)
_TENS = const(2)
_HUNDREDS = const(3)
SCALE = const(4)
FRACTION = const(5)
_MINUS = const(6)
_POINT = const(7)
JOINING = const(8)
CLOCK = const(13)
DIGITS = const(14)

NO_NUMBER = (0, 0, 0, False)
_TOO_LARGE = 1 << 31
_MAX_DECIMALS = const(9)
_MINUS_SIGN = b"\xe2\x88\x92"
_COLON = const(0x3A)


def times_plus(size: int, factor: int, added: int) -> int:
    """What is too large stays so."""
    return size if size == _TOO_LARGE else min(size * factor + added, _TOO_LARGE)


def fitted(size: int, decimals: int, is_negative: bool) -> "tuple[int, int] | None":
    """The signed digits and decimals, without trailing zeros, if the number fits."""
    while decimals and size % 10 == 0:
        size, decimals = size // 10, decimals - 1
    if size == _TOO_LARGE or decimals > _MAX_DECIMALS:
        return None
    return -size if is_negative else size, decimals


def read_digits(token: bytes, decimal_mark: int) -> "tuple[int, int, int, bool]":
    """A whole token such as -1,200.5 or 7:30, as a word."""
    start = 3 if token[:3] == _MINUS_SIGN else 1 if token[:1] == b"-" else 0
    size = clock = decimals = colons = 0
    has_point = False
    for at in range(start, len(token)):
        byte = token[at]
        if 0x30 <= byte <= 0x39:
            size, decimals = times_plus(size, 10, byte - 0x30), decimals + has_point
            continue
        run = 0  # The digits after this mark.
        while at + run + 1 < len(token) and 0x30 <= token[at + run + 1] <= 0x39:
            run += 1
        if not run or has_point:
            return NO_NUMBER
        if byte == _COLON and run == 2 and token[at + 1] < 0x36 and at and not start and colons < 2:
            clock, size, colons = times_plus(clock, 60, size), 0, colons + 1
        elif colons or byte | 2 != 0x2E:
            return NO_NUMBER
        else:  # The other mark, before three digits, only groups thousands.
            has_point = byte == decimal_mark or run != 3 or not size
    if colons:
        size = times_plus(times_plus(clock, 60, size), 60 if colons == 1 else 1, 0)
    if start == len(token) or size == _TOO_LARGE:
        return NO_NUMBER
    return CLOCK if colons else DIGITS, size, decimals, start > 0


def read_number(
    words: "list[tuple[int, int, int, bool]]", start: int
) -> "tuple[int, int, int, bool]":
    """The index after the number at `start`, or `start` if there is none, and then the number."""
    after, size, decimals, room = start, 0, 0, _TOO_LARGE  # What is added next is below `room`.
    is_negative, has_point = words[start][0] == _MINUS, False
    kind = 0
    for index in range(start + is_negative, len(words)):
        previous, has_number = kind, after != start
        kind, value, its_decimals, has_sign = words[index]
        if kind == JOINING and not has_point and (has_number or is_negative):
            continue
        if kind == _POINT and not has_point and not decimals:
            has_point = True
            continue
        if kind == SCALE and not value:
            size = _TOO_LARGE
        elif kind == SCALE and previous != _POINT:
            # It multiplies what came since the last larger scale.
            low = size if decimals else size % value
            size = times_plus(low if low or decimals else 1, value, size - low)
            room, has_point = 0 if decimals else value, False
        elif has_point:
            is_digit = kind in (ONES, DIGITS) and value < 10 and not (its_decimals or has_sign)
            if not is_digit or decimals == _MAX_DECIMALS:
                break
            size, decimals = times_plus(size, 10, value), decimals + 1
        elif kind == DIGITS and not has_number:
            size, decimals, room, is_negative = value, its_decimals, 0, is_negative or has_sign
        elif ONES <= kind <= _HUNDREDS and value < room and (value or not has_number):
            size = times_plus(size, 1, value)
            room = 0 if kind == ONES else 10 if kind == _TENS else 100
        elif kind == FRACTION and not decimals:  # Three quarters, two and a half, or 2 1/2.
            counts = has_number and previous != JOINING and not its_decimals
            size = times_plus(size, value, 0) if counts else times_plus(size, 100, value)
            decimals, room = 2, 0
        else:
            break
        after = index + 1
    return after, size, decimals, is_negative
