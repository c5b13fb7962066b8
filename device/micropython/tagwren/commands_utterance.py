"""The decoder of a model with intents: it holds an utterance, and answers when that ends."""

import struct
from array import array

from micropython import const

from .commands import CommandModel, kernel, offset_in
from .commands_numbers import fitted, read_digits
from .commands_values import read_value
from .commands_words import Words
from .model import END_OF_SPAN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

TEXT = const(0)
NAME = const(1)
NUMBER = const(2)
_ADDED = const(3)
_CERTAIN = const(100 << 8)
_MAX_UNREAD = const(255)
_NO_COLUMN = b"\xff"
_NO_INTENT = const(255)
_END_OF_ANSWER = const(255)
_COLUMN = const(27)  # As in commands_kernel.py.
_LATER_BEGIN = const(21)
_EIGHTHS = (32768, 30048, 27554, 25268, 23170, 21247, 19484, 17867)


def _odds(behind: int) -> int:
    return _EIGHTHS[behind & 7] >> (behind >> 3) if behind < 128 else 0


def _percent(margin: int) -> int:
    return 3276800 // (32768 + _odds(margin))


class Utterance:
    """After `finish`, each of `slots` is its number, first word, last word, confidence, kind of
    value, and value. A NAME is bytes, a NUMBER is (digits, decimals), and an added name's value is
    whatever the program gave.
    """

    def __init__(self, model: CommandModel) -> None:
        self._model, self._words = model, Words(model)
        self._unread = [0]  # Tokens that are no words, around each word.
        self._is_too_long = self._has_tokens = False
        self.count = self.confidence = 0
        self.intent: "int | None" = None
        self.slots: "list[tuple[int, int, int, int, int, Any]]" = []

    def push(self, token: "str | bytes") -> "Iterator[int]":
        """Yields nothing, unless the utterance is too long to hold."""
        unread, self._has_tokens = self._unread, True
        if self._is_too_long:
            yield _CERTAIN
            return
        if self._words.read(token, unread[-1] > 0):
            self.count += 1
            unread.append(0)
        else:
            unread[-1] += 1
        if self.count > self._model.most_words or unread[-1] > _MAX_UNREAD:
            held, self.count = self.count + sum(unread), 0
            self._unread, self._is_too_long = [0], True
            for _ in range(held):
                yield _CERTAIN

    def finish(self) -> "Iterator[int]":
        """Ends the utterance, and yields its words and spans."""
        notes = bytearray(b"\0\0\xff" * self.count)
        if self.count:
            self._words.match_names()
            sums = self._words.score_whole()
            self._choose_intent(sums)
            if self.intent is not None:
                self._find_slots(self.intent, sums, notes)
        spans, inside = iter(self.slots), self._model.first_inside
        span = None
        for index in range(self.count):
            if notes[3 * index] and not span:
                span = next(spans)
            goes_on = span and span[1] < index
            tag = span[0] + (inside if goes_on else 1) if span else 0
            for _ in range(self._unread[index]):
                yield _CERTAIN | (tag if goes_on else 0)
            yield (span[3] if span else _percent(notes[3 * index + 2])) << 8 | tag
            if span and span[2] == index:
                yield span[3] << 8 | END_OF_SPAN
                span = None
        for _ in range(self._unread[-1]):
            yield _CERTAIN

    def _choose_intent(self, sums: "list[int]") -> None:
        none = len(self._model.intents)
        best = max(sums[:none])
        top = max(best, sums[none])
        total = sum(_odds(top - sums[intent]) for intent in range(none + 1))
        self.confidence = 100 * _odds(top - best) // total
        self.intent = sums.index(best) if self.confidence >= self._model.threshold else None

    def _find_slots(self, intent: int, sums: "list[int]", notes: bytearray) -> None:
        model, words, types = self._model, self._words, self._model.types_of(intent)
        if not len(types):
            return
        columns, first_sum = len(types) + 1, len(model.intents) + 1
        cells = array("H", bytearray(2 * _COLUMN * columns))
        column_of = bytearray(_NO_COLUMN * (model.type_count + 1))
        for column in range(columns):
            own = types[column - 1] + 1 if column else 0
            column_of[own] = column
            cells[_COLUMN * column + _LATER_BEGIN] = sums[first_sum + own] & 0xFFFF
        words.score_columns(intent, cells, column_of)
        for _ in range(5):
            kernel.shift_rows(cells, columns)
        gain = 0
        for index in range(self.count + 2):
            if index <= self.count:
                words.add_features(index)
            if index >= 2:
                gain = kernel.decide(cells, columns, gain, index - 2, notes)
            kernel.shift_rows(cells, columns)
        self._trace_back(types, notes)

    def _trace_back(self, types: memoryview, notes: bytearray) -> None:
        last, after = self.count - 1, 255
        while last >= 0:
            column, first, margin = notes[3 * last : 3 * last + 3]
            if column:
                # A span is only as sure as the word after it, which might have gone on with it.
                sure, notes[3 * first] = _percent(min(margin, after)), column
                row = struct.unpack_from("<BBBxhB", self._model.types, 8 * types[column - 1])
                kind, value = self._value(row, first, last)
                self.slots.insert(0, (row[0], first, last, sure, kind, value))
            last, after = (first - 1, 255) if column else (last - 1, margin)

    def _value(self, row: "tuple[int, ...]", first: int, last: int) -> "tuple[int, Any]":
        model, (slot, reading, sense, factor, decimals) = self._model, row
        for table, at in self._words.names(first, last):
            if table[at + 7] >> 1 != slot:
                continue
            if table is model.added:
                return _ADDED, model.values[offset_in(table, at)]
            if (table[at + 7] & 1) << 1 | table[at + 6] >> 7 >= 3 - sense:
                form = model.form_of(at)
                kind, size, places, is_negative = read_digits(form, 0x2E)
                number = fitted(size, places, is_negative) if kind and table[at + 6] & 64 else None
                return (NUMBER, number) if number else (NAME, form)
        number = read_value(self._words.numbers[first : last + 1], reading, factor, decimals)
        return NUMBER if number else TEXT, number

    def pack_answer(self, reply: bytearray) -> None:
        """Adds it as docs/protocol.md lays it out. The agent adds no names."""
        if not self._has_tokens:
            return
        reply.extend(bytes((_NO_INTENT if self.intent is None else self.intent, self.confidence)))
        for _, _, _, sure, kind, value in self.slots:
            reply.extend(bytes((kind, sure)))
            if kind != TEXT:
                reply.extend(value + b"\0" if kind == NAME else struct.pack("<iB", *value))
        reply.append(_END_OF_ANSWER)
