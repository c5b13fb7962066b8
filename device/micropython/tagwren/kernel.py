"""Version 1's hot loops. With the decorators taken out, they are also the plain fallback.

So each must give one result whether integers have 32 bits, 64 or no limit: hashes are masked after
every product and right shift, and are only ever compared for equality. Viper checks no index;
check_table() and the loader have done so.
"""

# Viper has its own pointer types, and needs int() round a constant of more than 30 bits.
# ruff: noqa: F821, RUF046

import micropython
from micropython import const

# Kinds of character, slots and group flags, as in chars.py and docs/model-format-1.md.
_SYMBOL = const(2)
_PUNCTUATION = const(1)
_DIGIT = const(3)
_UPPER = const(4)
_MARK = const(6)
_UNCASED = const(7)
_WORD = const(0)
_SHAPE = const(1)
_CAPITAL = const(2)
_PREFIX = const(6)
_SUFFIX = const(10)
_EARLIER = const(15)
_NO_ATOM = const(255)
_NARROW = const(1)
_LONG_FINGERPRINT = const(2)
_DIRECT = const(4)
_LONG_OFFSETS = const(8)
_HAS_CLASS = const(16)
_LEVELS = const(44)

# A group in RAM is its three atoms and then these.
_FLAGS = const(3)
_FIRST_CELL = const(4)
_BUCKETS = const(5)
_OFFSET = const(6)
_IDENTITY = const(7)
_FIELDS = const(8)


@micropython.viper
def hash_word(letters: ptr32, length: int, speech: int, values: ptr32) -> int:
    """Fills the word, shape and capital slots. Returns how many characters it kept."""
    mask, top, factor = int(0xFFFFFFFF), int(0x80000000), int(0x9E3779B1)
    word = int(0x811C9DC5)
    shape = word
    count = symbols = run = 0
    last = -1
    values[_CAPITAL] = 2
    for at in range(length):
        char = letters[at] >> 3
        kind = letters[at] & 7
        symbol = 0x78  # x
        longest = 1
        if kind <= _SYMBOL:
            if speech:
                continue
            symbol = 0x73  # s
            if char < 128 or kind == _PUNCTUATION:
                symbol = char
            longest = 2
        elif kind == _UPPER and not speech:
            symbol = 0x58  # X
            longest = 2
            if count == 0:
                values[_CAPITAL] = 3
        elif kind == _DIGIT:
            symbol = 0x64  # d
            longest = 4
        elif kind == _UNCASED:
            symbol = 0x75  # u
        if kind != _MARK:
            if symbol != last:
                last = symbol
                run = 0
            run += 1
            if run <= longest and symbols < 6:
                shape = (shape + symbol) * factor & mask
                symbols += 1
        word = (word + char) * factor & mask
        letters[count] = char
        count += 1
    values[_WORD] = word | top
    values[_SHAPE] = shape | top
    return count


@micropython.viper
def hash_affixes(letters: ptr32, count: int, values: ptr32):
    """Fills the prefix and suffix slots; with a count of 0, all are absent."""
    mask, top, factor = int(0xFFFFFFFF), int(0x80000000), int(0x9E3779B1)
    prefix = int(0x811C9DC5)
    suffix = prefix
    for slot in range(_PREFIX, _EARLIER):
        values[slot] = 0
    taken = 0
    while taken < count and taken < 5:
        suffix = (suffix + letters[count - 1 - taken]) * factor & mask
        values[_SUFFIX + taken] = suffix | top
        if taken < 4:
            prefix = (prefix + letters[taken]) * factor & mask
            values[_PREFIX + taken] = prefix | top
        taken += 1


@micropython.viper
def identify(groups: ptr32, first: int, end: int, values: ptr32):
    """Gives each group the identity of its value, or 0 if it can have no row."""
    mask, top = int(0xFFFFFFFF), int(0x80000000)
    scatter = int(0x85EBCA6B)
    for index in range(first, end):
        group = index * _FIELDS
        value = values[groups[group]]
        atom = group + 1
        while value and atom < group + 3 and groups[atom] != _NO_ATOM:
            other = values[groups[atom]]
            value = (value * 0x2C1B3C6D + other) & mask | top
            if not other:
                value = 0
            atom += 1
        flags = groups[group + _FLAGS]
        if flags & _DIRECT:
            if value & top or value > groups[group + _BUCKETS]:
                value = 0
        elif value:
            key = (value ^ (value >> 15 & 0x1FFFF)) * scatter & mask
            bucket = (key >> 16 & 0xFFFF) * groups[group + _BUCKETS] >> 16 & 0xFFFF
            value = (bucket << 16) + (key & 0xFFF0) + 1
            if flags & _LONG_FINGERPRINT:
                value += key & 15
        groups[group + _IDENTITY] = value


