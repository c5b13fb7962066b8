"""Sentences and tokens from raw text, by the patterns of device/runtime/text/tw_patterns.h.

That file explains the patterns. This one holds as many bytes at a time, so overlong tokens split
in the same places.
"""

from micropython import const

from . import chars

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

_PREFIXES = b"e->A re->A non->A mid->A anti->A "
_ABBREVIATIONS = b"mr. mrs. ms. dr. prof. st. vs. etc. inc. www.Z "
_ENGLISH_STARTS = (
    b"n't 's|B 'm|B 'd|B 're|B 've|B 'll|B can|notB do|ntB "
    + _PREFIXES
    + b"DDDD-DD->D D|AmB DD|AmB "
)
_ENGLISH_JOINS = b"|n'tB A|'sB A|'mB A|'dB A|'reB A|'veB A|'llB D->DDDD D->DDD- W|- "
_STARTS = b"i|.G U.|G A.A.A.|B A.A.|B " + _ABBREVIATIONS + b"@>A #>A .>D :) :( ;) :-) "
_ORDINALS = b"D.|G DD.|G "
_JOINS = b"W->W W'>A D.>D D:>D D/>D D,>D W.>L A.>AB W.>WY@ U&>U W@WZ W...@Z A://Z S>S P>R "
_CLOSERS = b"S ) ] , ; : \"B 'B OB ".split()

# What a character is read as, unless it is printable ASCII or looks like it.
_END = const(0)
_GAP = const(1)
_OTHER = const(2)
_IDEOGRAPH = const(0x80)
_DIGIT = const(0x83)
_UPPER = const(0x84)
_LOWER = const(0x85)
_MARK = const(0x86)
_UNCASED = const(0x87)
_READ_AS = {0x2019: ord("'"), 0x201D: ord(")"), 0x300D: ord(")"), 0x5F: _UNCASED, 0xFFFD: _UNCASED}
_APOSTROPHES = (0x00B4, 0x02BC)  # Under version 2's rules.
_STOPS = (0x061F, 0x06D4, 0x0964, 0x1362, 0x3002, 0xFF01, 0xFF1F)
_CLASSES = {
    ord("D"): (_DIGIT,),
    ord("U"): (_UPPER,),
    ord("L"): (_LOWER,),
    ord("A"): tuple(range(_UPPER, _UNCASED + 1)),
    ord("W"): tuple(range(_DIGIT, _UNCASED + 1)),
    ord("G"): (_GAP,),
    ord("O"): (_OTHER,),
    ord("S"): tuple(b".!?"),
    ord("P"): tuple(b"-*=<>+$'"),
}
_IN_ADDRESS = tuple(b".-+:@?=&%#~")
_ZERO_WIDTH_JOINER = const(0x200D)
_FULL_STOP = const(0x2E)
_CUT = const(0x7C)  # |
_GO_ON = const(0x3E)  # >

_NO_SENTENCE = const(0)
_IN_SENTENCE = const(1)
_MAY_END = const(2)
_ENDS = const(3)
_LOOKAHEAD = const(18)
_HELD_BYTES = const(96 + _LOOKAHEAD)


def _classify(char: int, version: int) -> int:
    if version > 1 and char in _APOSTROPHES:
        return ord("'")
    if char in _READ_AS:
        return _READ_AS[char]
    if char in _STOPS:
        return ord("!")
    if 0x3041 <= char < 0x3099 or 0x3400 <= char < 0xA000:  # Hiragana and Han
        return _IDEOGRAPH
    kind = chars.classify(char) & 7
    if kind == chars.SPACE:
        return _GAP if char == 0x20 or char > 0x7F else _END
    if kind < chars.DIGIT:
        return char if char < 0x80 else _OTHER
    return _IDEOGRAPH + kind


_ASCII = bytes([_classify(char, 1) for char in range(128)])


def _is_a(wanted: int, kind: int, letter: int) -> bool:
    if wanted in _CLASSES:
        return kind in _CLASSES[wanted]
    return kind < _IDEOGRAPH if wanted == 0x42 else wanted == letter  # B


