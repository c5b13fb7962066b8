"""A slow, plain reader of .twm files, written from docs/model-format-1.md and nothing else.

It holds whole sentences, uses integers of any size, and shares no code with the runtimes.
"""

import functools
import itertools
import struct
import unicodedata
import zlib
from dataclasses import dataclass
from typing import NamedTuple

MAGIC = b"\x89TWM"
HEADER = struct.Struct("<4sHBBIIIIIHH12B16b")
GROUP = struct.Struct("<3BBBBHI")
SPEECH, CONTRACTIONS, SPANS, LEXICON = 1, 2, 4, 8
NARROW, LONG_FINGERPRINT, DIRECT, LONG_OFFSETS = 1, 2, 4, 8
WORD, SHAPE, CAPITAL, FIRST, CLASS, TAG, PREFIX1, SUFFIX1, EARLIER = 0, 1, 2, 3, 4, 5, 6, 10, 15
ABSENT, BOUNDARY, NO_ATOM = 0, 1, 255
WORD_MASK, TOP_BIT = 0xFFFFFFFF, 0x80000000
NO_CONFIDENCE = -1

KINDS = {
    "space": "0-20 7F-A0 2000-200B 2028-202F 205F 3000 FEFF",
    "punctuation": "21-23 25-2A 2C-2F 3A-3B 3F-40 5B-5D 5F 7B 7D A1 AB B6-B9 BB BF 37E 387 589-58A "
    "60C-60D 61B-61F 66A-66D 6D4 964-965 1361-1368 2010-2027 2030-205E 3001-3004 3008-3020 "
    "FE30-FE6F FF00-FF0F FF1A-FF20",
    "symbol": "24 2B 3C-3E 5E 60 7C 7E A2-A9 AC AE-B4 D7 F7 2070-20CF 2100-2BFF FFE0-FFFF "
    "1F000-1F3FA 1F400-1FFFF",
    "digit": "30-39 BC-BE 660-669 6F0-6F9 966-96F FF10-FF19",
    "cased": "41-5A 61-7A AA B5 BA C0-D6 D8-F6 F8-2FF 370-37D 37F-386 388-482 48A-52F 1E00-1FFF",
    "mark": "AD 300-36F 483-489 1AB0-1AFF 1DC0-1DFF 200C-200F 2060-206F 20D0-20FF FE00-FE2F "
    "1F3FB-1F3FF E0000-10FFFF",
}
RANGES = [
    (int(span.split("-")[0], 16), int(span.split("-")[-1], 16), kind)
    for kind, spans in KINDS.items()
    for span in spans.split()
]


class RefusedError(Exception):
    """Its argument is the check that failed: magic, truncated, version, checksum or malformed."""


class Answer(NamedTuple):
    """A sentence's tags, and the confidence in percent of each word and each span."""

    tags: list
    percents: list
    span_percents: list


def require(condition, check="malformed"):
    if not condition:
        raise RefusedError(check)


def decode(token):
    data, text = token[:96], ""
    while data:
        for length in (1, 2, 3, 4):
            try:
                text += data[:length].decode()
                break
            except UnicodeDecodeError:
                pass
        else:
            text, length = text + "\ufffd", 1
        data = data[length:]
    return text


@functools.cache
def classify(char):
    """The character as it is hashed, and its kind, with `cased` split into upper and lower."""
    kind = next((kind for low, high, kind in RANGES if low <= ord(char) <= high), "uncased")
    if kind == "cased":
        return char.lower()[0], "upper" if char.lower() != char else "lower"
    return char.replace("\u2019", "'"), kind


def characters(token, speech):
    found = [classify(char) for char in decode(token)]
    if speech:
        kept = [pair for pair in found if pair[1] not in ("space", "punctuation", "symbol")]
        return [(char, "lower" if kind == "upper" else kind) for char, kind in kept]
    return found


def hash_of(text):
    value = 0x811C9DC5
    for char in text:
        value = (value + ord(char)) * 0x9E3779B1 & WORD_MASK
    return value | TOP_BIT


def shape_of(chars):
    by_kind = {"lower": "x", "uncased": "u", "upper": "X", "digit": "d"}
    symbols = [
        by_kind.get(kind) or (char if kind == "punctuation" or char < "\x80" else "s")
        for char, kind in chars
        if kind != "mark"
    ]
    longest = {"x": 1, "u": 1, "d": 4}
    runs = ("".join(run)[: longest.get(symbol, 2)] for symbol, run in itertools.groupby(symbols))
    return "".join(runs)[:6]


def token_slots(chars):
    """The slots that depend on a token's characters alone."""
    text = "".join(char for char, _ in chars)
    slots = {WORD: hash_of(text), SHAPE: hash_of(shape_of(chars))}
    slots[CAPITAL] = 3 if chars and chars[0][1] == "upper" else 2
    for first_slot, ordered, longest in ((PREFIX1, text, 4), (SUFFIX1, text[::-1], 5)):
        for k in range(1, min(longest, len(text)) + 1):
            slots[first_slot + k - 1] = hash_of(ordered[:k])
    return slots


