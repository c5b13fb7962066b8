"""Valid version 2 models that no learner would make: all that the format allows, mixed at random.

They are written from docs/model-format.md. A `Cascade` can be changed before it is written, to
break one rule.
"""

import itertools
import random
import struct

from support import reference_cascade as spec
from support.random_models import WORDS, random_model, sealed
from support.reference import CONTRACTIONS, MAGIC, SPANS, SPEECH

DECODERS = ("greedy", "viterbi", "dense", "cascade")
MASKS = (0, 0xFFFFFFFF, 0xFFFFFFFF, 0xFFFF, 0xFF, 0xFF00, 0xFF0000, 0xFF000000, 0x3FFFF)
SETTING_NAMES = (
    *("tags", "first_inside", "filler_tag", "reach", "guess_classes", "word_classes"),
    *("guess_count", "beam_width", "beam_margin", "most_held", "plans", "exit_margin"),
)


def random_cascade(seed, **chosen):
    return Cascade(seed, **chosen).file()


def either_version(seed, decoder, **chosen):
    if decoder == "cascade":
        return random_cascade(seed, **chosen)
    return random_model(seed, decoder=decoder, **chosen)


def join_sections(flags, sections, gaps=()):
    """A file from (type, flags, bytes) for each section. `gaps` are words to leave before them."""
    table, body = b"", b""
    start = spec.HEADER.size + spec.TABLE_ROW.size * len(sections)
    for (kind, own_flags, data), gap in zip(
        sections, itertools.chain(gaps, [0] * 255), strict=False
    ):
        body += b"\xa5" * (-len(body) % 4 + 4 * gap)
        table += spec.TABLE_ROW.pack(kind, own_flags, start + len(body), len(data))
        body += data
    return sealed(spec.HEADER.pack(MAGIC, 2, flags, len(sections), 0, 0) + table + body)


