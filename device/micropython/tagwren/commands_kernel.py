"""The hot loops of a model with intents. kernel.py gives the rules that a kernel keeps to.

A hash has more bits than a small int, so it stays in an array, and callers pass its index. Scores
are 16 bits in two's complement.
"""

# ruff: noqa: F821, RUF046

import micropython
from micropython import const

# Kinds of character, as in chars.py.
_PUNCTUATION = const(1)
_DIGIT = const(3)
_UPPER = const(4)

# A model's layout: the offsets of sections and tables, and counts.
_DIRECTORY = const(0)
_FEATURES = const(1)
_FILTER = const(2)
_WHOLE_LEVELS = const(3)
_WORD_LEVELS = const(4)
_BUCKETS = const(5)
_FILTER_WORDS = const(6)

# A word's record is its hash, the power that joins it to a name, and its three affixes.
_RECORD = const(5)
# A column is six rows of four cells, and then its open span's score, first word and margin.
_COLUMN = const(27)
_OPEN = const(24)
_FIRST = const(25)
_MARGIN = const(26)
_NO_COLUMN = const(255)


@micropython.viper
def spell(letters: ptr32, count: int, words: ptr32, record: int) -> int:
    """Fills a record from the characters that are read. Returns 4 x their number + their case."""
    mask, factor = int(0xFFFFFFFF), int(0x9E3779B1)
    key = ending = length = capitals = 0
    power = 1
    for at in range(count):
        char = letters[at] >> 3
        kind = letters[at] & 7
        if char == 0x2212 or char == 0x3A or (char >= 0x2C and char <= 0x2F):
            before = after = 0
            if at and char != 0x2212:
                before = letters[at - 1] >> 3
            if at + 1 < count:
                after = letters[at + 1] >> 3
            if after < 0x30 or after > 0x39:
                continue
            if char == 0x2D or char == 0x2212:
                char = 0x2D
                if before > 127 or (before >= 0x61 and before <= 0x7A):
                    continue
            elif before < 0x30 or before > 0x39:
                continue
        elif char > 127:
            if kind <= _PUNCTUATION or char == 0xB4 or char == 0x2BC:
                continue
        elif kind < _DIGIT and char != 0x2B and (char < 0x24 or char > 0x26):
            continue
        if kind == _UPPER:
            capitals |= 2 if at else 1
        key = key * 0x01000193 + char & mask
        power = power * 0x01000193 & mask
        ending = (ending << 11) + char & mask
        length += 1
        if length == 3 or length == 5:
            words[record + (length + 1 >> 1)] = key * factor >> 16 & 0xFFFF
    words[record] = key
    words[record + 1] = power
    words[record + 4] = ending * factor >> 16 & 0xFFFF
    return length << 2 | capitals


@micropython.viper
def join(model: ptr8, layout: ptr32, words: ptr32, record: int, count: int, to: int) -> int:
    """Puts the hash of `count` words in words[to]. Returns whether the filter passes it."""
    mask, factor = int(0xFFFFFFFF), int(0x9E3779B1)
    key = 0
    for _ in range(count):
        key = key * words[record + 1] + words[record] & mask
        record += _RECORD
    words[to] = key
    key = key * factor & mask
    at = layout[_FILTER] + 4 * ((key >> 16 & 0xFFFF) * layout[_FILTER_WORDS] >> 16 & 0xFFFF)
    one = 31 - (key >> 11 & 31)
    other = 31 - (key >> 6 & 31)
    return model[at + (one >> 3)] >> (one & 7) & model[at + (other >> 3)] >> (other & 7) & 1


@micropython.viper
def seek(table: ptr8, low: int, end: int, words: ptr32, key: int, past: int) -> int:
    """The offset of the first entry whose hash is not below words[key] or, with `past`, above."""
    top = words[key] >> 16 & 0xFFFF
    bottom = (words[key] & 0xFFFF) + past
    while low < end:
        at = low + (end - low >> 4 << 3)
        its_top = table[at + 2] | table[at + 3] << 8
        if its_top < top or (its_top == top and (table[at] | table[at + 1] << 8) < bottom):
            low = at + 8
        else:
            end = at
    return low


