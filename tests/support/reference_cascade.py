"""A slow, plain reader of version 2 files, written from docs/model-format.md and nothing else.

It holds whole sentences, uses integers of any size, and shares no code with the runtimes.
"""

import functools
import itertools
import struct
import unicodedata
import zlib
from typing import NamedTuple

from support.reference import MAGIC, SPANS, SPEECH, WORD_MASK, Answer, classify, decode, require

HEADER = struct.Struct("<4sHBBII")
TABLE_ROW = struct.Struct("<HHII")
SETTINGS = struct.Struct("<10B7sB2x3I")
CELL = struct.Struct("<BBH")
TEMPLATE = struct.Struct("<IIBbbB")
SECTIONS = (
    *("settings", "names", "pilots", "entries", "cells"),
    *("candidates", "templates", "weights", "curves", "continuing"),
)
KNOWN_TYPES, ABOUT, REQUIRED, SURE, LEAST_SIZE = 19, 256, 1, 6, 60
APOSTROPHES = str.maketrans("\u2019\u00b4\u02bc", "'''")
NOT_SPOKEN = ("space", "punctuation", "symbol")


class Spelling(NamedTuple):
    key: int
    ending: int
    beginning: int
    shape: int


class Cell(NamedTuple):
    guess: int
    count: int
    plan: int
    at: int


class Path(NamedTuple):
    """Its tags and margins go back to the sentence's start, and only the held ones count."""

    score: int
    tags: tuple
    margins: tuple

    def then(self, tag, score, margin=255):
        return Path(score, (*self.tags, tag), (*self.margins, margin))

    def beat(self, other):
        lead = self.score - other.score
        margins = (
            margin if mine == theirs else min(margin, lead)
            for margin, mine, theirs in zip(self.margins, self.tags, other.tags, strict=True)
        )
        return self._replace(margins=tuple(margins))

    def rank(self):
        return -self.score, self.tags[-1]


def scale(h, n):
    return (h >> 16) * n >> 16


def mix(a, b):
    return (a + b) * 0x9E3779B1 & WORD_MASK


def fold(key):
    return key ^ key >> 16


def slot_of(key, pilots, slots):
    pilot = pilots[scale(key, len(pilots))]
    return scale((fold(key) ^ pilot) * 0x85EBCA6B & WORD_MASK, slots)


def guess_key(spelling, mask):
    return mix(mix(mask, spelling.shape), spelling.ending & mask)


def codes_of(char):
    if "a" <= char <= "z":
        return [ord(char) - 96]
    return [ord(char) >> 6 & 63] * (char >= "\u1000") + [ord(char) & 63]


def shape_bit(char, kind, first, speech):
    if kind == "upper" and not speech:
        return 1 if first else 2
    if kind in NOT_SPOKEN:
        return {"-": 16, ".": 32}.get(char, 64)
    return 8 if kind == "digit" else 4


@functools.lru_cache(4096)
def spell(token, speech):
    """None for a token that is not read."""
    chars = [classify(char) for char in decode(token).translate(APOSTROPHES)]
    if speech:
        chars = [(char, kind) for char, kind in chars if kind not in NOT_SPOKEN]
        if not chars:
            return None
    h, shape, codes = 0, 0, []
    for index, (char, kind) in enumerate(chars):
        h = 129 * h + (ord(char) - 96 if char < "\x80" else ord(char) * 0x85EBCA6B)
        shape |= shape_bit(char, kind, index == 0, speech)
        codes += codes_of(char)
    ending, beginning = (
        functools.reduce(lambda value, code: 64 * value + code & WORD_MASK, some, 0)
        for some in (codes, [*codes, 0, 0, 0, 0, 0][:5])
    )
    return Spelling(mix(h, 0x811C9DC5), ending, beginning, shape)


def whole_items(layout, data):
    return list(struct.iter_unpack(layout, data[: len(data) - len(data) % struct.calcsize(layout)]))


def read_sections(data, names):
    """The header's flags, and the bytes of each section that `names` has a name for, by type."""
    require(MAGIC.startswith(data[:4]), "magic")
    require(len(data) >= LEAST_SIZE, "truncated")
    _, version, flags, count, size, crc = HEADER.unpack_from(data)
    require(version == 2, "version")
    require(size <= len(data), "truncated")
    require(size >= LEAST_SIZE and zlib.crc32(data[:12] + data[16:size]) == crc, "checksum")
    end = HEADER.size + count * TABLE_ROW.size
    require(end <= size)
    table, found = whole_items(TABLE_ROW.format, data[HEADER.size : end]), {}
    for kind, _, offset, length in table:
        require(offset >= end and offset % 4 == 0 and offset + length <= size)
        end = offset + length
        if kind < KNOWN_TYPES:
            require(kind not in found)
            found[kind] = data[offset:end]
    require(all(kind < KNOWN_TYPES or not own & REQUIRED for kind, own, *_ in table), "version")
    return flags, {name: found.get(kind, b"") for kind, name in names.items()}


