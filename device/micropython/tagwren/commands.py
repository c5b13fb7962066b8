"""Opening a model with intents. Every offset and index is checked here, so the kernel checks none.

docs/model-format-commands.md defines the file and every answer.
"""

import struct
from array import array

from micropython import const

from . import chars
from .emitter import load_kernel
from .model import INTENTS, SPANS, SPEECH, require
from .sections import read_names, read_table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

kernel = load_kernel("commands_kernel")

_SETTINGS = const(0)
_NAMES = const(1)
_INTENTS = const(10)
_DIRECTORY = const(11)
_FEATURES = const(12)
_FILTER = const(13)
_TYPES = const(14)
_ALLOWED = const(15)
_NUMBER_WORDS = const(16)
_LISTED_NAMES = const(17)
_FORMS = const(18)
_MAX_TYPES = const(127)
_MAX_NAME_BYTES = const(255)
_ANY_OFFSET = const(1 << 22)


def entries_of(table: "Any", start: int, end: int, words: "array[int]", key: int) -> range:
    """The offsets of a table's entries whose hash is words[key]."""
    first = kernel.seek(table, start, end, words, key, 0)
    return range(first, kernel.seek(table, first, end, words, key, 1), 8)


def offset_in(table: "Any", entry: int) -> int:
    """The low 22 bits of an entry's `about`."""
    return int(table[entry + 4] | table[entry + 5] << 8 | (table[entry + 6] & 63) << 16)


class CommandModel:
    """A checked model, read in place, with the threshold and the names that a program gave it."""

    def __init__(self, data: memoryview) -> None:
        self.data, self.flags = data, data[6]
        self.crc32 = struct.unpack_from("<I", data, 12)[0]
        offsets, sizes = read_table(data)

        def section(kind: int) -> memoryview:
            return data[offsets[kind] : offsets[kind] + sizes[kind]]

        require(self.flags | SPEECH == SPEECH | SPANS | INTENTS and sizes[_SETTINGS] >= 40)
        tag_count, intent_count, self.type_count, most_types = bytes(section(_SETTINGS)[:4])
        settings = bytes(section(_SETTINGS)[4:8])
        self.most_words, self.threshold, self.decimal_mark, self.is_rich = settings
        slot_count = tag_count // 2
        require(tag_count & 1 and intent_count and self.most_words)
        require(max(slot_count, most_types) <= self.type_count <= _MAX_TYPES)
        self.first_inside = slot_count + 1
        self.tags = read_names(section(_NAMES), tag_count, SPANS)
        self.intents = read_names(section(_INTENTS), intent_count, 0)
        self.types, self._allowed, self._forms = section(_TYPES), section(_ALLOWED), section(_FORMS)
        self._check_types(most_types)

        # All that the kernel needs, in the order that commands_kernel.py numbers.
        counts = [sizes[_DIRECTORY] // 2 - 1, sizes[_FILTER] // 4]
        require(min(counts) >= 1 and max(counts) <= 0xFFFF)
        levels = [offsets[_SETTINGS] + 8, offsets[_SETTINGS] + 24]
        self.layout = array("I", offsets[_DIRECTORY : _FILTER + 1] + levels + counts)
        self.sum_count = intent_count + self.type_count + 2
        limits = sizes[_FEATURES] // 2, self.sum_count, self.type_count
        require(kernel.check_features(data, self.layout, *limits))

        self.number_words, self.listed = (
            (offsets[kind], offsets[kind] + sizes[kind] // 8 * 8)
            for kind in (_NUMBER_WORDS, _LISTED_NAMES)
        )
        self._check_entries(self.number_words, 1 << 4, 14 << 4, _ANY_OFFSET)
        self._check_entries(self.listed, 0, slot_count << 1, sizes[_FORMS])
        require(not sizes[_FORMS] or self._forms[-1] == 0)
        self.added = bytearray()  # Entries like the listed ones, whose offsets index `values`.
        self.values: "list[Any]" = []

    def _check_types(self, most_types: int) -> None:
        types, allowed, intents = self.types, self._allowed, len(self.intents)
        require(len(types) >= 8 * self.type_count and len(allowed) >= 2 * intents + 2)
        for at in range(0, 8 * self.type_count, 8):
            require(types[at] < self.first_inside - 1 and types[at + 1] <= 3 and types[at + 2] <= 3)
        for intent in range(intents):
            start, end = struct.unpack_from("<HH", allowed, 2 * intent)
            require(0 <= end - start <= most_types and end <= len(allowed))
            require(all(number < self.type_count for number in allowed[start:end]))

    def _check_entries(self, table: "tuple[int, int]", least: int, limit: int, text: int) -> None:
        """The top byte of each `about` is from `least` to below `limit`."""
        previous = (0, 0, 0, 0)
        for at in range(table[0], table[1], 8):
            hash_low, hash_top, about_low, about_top = struct.unpack_from("<4H", self.data, at)
            entry = hash_top, hash_low, about_top, about_low
            require(previous <= entry and least <= about_top >> 8 < limit)
            require(offset_in(self.data, at) < text)
            previous = entry

    def types_of(self, intent: int) -> memoryview:
        start, end = struct.unpack_from("<HH", self._allowed, 2 * intent)
        return self._allowed[start:end]

    def form_of(self, entry: int) -> bytes:
        start = end = offset_in(self.data, entry)
        while self._forms[end]:
            end += 1
        return bytes(self._forms[start:end])

    def add_name(self, slot: str, spoken: "str | bytes", value: "Any") -> None:
        slots = [tag[2:] for tag in self.tags[1 : self.first_inside]]
        if slot not in slots:
            raise ValueError("The model has no slot %r. It has: %s." % (slot, ", ".join(slots)))
        data = spoken.encode() if isinstance(spoken, str) else spoken
        letters, word = chars.zeros(min(len(data), _MAX_NAME_BYTES)), chars.zeros(5)
        count = chars.read(data, letters, _MAX_NAME_BYTES)
        if len(data) > _MAX_NAME_BYTES or not kernel.spell(letters, count, word, 0):
            raise ValueError("A name needs a word, and at most 255 bytes.")
        added, number = self.added, slots.index(slot)
        same = entries_of(added, 0, len(added), word, 0)
        for at in same:
            if added[at + 7] >> 1 == number:
                self.values[offset_in(added, at)] = value
                return
        at = same.start + 8 * sum(added[other + 7] >> 1 < number for other in same)
        index = len(self.values)
        self.values.append(value)
        about = struct.pack("<HBB", index & 0xFFFF, index >> 16, 2 * number)
        self.added = added[:at] + bytes(word)[:4] + about + added[at:]
