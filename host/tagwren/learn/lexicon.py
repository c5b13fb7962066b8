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

_TAGS_A_CLASS = 3
_NO_TAG = 255
_FIRST_COMMON = 128


@dataclass(frozen=True)
class Vocabulary:
    """A lexicon, with each training token's class as it would be if that token were new text."""

    lexicon: Lexicon
    unseen_classes: NDArray[np.uint8]
    token_counts: Indices

    def view(self, examples: Examples, word_dropout: float, random: np.random.RandomState) -> View:
        """Rarer words pass for unknown more often, which teaches the affixes their job."""
        kept = random.random_sample(len(self.token_counts)) * (self.token_counts + word_dropout)
        classes = np.where(kept >= word_dropout, self.unseen_classes, 0).astype(np.uint8)
        return View(examples.text, examples.labels, classes, self.lexicon.affix_below)


def choose_vocabulary(
    examples: Examples, surprise: Floats, size: int, recipe: Recipe
) -> Vocabulary:
    """The `size` words most worth knowing. `surprise` is each token's error if it is unknown."""
    words, word_of = np.unique(examples.text.words, return_inverse=True)
    labelled = examples.labels >= 0
    pairs, pair_of, together = np.unique(
        word_of[labelled] << 8 | examples.labels[labelled], return_inverse=True, return_counts=True
    )
    counts = np.bincount(pairs >> 8, together, len(words)).astype(np.int64)
    gain = np.bincount(word_of[labelled], surprise[labelled] + recipe.word_bonus, len(words))
    gain *= 1 - recipe.word_discount / np.maximum(counts, 1)
    chosen = np.sort(np.argsort(-gain, kind="stable")[: min(size, np.count_nonzero(counts))])
    row_of = np.full(len(words), -1)
    row_of[chosen] = np.arange(len(chosen))

    known = row_of[pairs >> 8] >= 0
    rows, tags = row_of[pairs[known] >> 8], pairs[known] & 255
    table = np.zeros((len(chosen), len(examples.tags)), np.int32)
    table[rows, tags] = together[known]
    common = counts[chosen] >= recipe.common_count
    signatures = _signatures(table, recipe.class_share)
    # A rare word's class gives its own label away, so each token is classed without itself.
    without_one = table[rows]
    without_one[np.arange(len(rows)), tags] -= ~common[rows]
    unseen = _signatures(without_one, recipe.class_share)

    classes, pair_classes = np.zeros(len(chosen), np.uint8), np.zeros(len(rows), np.uint8)
    first = 1
    for tier, most in ((~common, recipe.rare_classes), (common, recipe.classes)):
        inventory = _Inventory(signatures[tier], counts[chosen][tier], min(most, _FIRST_COMMON - 1))
        classes[tier] = inventory.number(signatures[tier], first)
        pair_classes[tier[rows]] = inventory.number(unseen[tier[rows]], first)
        affix_below, first = first, first + len(inventory)

    token_classes = np.append(classes, np.uint8(0))[row_of[word_of]]
    by_pair = np.zeros(len(pairs), np.uint8)
    by_pair[known] = pair_classes
    token_classes[labelled] = by_pair[pair_of]
    lexicon = Lexicon(words[chosen], classes, counts[chosen], affix_below)
    return Vocabulary(lexicon, token_classes, counts[word_of])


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

    def __init__(self, signatures: Indices, counts: Indices, most: int) -> None:
        keys, which = np.unique(np.concatenate(_backoffs(signatures)), return_inverse=True)
        # Each signature counts for its back-offs too, so that those are chosen first.
        use = np.bincount(which, np.tile(np.sqrt(counts), _TAGS_A_CLASS), len(keys))
        is_single = keys & 0xFFFF == 0xFFFF
        ranked = keys[np.lexsort((-use, ~is_single))]
        self._numbers = {int(key): number for number, key in enumerate(ranked[:most])}

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, signatures: Indices, first: int) -> NDArray[np.uint8]:
        """The class of each signature's longest start that has one, from `first`; else 0."""
        keys, which = np.unique(signatures, return_inverse=True)
        numbers = [
            next((first + self._numbers[key] for key in options if key in self._numbers), 0)
            for options in np.column_stack(_backoffs(keys)).tolist()
        ]
        return np.array(numbers, np.uint8)[which]


def _backoffs(signatures: Indices) -> list[Indices]:
    return [signatures, signatures | 0xFF, signatures | 0xFFFF]
