"""Sentences as the runtime reads them, and each template's value at every token."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tagwren.modelfile import hashing
from tagwren.modelfile.linear import Features, Indices, Lexicon, Mask, Values, Weights
from tagwren.modelfile.templates import (
    ABSENT,
    BOUNDARY,
    CLASS,
    FIRST,
    FIRST_AFFIX,
    NUMBER,
    PROPERTIES,
    TAG,
    WORD,
    Atom,
    Template,
)
from tagwren.toolchain.native import library

_MAX_UNSPLIT_TOKENS = 500  # So that a corpus with no sentence breaks still has several blocks.

Labels = NDArray[np.int32]
"""A tag's index for each token, or -1 where it is unknown."""


@dataclass(frozen=True)
class Text:
    """Sentence i is tokens offsets[i] to offsets[i + 1]; token j has the slots table[types[j]].

    `read` marks which of the tokens given are here: a speech model leaves punctuation out.
    """

    offsets: Indices
    types: NDArray[np.int32]
    table: Values
    read: Mask
    spellings: Sequence[str]
    """Each type's token."""
    extra: NDArray[np.uint16] | None = None
    """For each token, the slots past the runtime's. Only a helper model can have those."""

    def __len__(self) -> int:
        return len(self.types)

    @functools.cached_property
    def before(self) -> Indices:
        """How many tokens of its sentence come before each token."""
        return np.arange(len(self)) - np.repeat(self.offsets[:-1], np.diff(self.offsets))

    @functools.cached_property
    def after(self) -> Indices:
        return np.repeat(self.offsets[1:], np.diff(self.offsets)) - np.arange(len(self)) - 1

    @property
    def words(self) -> Values:
        return self.table[self.types, WORD]

    def blocks(self, count: int) -> Indices:
        """Each token's block, when the text is cut into `count` runs of whole sentences.

        Blocks stand in for documents: a name that is frequent in one may be rare elsewhere.
        """
        starts = np.arange(len(self)) - self.before % _MAX_UNSPLIT_TOKENS
        return starts * count // max(len(self), 1)

    def sentences(self) -> list[list[str]]:
        parts = np.split(self.types, self.offsets[1:-1])
        return [[self.spellings[number] for number in part] for part in parts]

    def take(self, sentences: Sequence[int] | NDArray[np.integer]) -> "Text":
        """Those sentences, in that order."""
        chosen = np.asarray(sentences, np.int64)
        lengths = np.diff(self.offsets)[chosen]
        offsets = np.append(0, np.cumsum(lengths))
        tokens = np.repeat(self.offsets[chosen] - offsets[:-1], lengths) + np.arange(offsets[-1])
        extra = None if self.extra is None else self.extra[tokens]
        return Text(
            offsets,
            self.types[tokens],
            self.table,
            np.ones(len(tokens), bool),
            self.spellings,
            extra,
        )


def read_text(sentences: Sequence[Sequence[str]], speech: bool = False) -> Text:
    numbers: dict[str, int] = {}
    tokens = chain.from_iterable(sentences)
    types = np.fromiter((numbers.setdefault(token, len(numbers)) for token in tokens), np.int32)
    table, readable = hashing.read_tokens(list(numbers), speech)
    read = readable[types]
    offsets = np.append(0, np.cumsum(read))[np.cumsum([0, *map(len, sentences)])]
    return Text(offsets.astype(np.int64), types[read], table, read, list(numbers))


