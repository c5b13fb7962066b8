"""Valid models that no learner would make: every feature of the format, mixed at random.

They are written from docs/model-format-1.md, and their small weights make ties common.
"""

import functools
import itertools
import random
import struct
import zlib

from support import reference as spec

WORDS = (
    *("the", "a", "owl", "owls", "Owl", "OWLS", "hunt", "hunts", "in", "Oslo", "at", "5"),
    *("1234567", "3.14", "e-mail", "don’t", "I", ".", ",", "!?", "--"),
    *("Ärger", "İz", "ǅ", "ΟΔΟΣ", "Жук", "हिन्दी", "Ọ̀yọ́", "東京", "🦉", "€5", "½", "«"),
    *("", "12 500", "long" * 30, "é" * 47 + "x🦉"),
)


def sealed(data):
    """The same bytes with their size and checksum made right."""
    data = bytearray(data)
    struct.pack_into("<I", data, 8, len(data))
    struct.pack_into("<I", data, 12, zlib.crc32(data[:12] + data[16:]))
    return bytes(data)


def random_sentences(seed, count=12):
    rng = random.Random(seed)
    return [rng.choices(WORDS, k=rng.choice((0, 1, 2, 3, 8, 20))) for _ in range(count)]


def random_model(seed, *, decoder=None, spans=None, speech=None, padding=0):
    """`decoder` is greedy, viterbi or dense. What is not given is drawn. `padding` adds bytes."""
    rng = random.Random(seed)
    decoder = decoder or rng.choice(("greedy", "greedy", "viterbi", "viterbi", "dense"))
    spans = rng.random() < 0.5 if spans is None else spans
    speech = rng.random() < 0.3 if speech is None else speech
    return sealed(_Writer(rng, decoder, spans, speech).file() + rng.randbytes(padding))


