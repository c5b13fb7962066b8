"""What a corpus, or a part of it, says of the tags of each word and of each ending."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.cascade.recipe import BLOCKS
from tagwren.learn.examples import Examples
from tagwren.modelfile.cascade.records import HASH, SHAPE, STARTS_UPPER, guess_keys, spell_tokens
from tagwren.modelfile.linear import Indices, Mask, Values

Table = NDArray[np.float64]
"""A row for each word, ending or class, and a column for each tag."""

LONGEST_ENDING = 4

_ENDING_PRIOR = 3.0  # What the next shorter ending counts for, in examples.
_PRIOR_LETTERS = 3
_SPREAD_DISCOUNT = 0.7


@dataclass(frozen=True)
class Keys:
    """The distinct keys of one kind, and which of them each type of token has."""

    values: Values
    of_type: Indices

    @classmethod
    def of(cls, keys: Values) -> "Keys":
        return cls(*np.unique(keys, return_inverse=True))

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True)
class Tally:
    """Each word's and ending's chance of each tag, and how often it can be expected in new text.

    The lists have an item for each length of ending. With no letters, that is the shape alone.
    """

    words: Table
    word_uses: NDArray[np.float64]
    spread: Indices
    endings: list[Table]
    ending_uses: list[NDArray[np.float64]]
    unknown: NDArray[np.float64]
    """The chance of each tag for a word of which nothing is known."""
    type_counts: Indices


class Vocabulary:
    """A corpus's words and endings, numbered once so that any part of it can be tallied."""

    def __init__(self, examples: Examples, speech: bool) -> None:
        self.examples, self.blocks = examples, examples.text.blocks(BLOCKS)
        self.spellings = spell_tokens(examples.text.spellings, speech)
        self._capitals = self.spellings[examples.text.types, SHAPE] & STARTS_UPPER
        self.words = Keys.of(self.spellings[:, HASH])
        self.endings = [Keys.of(guess_keys(self.spellings, n)) for n in range(LONGEST_ENDING + 1)]

    def cells(self, classes: Indices) -> Indices:
        """Each token's cell, from its class."""
        return 2 * classes + self._capitals

    def count_tags(
        self, rows: Indices, chosen: Mask, height: int, weights: Table | None = None
    ) -> Table:
        """For the `chosen` tokens, which are in `rows`."""
        tags = len(self.examples.tags)
        cells = rows * tags + self.examples.labels[chosen]
        return np.bincount(cells, weights, height * tags).astype(float).reshape(height, tags)

    def tally(self, chosen: Mask, word_prior: float) -> Tally:
        chosen = chosen & (self.examples.labels >= 0)
        types = self.examples.text.types[chosen]
        words = self.words.of_type[types]
        pairs, pair_of, repeats = np.unique(
            words * BLOCKS + self.blocks[chosen], return_inverse=True, return_counts=True
        )
        spread = np.bincount(pairs // BLOCKS, minlength=len(self.words))
        # Unknown words are like rare ones, so those count most towards their endings.
        rarity = 1 / (repeats[pair_of] * spread[words] * np.sqrt(spread[words]))
        unknown = self.count_tags(0 * words, chosen, 1, rarity)[0] + 0.01
        unknown /= unknown.sum()
        endings, ending_uses = self._tally_endings(chosen, rarity, unknown)

        type_counts = np.bincount(types, minlength=len(self.spellings))
        counts = np.bincount(words, minlength=len(self.words))
        prior = np.zeros((len(self.words), len(unknown)))
        by_type = endings[_PRIOR_LETTERS][self.endings[_PRIOR_LETTERS].of_type]
        np.add.at(prior, self.words.of_type, by_type * (type_counts + 1e-3)[:, None])
        # A word's repeats within one block say less than its uses in several.
        seen = self.count_tags(words, chosen, len(self.words), 1 / np.sqrt(repeats[pair_of]))
        uses = counts * (1 - _SPREAD_DISCOUNT / np.maximum(spread, 1))
        chances = as_shares(seen + word_prior * as_shares(prior))
        return Tally(chances, uses, spread, endings, ending_uses, unknown, type_counts)

    def _tally_endings(
        self, chosen: Mask, weights: Table, unknown: Table
    ) -> tuple[list[Table], list[NDArray[np.float64]]]:
        """Each ending is smoothed towards the one that is a letter shorter."""
        types = self.examples.text.types[chosen]
        tables, uses = [], []
        table, shorter = unknown[None], np.zeros(len(self.spellings), np.int64)
        for keys in self.endings:
            parents = np.zeros(len(keys), np.int64)
            parents[keys.of_type] = shorter
            seen = self.count_tags(keys.of_type[types], chosen, len(keys), weights)
            table, shorter = as_shares(seen + _ENDING_PRIOR * table[parents]), keys.of_type
            tables.append(table)
            uses.append(seen.sum(axis=1))
        return tables, uses


def as_shares(table: Table) -> Table:
    return table / table.sum(axis=1, keepdims=True)