class Cascade:
    """What is not given is drawn. A `plain` one is small, with no section absent, long or moved."""

    def __init__(self, seed, *, spans=None, speech=None, plain=False):
        self.rng = rng = random.Random(seed)
        self.plain = plain
        self.spans = rng.random() < 0.5 if spans is None else spans
        self.speech = rng.random() < 0.3 if speech is None else speech
        self.flags = self.spans * SPANS | self.speech * SPEECH | rng.choice((0, CONTRACTIONS))
        self.draw_settings()
        self.sections = {
            "names": self.names(),
            **self.lexicon(),
            **self.cells(),
            "templates": b"".join(self.template() for _ in range(2 * self.plans[-1])),
            "weights": self.weights(),
            "curves": bytes(point for _ in range(7) for point in rng.sample(range(101), 32)),
            "continuing": self.continuing(),
        }
        self.others = [] if plain else self.ignorable_sections()

    def size(self, *choices):
        """The first for a plain model."""
        return choices[0] if self.plain else self.rng.choice(choices)

    def draw_settings(self):
        rng = self.rng
        if self.spans:
            self.first_inside = self.size(4, 1, 2, 2, 3, 3, 5, 8, 9, 17, 40, 128, 200)
            most = min(self.first_inside - 1, 255 - self.first_inside)
            self.tags = self.first_inside + self.size(most, most, most, rng.randint(0, most))
        else:
            self.first_inside = self.tags = self.size(7, 1, 2, 4, 5, 8, 9, 16, 17, 49, 128, 255)
        self.filler_tag = 0 if self.spans else rng.randrange(self.tags)
        self.reach, self.guess_count = rng.randrange(4), rng.randrange(4)
        self.guess_classes = self.size(3, 1, 2, 9, 200)
        self.word_classes = self.size(4, 0, 1, 12, 30, 255 - self.guess_classes)
        self.guess_masks = rng.choices((0, 63, 0xFFF, 0x3FFFF, 0xFFFFFFFF, 0xFC0), k=3)
        self.beam_width = rng.choice((1, 2, 3, 4, 5, 8, 20, 255, rng.randint(1, 255)))
        self.beam_margin = rng.choice((0, 1, 4, 20, 60, 255, 255))
        self.most_held = rng.randint(1, 8)
        if not self.spans and rng.random() < 0.5:
            self.beam_width, self.most_held = rng.choice((0, 255)), rng.choice((0, 255))
        self.exit_margin = rng.choice((0, 1, 3, 10, 40, 255))
        self.largest_weight = rng.choice((1, 3, 15, 15))
        pairs = []
        for plan in range(6):
            room = 8 - (pairs[-1] if plan % 2 and not self.spans else 0)
            pairs.append(min(room, self.size(1, 0, 1, 2, 3, 5, 8)))
        self.plans = list(itertools.accumulate(pairs, initial=self.size(0, 0, 0, 1, 200)))
        if not self.plain and rng.random() < 0.04:
            self.plans = [0] * 7

    def names(self):
        if self.spans:
            types = ["", *(f"té{tag}" for tag in range(2, self.first_inside))]
            names = ["O", *(f"B-{name}" for name in types[: self.first_inside - 1])]
            names += [f"I-{name}" for name in types[: self.tags - self.first_inside]]
        else:
            names = [f"T{tag}" for tag in range(self.tags)]
        text, offsets = b"", [0] * self.tags
        for tag in self.rng.sample(range(self.tags), self.tags):
            offsets[tag] = 2 * self.tags + len(text)
            text += names[tag].encode() + b"\0"
        return struct.pack(f"<{self.tags}H", *offsets) + text

    def lexicon(self):
        """Most of WORDS are known or guessed, and some miss by one."""
        rng = self.rng
        pilots = rng.randbytes(self.size(8, 1, 3, 40, 700))
        entries = [rng.randrange(65536) for _ in range(self.size(40, 1, 64, 200, 200, 900))]
        for spelling in filter(None, (spec.spell(word.encode(), self.speech) for word in WORDS)):
            keys = [(spec.guess_key(spelling, m), self.guess_classes) for m in self.guess_masks]
            for key, classes in [*keys, (spelling.key, self.word_classes)]:
                if rng.random() < 0.6:
                    number = rng.choice((classes, classes - 1, *[rng.randint(0, classes)] * 4))
                    entries[spec.slot_of(key, pilots, len(entries))] = (
                        spec.fold(key) + number & 0xFFFF
                    )
        return {"pilots": pilots, "entries": struct.pack(f"<{len(entries)}H", *entries)}

    def cells(self):
        """Lists of candidates overlap, and are in no order. Some repeat a tag."""
        rng = self.rng
        sure = self.size(0.3, 0, 0, 0.1, 0.1, 0.1, 0.3, 0.3, 0.6, 1)
        biases = rng.choice((range(2), range(12), range(60), range(256), range(235, 256)))
        count = self.size(12, 1, 31, 100, 400) * (sure < 1)
        tags = []
        while len(tags) < count:
            tags += self.related_tags()
        candidates = b"".join(bytes((tag, rng.choice(biases))) for tag in tags[:count])
        cells = b""
        for _ in range(2 * (self.guess_classes + self.word_classes)):
            if rng.random() < sure:
                fields = rng.randrange(self.first_inside), spec.SURE, rng.randrange(64)
            else:
                length = min(count, rng.choice((1, 2, 2, 3, 4, 5, 9, 31)))
                both = 8 * length + rng.randrange(6)
                fields = rng.randrange(self.tags), both, rng.randint(0, count - length)
            cells += spec.CELL.pack(*fields)
        return {"cells": cells, "candidates": candidates}

    def related_tags(self):
        """Often the last B- tag that has an I- tag, or that I- tag, so that spans grow long."""
        if self.tags > self.first_inside and self.rng.random() < 0.3:
            return [self.rng.choice((self.tags - self.first_inside, self.tags - 1))]
        return self.rng.sample(range(self.tags), min(self.tags, 3))

    def template(self):
        rng = self.rng
        masks = (rng.choice((*MASKS, rng.getrandbits(32))) for _ in range(2))
        offsets = rng.choices(range(-64, 16 * self.reach + 13, 4), k=2)
        if rng.random() < 0.3:
            offsets[0] = rng.choice((0, 4, 8, 12))
        return spec.TEMPLATE.pack(*masks, rng.randrange(256), *offsets, rng.randrange(256))

    def weights(self):
        """Small ones make ties common, and those near 15 make scores reach 255."""
        words = self.size(20, 1, 2, 50, 300, 300, 1000) + (self.tags - 1) // 8
        lowest = self.rng.choice((0, 15 - self.largest_weight))
        halves = range(lowest, lowest + self.largest_weight + 1)
        return bytes(self.rng.choices([a | b << 4 for a in halves for b in halves], k=4 * words))

    def continuing(self):
        bonuses = self.rng.choice(((0,), range(-2, 3), range(30), range(-128, 128), (127, -128)))
        count = self.tags * self.spans
        return struct.pack(f"{count}b", *self.rng.choices(bonuses, k=count))

    def ignorable_sections(self):
        rng = self.rng
        kinds = rng.choices((19, 20, 255, 257, 0x8000, 0xFFFF), k=rng.choice((0, 0, 1, 3)))
        unknown = [
            (kind, rng.choice((0, 0xFFFE)), rng.randbytes(rng.randrange(9))) for kind in kinds
        ]
        return unknown + [(spec.ABOUT, 0, b"label\0cascade\0")] * rng.randrange(2)

    def settings(self):
        values = {name: getattr(self, name) for name in SETTING_NAMES} | {
            "plans": bytes(self.plans)
        }
        return spec.SETTINGS.pack(*values.values(), *self.guess_masks)

    def surplus(self, name):
        """Bytes that the section need not have, and that change nothing."""
        most = {"pilots": 0, "entries": 1, "candidates": 1, "weights": 3}.get(name, 13)
        extra = self.rng.randbytes(self.rng.randint(0, most))
        return extra + b"\0" if name == "names" else extra

    def file(self):
        rng = self.rng
        named = {"settings": self.settings()} | self.sections
        if self.plain:
            known = [(spec.SECTIONS.index(name), 1, data) for name, data in named.items()]
            return join_sections(self.flags, known + self.others)
        sections = list(self.others)
        for name, data in named.items():
            data += self.surplus(name) if rng.random() < 0.3 else b""
            if data or rng.random() < 0.5:
                sections.append((spec.SECTIONS.index(name), rng.choice((1, 0, 0xFFFF)), data))
        rng.shuffle(sections)
        return join_sections(self.flags, sections, rng.choices((0, 0, 1, 3), k=len(sections)))