class _Writer:
    def __init__(self, rng, decoder, spans, speech):
        self.rng, self.decoder, self.spans, self.speech = rng, decoder, spans, speech
        self.first_inside = rng.choice((1, 2, 3, 4, 5, 7, 12, 49, 128))
        inside = rng.randrange(self.first_inside // 2, self.first_inside) if spans else 0
        self.tags = self.first_inside + inside
        self.stride = self.tags + self.tags % 2
        self.window_rows = rng.randint(1, 9)
        self.lexicon = decoder != "dense" and rng.random() < 0.6
        self.largest = rng.choice((1, 3, 127))
        self.sources = []
        for _ in range(rng.randrange(5)):
            self.sources.append(self.any_slot())

    def any_slot(self):
        slots = [*range(spec.EARLIER + len(self.sources)), *[spec.WORD, spec.CLASS, spec.TAG] * 3]
        return self.rng.choice([s for s in slots if s != spec.TAG or self.decoder == "greedy"])

    def likely_value(self, slot):
        while slot >= spec.EARLIER:
            slot = self.sources[slot - spec.EARLIER]
        if slot in (spec.CAPITAL, spec.FIRST, spec.CLASS, spec.TAG):
            return self.rng.randint(1, self.tags + 1 if slot == spec.TAG else 5)
        token = self.rng.choice(WORDS).encode()
        slots = spec.token_slots(spec.characters(token, self.speech))
        return spec.BOUNDARY if self.rng.random() < 0.05 else slots.get(slot, spec.BOUNDARY)

    def weight(self):
        return self.rng.randint(-self.largest, self.largest)

    def group(self, atoms, *, hashed=False, one_row=False):
        """A group, and the values that are to have a row in it."""
        rng = self.rng
        first_row = rng.randrange(self.window_rows)
        most = 1 if one_row else min(self.window_rows - first_row, 256 // self.stride)
        draws = (functools.reduce(spec.join, map(self.likely_value, atoms)) for _ in range(40))
        values = list(dict.fromkeys(draws))
        flags = rng.randrange(16)
        if hashed or (max(values) > 256 and rng.random() < 0.9):
            flags &= ~spec.DIRECT
        buckets = rng.choice((1, 2, 7, 40, 300))
        return spec.Group(atoms, flags, first_row, rng.randint(1, most), buckets, 0, {}), values

    def row(self, group):
        rng, cells = self.rng, group.rows * self.stride
        count = min(rng.choice((0, 1, 2, 3, 6, 14, 15, 16, 33)), cells)
        chosen, data = rng.sample(range(cells), count), b""
        while group.flags & spec.NARROW and len(chosen) >= 2:
            data += bytes((chosen.pop(), chosen.pop(), rng.randrange(256)))
        return count, data + b"".join(struct.pack("Bb", cell, self.weight()) for cell in chosen)

    def table(self, group, values, has_class):
        buckets = [b""] * group.buckets
        for value in values:
            bucket, fingerprint = spec.locate(value, group.flags, group.buckets)
            count, row = self.row(group)
            if group.flags & spec.DIRECT:
                head = b""
            elif group.flags & spec.LONG_FINGERPRINT:
                head = struct.pack(">HB", fingerprint, count)
            else:
                head = struct.pack(">H", fingerprint | min(count, 15)) + bytes(
                    [count] * (count >= 15)
                )
            if bucket < group.buckets:
                buckets[bucket] += head + bytes([self.rng.randrange(4)] * has_class) + row
        layout = f"<{group.buckets + 1}{'I' if group.flags & spec.LONG_OFFSETS else 'H'}"
        starts = itertools.accumulate(map(len, buckets), initial=struct.calcsize(layout))
        return struct.pack(layout, *starts) + b"".join(buckets)

    def dense_features(self, groups):
        identities = {
            (spec.identity(value, group.flags, group.buckets), index)
            for index, (group, values) in enumerate(groups)
            for value in values
            if value <= group.buckets or not group.flags & spec.DIRECT
        }
        return [
            struct.pack("<II", *pair)
            + bytes(128 + self.weight() for _ in range(self.tags))
            + bytes(-self.tags % 4)
            for pair in sorted(identities)
        ]

    def names(self):
        if not self.spans:
            return [f"T{tag}" for tag in range(self.tags)]
        begins = [f"B-t{tag}" for tag in range(1, self.first_inside)]
        return ["O", *begins, *(f"I-t{tag + 1}" for tag in range(self.tags - self.first_inside))]

    def file(self):
        rng, dense, viterbi = self.rng, self.decoder == "dense", self.decoder == "viterbi"
        groups = [self.group([spec.WORD], hashed=True)] if self.lexicon else []
        for _ in range(rng.randint(1, 10)):
            atoms = [self.any_slot() for _ in range(rng.choice((1, 1, 1, 2, 3)))]
            groups.append(self.group(atoms, one_row=dense))
        group_count = len(groups)
        if viterbi:
            groups.append(self.group([spec.TAG], one_row=True))
        names = "".join(f"{name}\0" for name in (*self.names(), "label")).encode()
        after_groups = bytearray(bytes(self.sources) + names)
        start = spec.HEADER.size + 2 * self.stride + spec.GROUP.size * len(groups)
        features = self.dense_features(groups) if dense else []
        for index, (group, values) in enumerate(groups):
            after_groups += bytes(-len(after_groups) % 4)
            if not dense:
                group.offset = start + len(after_groups)
                after_groups += self.table(group, values, index == 0 and self.lexicon)
        flags = self.speech * spec.SPEECH | self.spans * spec.SPANS | self.lexicon * spec.LEXICON
        header = spec.HEADER.pack(
            spec.MAGIC, 1, flags | rng.choice((0, spec.CONTRACTIONS)), 2 * viterbi, 0, 0,
            len(features), (start + len(after_groups)) * dense, 1 << 20, len(names),
            rng.choice((0, 2, 100, 32767)),
            self.tags, self.first_inside, 0 if self.spans else rng.randrange(self.tags),
            rng.choice((1, 1, 2, 4)),
            group_count, rng.randint(self.lexicon, group_count), len(self.sources),
            rng.randrange(self.window_rows),
            self.window_rows, viterbi * rng.choice((1, 2, 3, 8, 255)),
            viterbi * rng.randrange(8), 0,
            *(self.weight() for _ in range(16)),
        )  # fmt: skip
        # Sums reach for both ends of their range, and never pass them.
        swing = self.largest * (1 + sum(group.rows for group, _ in groups))
        lift = rng.choice((swing, 16384, 32767 - swing))
        bias = struct.pack(f"<{self.stride}h", *(lift + self.weight() for _ in range(self.stride)))
        records = b"".join(
            spec.GROUP.pack(
                *[*g.atoms, spec.NO_ATOM, spec.NO_ATOM][:3],
                *(g.flags, g.first_row, g.rows, g.buckets, g.offset),
            )
            for g, _ in groups
        )
        return header + bias + records + after_groups + b"".join(features)
