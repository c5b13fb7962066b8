"""Choosing the words that a model knows, and the classes that they share.

A word's class stands for the set of tags that it takes. One row of weights for the class then
serves all its words, and is a feature for the neighbouring words. Common words need no affixes,
which saves most of the look-ups.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.descent import Descent
from tagwren.learn.examples import Examples
from tagwren.learn.features import View
from tagwren.learn.log_linear.candidates import batch_of, blank_model
from tagwren.learn.log_linear.recipe import Recipe
from tagwren.learn.predicting import predict
from tagwren.modelfile.linear import Floats, Indices, Lexicon
from tagwren.modelfile.templates import parse_templates

BLOCKS = 60
_VIEWS = 3
_TAGS_PER_CLASS = 3
_NO_TAG = 255
_USUAL_SHARE = 0.1
_WORD_DROPOUT = 0.25
_SPREAD_DISCOUNT = 0.7
_CONTEXT_VALUE = 0.1  # Even a word that is easy to guess helps its neighbours.
_GUESSER = parse_templates("shape+first suffix1 suffix2 suffix3 prefix1")
_GUESSER_MAX_USES = 10


def choose_lexicon(examples: Examples, recipe: Recipe, seed: int) -> tuple[Lexicon, list[View]]:
    """The widespread words whose spelling misleads, and views of the corpus to train on."""
    words, word_of, counts = np.unique(examples.text.words, return_inverse=True, return_counts=True)
    # Each distinct pair of a word and a block of the corpus.
    word_blocks, word_block_of = np.unique(
        word_of * BLOCKS + examples.text.blocks(BLOCKS), return_inverse=True
    )
    spread = np.bincount(word_blocks // BLOCKS)
    value = np.bincount(
        word_of, _spelling_error(examples) * (examples.labels >= 0) + _CONTEXT_VALUE
    )
    gain = value * (1 - _SPREAD_DISCOUNT / spread)
    chosen = np.sort(np.argsort(-gain, kind="stable")[: recipe.lexicon_words])
    row_of = np.full(len(words), -1)
    row_of[chosen] = np.arange(len(chosen))

    table = _label_counts(row_of[word_of], examples, len(chosen))
    signatures, spreads = _signatures(table), spread[chosen]
    common = spreads >= recipe.common_spread
    rare = _ClassTable(signatures[~common], spreads[~common], recipe.rare_classes, 1)
    usual = _ClassTable(signatures[common], spreads[common], recipe.common_classes, 1 + len(rare))
    classes = np.where(common, usual.number(signatures), rare.number(signatures))

    # A rare word's class would leak its own labels, so in each block it is taken from the others.
    block_rows = row_of[word_blocks // BLOCKS]
    block_classes = np.append(classes, np.uint8(0))[block_rows]
    is_rare = np.append(~common, False)[block_rows]
    own = _label_counts(
        np.where(is_rare, np.cumsum(is_rare) - 1, -1)[word_block_of], examples, is_rare.sum()
    )
    others = _signatures(table[block_rows[is_rare]] - own)
    block_classes[is_rare] = rare.number(others) * (spreads[block_rows[is_rare]] > 1)

    lexicon = Lexicon(words[chosen], classes, counts[chosen], 1 + len(rare))
    token_classes = np.append(classes, np.uint8(0))[row_of[word_of]]
    classes_as_new, token_spreads = block_classes[word_block_of], spread[word_of]
    random, views = np.random.RandomState(seed), []
    for _ in range(_VIEWS):
        chance = random.random_sample(len(word_of))
        shown = np.where(chance > 1 - recipe.own_class_rate, token_classes, classes_as_new)
        # Rarer words are more often shown as unknown, so that the affixes get trained.
        shown[chance * (token_spreads + _WORD_DROPOUT) < _WORD_DROPOUT] = 0
        views.append(View(examples.text, examples.labels, shown, lexicon.affix_below))
    return lexicon, views


def _spelling_error(examples: Examples) -> Floats:
    """How far each token's spelling alone, as learned from rare words, is from giving its label."""
    text = examples.text
    _, word_of, uses = np.unique(text.words, return_inverse=True, return_counts=True)
    labels = np.where(uses[word_of] <= _GUESSER_MAX_USES, examples.labels, -1)
    free = replace(examples.tags, spans=False, first_inside=len(examples.tags))
    rare = replace(examples, labels=labels, tags=free)
    model = blank_model(rare, [View(text)], _GUESSER)
    descent, batch = Descent(model, l2=1.0), batch_of(model, View(text), rare)
    for _ in range(2):
        descent.epoch(batch, rate=0.25)
    # One token of each type is enough, since the guesser sees no context.
    types = len(text.table)
    each_type = replace(text, types=np.arange(types, dtype=np.int32), offsets=np.array([0, types]))
    return 1 - predict(descent.model, each_type).marginals[text.types, examples.labels]


def _label_counts(rows: Indices, examples: Examples, height: int) -> NDArray[np.int32]:
    """How often each row has each label. Rows of -1 are left out."""
    tags = len(examples.tags)
    cells = (rows * tags + examples.labels)[(rows >= 0) & (examples.labels >= 0)]
    return np.bincount(cells, minlength=height * tags).astype(np.int32).reshape(height, tags)


def _signatures(table: NDArray[np.int32]) -> Indices:
    """Each row's commonest tag and then its other usual ones, a byte each; -1 for no tags."""
    padded = np.pad(table, ((0, 0), (0, _TAGS_PER_CLASS)))
    best = np.argsort(-padded, axis=1, kind="stable")[:, :_TAGS_PER_CLASS]
    totals = table.sum(axis=1)
    usual = np.take_along_axis(padded, best, axis=1) >= _USUAL_SHARE * totals[:, None]
    others = np.where(usual, best, _NO_TAG)
    return np.where(totals > 0, best[:, 0] << 16 | others[:, 1] << 8 | others[:, 2], -1)


class _ClassTable:
    """A class for each commonest tag, and for the longer signatures that most tokens have."""

    def __init__(self, signatures: Indices, counts: Indices, limit: int, first: int) -> None:
        keys, which = np.unique(np.concatenate(_backoffs(signatures)), return_inverse=True)
        # Each signature counts for its back-offs too, so that those are chosen first.
        use = np.bincount(which, np.tile(np.sqrt(counts), _TAGS_PER_CLASS), len(keys))
        is_single = keys & 0xFFFF == 0xFFFF
        ranked = keys[np.lexsort((-use, ~is_single))]
        self._numbers = {int(key): number for number, key in enumerate(ranked[:limit], first)}
        self._other = self._numbers.setdefault(-1, first + len(self._numbers))

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, signatures: Indices) -> NDArray[np.uint8]:
        """The class of each signature's longest prefix that has one, else the catch-all class."""
        keys, which = np.unique(signatures, return_inverse=True)
        numbers = [
            next((self._numbers[key] for key in options if key in self._numbers), self._other)
            for options in np.column_stack(_backoffs(keys)).tolist()
        ]
        return np.array(numbers, np.uint8)[which]


def _backoffs(signatures: Indices) -> list[Indices]:
    return [signatures, signatures | 0xFF, signatures | 0xFFFF]