@dataclass(frozen=True)
class View:
    """A text with what is known of it: earlier tags, and each word's class in a lexicon.

    Where there are classes, a word of class 0 is unknown, so it has no `word` value.
    """

    text: Text
    tags: Labels | None = None
    classes: NDArray[np.uint8] | None = None
    affix_below: int = 1

    def column(self, template: Iterable[Atom]) -> Values:
        return functools.reduce(hashing.join, map(self.atom, template))

    def atom(self, atom: Atom) -> Values:
        values = self._slot(atom.slot)
        if not atom.offset:
            return values
        shifted = np.roll(values, -atom.offset)
        available = self.text.after if atom.offset > 0 else self.text.before
        shifted[available < abs(atom.offset)] = ABSENT
        if atom.slot in (WORD, CLASS, TAG):
            shifted[available == abs(atom.offset) - 1] = BOUNDARY
        return shifted

    def _slot(self, slot: int) -> Values:
        text = self.text
        if slot == FIRST:
            return (text.before == 0) + np.uint32(NUMBER)
        if slot == TAG:
            tags = np.full(len(text), -1) if self.tags is None else self.tags
            return np.where(tags < 0, ABSENT, tags + NUMBER).astype(np.uint32)
        if slot == CLASS:
            classes = np.zeros(len(text)) if self.classes is None else self.classes
            return classes.astype(np.uint32) + NUMBER
        if text.extra is not None and slot >= len(PROPERTIES):
            return text.extra[:, slot - len(PROPERTIES)].astype(np.uint32) + NUMBER
        values = text.table[:, slot][text.types]
        if self.classes is not None and slot == WORD:
            values[self.classes == 0] = ABSENT
        elif self.classes is not None and slot >= FIRST_AFFIX:
            values[self.classes >= self.affix_below] = ABSENT
        return values


def view_through(lexicon: Lexicon | None, text: Text) -> View:
    """The text as a model with this lexicon sees it."""
    if lexicon is None:
        return View(text)
    found = find(lexicon.words, text.table[:, WORD])
    classes = np.append(lexicon.classes, np.uint8(0))[found][text.types]
    return View(text, None, classes, lexicon.affix_below)


def find(ascending: NDArray[np.integer], wanted: NDArray[np.integer]) -> Indices:
    """The index of each wanted value, or -1."""
    if not len(ascending):
        return np.full(len(wanted), -1)
    places = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
    return np.where(ascending[places] == wanted, places, -1)


class FeatureIndex:
    """Finds features by template and value."""

    def __init__(self, features: Features, templates: Sequence[Template]) -> None:
        self._templates = templates
        self._order = np.argsort(features.template << 32 | features.value, kind="stable")
        self._values = features.value[self._order]
        self._starts = np.searchsorted(features.template[self._order], range(len(templates) + 1))

    def numbers(self, template: int, values: Values) -> NDArray[np.int32]:
        """Each value's feature, or -1."""
        part = slice(self._starts[template], self._starts[template + 1])
        known = np.ascontiguousarray(self._values[part], np.uint32)
        numbers = np.ascontiguousarray(self._order[part], np.int64)
        wanted, found = np.ascontiguousarray(values, np.uint32), np.empty(len(values), np.int32)
        table = known.ctypes.data, numbers.ctypes.data, len(known)
        if not library().twl_look_up(*table, wanted.ctypes.data, len(wanted), found.ctypes.data):
            raise MemoryError
        return found

    def matrix(self, view: View, templates: Sequence[int]) -> NDArray[np.int32]:
        """A row for each token, with its feature for each of those templates."""
        matrix = np.empty((len(view.text), len(templates)), np.int32)
        for place, template in enumerate(templates):
            matrix[:, place] = self.numbers(template, view.column(self._templates[template]))
        return matrix


def count_pairs(
    views: Sequence[View], labels: Labels, templates: Sequence[Template]
) -> tuple[Features, Weights]:
    """Every feature of the labelled tokens. The weights hold its count with each tag."""
    labelled = labels >= 0
    pairs, counts = [], []
    for index, template in enumerate(templates):
        values = np.concatenate([view.column(template)[labelled] for view in views])
        keys = values.astype(np.int64) << 8 | np.tile(labels[labelled], len(views))
        unique, count = np.unique(keys[values != ABSENT], return_counts=True)
        pairs.append(unique | index << 40)
        counts.append(count)
    keys, count = np.concatenate(pairs), np.concatenate(counts)
    opens = np.diff(keys >> 8, prepend=-1) != 0
    feature, first = np.cumsum(opens) - 1, keys[opens]
    totals = np.bincount(feature, count).astype(np.int64)
    features = Features(first >> 40, (first >> 8).astype(np.uint32), totals)
    return features, Weights(feature, keys.astype(np.uint8), count.astype(np.float32))