@micropython.viper
def find_feature(
    model: ptr8, layout: ptr32, words: ptr32, kind: int, scaled: int, plain: int, added: int
) -> int:
    """The offset of the entry whose value is G x words[scaled] + words[plain] + added, or 0."""
    mask, factor = int(0xFFFFFFFF), int(0x9E3779B1)
    key = (words[scaled] * factor + words[plain] + added + (kind << 28) & mask) * factor & mask
    key = (key ^ key >> 15 & 0x1FFFF) * factor & mask
    at = layout[_DIRECTORY] + 2 * ((key >> 16 & 0xFFFF) * layout[_BUCKETS] >> 16 & 0xFFFF)
    end = layout[_FEATURES] + 2 * (model[at + 2] | model[at + 3] << 8)
    at = layout[_FEATURES] + 2 * (model[at] | model[at + 1] << 8)
    while at < end:
        head = model[at] | model[at + 1] << 8
        if (head ^ key) & 0xFFF0 == 0:
            return at
        at += 2 + 2 * (head & 15 if head & 15 else 1 + (model[at + 2] | model[at + 3] << 8))
    return 0


@micropython.viper
def add_weights(
    model: ptr8, layout: ptr32, at: int, for_words: int, scores: ptr16, column_of: ptr8
):
    """Adds an entry's weights to the utterance's sums or, `for_words`, to the columns."""
    count = model[at] & 15
    if count == 0:
        at += 2
        count = model[at] | model[at + 1] << 8
    levels = layout[_WORD_LEVELS if for_words else _WHOLE_LEVELS]
    for _ in range(count):
        at += 2
        weight = model[at] | model[at + 1] << 8
        cell = weight >> 4
        if weight >> 13:
            if for_words == 0:
                break
            if column_of[cell & 127] == _NO_COLUMN:
                continue
            # The role and the part together number the column's cells.
            cell = _COLUMN * column_of[cell & 127] + (weight >> 11) - 4
        elif for_words:
            continue
        scores[cell] = scores[cell] + (model[levels + (weight & 15)] ^ 128) - 128 & 0xFFFF


@micropython.viper
def shift_rows(cells: ptr16, columns: int):
    """Moves each row to the word before. The row for later words stays, and starts the newest."""
    for column in range(columns):
        at = _COLUMN * column
        end = at + 20
        while at < end:
            cells[at] = cells[at + 4]
            at += 1


@micropython.viper
def decide(cells: ptr16, columns: int, before: int, index: int, notes: ptr8) -> int:
    """Notes the column, first word and margin of the best way to end a word. Returns its gain.

    `before` is the gain of the word before. Column 0 is for every type.
    """
    every_inside = (cells[0] ^ 0x8000) - 0x8000
    every_begin = (cells[1] ^ 0x8000) - 0x8000
    every_end = (cells[2] ^ 0x8000) - 0x8000
    best = 0
    second = -255
    margin = 255
    for column in range(1, columns):
        at = _COLUMN * column
        score = before + every_begin + (cells[at + 1] ^ 0x8000) - 0x8000
        lead = score - ((cells[at + _OPEN] ^ 0x8000) - 0x8000)
        if lead > 0 or index == 0:
            cells[at + _FIRST] = index
            cells[at + _MARGIN] = 255 if lead > 255 or index == 0 else lead
        else:
            score -= lead
            if 0 - lead < cells[at + _MARGIN]:
                cells[at + _MARGIN] = 0 - lead
        score += every_inside + (cells[at] ^ 0x8000) - 0x8000 - before
        cells[at + _OPEN] = score & 0xFFFF
        score += every_end + (cells[at + 2] ^ 0x8000) - 0x8000
        if score > best:
            second = best
            best = score
            margin = cells[at + _MARGIN]
            notes[3 * index] = column
            notes[3 * index + 1] = cells[at + _FIRST]
        elif score > second:
            second = score
    notes[3 * index + 2] = best - second if best - second < margin else margin
    return best


@micropython.viper
def check_features(model: ptr8, layout: ptr32, halves: int, sums: int, types: int) -> int:
    """Whether entries fill each bucket exactly, with weights that rise and have a target."""
    start = layout[_FEATURES]
    for bucket in range(layout[_BUCKETS]):
        at = layout[_DIRECTORY] + 2 * bucket
        end = start + 2 * (model[at + 2] | model[at + 3] << 8)
        at = start + 2 * (model[at] | model[at + 1] << 8)
        if at > end or end > start + 2 * halves:
            return 0
        while at < end:
            count = model[at] & 15
            at += 2
            if count == 0 and at < end:
                count = model[at] | model[at + 1] << 8
                at += 2
            if count == 0 or at + 2 * count > end:
                return 0
            previous = 0
            for _ in range(count):
                weight = model[at] | model[at + 1] << 8
                role = weight >> 13
                if weight < previous or role == 7 or (role == 0 and weight >> 4 >= sums):
                    return 0
                if role > 0 and (weight >> 11 & 3 == 3 or weight >> 4 & 127 > types):
                    return 0
                previous = weight
                at += 2
    return 1