def names_in(section, count, spans):
    require(len(section) > 2 * count and section[-1] == 0)
    offsets = struct.unpack_from(f"<{count}H", section)
    require(all(offset < len(section) for offset in offsets))
    names = [section[offset : section.index(0, offset)] for offset in offsets]
    require(not spans or all(len(name) >= 2 for name in names[1:]))
    return names


class CascadeReference:
    def __init__(self, data):
        self.flags, sections = read_sections(data, dict(enumerate(SECTIONS)))
        require(self.flags < 8 and len(sections["settings"]) >= SETTINGS.size)
        (
            self.tag_count, self.first_inside, self.filler_tag, self.reach,
            self.guess_classes, self.word_classes, self.guess_count,
            self.beam_width, self.beam_margin, self.most_held,
            self.plan_edges, self.exit_margin, *self.guess_masks,
        ) = SETTINGS.unpack_from(sections["settings"])  # fmt: skip
        self.pilots, self.curves = sections["pilots"], sections["curves"]
        self.entries = [entry for (entry,) in whole_items("<H", sections["entries"])]
        self.continuing = [bonus for (bonus,) in whole_items("b", sections["continuing"])]
        self.candidates = whole_items("BB", sections["candidates"])
        self.weights = [
            byte >> shift & 15
            for word in whole_items("4B", sections["weights"])
            for shift in (0, 4)
            for byte in word
        ]
        self.rows = len(self.weights) // 8 - -(-self.tag_count // 8) + 1
        self.check_settings()
        self.read_plans(whole_items(TEMPLATE.format, sections["templates"]))
        self.names = names_in(sections["names"], self.tag_count, self.flags & SPANS)
        self.read_cells(whole_items(CELL.format, sections["cells"]))

    def check_settings(self):
        require(self.filler_tag < self.tag_count and self.reach <= 3 and self.guess_count <= 3)
        require(self.guess_classes >= 1 and self.guess_classes + self.word_classes <= 255)
        if self.flags & SPANS:
            require(self.first_inside <= self.tag_count < 2 * self.first_inside)
            require(self.filler_tag == 0 and self.beam_width >= 1 and 1 <= self.most_held <= 8)
            require(len(self.continuing) >= self.tag_count)
        else:
            require(self.first_inside == self.tag_count)
        require(all(1 <= n <= 65535 for n in (len(self.pilots), len(self.entries), self.rows)))
        require(len(self.curves) >= 7 * 32)

    def read_plans(self, templates):
        edges = list(itertools.pairwise(self.plan_edges))
        require(all(start <= end for start, end in edges) and 2 * edges[-1][1] <= len(templates))
        self.plans = [templates[2 * start : 2 * end] for start, end in edges]
        require(all(len(plan) <= 16 for plan in self.plans))
        if not self.flags & SPANS:
            require(all(len(self.plans[p] + self.plans[p + 1]) <= 16 for p in (0, 2, 4)))

    def read_cells(self, cells):
        count = 2 * (self.guess_classes + self.word_classes)
        require(len(cells) >= count)
        self.cells = [Cell(guess, both // 8, both % 8, at) for guess, both, at in cells[:count]]
        for cell in self.cells:
            if cell.plan == SURE:
                require(cell.guess < self.first_inside and cell.at < 64)
            else:
                require(cell.plan < SURE and cell.guess < self.tag_count)
                require(cell.count >= 1 and cell.at + cell.count <= len(self.candidates))
        require(all(tag < self.tag_count for tag, _ in self.candidates))

    def is_specified(self):
        """Whether the file also keeps the rule that no loader checks: where templates may read."""
        allowed = range(-64, 16 * self.reach + 13, 4)
        return all(at in allowed for plan in self.plans for t in plan for at in t[3:5])

    def tag(self, tokens):
        """Tag names for one sentence, whose tokens are text or the bytes that a board gets."""
        return [self.names[tag].decode() for tag in self.tag_numbers(tokens)]

    def tag_numbers(self, tokens):
        return self.answer(tokens).tags

    def reads(self, token):
        return spell(token, self.flags & SPEECH) is not None

    def answer(self, tokens):
        encoded = [
            token if isinstance(token, bytes) else unicodedata.normalize("NFC", token).encode()
            for token in tokens
        ]
        spellings = [spell(token, self.flags & SPEECH) for token in encoded]
        cells, records = self.look_up([spelling for spelling in spellings if spelling])
        decide = self.decide_spans if self.flags & SPANS else self.decide_words
        read = decide(cells, records)
        tags, percents = [], []
        for spelling in spellings:
            if spelling:
                tags.append(read.tags.pop(0))
                percents.append(read.percents.pop(0))
            else:
                inside = read.tags and read.tags[0] >= self.first_inside
                tags.append(read.tags[0] if inside else self.filler_tag)
                percents.append(100)
        return Answer(tags, percents, read.span_percents)

    def number(self, key):
        return self.entries[slot_of(key, self.pilots, len(self.entries))] - fold(key) & 0xFFFF

    def class_of(self, spelling):
        if (number := self.number(spelling.key)) < self.word_classes:
            return self.guess_classes + number
        masks = self.guess_masks[: self.guess_count]
        numbers = (self.number(guess_key(spelling, mask)) for mask in masks)
        return next((number for number in numbers if number < self.guess_classes), 0)

    def look_up(self, spellings):
        """Each token's cell, and all the records' words in one list, with no previous tags yet."""
        cells, records = [], []
        for spelling in spellings:
            its_class = self.class_of(spelling)
            known = its_class >= self.guess_classes
            cell = self.cells[2 * its_class + (spelling.shape & 1)]
            word = fold(spelling.key) & 0xFFFF if known else its_class + 1
            first_word = records[0] & 0xFFFF if records else word
            shape = spelling.shape + (0 if records else 128)
            cells.append(cell)
            records += [
                word | first_word << 16,
                its_class + 1 | cell.guess + 1 << 8 | shape << 16,
                spelling.ending,
                0 if known else spelling.beginning,
            ]
        return cells, records

    def sums(self, templates, records, token):
        """Every tag's sum over the templates."""
        rows = [[0] * self.tag_count]
        for mask1, mask2, *place_bytes in templates:
            places = int.from_bytes(bytes(byte & 255 for byte in place_bytes), "little")
            a, b = (
                records[at] if 0 <= at < len(records) else 0
                for at in (4 * token + offset // 4 for offset in place_bytes[1:3])
            )
            bits = places & 31
            rotated = ((b & mask2) >> bits | (b & mask2) << 32 - bits) & WORD_MASK
            row = scale(mix((a & mask1) + rotated, places), self.rows)
            rows.append(self.weights[8 * row : 8 * row + self.tag_count])
        return list(map(sum, zip(*rows, strict=True)))

    def candidates_of(self, cell):
        return self.candidates[cell.at : cell.at + cell.count]

    def percent(self, curve, margin):
        return self.curves[32 * curve + min(margin // 2, 31)]

    def best_candidate(self, cell, sums):
        scored = sorted((bias + sums[tag], tag) for tag, bias in self.candidates_of(cell))
        score, tag = scored.pop()
        return tag, score - (scored[-1][0] if scored else 0)

    def decide_words(self, cells, records):
        tags, percents = [], []
        for token, cell in enumerate(cells):
            if tags:
                records[4 * token + 1] |= tags[-1] + 1 << 24
            tag, margin, plan = cell.guess, cell.at, cell.plan
            if plan != SURE:
                tag, margin = self.best_candidate(cell, self.sums(self.plans[plan], records, token))
                if plan % 2 == 0 and self.plans[plan + 1] and margin < self.exit_margin:
                    both, plan = self.plans[plan] + self.plans[plan + 1], plan + 1
                    tag, margin = self.best_candidate(cell, self.sums(both, records, token))
            tags.append(tag)
            percents.append(self.percent(plan, margin))
        return Answer(tags, percents, [])

    def decide_spans(self, cells, records):
        paths, settled = [], []
        for token, cell in enumerate(cells):
            winner = winner_of(paths)
            if token - len(settled) == self.most_held:
                oldest = len(settled)
                settled.append((winner.tags[oldest], winner.margins[oldest]))
                paths = [path for path in paths if path.tags[oldest] == winner.tags[oldest]]
            if cell.plan == SURE:
                paths = [winner.then(cell.guess, winner.score, cell.at)]
                continue
            scores = self.sums(self.plans[cell.plan], records, token)
            for tag, bias in self.candidates_of(cell):
                scores[tag] = min(scores[tag] + bias, 255)
            paths = self.continued(paths, scores, winner)
            paths += [winner.then(tag, scores[tag]) for tag in range(self.first_inside)]
            paths = sorted(paths, key=Path.rank)[: self.beam_width]
            paths = [path for path in paths if paths[0].score - path.score <= self.beam_margin]
        winner = winner_of(paths)
        settled += list(zip(winner.tags, winner.margins, strict=True))[len(settled) :]
        tags, margins = [tag for tag, _ in settled], [margin for _, margin in settled]
        return Answer(
            tags,
            [self.percent(0, margin) for margin in margins],
            [self.percent(1, min(margins[start : end + 1])) for start, end in self.spans_in(tags)],
        )

    def continued(self, paths, scores, winner):
        """The paths that take an I- tag. Those from B- tags come first, and so win ties."""
        by_tag = {}
        for path in sorted(paths, key=lambda path: path.tags[-1]):
            last = path.tags[-1]
            tag = last if last >= self.first_inside else last + self.first_inside - 1
            if self.first_inside <= tag < self.tag_count:
                new = path.then(
                    tag, path.score + scores[tag] + self.continuing[last] - winner.score
                )
                if old := by_tag.get(tag):
                    new = new.beat(old) if new.score > old.score else old.beat(new)
                by_tag[tag] = new
        return list(by_tag.values())

    def spans_in(self, tags):
        for start, tag in enumerate(tags):
            if 0 < tag < self.first_inside:
                end = start + 1
                while end < len(tags) and tags[end] >= self.first_inside:
                    end += 1
                yield start, end


def winner_of(paths):
    if not paths:
        return Path(0, (), ())
    return functools.reduce(Path.beat, sorted(paths, key=Path.rank))