def join(a, b):
    return ABSENT if ABSENT in (a, b) else (a * 0x2C1B3C6D + b) & WORD_MASK | TOP_BIT


def locate(value, flags, buckets):
    """A value's bucket and fingerprint."""
    if flags & DIRECT:
        return value - 1, None
    key = (value ^ value >> 15) * 0x85EBCA6B & WORD_MASK
    return (key >> 16) * buckets >> 16, key & (0xFFFF if flags & LONG_FINGERPRINT else 0xFFF0)


def identity(value, flags, buckets):
    bucket, fingerprint = locate(value, flags, buckets)
    return value if flags & DIRECT else (bucket << 16) + fingerprint + 1


@dataclass
class Group:
    atoms: list
    flags: int
    first_row: int
    rows: int
    buckets: int
    offset: int
    entries: dict  # (bucket, fingerprint) -> (class, row); a row is a list of (cell, weight)

    def find(self, value):
        return self.entries.get(locate(value, self.flags, self.buckets), (0, []))


class Bytes:
    """A cursor that refuses to pass the end."""

    def __init__(self, data, at=0):
        self.data, self.at = data, at

    def take(self, size):
        require(self.at + size <= len(self.data))
        self.at += size
        return self.data[self.at - size : self.at]

    def unpack(self, layout):
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def left(self):
        return len(self.data) - self.at


