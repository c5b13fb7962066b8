"""How a cascade spends its bytes and its cycles. The figures were chosen on dev data."""

import math
from dataclasses import dataclass

from tagwren.modelfile.cascade.perfect_hash import BYTES_PER_SLOT, MAX_SLOTS

BLOCKS = 60
"""Runs of sentences, which stand in for documents."""

_BYTES_PER_CLASS = 100
_CLASS_SHARES = (0.2, 0.32, 0.48)
_ENOUGH_TOKENS, _LARGE_CORPUS = 60_000, 200_000
_USUAL_BUDGET = 64 << 10
_EXIT_PRICE = 0.05


@dataclass(frozen=True)
class Task:
    """The settings in which marking spans differs from giving each word a tag."""

    lexicon_share: float
    """Of the budget."""
    most_classes: int
    common_spread: int
    """A word in this many blocks is common."""
    word_prior: float
    """What a word's ending counts for, in examples of the word."""
    weight_limit: float
    """In nats."""
    shrink: float
    """Each epoch, so that weights which are seldom used add little noise."""
    forgotten: float
    """How often a rare word is shown as unknown, to train the affixes."""
    handicap: float
    """The nats by which the right tag must win in training."""
    price: float
    sure_error: float
    """Of the price. Words whose guess is wrong less often than that are not scored."""
    trial_epochs: int
    trial_tokens: int
    """A smaller corpus is cross-validated, to judge templates on this many tokens."""
    extra_rows: float
    """A template in audition has this share of the rows."""
    usual_bonus: float
    """A template that helps in most corpora must be beaten by this factor."""


_WORDS = Task(
    lexicon_share=0.41,
    most_classes=230,
    common_spread=16,
    word_prior=0.3,
    weight_limit=1.25,
    shrink=0.02,
    forgotten=0.15,
    handicap=0,
    price=0.0084,
    sure_error=4.5,
    trial_epochs=3,
    trial_tokens=80_000,
    extra_rows=0.25,
    usual_bonus=1.5,
)
_SPANS = Task(
    lexicon_share=0.22,
    most_classes=150,
    common_spread=5,
    word_prior=0.6,
    weight_limit=1.5,
    shrink=0,
    forgotten=0,
    handicap=1.5,
    price=0.0004,
    sure_error=4,
    trial_epochs=1,
    trial_tokens=40_000,
    extra_rows=1,
    usual_bonus=2.5,
)


@dataclass(frozen=True)
class Recipe:
    """The settings that follow from the task, the budget and the size of the corpus."""

    spare_bytes: int
    """What the budget leaves after the smallest model."""
    tokens: int
    spans: bool

    @property
    def task(self) -> Task:
        return _SPANS if self.spans else _WORDS

    @property
    def slots(self) -> int:
        return min(1 + int(self.task.lexicon_share * self.spare_bytes / BYTES_PER_SLOT), MAX_SLOTS)

    @property
    def classes(self) -> list[int]:
        """How many there may be for unknown words, for rare words and for common words."""
        total = min(self.spare_bytes / _BYTES_PER_CLASS, self.task.most_classes)
        unknown, rare, common = (int(share * total) for share in _CLASS_SHARES)
        return [max(unknown, 1), rare, common]

    @property
    def step(self) -> float:
        """The nats between two of a weight's 16 levels."""
        return self.task.weight_limit / 8

    @property
    def repeats(self) -> int:
        """A small corpus needs more passes for its weights to converge."""
        return min(math.ceil(_ENOUGH_TOKENS / self.tokens), 3)

    @property
    def price(self) -> float:
        """The nats that a template must save for each word that it scores, with no --cycles.

        Templates crowd a small table, and a small corpus has no accuracy to spare.
        """
        crowding = min(self.tokens / _LARGE_CORPUS, 1) * _USUAL_BUDGET / max(self.spare_bytes, 1)
        return self.task.price * min(max(crowding, 0.1), 5) ** 0.56

    def sure_error(self, price: float) -> float:
        return price * self.task.sure_error

    def exit_margin(self, price: float) -> int:
        """The lead, in steps, after a word's first plan that makes its second needless."""
        return 0 if self.spans else max(0, round(math.log(_EXIT_PRICE / price) / self.step))

    def least_share(self, price: float) -> float:
        """A tag that is rarer than this in a cell is no candidate."""
        return 0.002 if self.spans else price / 2
