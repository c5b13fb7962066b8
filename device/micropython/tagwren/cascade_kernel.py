"""Version 2's hot loops. kernel.py gives the rules that a kernel keeps to."""

# ruff: noqa: F821, RUF046

import micropython
from micropython import const

# Kinds of character, as in chars.py.
_PUNCTUATION = const(1)
_SYMBOL = const(2)
_DIGIT = const(3)
_UPPER = const(4)

# A model's layout: sections' offsets, counts, settings, and then a copy of the templates.
_PILOTS = const(0)
_ENTRIES = const(1)
_CELLS = const(2)
_CANDIDATES = const(3)
_WEIGHTS = const(5)
_BUCKETS = const(6)
_SLOTS = const(7)
_ROWS = const(8)
_GUESS_CLASSES = const(9)
_WORD_CLASSES = const(10)
_GUESS_COUNT = const(11)
_GUESS_MASKS = const(12)
_FIRST_TEMPLATE = const(15)

# A ring has eight records of four words, and then the sentence's first word.
_OPENER = const(32)


@micropython.viper
def spell(letters: ptr32, length: int, speech: int, ring: ptr32, record: int) -> int:
    """Puts the key, shape, ending and beginning in a record. Returns the shape."""
    mask, scatter = int(0xFFFFFFFF), int(0x85EBCA6B)
    key = shape = ending = beginning = 0
    room = 30  # The bits of the beginning that are still empty.
    for at in range(length):
        char = letters[at] >> 3
        kind = letters[at] & 7
        if char == 0xB4 or char == 0x2BC:
            char = 0x27
            kind = _PUNCTUATION
        if kind <= _SYMBOL:
            if speech:
                continue
            shape |= 16 if char == 0x2D else 32 if char == 0x2E else 64
        elif kind == _UPPER and not speech:
            shape |= 2 if shape else 1
        else:
            shape |= 8 if kind == _DIGIT else 4
        key = key * 129 + (char - 96 if char < 128 else char * scatter) & mask
        if char >= 0x1000:
            ending = (ending << 6 | char >> 6 & 63) & mask
            room -= 6
            if room >= 0:
                beginning = ending << room
        ending = (ending << 6 | (char - 96 if char > 96 and char < 123 else char & 63)) & mask
        room -= 6
        if room >= 0:
            beginning = ending << room
    ring[record] = (key + int(0x811C9DC5)) * int(0x9E3779B1) & mask
    ring[record + 1] = shape
    ring[record + 2] = ending
    ring[record + 3] = beginning
    return shape


@micropython.viper
def look_up(model: ptr8, layout: ptr32, ring: ptr32, record: int, opens: int) -> int:
    """Turns what spell() left into the token's record. Returns the offset of its cell."""
    mask, factor, scatter = int(0xFFFFFFFF), int(0x9E3779B1), int(0x85EBCA6B)
    key = ring[record]
    shape = ring[record + 1]
    word = 1
    word_class = guesses = 0
    while True:
        top = key >> 16 & 0xFFFF
        folded = key ^ top
        pilot = model[layout[_PILOTS] + (top * layout[_BUCKETS] >> 16 & 0xFFFF)]
        top = (folded ^ pilot) * scatter >> 16 & 0xFFFF
        at = layout[_ENTRIES] + 2 * (top * layout[_SLOTS] >> 16 & 0xFFFF)
        number = (model[at] | model[at + 1] << 8) - folded & 0xFFFF
        if guesses == 0 and number < layout[_WORD_CLASSES]:
            word_class = layout[_GUESS_CLASSES] + number
            word = folded & 0xFFFF
            ring[record + 3] = 0
            break
        if guesses and number < layout[_GUESS_CLASSES]:
            word_class = number
            word = number + 1
            break
        if guesses == layout[_GUESS_COUNT]:
            break
        letters = layout[_GUESS_MASKS + guesses]
        key = (((letters + shape) * factor & mask) + (ring[record + 2] & letters)) * factor & mask
        guesses += 1
    cell = layout[_CELLS] + 8 * word_class + 4 * (shape & 1)
    if opens:
        ring[_OPENER] = word << 16
        shape |= 128
    ring[record] = word | ring[_OPENER]
    ring[record + 1] = word_class + 1 | model[cell] + 1 << 8 | shape << 16
    return cell


