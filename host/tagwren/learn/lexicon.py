"""Choosing the words that a model knows, and the classes that they share.

A word's class stands for the set of tags that it takes. One row of weights for the class then
serves all its words, and tells a word's neighbours what is coming. Common words need no affixes,
which saves most of the look-ups.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.examples import Examples
from tagwren.learn.recipe import Recipe
from tagwren.learn.text import View
from tagwren.modelfile.linear import Floats, Indices, Lexicon

BLOCKS = 60
_TAGS_A_CLASS = 3
_NO_TAG = 255


@dataclass(frozen=True)
class Vocabulary:
    """A lexicon, and for each training token: its word's class, the class that it would have as
    new text, and in how many blocks of the corpus its word occurs."""

    lexicon: Lexicon
    classes: NDArray[np.uint8]
    classes_as_new: NDArray[np.uint8]
    spreads: Indices

    def view(self, examples: Examples, recipe: Recipe, random: np.random.RandomState) -> View:
        """Rarer words pass for unknown more often, which teaches the affixes their job."""
        chance = random.random_sample(len(self.classes))
        classes = np.where(chance > 1 - recipe.recall, self.classes, self.classes_as_new)
        classes[chance * (self.spreads + recipe.word_dropout) < recipe.word_dropout] = 0
        return View(examples.text, examples.labels, classes, self.lexicon.affix_below)


def choose_vocabulary(
    examples: Examples, surprise: Floats, size: int, recipe: Recipe
) -> Vocabulary:
    """The `size` words most worth knowing. `surprise` is each token's error if it is unknown."""
    words, word_of, counts = np.unique(examples.text.words, return_inverse=True, return_counts=True)
    # A stay is a word's tokens in one block of the corpus.
    stays, stay_of = np.unique(word_of * BLOCKS + examples.text.blocks(BLOCKS), return_inverse=True)
    spread = np.bincount(stays // BLOCKS)
    gain = np.bincount(word_of, surprise * (examples.labels >= 0) + recipe.word_bonus)
    gain *= 1 - recipe.word_discount / spread
    chosen = np.sort(np.argsort(-gain, kind="stable")[:size])
    row_of = np.full(len(words), -1)
    row_of[chosen] = np.arange(len(chosen))

    table = _tally(row_of[word_of], examples, len(chosen))
    signatures, spreads = _signatures(table, recipe.class_share), spread[chosen]
    common = spreads >= recipe.common_spread
    rare = _Inventory(signatures[~common], spreads[~common], recipe.rare_classes, 1)
    usual = _Inventory(signatures[common], spreads[common], recipe.classes, 1 + len(rare))
    classes = np.where(common, usual.number(signatures), rare.number(signatures))

    # A rare word's class gives its own labels away, so each stay is classed by the word's others.
    stay_rows = row_of[stays // BLOCKS]
    stay_classes = np.append(classes, np.uint8(0))[stay_rows]
    is_rare = np.append(~common, False)[stay_rows]
    own = _tally(np.where(is_rare, np.cumsum(is_rare) - 1, -1)[stay_of], examples, is_rare.sum())
    others = _signatures(table[stay_rows[is_rare]] - own, recipe.class_share)
    stay_classes[is_rare] = rare.number(others) * (spreads[stay_rows[is_rare]] > 1)

    lexicon = Lexicon(words[chosen], classes, counts[chosen], 1 + len(rare))
    token_classes = np.append(classes, np.uint8(0))[row_of[word_of]]
    return Vocabulary(lexicon, token_classes, stay_classes[stay_of], spread[word_of])


def _tally(rows: Indices, examples: Examples, height: int) -> NDArray[np.int32]:
    """How often each row has each label. Rows of -1 are left out."""
    tags = len(examples.tags)
    cells = (rows * tags + examples.labels)[(rows >= 0) & (examples.labels >= 0)]
    return np.bincount(cells, minlength=height * tags).astype(np.int32).reshape(height, tags)


def _signatures(table: NDArray[np.int32], share: float) -> Indices:
    """Each row's commonest tag and then its other usual ones, a byte each; -1 for no tags."""
    padded = np.pad(table, ((0, 0), (0, _TAGS_A_CLASS)))
    best = np.argsort(-padded, axis=1, kind="stable")[:, :_TAGS_A_CLASS]
    totals = table.sum(axis=1)
    usual = np.take_along_axis(padded, best, axis=1) >= share * totals[:, None]
    others = np.where(usual, best, _NO_TAG)
    return np.where(totals > 0, best[:, 0] << 16 | others[:, 1] << 8 | others[:, 2], -1)


class _Inventory:
    """A class for each commonest tag, and for the longer signatures that most tokens have."""

    def __init__(self, signatures: Indices, counts: Indices, most: int, first: int) -> None:
        keys, which = np.unique(np.concatenate(_backoffs(signatures)), return_inverse=True)
        # Each signature counts for its back-offs too, so that those are chosen first.
        use = np.bincount(which, np.tile(np.sqrt(counts), _TAGS_A_CLASS), len(keys))
        is_single = keys & 0xFFFF == 0xFFFF
        ranked = keys[np.lexsort((-use, ~is_single))]
        self._numbers = {int(key): number for number, key in enumerate(ranked[:most], first)}
        self._other = self._numbers.setdefault(-1, first + len(self._numbers))

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, signatures: Indices) -> NDArray[np.uint8]:
        """The class of each signature's longest start that has one, or else that of all the others."""
        keys, which = np.unique(signatures, return_inverse=True)
        numbers = [
            next((self._numbers[key] for key in options if key in self._numbers), self._other)
            for options in np.column_stack(_backoffs(keys)).tolist()
        ]
        return np.array(numbers, np.uint8)[which]


def _backoffs(signatures: Indices) -> list[Indices]:
    return [signatures, signatures | 0xFF, signatures | 0xFFFF]
