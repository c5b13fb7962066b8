"""A span's number, duration or time of day. Each is (size, decimals, is negative)."""

from micropython import const

from .commands_numbers import CLOCK, FRACTION, JOINING, fitted, read_number, times_plus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    Number = tuple[int, int, bool]
    Span = list[tuple[int, int, int, bool]]

_UNIT = const(9)
_PART_OF_DAY = const(10)
_PAST = const(11)
_TO = const(12)
_HOUR = const(3600)
_DAY = const(24 * _HOUR)


def _parts(words: "Span") -> "Iterator[tuple[int, Number | None]]":
    """The index of each number with that number, and of each other word with None."""
    index = 0
    while index < len(words):
        after, size, decimals, is_negative = read_number(words, index)
        yield index, (size, decimals, is_negative) if after != index else None
        index = max(after, index + 1)


def _number(words: "Span") -> "Number | None":
    numbers = [number for _, number in _parts(words) if number]
    return numbers[0] if len(numbers) == 1 else None


def _add_units(total: "Number", count: "Number", unit: int) -> "Number":
    size, added = total[0], times_plus(count[0], unit, 0)
    for _ in range(count[1], total[1]):
        added = times_plus(added, 10, 0)
    for _ in range(total[1], count[1]):
        size = times_plus(size, 10, 0)
    return times_plus(size, 1, added), max(total[1], count[1]), total[2] or count[2]


def _duration(words: "Span") -> "Number | None":
    total, unit = (0, 0, False), 0
    count: "Number | None" = None
    for index, number in _parts(words):
        if number:
            if count:
                return None
            count = number
        elif words[index][0] == _UNIT:
            if not count and index and words[index - 1][0] != JOINING:
                return None  # "an hour" is one, but "a few hours" is not.
            unit = words[index][1]
            total, count = _add_units(total, count or (1, 0, False), unit), None
    if count:  # "an hour and a half", or "one hour thirty"
        if not count[1] and unit not in (60, _HOUR):
            return None
        total = _add_units(total, count, unit if count[1] else unit // 60)
    return total if unit else None


def _time_of_day(words: "Span") -> "Number | None":
    parts: "list[int]" = []
    window, shift, clock, clocks, is_counted = _DAY, 0, 0, 0, False
    for index, number in _parts(words):
        kind, value = words[index][:2]
        if number:
            size, decimals, is_negative = number
            if is_negative or size > 59 or len(parts) == 3 or (decimals and kind != FRACTION):
                return None
            is_counted = is_counted or decimals > 0
            parts.append(size * 60 // 100 if decimals else size)
        elif kind in (_PAST, _TO) and len(parts) == 1:
            shift, is_counted = (60 if kind == _PAST else -60) * parts.pop(), False
        elif kind == CLOCK:
            clock, clocks = value, clocks + 1
        elif kind == _PART_OF_DAY and window == _DAY:
            window = value
        elif kind == _UNIT:
            is_counted = True  # "in ten minutes" is no time of day.
    if is_counted or clocks + bool(parts) != 1 or (len(parts) == 3 and parts[1]):
        return None
    if parts:
        clock = parts[0] * _HOUR + sum(parts[1:]) * 60
    if clock > _DAY:
        return None
    # A part of the day is the twelve hours that start at its value.
    if window < _DAY and clock < 13 * _HOUR:
        clock %= 12 * _HOUR
        while clock < window:
            clock += 12 * _HOUR
    return (clock + shift) % _DAY, 0, False


def read_value(words: "Span", reading: int, factor: int, decimals: int) -> "tuple[int, int] | None":
    """The digits and decimals of the span's value, if its type reads one and it fits."""
    number = (_number, _duration, _time_of_day)[reading - 1](words) if reading else None
    if not number:
        return None
    size = times_plus(number[0], abs(factor), 0)
    return fitted(size, number[1] + decimals, number[2] != (factor < 0))
