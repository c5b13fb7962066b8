"""Valid models with intents that no learner would make, and utterances that try them hard.

They are written from docs/model-format-commands.md. A `Commands` can be changed before it is
written, to break one rule.
"""

import itertools
import random
import struct

from support import reference_commands as spec
from support import reference_values as values
from support.random_cascades import join_sections
from support.random_models import WORDS
from support.reference import SPANS, SPEECH
from support.reference_cascade import ABOUT, mix, scale

NUMBER_WORDS = {
    values.ONES: {"zero": 0, "one": 1, "two": 2, "five": 5, "nine": 9, "twelve": 12, "zwölf": 12},
    values.TENS: {"twenty": 20, "fifty": 50, "ninety": 90},
    values.HUNDREDS: {"doscientos": 200},
    values.SCALE: {"hundred": 100, "thousand": 1000, "million": 10**6, "trillion": 0},
    values.FRACTION: {"half": 50, "quarter": 25, "3/4": 75, "¼": 25},
    values.MINUS: {"minus": 0},
    values.POINT: {"point": 0},
    values.JOINING: {"and": 0, "an": 0},
    values.UNIT: {"seconds": 1, "minutes": 60, "hour": 3600, "days": 86400, "jiffy": 0},
    values.DAY_PART: {"am": 0, "pm": 43200, "night": 64800, "o'clock": 86400},
    values.PAST: {"past": 0},
    values.TO: {"to": 0},
    values.CLOCK: {"noon": 43200, "midnight": 0},
}
DIGITS = (
    *("0", "3", "7", "05", "12", "24", "59", "60", "-5", "\u22122.5", "-0", ".5", "-,25", "1.50"),
    *("1,000", "1.000", "0,125", "1,234,567.5", "1.234,5", "1.2.3", "12,34", "7:30", "24:00"),
    *("0:05", "12:59:59", "24:01", "7:60", "7:3", ":30", "-7:30", "1:02:03:04", "1,000:30"),
    *("7:30.5", "2147483647", "2147483648", "596523:14:07", "596523:14:08", "0.0000000001"),
    *("0.000000001", "0.00000000100", "1/2", "5-3", "--5", "+5", "5.", "5%", "0" * 95 + "12"),
)
NAMES = (
    *(["owl"], ["the", "owl"], ["owl", "hunts"], ["the", "owl", "hunts"], ["hunts", "in", "Oslo"]),
    *(["Oslo"], ["e", "mail"], ["Жук", "東京"], ["twenty", "one"], ["5"], ["a"] * 8, ["at"] * 9),
)
FORMS = ("Owl", "", "Küche", "21", "-2.50", "1,000", "7:30", "0.0000000001", "2147483648", "-")
BROKEN = (b"\xff", b"\xc3", b"\xe2\x88", b"\0", b"\xc0\xaf", b"\xed\xa0\x80", b"a\xf0\x9f\xa6")
EDGES = ("´", "ʼa", "\u2212", "'Owl", "oWl", "a-1", "$", "R&B", "^_`", "@[{", "1" * 95 + ".5")
EDGES += ("A-1", "é-1", "(-1", "a\u22121")
PLAIN_WORDS = (*WORDS, *EDGES, "mail")
SPOKEN_NUMBERS = tuple(word for some in NUMBER_WORDS.values() for word in some)
PATTERNS = (  # The kinds of word in phrases that have a value.
    *((2, 1), (1, 4, 8, 2, 1), (6, 1, 7, 1, 14), (14, 7, 1, 4), (1, 8, 8, 5), (3, 2, 4, 1, 4)),
    *((14, 9), (1, 9, 8, 14, 9), (8, 9, 8, 8, 5), (5, 8, 9), (1, 9, 2), (1, 5, 9), (6, 14, 9, 1)),
    *((1, 2, 10), (5, 11, 1), (2, 9, 12, 13), (1, 1, 1, 10), (14, 10, 10), (1, 12, 1, 11, 1)),
)
SETTING_NAMES = (
    *("tags", "intents", "types", "most_types"),
    *("most_words", "threshold", "decimal_mark", "is_rich"),
)


def random_commands(seed, **chosen):
    return Commands(seed, **chosen).file()


def number_phrase(rng):
    """Number words and digits, in an order that makes sense but for a slip or two."""
    kinds = list(rng.choice(PATTERNS))
    for _ in range(rng.choice((0, 0, 1, 1, 2, 5))):
        at = rng.randint(0, len(kinds))
        kinds[at : at + rng.randrange(2)] = [rng.randint(0, 14)]
    choices = NUMBER_WORDS | {0: ["owl", ","], values.DIGITS: DIGITS[: rng.choice((9, 99))]}
    return [rng.choice(list(choices[kind])) for kind in kinds]


