"""A slow, plain reader of files with intents, written from docs/model-format-commands.md alone.

It holds whole utterances, uses integers of any size, and shares no code with the runtimes.
"""

import collections
import copy
import functools
import itertools
import struct
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from support.reference import SPEECH, WORD_MASK, Answer, classify, decode, require
from support.reference_cascade import mix, names_in, read_sections, scale, whole_items
from support.reference_values import DIGITS, ONES, READINGS, SCALE, Meaning, Number, read_digits

SETTINGS = struct.Struct("<8B16b16b")
TYPE = struct.Struct("<4BhBx")
SECTIONS = {
    **{0: "settings", 1: "names", 10: "intents", 11: "directory", 12: "features", 13: "filter"},
    **{14: "types", 15: "allowed", 16: "number_words", 17: "listed", 18: "forms"},
}
INTENTS = 16
WORD, NAME_WORD, SPECIAL, PAIR, SHAPE, MATCH, PREFIX3, PREFIX5, SUFFIX3, INTENT, PAIRED = range(11)
INSIDE, BEGIN, END = range(3)
ODDS = (32768, 30048, 27554, 25268, 23170, 21247, 19484, 17867)


class Type(NamedTuple):
    slot: int
    reading: int
    sense: int
    is_open: int
    factor: int
    decimals: int


class Listed(NamedTuple):
    slot: int
    sense: int
    is_number: int
    offset: int


class Match(NamedTuple):
    slot: int
    first: int
    last: int
    is_inner: bool


class Word(NamedTuple):
    token: int
    text: str
    shape: int
    meaning: Meaning


class Slot(NamedTuple):
    """`value` is a form's bytes, a Fraction, or None where it is the tokens' own text."""

    slot: int
    first_token: int
    last_token: int
    percent: int
    value: bytes | Fraction | None


class Command(NamedTuple):
    """`intent` is a number or None. `tags` and `percents` have an item for each token."""

    intent: int | None
    percent: int
    tags: list
    percents: list
    slots: list

    @property
    def answer(self):
        return Answer(self.tags, self.percents, [slot.percent for slot in self.slots])


def encoded(token):
    return token if isinstance(token, bytes) else unicodedata.normalize("NFC", token).encode()


@functools.lru_cache(4096)
def spell(token):
    """The characters that are read, and the shape's bits for capitals."""
    chars, text, capitals = decode(token), "", 0
    for at, char in enumerate(chars):
        lower, kind = classify(char)
        if char in "-\u2212":
            before = chars[at - 1 : at] * (char == "-")
            is_read = (
                "0" <= chars[at + 1 : at + 2] <= "9" and before.isascii() and not before.isalpha()
            )
            char = lower = "-"
        elif char >= "\x80":
            is_read = kind not in ("space", "punctuation") and char not in "\u00b4\u02bc"
        elif char in ",./:":
            sides = chars[at - 1 : at] + chars[at + 1 : at + 2]
            is_read = len(sides) == 2 and sides.isascii() and sides.isdigit()
        else:
            is_read = char.isalnum() or char in "$%&+"
        if is_read:
            text += lower
            capitals |= (2 if at else 1) * (lower != char)
    return text, capitals


@functools.lru_cache(65536)
def hash_of(text, multiplier=0x01000193):
    return functools.reduce(lambda h, char: multiplier * h + ord(char) & WORD_MASK, text, 0)


def name_hash(tokens):
    return hash_of("".join(spell(encoded(token))[0] for token in tokens))


def affixes(text):
    """(kind, value) for each that a word is long enough to have."""
    hashes = hash_of(text[:3]), hash_of(text[:5]), hash_of(text, 2048)
    all_three = zip((PREFIX3, PREFIX5, SUFFIX3), hashes, (3, 5, 4), strict=True)
    return [(kind, mix(h, 0) >> 16) for kind, h, least in all_three if len(text) >= least]


def key_of(kind, value):
    k = mix(value, kind << 28)
    return mix(k ^ k >> 15, 0)


def filter_place(h, words):
    """The filter's word for a hash, and the bits that it must have."""
    m = mix(h, 0)
    return scale(m, words), 1 << 31 - (m >> 11 & 31) | 1 << 31 - (m >> 6 & 31)