@micropython.viper
def add_packed(model: ptr8, groups: ptr32, first: int, end: int, scores: ptr32) -> int:
    """Adds the rows of identified groups. Returns the word's class, if the lexicon is one."""
    word_class = 0
    for index in range(first, end):
        group = index * _FIELDS
        if not groups[group + _IDENTITY]:
            continue
        flags = groups[group + _FLAGS]
        table = groups[group + _OFFSET]
        bucket = groups[group + _IDENTITY] - 1
        wanted = bucket & 0xFFFF
        if not flags & _DIRECT:
            bucket = bucket >> 16 & 0xFFFF
        if flags & _LONG_OFFSETS:
            p = table + 4 * bucket
            at = table + (model[p] | model[p + 1] << 8 | model[p + 2] << 16 | model[p + 3] << 24)
            stop = model[p + 4] | model[p + 5] << 8 | model[p + 6] << 16 | model[p + 7] << 24
        else:
            p = table + 2 * bucket
            at = table + (model[p] | model[p + 1] << 8)
            stop = model[p + 2] | model[p + 3] << 8
        stop += table

        while at < stop and not flags & _DIRECT:
            fingerprint = model[at] << 8 | model[at + 1]
            at += 2
            weights = 15
            if not flags & _LONG_FINGERPRINT:
                weights = fingerprint & 15
                fingerprint -= weights
            if weights == 15:
                weights = model[at]
                at += 1
            if flags & _HAS_CLASS:
                at += 1
            size = 2 * weights
            if flags & _NARROW:
                size = weights + (weights + 1 >> 1)
            if fingerprint == wanted:
                if flags & _HAS_CLASS:
                    word_class = model[at - 1]
                stop = at + size
                break
            at += size

        # (byte ^ 128) - 128 is the byte with its sign.
        base = groups[group + _FIRST_CELL]
        while flags & _NARROW and at + 2 < stop:
            halves = model[at + 2]
            p = base + model[at]
            scores[p] = scores[p] + (model[_LEVELS + (halves & 15)] ^ 128) - 128 & 0xFFFF
            p = base + model[at + 1]
            scores[p] = scores[p] + (model[_LEVELS + (halves >> 4)] ^ 128) - 128 & 0xFFFF
            at += 3
        while at < stop:
            p = base + model[at]
            scores[p] = scores[p] + (model[at + 1] ^ 128) - 128 & 0xFFFF
            at += 2
    return word_class


@micropython.viper
def add_dense(
    model: ptr8, at: int, stop: int, tags: int, groups: ptr32, running: int, scores: ptr32
):
    """Adds the weights of each feature in [at, stop) whose group runs and has its identity."""
    while at < stop:
        if model[at + 4] < running:
            group = model[at + 4] * _FIELDS
            identity = model[at] | model[at + 1] << 8 | model[at + 2] << 16 | model[at + 3] << 24
            if identity and identity == groups[group + _IDENTITY]:
                base = groups[group + _FIRST_CELL]
                for tag in range(tags):
                    scores[base + tag] = scores[base + tag] + model[at + 8 + tag] - 128 & 0xFFFF
        at += 8 + (tags + 3 >> 2 << 2)


@micropython.viper
def copy_scores(scores: ptr32, to: int, source: int, count: int):
    for index in range(count):
        scores[to + index] = scores[source + index]


@micropython.viper
def remember(values: ptr32, sources: ptr8, count: int):
    """Fills the earlier slots, the last first because a source comes before its copy."""
    while count:
        count -= 1
        values[_EARLIER + count] = values[sources[count]]


@micropython.viper
def best_tag(scores: ptr32, count: int, inside: int) -> int:
    """The best of the first `count` tags and of tag `inside`; the lowest in a tie."""
    best = 0
    for tag in range(1, count):
        if scores[tag] > scores[best]:
            best = tag
    if scores[inside] > scores[best]:
        best = inside
    return best


@micropython.viper
def extend(scores: ptr32, row: int, count: int, inside: int, rank: int, candidates: ptr32):
    """Keeps each allowed tag's best candidate: score << 8 | 255 - the path's index."""
    for index in range(count + 1):
        tag = index
        if index == count:
            tag = inside
        candidate = (scores[row + tag] << 8) + rank
        if candidate > candidates[tag]:
            candidates[tag] = candidate


@micropython.viper
def best_candidate(candidates: ptr32, count: int) -> int:
    """The tag whose candidate has the best score, whatever its path; the lowest in a tie."""
    best = 0
    for tag in range(1, count):
        if candidates[tag] >> 8 > candidates[best] >> 8:
            best = tag
    return best


@micropython.viper
def check_table(model: ptr8, table: int, room: int, buckets: int, flags: int, cells: int) -> int:
    """Whether a table, whose directory is known to fit in `room` bytes, can be read safely."""
    width = 2
    if flags & _LONG_OFFSETS:
        width = 4
    at = table
    for bucket in range(buckets + 1):
        p = table + width * bucket
        end = model[p] | model[p + 1] << 8
        if width == 4:
            end |= model[p + 2] << 16 | model[p + 3] << 24
        if end < at - table or end > room:
            return 0
        end += table
        if bucket == 0:
            at = end
        while at < end:
            stop = end
            if not flags & _DIRECT:
                if at + 2 > end:
                    return 0
                weights = model[at + 1] & 15
                at += 2
                if flags & _LONG_FINGERPRINT or weights == 15:
                    if at == end:
                        return 0
                    weights = model[at]
                    at += 1
                if flags & _HAS_CLASS:
                    at += 1
                stop = at + 2 * weights
                if flags & _NARROW:
                    stop = at + weights + (weights + 1 >> 1)
                if stop > end:
                    return 0
            while flags & _NARROW and at + 2 < stop:
                if model[at] >= cells or model[at + 1] >= cells:
                    return 0
                at += 3
            while at < stop:
                if at + 1 == stop or model[at] >= cells:
                    return 0
                at += 2
    return 1