def random_utterances(seed, count=10):
    """Lists of tokens, as bytes."""
    rng = random.Random(seed)
    phrases = (
        lambda: rng.choices(PLAIN_WORDS, k=rng.randint(1, 3)),
        lambda: rng.choice(NAMES),
        lambda: rng.choice(NAMES),
        lambda: number_phrase(rng),
        lambda: [rng.choice(BROKEN)],
    )
    sizes = rng.choices((0, 1, 1, 1, 2, 2, 3, 4, 6, 12), k=count)
    return [
        [spec.encoded(token) for phrase in rng.choices(phrases, k=size) for token in phrase()]
        for size in sizes
    ]


def name_table(names):
    ended = [name.encode() + b"\0" for name in names]
    offsets = itertools.accumulate(map(len, ended[:-1]), initial=2 * len(names))
    return packed("H", list(offsets)) + b"".join(ended)


def packed(letter, numbers):
    return struct.pack(f"<{len(numbers)}{letter}", *numbers)


def table(entries):
    return packed("I", [half for entry in entries for half in entry])


def entry(key, weights, long_count=False):
    """A feature's u16s."""
    head = key & 0xFFF0
    if long_count or not 0 < len(weights) < 16:
        return [head, len(weights), *weights]
    return [head | len(weights), *weights]


