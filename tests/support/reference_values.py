"""Numbers, durations and times of day, written from docs/model-format-commands.md alone."""

import re
from fractions import Fraction
from typing import NamedTuple

ONES, TENS, HUNDREDS, SCALE, FRACTION, MINUS, POINT, JOINING = range(1, 9)
UNIT, DAY_PART, PAST, TO, CLOCK, DIGITS = range(9, 15)
LIMIT, HOUR, DAY = 1 << 31, 3600, 86400
ROOM_AFTER = {ONES: 0, TENS: 10, HUNDREDS: 100}


class Meaning(NamedTuple):
    """A word's kind and value. Only digits have a sign or decimals."""

    kind: int = 0
    value: int = 0
    negative: bool = False
    decimals: int = 0
    in_figures: bool = False


class Number(NamedTuple):
    size: int = 0
    decimals: int = 0
    negative: bool = False
    too_large: bool = False

    def sized(self, size):
        return self._replace(size=size, too_large=self.too_large or size >= LIMIT)

    def times(self, factor, decimals=0):
        negative = self.negative != (factor < 0)
        scaled = self.sized(self.size * abs(factor))
        return scaled._replace(decimals=self.decimals + decimals, negative=negative)

    def plus(self, other):
        decimals = max(self.decimals, other.decimals)
        size = sum(term.size * 10 ** (decimals - term.decimals) for term in (self, other))
        flags = self.negative or other.negative, self.too_large or other.too_large
        return Number(0, decimals, *flags).sized(size)

    def if_it_fits(self):
        exact = Fraction(-self.size if self.negative else self.size, 10**self.decimals)
        return exact if not self.too_large and 10**9 % exact.denominator == 0 else None


def read_digits(data, decimal_mark):
    """None for bytes that are no digits."""
    whole = re.fullmatch(rb"(-|\xe2\x88\x92)?(\d*)((?:[.,:]\d+)*)", data)
    if not whole or not (whole[2] or whole[3]):
        return None
    sign, digits, rest = whole.groups()
    decimals, sixtieths = 0, []
    for mark, after in re.findall(rb"(\D)(\d+)", rest):
        if decimals:
            return None
        if mark == b":":
            if not digits or sign or len(after) != 2 or after >= b"60" or len(sixtieths) > 1:
                return None
            sixtieths.append(int(after))
            continue
        if sixtieths:
            return None
        if mark[0] == decimal_mark or len(after) != 3 or not digits.strip(b"0"):
            decimals = len(after)
        digits += after
    if sixtieths:
        minutes, seconds = [*sixtieths, 0][:2]
        meaning = Meaning(CLOCK, HOUR * int(digits) + 60 * minutes + seconds)
    else:
        meaning = Meaning(DIGITS, int(digits), bool(sign), decimals)
    return meaning if meaning.value < LIMIT else None


def read_number(words, first):
    """The number at a word, or None, and the place after its last word."""
    negative = words[first].kind == MINUS
    number, room, pending, end, before = Number(negative=negative), LIMIT, False, None, None
    for at in range(first + negative, len(words)):
        kind, value, signed, decimals, in_figures = words[at]
        size, used = number.size, end is not None
        if kind == JOINING and not pending and (used or number.negative):
            before = kind
            continue
        if kind == POINT and not pending and not number.decimals:
            before, pending = kind, True
            continue
        if kind == SCALE and value == 0:
            number = number._replace(too_large=True)
        elif kind == SCALE and before != POINT:
            if number.decimals:
                number, room = number.sized(size * value), 0
            else:
                left = size % value
                number, room = number.sized(size - left + value * (left or 1)), value
            pending = False
        elif pending:
            is_digit = kind in (ONES, DIGITS) and value < 10 and not signed and not decimals
            if not is_digit or number.decimals >= 9:
                break
            number = number.sized(10 * size + value)._replace(decimals=number.decimals + 1)
        elif kind == DIGITS and not used:
            number, room = Number(value, decimals, negative or signed), 0
        elif kind in ROOM_AFTER and value < room and (value or not used):
            number, room = number.sized(size + value), ROOM_AFTER[kind]
        elif kind == FRACTION and not number.decimals:
            multiplies = used and before != JOINING and not in_figures
            size = size * value if multiplies else 100 * size + value
            number, room = number.sized(size)._replace(decimals=2), 0
        else:
            break
        before, end = kind, at + 1
    return (None, first + 1) if end is None else (number, end)


def pieces(words):
    """Each place that a reading stops at, and the number there or None."""
    at = 0
    while at < len(words):
        number, after = read_number(words, at)
        yield at, number
        at = after


def number_in(words):
    numbers = [number for _, number in pieces(words) if number]
    return numbers[0] if len(numbers) == 1 else None


def duration_in(words):
    total, waiting, unit = Number(), None, 0
    for at, number in pieces(words):
        if number:
            if waiting:
                return None
            waiting = number
        elif words[at].kind == UNIT:
            if not waiting and at and words[at - 1].kind != JOINING:
                return None
            unit = words[at].value
            total, waiting = total.plus((waiting or Number(1)).times(unit)), None
    if not unit:
        return None
    if not waiting:
        return total
    if waiting.decimals:
        return total.plus(waiting.times(unit))
    return total.plus(waiting.times(unit // 60)) if unit in (60, HOUR) else None


def time_in(words):
    numbers, clocks, minutes, start, needs_past = [], [], 0, DAY, False
    for at, number in pieces(words):
        kind, value = words[at][:2]
        if number:
            if number.negative or number.too_large or number.size >= 60 or len(numbers) == 3:
                return None
            if number.decimals and kind != FRACTION:
                return None
            numbers.append(number.size * 60 // 100 if kind == FRACTION else number.size)
        elif kind in (PAST, TO) and len(numbers) == 1:
            minutes, needs_past = numbers.pop() * (1 if kind == PAST else -1), False
        elif kind == DAY_PART and start == DAY:
            start = value
        elif kind == CLOCK:
            clocks.append(value)
        needs_past |= kind in (UNIT, FRACTION)
    if needs_past or len(clocks) + bool(numbers) != 1 or (len(numbers) == 3 and numbers[1]):
        return None
    time = clocks[0] if clocks else HOUR * numbers[0] + 60 * sum(numbers[1:])
    if time > DAY:
        return None
    if start < DAY and time < 13 * HOUR:
        time %= 12 * HOUR
        while time < start:
            time += 12 * HOUR
    return Number((time + 60 * minutes) % DAY)


READINGS = {1: number_in, 2: duration_in, 3: time_in}