class Cursor:
    """Reads data[at:end]. `letter` is what was last taken, in lower case, if it is like ASCII."""

    def __init__(self, data: bytes, english: bool, version: int) -> None:
        self.data, self._version = data, version
        self.at = self.end = self.letter = 0
        self._starts = (
            (_ENGLISH_STARTS if english else _ORDINALS * (version > 1)) + _STARTS
        ).split()
        self._joins = (_ENGLISH_JOINS * english + _JOINS).split()

    def take(self) -> int:
        """Reads a character with its marks, or a chain of joined emoji, and gives its kind."""
        data, at, end = self.data, self.at, self.end
        if at == end:
            self.letter = _END
            return _END
        char = data[at]
        if char < 0x80:
            kind, at = _ASCII[char], at + 1
        else:
            char, at = chars.decode(data, at, end)
            kind = _classify(char, self._version)
        self.letter = kind if kind < _IDEOGRAPH else char | 0x20
        while kind > _GAP and at < end and data[at] >= 0x80:
            joined = char == _ZERO_WIDTH_JOINER and kind == _OTHER
            char, after = chars.decode(data, at, end)
            following = _classify(char, self._version)
            if following != _MARK and not (joined and following == _OTHER):
                break
            at, self.letter = after, _END
        self.at = at
        return kind

    def _pass_run(self, address: bool) -> None:
        reached = self.at
        while True:
            kind = self.take()
            if kind >= _DIGIT or (address and kind == 0x2F):
                reached = self.at
            elif not (address and kind in _IN_ADDRESS):
                self.at = reached
                return

    def match(self, patterns: "list[bytes]", start: int) -> int:
        """Finds the first pattern that matches. Returns | or > with the cursor there, or 0."""
        self.at = start
        first = self.take()
        first_letter, second = self.letter, self.at
        for pattern in patterns:
            opens_with_cut = pattern[0] == _CUT
            if not _is_a(pattern[opens_with_cut], first, first_letter):
                continue
            action, cut, self.at = _CUT, start if opens_with_cut else None, second
            for wanted in pattern[1 + opens_with_cut :]:
                if wanted in (_CUT, _GO_ON):
                    action, cut = wanted, self.at
                elif wanted in (0x59, 0x5A):  # Y, Z
                    self._pass_run(wanted == 0x5A)
                elif not _is_a(first if wanted == 0x52 else wanted, self.take(), self.letter):  # R
                    break
            else:
                self.at = self.at if cut is None else cut
                return action
        return 0

    def token_end(self, start: int) -> int:
        self.at = start
        while True:
            last = self.at
            opening = last == start
            kind = self.take()
            while True:
                stop = self.at
                following = self.take()
                if following < _DIGIT or kind < _DIGIT:
                    break
                last = stop
            # Most tokens are plain words, and of those only `cannot`, `dont` and `5pm` split.
            if following <= _GAP and kind != _DIGIT and self.data[stop - 1] | 0x20 != 0x74:
                return stop
            action = (opening and self.match(self._starts, start)) or self.match(self._joins, last)
            if action != _GO_ON:
                return self.at if action and self.at > start else stop


class Splitter:
    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._offset = 0  # Of the first byte held.
        self._state = _NO_SENTENCE

    def tokens(self) -> "Iterator[tuple[int, int, bool]]":
        for at, byte in enumerate(self._cursor.data):
            if at - self._offset == _HELD_BYTES:
                yield from self._drain(at, _LOOKAHEAD)
            if byte <= 0x20:
                yield from self._drain(at + 1, 0)
                if byte in (10, 13):
                    self._state = _NO_SENTENCE

    def _drain(self, end: int, keep: int) -> "Iterator[tuple[int, int, bool]]":
        """The held tokens, except those that reach into the last `keep` bytes."""
        cursor, at = self._cursor, self._offset
        cursor.end = min(end, at + _HELD_BYTES)
        if end > cursor.end:
            yield at, end - 1, self._opens_sentence(at, end - 1)
            at = end
        while at < end - keep:
            cursor.at = at
            if cursor.take() <= _GAP:
                at = cursor.at
                continue
            stop = cursor.token_end(at)
            if stop > end - keep:
                break
            yield at, stop, self._opens_sentence(at, stop)
            at = stop
        self._offset = at

    def _opens_sentence(self, start: int, end: int) -> bool:
        cursor, before = self._cursor, self._state
        cursor.at = start
        first, state, opens = cursor.take(), _IN_SENTENCE, before == _NO_SENTENCE
        if before >= _MAY_END:
            if cursor.match(_CLOSERS, start):
                state = _IN_SENTENCE if first == ord(",") else _MAY_END
            else:
                opens = before == _ENDS or first != _LOWER
        if first == _FULL_STOP and end - start > 1:  # An ellipsis, unless it is .5
            state = _MAY_END if cursor.data[start + 1] == _FULL_STOP else state
        elif _is_a(ord("S"), first, _END):
            state = _ENDS
        self._state = state
        return opens


def split(data: bytes, english: bool, version: int = 1) -> "Iterator[tuple[int, int, bool]]":
    """Each token's start and end in `data`, and whether it opens a sentence.

    `version` is that of the model's format.
    """
    return Splitter(Cursor(data + b"\n", english, version)).tokens()