class Commands:
    """What is not given is drawn. A `plain` one is small, with no section absent, long or moved.

    With a `reading`, all of an utterance is one span, which has that reading.
    """

    def __init__(self, seed, *, speech=None, plain=False, reading=None):
        self.rng = rng = random.Random(seed)
        self.plain, self.reading = plain or reading is not None, reading
        speech = rng.random() < 0.3 if speech is None else speech
        self.flags = spec.INTENTS | SPANS | speech * SPEECH
        self.draw_settings()
        slots = [f"sé{slot}" for slot in range(self.slots)]
        self.sections = {
            "names": name_table(["O", *(f"{side}-{slot}" for side in "BI" for slot in slots)]),
            "intents": name_table([f"Ï{intent}" for intent in range(self.intents)]),
            "types": self.type_rows(),
            "allowed": self.allowed(),
            **self.tables(),
            **self.features(),
        }
        ignorable = [(ABOUT, 0, b"slots\0commands\0\0"), (19, 0xFFFE, b"later"), (7, 1, b"\xff")]
        self.others = rng.sample(ignorable, self.size(0, 1, 3))

    def size(self, *choices):
        """The first for a plain model."""
        return choices[0] if self.plain else self.rng.choice(choices)

    def draw_settings(self):
        rng = self.rng
        self.slots = self.size(3, 0, 1, 2, 3, 3, 5, 8, 20, 127)
        self.tags = 2 * self.slots + 1
        self.types = self.slots and min(127, self.slots + self.size(2, 0, 1, 4, 9))
        self.intents = self.size(3, 1, 2, 2, 4, 7, 30, 255)
        self.most_types = min(self.types, self.size(4, 1, 2, 3, 6, 127))
        self.most_words = self.size(40, 1, 5, 24, 32, 32, 33, 64, 64, 255)
        self.threshold = self.size(0, 0, 0, 0, 0, 1, 30, 50, 100)
        self.decimal_mark, self.is_rich = rng.choice(b"..,"), rng.randrange(2)
        largest = self.size(9, 1, 3, 9, 30, 127)
        if self.most_words * largest > 5000:  # Sums must stay within 16 bits.
            largest = 9
        self.levels = [rng.randint(-largest, largest) for _ in range(32)]
        if self.reading is not None:
            self.levels = [0] * 16 + [9, -1] + [0] * 14

    def type_rows(self):
        rng, rows = self.rng, b""
        is_open = [rng.random() < 0.7 for _ in range(self.slots)]
        for number in range(self.types):
            slot = number if number < self.slots else rng.randrange(self.slots)
            reading = rng.randrange(4) if self.reading is None else self.reading
            factor = rng.choice((1, 1, 1, 1, 1, -1, 0, 25, 1000, 32767, -32768))
            decimals = rng.choice((0, 0, 0, 0, 1, 2, 9, 255))
            rows += spec.TYPE.pack(slot, reading, rng.randrange(4), is_open[slot], factor, decimals)
        return rows

    def allowed(self):
        rng, most = self.rng, self.most_types
        counts = [self.size(most, most, most, rng.randint(0, most)) for _ in range(self.intents)]
        offsets = itertools.accumulate(counts, initial=2 * self.intents + 2)
        types = (bytes(rng.sample(range(self.types), count)) for count in counts)
        return packed("H", list(offsets)) + b"".join(types)

    def tables(self):
        """Names are in several lists and senses, and a few number words have two meanings."""
        rng, numbers, listed = self.rng, set(), set()
        for kind, some in NUMBER_WORDS.items():
            for word, value in some.items():
                numbers.add((spec.name_hash([word]), kind << 28 | value))
                if rng.random() < self.size(0, 0, 0.2):
                    other = rng.choice((0, 7, 59, 90000, 0xFFFFFFF))
                    numbers.add((spec.name_hash([word]), rng.randint(1, 13) << 28 | other))
        forms = [form.encode() + b"\0" for form in FORMS]
        offsets = list(itertools.accumulate(map(len, forms[:-1]), initial=0))
        for name in rng.choices(NAMES, k=self.size(14, 0, 5, 30, 90) * bool(self.slots)):
            about = rng.randrange(self.slots) << 25 | rng.choice((3, 3, 2, 1, 0)) << 23
            listed.add((spec.name_hash(name), about | rng.randrange(2) << 22 | rng.choice(offsets)))
        if rng.random() < self.size(0, 0.1):
            numbers.clear()
        words = [self.size(0, 0, 0, 0xFFFFFFFF)] * self.size(8, 1, 3, 200)
        for h, _ in numbers | listed:
            at, bits = spec.filter_place(h, len(words))
            words[at] |= bits
        return {
            "filter": packed("I", words),
            "number_words": table(sorted(numbers)),
            "listed": table(sorted(listed)),
            "forms": b"".join(forms) * bool(listed),
        }

    def likely_features(self):
        rng = self.rng
        tokens = (*PLAIN_WORDS, *SPOKEN_NUMBERS, *DIGITS[:9])
        texts = [spec.spell(token.encode())[0] for token in rng.sample(tokens, self.size(12, 70))]
        texts += ["the", "owl", "hunts", "oslo", "a"]
        hashes = [spec.hash_of(text) for text in texts]
        stand_ins = [*hashes, *[0, 2, 3] * 9]
        yield from ((spec.SPECIAL, value) for value in (0, 1))
        yield from ((kind, h) for h in hashes for kind in (spec.WORD, spec.NAME_WORD))
        yield from itertools.chain.from_iterable(map(spec.affixes, texts))
        yield from ((spec.SHAPE, first + shape) for first in (0, 256) for shape in range(13))
        yield from ((spec.INTENT, intent) for intent in range(self.intents))
        for _ in range(self.size(8, 60)):
            yield spec.PAIR, mix(rng.choice(stand_ins), 0) + rng.choice(stand_ins)
            yield spec.SHAPE, 256 * rng.randrange(2) + 16 * rng.randrange(15) + rng.choice((0, 8))
            yield spec.MATCH, rng.randrange(8 * self.slots + 1)
            yield spec.PAIRED, rng.choice(stand_ins) + mix(rng.randrange(self.intents), 0)

    def weight(self, role):
        rng = self.rng
        if role:
            target = rng.randrange(3) << 7 | rng.choice((0, *[rng.randint(0, self.types)] * 2))
        else:
            target = rng.randrange(self.intents + rng.choice((1, 1, self.types + 2)))
        return role << 13 | target << 4 | rng.randrange(16)

    def chosen_features(self):
        """Each one's key and weights."""
        rng = self.rng
        if self.reading is not None:
            weights = [6 << 13 | spec.INSIDE << 11, 6 << 13 | spec.BEGIN << 11 | 1]
            return {spec.key_of(spec.INTENT, intent): weights for intent in range(self.intents)}
        for_intents = [spec.key_of(spec.INTENT, intent) for intent in range(self.intents)]
        chosen, share = {}, self.size(0.7, 0.9, 0.9, 0.3)
        for key in itertools.starmap(spec.key_of, self.likely_features()):
            roles = (6,) if key in for_intents else (0, 0, 0, 1, 2, 3, 3, 3, 4, 5, 6)
            if rng.random() < share:
                count = self.size(3, 1, 2, 3, 4, 5, 6, 15, 16)
                chosen[key] = sorted(map(self.weight, rng.choices(roles, k=count)))
        return chosen

    def features(self):
        buckets = [[] for _ in range(self.size(7, 1, 2, 64, 64, 500))]
        for key, weights in self.chosen_features().items():
            buckets[scale(key, len(buckets))] += entry(key, weights, self.rng.random() < 0.05)
        unused = [0xFFFF] * self.size(0, 0, 3)
        return {
            "directory": packed(
                "H", list(itertools.accumulate(map(len, buckets), initial=len(unused)))
            ),
            "features": packed("H", [*unused, *itertools.chain.from_iterable(buckets)]),
        }

    def settings(self):
        return spec.SETTINGS.pack(*(getattr(self, name) for name in SETTING_NAMES), *self.levels)

    def surplus(self, name):
        """Bytes that the section need not have, and that change nothing."""
        most = {"directory": 1, "filter": 3, "number_words": 7, "listed": 7}.get(name, 13)
        extra = self.rng.randbytes(self.rng.randint(0, most))
        return extra + b"\0" if name in ("names", "intents", "forms") else extra

    def file(self):
        rng, named = self.rng, {"settings": self.settings()} | self.sections
        known = [(kind, name) for kind, name in spec.SECTIONS.items() if name in named]
        if self.plain:
            return join_sections(self.flags, [(k, 1, named[n]) for k, n in known] + self.others)
        sections = list(self.others)
        for kind, name in known:
            data = named[name] + (self.surplus(name) if rng.random() < 0.3 else b"")
            if data or rng.random() < 0.5:
                sections.append((kind, rng.choice((1, 0, 0xFFFF)), data))
        rng.shuffle(sections)
        return join_sections(self.flags, sections, rng.choices((0, 0, 1, 3), k=len(sections)))