@micropython.viper
def note_previous(ring: ptr32, record: int, tag: int):
    ring[record + 1] = ring[record + 1] | tag + 1 << 24


@micropython.viper
def find_rows(layout: ptr32, ring: ptr32, record: int, first: int, end: int, rows: ptr32) -> int:
    """Gives `rows` the offset of each template's row, for pairs [first, end). Returns how many."""
    mask, factor, low = int(0xFFFFFFFF), int(0x9E3779B1), int(0x7FFFFFFF)
    count = 2 * (end - first)
    for index in range(count):
        at = _FIRST_TEMPLATE + 6 * first + 3 * index
        places = layout[at + 2]
        # The ring divides 256 bytes, so an offset needs no sign.
        one = ring[record + (places >> 10 & 63) & 31] & layout[at]
        other = ring[record + (places >> 18 & 63) & 31] & layout[at + 1]
        turn = places & 31
        if turn:
            other = (other >> 1 & low) >> turn - 1 | other << 32 - turn
        top = (one + other + places & mask) * factor >> 16 & 0xFFFF
        rows[index] = layout[_WEIGHTS] + 4 * (top * layout[_ROWS] >> 16 & 0xFFFF)
    return count


@micropython.viper
def best_candidate(model: ptr8, layout: ptr32, cell: int, rows: ptr32, count: int) -> int:
    """Returns margin << 8 | tag, for the best of the cell's candidates."""
    at = layout[_CANDIDATES] + 2 * (model[cell + 2] | model[cell + 3] << 8)
    end = at + 2 * (model[cell + 1] >> 3)
    best = second = 0
    while at < end:
        tag = model[at]
        score = model[at + 1]
        byte = (tag >> 3 << 2) + (tag & 3)
        for index in range(count):
            score += model[rows[index] + byte] >> (tag & 4) & 15
        rank = score << 8 | tag
        if rank > best:
            second = best
            best = rank
        elif rank > second:
            second = rank
        at += 2
    return best - (second >> 8 << 8)


@micropython.viper
def score_tags(
    model: ptr8, layout: ptr32, cell: int, rows: ptr32, count: int, tags: int, scores: ptr8
):
    """Scores every tag. `scores` has room for a multiple of eight."""
    for byte in range(tags + 7 >> 3 << 2):
        whole = high = 0
        for index in range(count):
            halves = model[rows[index] + byte]
            whole += halves
            high += halves >> 4
        tag = (byte >> 2 << 3) + (byte & 3)
        scores[tag] = whole - (high << 4)
        scores[tag + 4] = high
    at = layout[_CANDIDATES] + 2 * (model[cell + 2] | model[cell + 3] << 8)
    end = at + 2 * (model[cell + 1] >> 3)
    while at < end:
        score = scores[model[at]] + model[at + 1]
        scores[model[at]] = score if score < 255 else 255
        at += 2


@micropython.viper
def next_best(scores: ptr8, count: int, below: int) -> int:
    """The highest score << 8 | 255 - tag under `below`, among `count` tags; or else -1."""
    best = -1
    for tag in range(count):
        rank = scores[tag] << 8 | 255 - tag
        if rank < below and rank > best:
            best = rank
    return best


@micropython.viper
def beat(winner: ptr8, loser: ptr8, lead: int):
    """A path is eight tags and then their margins."""
    for place in range(8):
        if winner[place] != loser[place] and lead < winner[place + 8]:
            winner[place + 8] = lead