class Reference:
    def __init__(self, data):
        require(MAGIC.startswith(data[:4]), "magic")
        require(len(data) >= HEADER.size, "truncated")
        (
            _, version, self.flags, _, size, crc, self.feature_count, self.dense_offset,
            self.scale, names_size, self.beam_margin,
            self.tag_count, self.first_inside, self.filler_tag, self.affix_below,
            self.group_count, self.common_groups, earlier_count, self.reach,
            self.window_rows, self.beam_width, self.lookahead, _,
            *self.levels,
        ) = HEADER.unpack_from(data)  # fmt: skip
        require(version == 1, "version")
        require(size <= len(data), "truncated")
        self.data = data = data[:size]
        require(size >= HEADER.size and zlib.crc32(data[:12] + data[16:]) == crc, "checksum")

        self.stride = self.tag_count + self.tag_count % 2
        cursor = Bytes(data, HEADER.size)
        self.bias = cursor.unpack(f"<{self.stride}h")
        self.groups = []
        for _ in range(self.group_count + bool(self.beam_width)):
            fields = cursor.unpack(GROUP.format)
            atoms = list(itertools.takewhile(lambda atom: atom != NO_ATOM, fields[:3]))
            require(atoms and all(a == NO_ATOM or a < EARLIER + earlier_count for a in fields[:3]))
            self.groups.append(Group(atoms, *fields[3:], {}))
        self.sources = cursor.take(earlier_count)
        names = cursor.take(names_size).split(b"\0")[:-1]
        require(len(names) > self.tag_count)
        self.names = names[: self.tag_count]
        self.check_header()
        if self.dense_offset:
            self.read_dense()
        else:
            for index, group in enumerate(self.groups):
                self.read_table(group, has_class=index == 0 and self.flags & LEXICON)

    def check_header(self):
        require(self.flags < 16 and self.scale >= 1 and self.beam_margin <= 32767)
        require(self.filler_tag < self.tag_count and 1 <= self.first_inside <= self.tag_count)
        require(self.tag_count - self.first_inside < self.first_inside)
        if self.flags & SPANS:
            require(self.filler_tag == 0 and all(len(name) >= 2 for name in self.names[1:]))
        else:
            require(self.first_inside == self.tag_count)
        require(self.common_groups <= self.group_count <= 64)
        require(self.reach < self.window_rows <= 9 and self.lookahead <= 7)
        require(all(source < EARLIER + i for i, source in enumerate(self.sources)))
        for group in self.groups:
            require(group.flags < 16 and group.buckets and group.rows)
            require(group.first_row + group.rows <= self.window_rows)
        require(not self.beam_width or self.groups[-1].rows == 1)
        if self.flags & LEXICON:
            require(self.common_groups and not self.groups[0].flags & DIRECT)

    def read_table(self, group, has_class):
        width = "I" if group.flags & LONG_OFFSETS else "H"
        require(group.offset % struct.calcsize(width) == 0)
        directory = Bytes(self.data, group.offset).unpack(f"<{group.buckets + 1}{width}")
        for bucket, (start, end) in enumerate(itertools.pairwise(directory)):
            require(start <= end)
            cursor = Bytes(Bytes(self.data, group.offset + start).take(end - start))
            if group.flags & DIRECT:
                group.entries[bucket, None] = 0, self.read_row(group, cursor.data)
                continue
            while cursor.left():
                (fingerprint,) = cursor.unpack(">H")
                count = 15
                if not group.flags & LONG_FINGERPRINT:
                    fingerprint, count = fingerprint & 0xFFF0, fingerprint & 15
                if count == 15:
                    (count,) = cursor.take(1)
                (word_class,) = cursor.take(1) if has_class else (0,)
                size = count + (count + 1) // 2 if group.flags & NARROW else 2 * count
                row = self.read_row(group, cursor.take(size))
                group.entries.setdefault((bucket, fingerprint), (word_class, row))

    def read_row(self, group, data):
        cursor, row = Bytes(data), []
        while group.flags & NARROW and cursor.left() >= 3:
            first, second, halves = cursor.take(3)
            row += [(first, self.levels[halves & 15]), (second, self.levels[halves >> 4])]
        while cursor.left():
            row.append(cursor.unpack("Bb"))
        require(all(cell < group.rows * self.stride for cell, _ in row))
        return row

    def read_dense(self):
        require(self.dense_offset % 4 == 0 and not self.beam_width and not self.flags & LEXICON)
        cursor, self.dense = Bytes(self.data, self.dense_offset), {}
        for _ in range(self.feature_count):
            value, group = cursor.unpack("<II")
            require(group < self.group_count)
            weights = cursor.take(-(-self.tag_count // 4) * 4)[: self.tag_count]
            self.dense[group, value] = [(tag, weight - 128) for tag, weight in enumerate(weights)]

    def tag(self, tokens):
        """Tag names for one sentence, whose tokens are text or the bytes that a board gets."""
        return [self.names[tag].decode() for tag in self.tag_numbers(tokens)]

    def reads(self, token):
        return not self.flags & SPEECH or bool(characters(token, speech=True))

    def answer(self, tokens):
        """Version 1 has no confidences."""
        tags = self.tag_numbers(tokens)
        spans = sum(0 < tag < self.first_inside for tag in tags) if self.flags & SPANS else 0
        return Answer(tags, [NO_CONFIDENCE] * len(tags), [NO_CONFIDENCE] * spans)

    def tag_numbers(self, tokens):
        speech = self.flags & SPEECH
        encoded = [
            token if isinstance(token, bytes) else unicodedata.normalize("NFC", token).encode()
            for token in tokens
        ]
        words = [characters(token, speech) for token in encoded]
        read = self.run_steps([word for word in words if word or not speech])
        tags = []
        for word in words:
            if word or not speech:
                tags.append(read.pop(0))
            else:
                tags.append(read[0] if read and read[0] >= self.first_inside else self.filler_tag)
        return tags

    def run_steps(self, words):
        n = len(words)
        scores = [list(self.bias) for _ in words]
        tags, slots = [], {}
        for t in range(-1, n + self.reach):
            earlier = {EARLIER + i: slots.get(s, ABSENT) for i, s in enumerate(self.sources)}
            slots, running = self.fill_slots(words, t)
            slots |= earlier
            tagged = t - self.reach - 1
            if tagged >= -1 and not (self.beam_width or self.dense_offset):
                slots[TAG] = BOUNDARY if tagged == -1 else 2 + tags[tagged]
            for index, group in enumerate(self.groups[:running]):
                value = functools.reduce(join, (slots.get(atom, ABSENT) for atom in group.atoms))
                for cell, weight in self.row(index, value) if value != ABSENT else ():
                    token = t - self.reach + group.first_row + cell // self.stride
                    if 0 <= token < n:
                        scores[token][cell % self.stride] += weight
            if t >= self.reach and not self.beam_width:
                allowed = self.allowed(tags[-1] if tags else None)
                tags.append(max(allowed, key=scores[t - self.reach].__getitem__))
        return self.viterbi(scores) if self.beam_width else tags

    def fill_slots(self, words, t):
        """Token t's slots, and how many groups run."""
        if t in (-1, len(words)):
            return {WORD: BOUNDARY, CLASS: BOUNDARY}, self.common_groups
        if t > len(words):
            return {}, self.common_groups
        slots = token_slots(words[t])
        word_class = self.groups[0].find(slots[WORD])[0] if self.flags & LEXICON else 0
        slots |= {FIRST: 3 if t == 0 else 2, CLASS: 2 + word_class}
        if word_class < self.affix_below:
            return slots, self.group_count
        return {slot: value for slot, value in slots.items() if slot < PREFIX1}, self.common_groups

    def row(self, index, value):
        group = self.groups[index]
        if self.dense_offset:
            return self.dense.get((index, identity(value, group.flags, group.buckets)), [])
        return group.find(value)[1]

    def allowed(self, previous):
        return [
            tag
            for tag in range(self.tag_count)
            if tag < self.first_inside or previous in (tag, tag - self.first_inside + 1)
        ]

    def viterbi(self, scores):
        paths = [(0, [])]
        for t, token_scores in enumerate(scores):
            best = {}
            for total, tags in paths:
                previous = tags[-1] if tags else None
                transitions = dict(self.groups[-1].find(2 + previous if tags else BOUNDARY)[1])
                for tag in self.allowed(previous):
                    score = total + token_scores[tag] + transitions.get(tag, 0)
                    if tag not in best or score > best[tag][0]:
                        best[tag] = score, [*tags, tag]
            paths = sorted(best.values(), key=lambda path: (-path[0], path[1][-1]))
            paths = [p for p in paths[: self.beam_width] if paths[0][0] - p[0] <= self.beam_margin]
            if t >= self.lookahead:
                settled = t - self.lookahead
                paths = [path for path in paths if path[1][settled] == paths[0][1][settled]]
        return paths[0][1]
