"""An utterance's words, the names among them, and their features."""

from array import array

from micropython import const

from . import chars
from .commands import CommandModel, entries_of, kernel, offset_in
from .commands_numbers import DIGITS, FRACTION, NO_NUMBER, SCALE, read_digits
from .model import SPEECH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

# `_hashes` starts with the constant stand-ins, each at its own index. Then come the intent, the
# hash of the last words joined, and each word's record, as commands_kernel.py lays it out.
_EDGE = const(0)
_UNKNOWN = const(1)
_ANY_NAME = const(2)
_ANY_NUMBER = const(3)
_INTENT = const(4)
_JOINED = const(5)
_RECORDS = const(6)
_RECORD = const(5)

_AFTER_MARK = const(4)
_IN_NAME = const(8)
_MAX_MATCHES = const(16)
_MAX_NAME_WORDS = const(8)

# The kinds of feature.
_WORD = const(0)
_NAME_WORD = const(1)
_FIXED = const(2)
_PAIR = const(3)
_SHAPE = const(4)
_MATCH = const(5)
_PREFIX_3 = const(6)
_PREFIX_5 = const(7)
_SUFFIX_3 = const(8)
_OF_INTENT = const(9)
_INTENT_WORD = const(10)


class Words:
    def __init__(self, model: CommandModel) -> None:
        self._model = model
        self._letters = chars.zeros(chars.MAX_TOKEN_BYTES)
        self._hashes = chars.zeros(_RECORDS + _RECORD * (model.most_words + 1))
        for stand_in in range(_INTENT):
            self._hashes[stand_in] = stand_in
        self._shapes, self._lengths = bytearray(), bytearray()
        self._matches: "list[tuple[int, int, int, bool]]" = []
        self._scores: "Any" = None
        self._column_of = b""
        self._previous = _EDGE
        self.numbers: "list[tuple[int, int, int, bool]]" = []
        """For each word, as commands_numbers.py takes them."""

    def read(self, token: "str | bytes", after_mark: bool) -> bool:
        """Holds the token if it is a word, and says whether. There is room for one too many."""
        model, index, most = self._model, len(self.numbers), chars.MAX_TOKEN_BYTES
        data = (token[:most].encode() if isinstance(token, str) else token)[:most]
        count = chars.read(data, self._letters)
        spelt = kernel.spell(self._letters, count, self._hashes, _RECORDS + _RECORD * index)
        if not spelt:
            return False
        number = read_digits(data, model.decimal_mark) if 0x30 <= data[-1] <= 0x39 else NO_NUMBER
        if not number[0] and self._join(index, index):
            for at in self._entries(model.data, *model.number_words):
                value = (model.data[at + 7] & 15) << 24 | model.data[at + 6] << 16
                kind = model.data[at + 7] >> 4
                in_figures = kind == FRACTION and (0x30 <= data[0] <= 0x39 or data[0] == 0xC2)
                number = kind, value | offset_in(model.data, at), 2 * in_figures, False
                break
        shape = 0 if model.flags & SPEECH else spelt & 3 | _AFTER_MARK * (after_mark and index > 0)
        self._shapes.append(number[0] << 4 | shape)
        self._lengths.append(spelt >> 2)
        self.numbers.append(number)
        return True

    def _join(self, first: int, last: int) -> int:
        """Readies `_entries` for these words, and says whether the model's tables may have them."""
        model, record, count = self._model, _RECORDS + _RECORD * first, last - first + 1
        return int(kernel.join(model.data, model.layout, self._hashes, record, count, _JOINED))

    def _entries(self, table: "Any", start: int, end: int) -> range:
        return entries_of(table, start, end, self._hashes, _JOINED)

    def names(self, first: int, last: int) -> "Iterator[tuple[Any, int]]":
        """The table and offset of each entry for these words: the added ones, then the listed."""
        model, passes = self._model, self._join(first, last)
        for at in self._entries(model.added, 0, len(model.added)) if model.added else ():
            yield model.added, at
        for at in self._entries(model.data, *model.listed) if passes else ():
            yield model.data, at

    def match_names(self) -> None:
        count = len(self.numbers)
        for first in range(count):
            for last in range(min(first + _MAX_NAME_WORDS, count) - 1, first - 1, -1):
                if self._model.added or self._join(first, last):
                    for table, at in self.names(first, last):
                        self._keep_match(first, last, table[at + 7] >> 1)

    def _keep_match(self, first: int, last: int, slot: int) -> None:
        is_inner = False
        for its_first, its_last, its_slot, _ in self._matches:
            if its_last >= last:
                if its_slot == slot:
                    return
                is_inner = is_inner or its_first != first or its_last != last
        if len(self._matches) < _MAX_MATCHES:
            self._matches.append((first, last, slot, is_inner))
            if not is_inner and self._model.types[8 * slot + 3]:
                for index in range(first, last + 1):
                    self._shapes[index] |= _IN_NAME

    def score_whole(self) -> "list[int]":
        """The utterance's sums."""
        self._scores = array("H", bytearray(2 * self._model.sum_count))
        for index in range(len(self.numbers) + 1):
            self.add_features(index)
        return [(score ^ 0x8000) - 0x8000 for score in self._scores]

    def score_columns(self, intent: int, cells: "array[int]", column_of: "Any") -> None:
        """From now on, features add to these cells. The first is the intent's own."""
        self._hashes[_INTENT], self._scores, self._column_of = intent, cells, column_of
        self._add(_OF_INTENT, _EDGE, _INTENT, 0)

    def _add(self, kind: int, scaled: int, plain: int, added: int) -> int:
        """Adds the feature's weights, and returns 0 if it has none."""
        data, layout, column_of = self._model.data, self._model.layout, self._column_of
        entry: int = kernel.find_feature(data, layout, self._hashes, kind, scaled, plain, added)
        if entry:
            kernel.add_weights(data, layout, entry, len(column_of), self._scores, column_of)
        return entry

    def add_features(self, index: int) -> None:
        """For each word in turn, and then for the edge, which readies the next pass."""
        add, before = self._add, self._previous
        if index == len(self.numbers):
            self._previous = _EDGE
            add(_FIXED, 0, _EDGE, 0)
            add(_PAIR, before, _EDGE, 0)
            return
        shape, length = self._shapes[index], self._lengths[index]
        record = _RECORDS + _RECORD * index
        is_number = 0 < shape >> 4 <= SCALE or shape >> 4 == DIGITS
        self._previous = _ANY_NAME if shape & _IN_NAME else _ANY_NUMBER if is_number else record
        add(_PAIR, before, self._previous, 0)
        if shape & _IN_NAME:
            add(_NAME_WORD, 0, record, 0)
        elif not add(_WORD, 0, record, 0):
            add(_FIXED, 0, _UNKNOWN, 0)
        if shape & ~_IN_NAME or not index:
            add(_SHAPE, 0, 0, shape if index else shape + 256)
        if self._model.is_rich:
            for kind, least in (_PREFIX_3, 3), (_PREFIX_5, 5), (_SUFFIX_3, 4):
                if shape < _IN_NAME and length >= least:
                    add(kind, 0, record + 2 + kind - _PREFIX_3, 0)
            if self._column_of:
                add(_INTENT_WORD, _INTENT, self._previous, 0)
        for first, last, slot, is_inner in self._matches:
            if first <= index <= last:
                add(_MATCH, 0, 0, 8 * slot + 4 * is_inner + 2 * (first == index) + (last == index))
