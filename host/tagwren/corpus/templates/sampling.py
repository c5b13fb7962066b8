"""Drawing sentences from templates, evenly and without expanding them."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from random import Random
from typing import NamedTuple

from tagwren.corpus.sentence import Sentence, Value
from tagwren.corpus.templates.grammar import Template
from tagwren.corpus.templates.labelling import Mark, labelled
from tagwren.corpus.templates.lists import FRACTIONS
from tagwren.corpus.templates.tree import AnyOrder, Node, OneOf, Range, Slot, Values, Wildcard
from tagwren.corpus.templates.wildcards import Filler

MAX_SENTENCES = 100_000

_SKIP_SHARE = 0.12
_TRIES = 100


class _Piece(NamedTuple):
    text: str
    slot: Slot | None = None
    value: Value | None = None


def shares(templates: Sequence[Template]) -> list[int]:
    """How many sentences each template gets. Eight times the templates give an intent four times
    the sentences, and an intent's templates share alike."""
    total = min(6000 * (len(templates) / 20) ** 0.57, MAX_SENTENCES)
    sizes = Counter(template.block.intent for template in templates)
    weights = [sizes[template.block.intent] ** (-1 / 3) for template in templates]
    unit = total / sum(weights)
    return [max(round(unit * weight), 1) for weight in weights]


class Sampler:
    def __init__(self, skip_words: Sequence[str], random: Random) -> None:
        self._random, self._skip_words = random, list(dict.fromkeys(skip_words))
        words = "|".join(map(re.escape, self._skip_words)) or "(?!)"
        self._skippable = re.compile(rf"(?<!\w)(?:{words})(?!\w)", re.I)
        self._filler = Filler(random)
        self._decks: dict[object, list[int]] = {}
        self._plain: list[Sentence] = []  # Those with no wildcard, for wildcards to borrow from.
        self.barren: dict[int, Template] = {}
        """By index, the templates that gave no sentence with a word and a required keyword."""

    def sample(self, templates: Sequence[Template]) -> list[Sentence]:
        order = [index for index, share in enumerate(shares(templates)) for _ in range(share)]
        self._random.shuffle(order)
        sentences, fertile = [], set()
        for index in order:
            if index in self.barren:
                continue
            if sentence := self._sentence(templates[index]):
                sentences.append(sentence)
                fertile.add(index)
            elif index not in fertile:
                self.barren[index] = templates[index]
        return sentences

    def _sentence(self, template: Template) -> Sentence | None:
        keywords = template.block.keywords
        for _ in range(_TRIES):
            pieces: list[_Piece] = []
            self._draw(template.tree, pieces)
            words = "".join([piece.text for piece in pieces]).casefold().split()
            if words and not (keywords and keywords.isdisjoint(words)):
                break
        else:
            return None
        if self._skip_words and self._random.random() < _SKIP_SHARE:
            self._add_skip_word(pieces)
        text, marks = "", []
        for said, slot, value in pieces:
            if slot and slot.name:
                marks.append(Mark(len(text), len(text) + len(said), slot.name, value))
            text += said
        sentence = labelled(text, marks, template.block.intent)
        if None not in sentence.values:
            self._plain.append(sentence)
        return sentence if sentence.tokens else None

    def _deal(self, owner: object, count: int) -> int:
        """Each index comes up once before any comes up twice, so none is missed by chance."""
        if count == 1:
            return 0
        if not (deck := self._decks.get(owner)):
            deck = self._decks[owner] = list(range(count))
        at = int(self._random.random() * len(deck))
        deck[at], deck[-1] = deck[-1], deck[at]
        return deck.pop()

    def _draw(self, node: Node, pieces: list[_Piece]) -> None:
        if isinstance(node, str):
            pieces.append(_Piece(node))
        elif isinstance(node, Slot):
            pieces.append(self._fill(node))
        elif isinstance(node, OneOf):
            self._draw(node.items[self._deal(node, len(node.items))], pieces)
        else:
            items = node.items
            if isinstance(node, AnyOrder):
                items = self._random.sample(items, len(items))
            for item in items:
                self._draw(item, pieces)

    def _fill(self, slot: Slot) -> _Piece:
        source = slot.source
        if isinstance(source, Values):
            index = self._deal(source, len(source.values))
            forms, out = source.values[index][:2]
            form = forms[self._deal((source, index), len(forms))]
            return _Piece(form, slot, form if out is None else out)
        if isinstance(source, Range):
            number = Decimal(self._random.choice(source.whole))
            if source.fractions and self._random.random() < 0.5:
                number += Decimal(self._random.choice(FRACTIONS[source.fractions])) / 10
            value = number * Decimal(str(1 if source.multiplier is None else source.multiplier))
            return _Piece(str(number), slot, int(value) if value == int(value) else float(value))
        for _ in range(_TRIES):
            if not self._skippable.search(words := self._filler.words(self._plain)):
                break
        return _Piece(words, slot)

    def _add_skip_word(self, pieces: list[_Piece]) -> None:
        """Only where hassil would skip it, and never beside a wildcard, which could own it."""
        if self._skippable.search("".join([piece.text for piece in pieces])):
            return
        said = [at for at, piece in enumerate(pieces) if piece.text.strip()]
        wild = [at for at in said if (s := pieces[at].slot) and isinstance(s.source, Wildcard)]
        ends = [at for at, edge in ((0, said[0]), (len(pieces), said[-1])) if edge not in wild]
        between = [
            after
            for before, after in pairwise(said)
            if before not in wild and after not in wild and _has_gap(pieces, before, after)
        ]
        inside = len(ends) == 2 and between and self._random.random() < 0.2
        if places := between if inside else ends:
            word = self._skip_words[self._deal("skip words", len(self._skip_words))]
            pieces.insert(self._random.choice(places), _Piece(f" {word} "))


def _has_gap(pieces: list[_Piece], before: int, after: int) -> bool:
    gap = pieces[before].text[-1] + "".join(piece.text for piece in pieces[before + 1 : after])
    return " " in gap + pieces[after].text[0]
