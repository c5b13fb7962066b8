"""Which words are scored at all, and for which tags."""

import numpy as np

from tagwren.learn.cascade.classes import coarse_log
from tagwren.learn.cascade.eights import order_in_eights
from tagwren.learn.cascade.lexicon import Words
from tagwren.learn.cascade.recipe import Recipe
from tagwren.learn.cascade.words import as_shares
from tagwren.modelfile.cascade.model import MAX_CANDIDATES, SURE, Cells
from tagwren.modelfile.linear import Floats

_CLASS_PRIOR, _UNKNOWN_PRIOR = 2.0, 0.3  # In examples.
_LEAST_COUNT = 0.9
_OTHER_TAGS_SHARE = 7e-4  # In a span model, of a tag that is no candidate.
_NEW_EIGHT = 3  # How much more a candidate costs if it needs another word of each row.
_EASY = 0.87  # In a span model, words whose guess is right this often have their own plans.
_FIRST_BIAS = 0.5  # Of the log of a tag's share.
_MAX_PAIRS_SHARE = 0.25  # Of the spare bytes.


class Candidates:
    """How often each cell's words take each tag in new text, from the views."""

    def __init__(self, words: Words, recipe: Recipe) -> None:
        vocabulary, classes = words.vocabulary, words.classes
        examples, self._recipe, self._kinds = vocabulary.examples, recipe, classes.kinds
        self._first_inside = examples.tags.first_inside
        known, height = examples.labels >= 0, 2 * len(classes)
        cells = (vocabulary.cells(view.classes)[known] for view in words.views)
        seen = sum(vocabulary.count_tags(rows, known, height) for rows in cells) / len(words.views)
        prior = _CLASS_PRIOR * classes.shares + _UNKNOWN_PRIOR * classes.shares[0]
        self._counts = seen + np.repeat(prior, 2, axis=0)
        self.order = np.arange(len(examples.tags))
        """The corpus's number for each of the model's tags."""
        if not recipe.spans:
            shares = as_shares(self._counts)
            scored = shares.max(axis=1) < 1 - recipe.sure_error(recipe.price)
            wanted = shares > _NEW_EIGHT * recipe.least_share(recipe.price)
            self.order = order_in_eights(
                wanted[scored], self._counts[scored].sum(axis=1).astype(np.int64)
            )
        self._counts = self._counts[:, self.order]
        self._shares = as_shares(self._counts)

    def cells(self, price: float) -> tuple[Cells, Floats]:
        """The cells at this price of a cycle, and each candidate's bias to start from."""
        recipe, shares = self._recipe, self._shares
        rows, opening = np.arange(len(shares)), shares[:, : self._first_inside].argmax(axis=1)
        sure = shares[rows, opening] >= 1 - recipe.sure_error(price)
        guesses = np.where(sure, opening, shares.argmax(axis=1))

        ranks = np.argsort(np.argsort(-shares, axis=1, kind="stable"), axis=1)
        wanted = (shares > recipe.least_share(price)) & (self._counts > _LEAST_COUNT)
        wanted &= (ranks < MAX_CANDIDATES) & ~sure[:, None]
        if not recipe.spans:
            eights = np.add.reduceat(shares, np.arange(0, shares.shape[1], 8), axis=1)
            wanted &= eights[:, np.arange(shares.shape[1]) // 8] > _NEW_EIGHT * recipe.least_share(
                price
            )
        room = int(_MAX_PAIRS_SHARE * recipe.spare_bytes / 2)
        if wanted.sum() > room:
            wanted &= self._counts > np.sort(self._counts[wanted])[-1 - room]
        wanted[rows, guesses] = True
        if not recipe.spans:
            sure |= wanted.sum(axis=1) == 1

        top = shares[rows, guesses]
        margins = (coarse_log(top) - coarse_log(1 - top)) / recipe.step
        cells = Cells(
            guesses=guesses,
            plans=np.where(
                sure, SURE, 2 * np.repeat(self._kinds, 2) + (top < _EASY) * recipe.spans
            ).astype(np.uint8),
            margins=np.clip(margins, 0, 63).astype(np.int64),
            starts=np.append(0, np.cumsum(wanted.sum(axis=1))).astype(np.int32),
            tags=np.nonzero(wanted)[1].astype(np.uint8),
        )
        biases = _FIRST_BIAS * coarse_log(shares[wanted] / _OTHER_TAGS_SHARE)
        return cells, np.maximum(biases, 0).astype(np.float32)