def odds(below):
    return 0 if below >= 128 else ODDS[below % 8] >> below // 8


def percent_of(margin):
    return 3_276_800 // (32768 + odds(margin))


def numbers_in(layout, data):
    return [number for (number,) in whole_items(layout, data)]


class CommandReference:
    def __init__(self, data):
        self.flags, sections = read_sections(data, SECTIONS)
        require(self.flags in (20, 21) and len(sections["settings"]) >= SETTINGS.size)
        (
            self.tag_count, intent_count, type_count, self.most_types,
            self.most_words, self.threshold, self.decimal_mark, self.is_rich, *levels,
        ) = SETTINGS.unpack_from(sections["settings"])  # fmt: skip
        self.whole_levels, self.word_levels = levels[:16], levels[16:]
        self.slot_count = self.tag_count // 2
        self.first_inside = self.slot_count + 1
        require(self.tag_count % 2 and self.slot_count <= type_count <= 127 and intent_count >= 1)
        require(self.most_types <= type_count and self.most_words >= 1)
        self.names = names_in(sections["names"], self.tag_count, spans=True)
        self.intents = names_in(sections["intents"], intent_count, spans=False)
        self.types = [Type(*row) for row in whole_items(TYPE.format, sections["types"])]
        require(len(self.types) >= type_count)
        del self.types[type_count:]
        require(all(t.slot < self.slot_count and max(t.reading, t.sense) <= 3 for t in self.types))
        self.read_allowed(sections["allowed"])
        self.read_features(*(numbers_in("<H", sections[s]) for s in ("directory", "features")))
        self.read_tables(sections)
        self.added = {}

    def read_allowed(self, data):
        offsets = numbers_in("<H", data)[: len(self.intents) + 1]
        require(len(offsets) > len(self.intents))
        edges = list(itertools.pairwise(offsets))
        require(all(0 <= end - start <= self.most_types for start, end in edges))
        require(offsets[-1] <= len(data))
        self.allowed = [data[start:end] for start, end in edges]
        require(all(one < len(self.types) for some in self.allowed for one in some))

    def read_features(self, directory, features):
        self.buckets, self.entries = len(directory) - 1, {}
        require(1 <= self.buckets <= 65535)
        for bucket, (at, end) in enumerate(itertools.pairwise(directory)):
            require(at <= end <= len(features))
            while at < end:
                head, at = features[at], at + 1
                count = head & 15
                if not count:
                    require(at < end)
                    count, at = features[at], at + 1
                require(count and at + count <= end)
                weights, at = features[at : at + count], at + count
                require(weights == sorted(weights))
                parts = [(weight >> 13, weight >> 4 & 511, weight & 15) for weight in weights]
                require(all(self.is_a_target(role, target) for role, target, _ in parts))
                self.entries.setdefault((bucket, head >> 4), parts)

    def is_a_target(self, role, target):
        if role == 0:
            return target < len(self.intents) + len(self.types) + 2
        return role < 7 and target >> 7 < 3 and target & 127 <= len(self.types)

    def read_tables(self, sections):
        self.filter, self.forms = numbers_in("<I", sections["filter"]), sections["forms"]
        require(1 <= len(self.filter) <= 65535 and self.forms[-1:] in (b"", b"\0"))
        number_words, listed = (whole_items("<II", sections[s]) for s in ("number_words", "listed"))
        require(number_words == sorted(number_words) and listed == sorted(listed))
        self.number_words, self.listed = {}, {}
        for h, about in number_words:
            require(1 <= about >> 28 <= 13)
            self.number_words.setdefault(h, Meaning(about >> 28, about & 0xFFFFFFF))
        for h, about in listed:
            name = Listed(about >> 25, 3 - (about >> 23 & 3), about >> 22 & 1, about & 0x3FFFFF)
            require(name.slot < self.slot_count and name.offset < len(self.forms))
            self.listed.setdefault(h, []).append(name)

    def is_specified(self):
        """Whether the file also keeps the rules that only a writer does."""
        return (
            all(len(set(some)) == len(some) for some in self.allowed)
            and all(t.is_open == self.types[t.slot].is_open for t in self.types)
            and all(map(self.passes, [*self.number_words, *self.listed]))
        )

    def with_threshold(self, percent):
        other = copy.copy(self)
        other.threshold = percent
        return other

    def with_names(self, names):
        """Each is (slot, the name's tokens, form)."""
        other = copy.copy(self)
        other.added = {h: dict(forms) for h, forms in self.added.items()}
        for slot, tokens, form in names:
            other.added.setdefault(name_hash(tokens), {})[slot] = form
        return other

    def tag(self, tokens):
        """Tag names for one utterance, whose tokens are text or the bytes that a board gets."""
        return [self.names[tag].decode() for tag in self.tag_numbers(tokens)]

    def tag_numbers(self, tokens):
        return self.understand(tokens).tags

    def reads(self, token):
        return bool(spell(token)[0])

    def answer(self, tokens):
        return self.understand(tokens).answer

    def understand(self, tokens):
        tags, percents = [0] * len(tokens), [100] * len(tokens)
        words = self.words_in([encoded(token) for token in tokens])
        places = [-1, *(word.token for word in words), len(tokens)]
        longest_gap = max(after - before - 1 for before, after in itertools.pairwise(places))
        if not words or len(words) > self.most_words or longest_gap > 255:
            return Command(None, 0, tags, percents, [])
        features, stand_ins = self.features_of(words, self.matches_in(words))
        sums = collections.Counter()
        for _, kind, value in features:
            for role, target, level in self.weights(kind, value):
                sums[target] += self.whole_levels[level] * (role == 0)
        intent, percent = self.best_intent(sums)
        if percent < self.threshold:
            return Command(None, percent, tags, percents, [])
        if not self.allowed[intent]:
            return Command(intent, percent, tags, percents, [])
        features.append((-3, INTENT, intent))
        if self.is_rich:
            features += [(at, PAIRED, own + mix(intent, 0)) for at, own in enumerate(stand_ins)]
        noted = self.decode(self.allowed[intent], self.parts_of(features, len(words)), sums)
        for word, (_, _, margin) in zip(words, noted, strict=True):
            percents[word.token] = percent_of(margin)
        slots = []
        for its_type, first, last, margin in spans_in(noted):
            slot, some = self.types[its_type].slot, words[first : last + 1]
            start, end = some[0].token, some[-1].token
            tags[start : end + 1] = [1 + slot] + [self.first_inside + slot] * (end - start)
            for word in some:
                percents[word.token] = percent_of(margin)
            value = self.value_of(self.types[its_type], some)
            slots.append(Slot(slot, start, end, percent_of(margin), value))
        return Command(intent, percent, tags, percents, slots)

    def passes(self, h):
        at, bits = filter_place(h, len(self.filter))
        return self.filter[at] & bits == bits

    def words_in(self, tokens):
        words = []
        for at, token in enumerate(tokens):
            text, shape = spell(token)
            if text:
                shape += 4 * (bool(words) and words[-1].token != at - 1)
                meaning = read_digits(token[:96], self.decimal_mark)
                if not meaning and self.passes(hash_of(text)):
                    meaning = self.number_words.get(hash_of(text))
                meaning = (meaning or Meaning())._replace(in_figures=token[0] in b"0123456789\xc2")
                shape = (0 if self.flags & SPEECH else shape) + 16 * meaning.kind
                words.append(Word(at, text, shape, meaning))
        return words

    def matches_in(self, words):
        matches = []
        for first in range(len(words)):
            for last in reversed(range(first, min(first + 8, len(words)))):
                h = hash_of("".join(word.text for word in words[first : last + 1]))
                slots = sorted(self.added.get(h, ()))
                slots += [name.slot for name in self.listed.get(h, ()) if self.passes(h)]
                for slot in slots:
                    reaching = [match for match in matches if match.last >= last]
                    if len(matches) < 16 and all(match.slot != slot for match in reaching):
                        is_inner = any((m.first, m.last) != (first, last) for m in reaching)
                        matches.append(Match(slot, first, last, is_inner))
        return matches

    def weights(self, kind, value):
        key = key_of(kind, value)
        return self.entries.get((scale(key, self.buckets), key >> 4 & 0xFFF), [])

    def features_of(self, words, matches):
        """(place, kind, value) of each that needs no intent, and each word's stand-in."""
        features, stand_ins = [(len(words), SPECIAL, 0)], []
        for at, word in enumerate(words):
            holding = [match for match in matches if match.first <= at <= match.last]
            in_name = any(not m.is_inner and self.types[m.slot].is_open for m in holding)
            h, shape = hash_of(word.text), word.shape + 8 * in_name
            is_number = ONES <= word.meaning.kind <= SCALE or word.meaning.kind == DIGITS
            stand_ins.append(2 if in_name else 3 if is_number else h)
            if in_name:
                own = [(NAME_WORD, h)]
            else:
                own = [(WORD, h) if self.weights(WORD, h) else (SPECIAL, 1)]
            if at == 0 or shape not in (0, 8):
                own.append((SHAPE, shape + 256 * (at == 0)))
            for slot, first, last, is_inner in holding:
                own.append((MATCH, 8 * slot + 4 * is_inner + 2 * (at == first) + (at == last)))
            if self.is_rich and shape < 8:
                own += affixes(word.text)
            features += [(at, kind, value) for kind, value in own]
        for at, (before, own) in enumerate(itertools.pairwise([0, *stand_ins, 0])):
            features.append((at, PAIR, mix(before, 0) + own))
        return features, stand_ins

    def best_intent(self, sums):
        count = len(self.intents)
        best = max(range(count), key=sums.__getitem__)
        top = max(sums[best], sums[count])
        total = sum(odds(top - sums[one]) for one in range(count + 1))
        return best, 100 * odds(top - sums[best]) // total

    def parts_of(self, features, count):
        """For each word, what was added to each target."""
        parts = [collections.Counter() for _ in range(count)]
        for place, kind, value in features:
            for role, target, level in self.weights(kind, value):
                reached = range(place + 3, count) if role == 6 else [place + role - 3]
                for at in reached if role else ():
                    if 0 <= at < count:
                        parts[at][target] += self.word_levels[level]
        return parts

    def decode(self, types, parts, sums):
        """Each word's note: a type or None, its span's first word, and a margin."""
        best, spans, noted, every_type = 0, {}, [], len(self.intents) + 1
        for at, added in enumerate(parts):
            choices = [(0, None, at, 255)]
            for one in types:
                inside, begin, end = (
                    added[part << 7] + added[part << 7 | one + 1] for part in (INSIDE, BEGIN, END)
                )
                begin += sums[every_type] + sums[every_type + 1 + one]
                lead = best + begin - spans[one][0] if at else 255
                if lead > 0:
                    score, first, margin = best + begin, at, min(lead, 255)
                else:
                    score, first, margin = spans[one]
                    margin = min(margin, -lead)
                spans[one] = score + inside, first, margin
                choices.append((score + inside + end - best, one, first, margin))
            (gain, one, first, margin), runner_up, *_ = sorted(choices, key=lambda c: -c[0])
            noted.append((one, first, min(gain - runner_up[0], margin)))
            best += gain
        return noted

    def value_of(self, its_type, words):
        h = hash_of("".join(word.text for word in words))
        if its_type.slot in self.added.get(h, ()):
            return self.added[h][its_type.slot]
        for name in self.listed.get(h, ()) if self.passes(h) else ():
            if name.slot == its_type.slot and name.sense <= its_type.sense:
                form = self.forms[name.offset : self.forms.index(0, name.offset)]
                digits = name.is_number and read_digits(form, ord("."))
                if not digits:
                    return form
                number = Number(digits.value, digits.decimals, digits.negative).if_it_fits()
                return form if number is None else number
        number = its_type.reading and READINGS[its_type.reading]([w.meaning for w in words])
        return number.times(its_type.factor, its_type.decimals).if_it_fits() if number else None


def spans_in(noted):
    """(type, first word, last word, margin) of each span, in order."""
    spans, last, outside_margin = [], len(noted) - 1, 255
    while last >= 0:
        its_type, first, margin = noted[last]
        if its_type is not None:
            spans.insert(0, (its_type, first, last, min(margin, outside_margin)))
        last, outside_margin = first - 1, margin if its_type is None else 255
    return spans
