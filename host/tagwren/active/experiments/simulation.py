"""Labelling a corpus whose labels are known, with a simulated annotator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tagwren.active.selection.costs import ASSUMED, TOKENS, CostModel, Work, fit_costs, work_done
from tagwren.active.selection.layout import Floats, Ints, Layout, Mask
from tagwren.active.selection.ranking import pick, rank, score_sentences
from tagwren.active.selection.scheme import UNLABELLED, Scheme, flatten, without_clashes
from tagwren.active.selection.strategies import SEED_SENTENCES, Strategy
from tagwren.corpus.sentence import Sentence
from tagwren.io import TagwrenError
from tagwren.learn.features import read_text
from tagwren.learn.incremental import ActiveLearner, Prediction
from tagwren.learn.pool.clusters import Clusters
from tagwren.learn.pool.helper import Helper
from tagwren.tagging.scoring import score

_MIN_BATCH = 20
_MIN_SENTENCES = 50
_COST_POWER = 3  # Near a target, cost grows at least as this power of the score.


class CurvePoint(NamedTuple):
    """What has been spent so far, and the score reached."""

    seconds: float
    tokens: float
    sentences: float
    score: float


class LabelledSet(NamedTuple):
    """What some labelling time bought."""

    paid: list[Sentence]
    """With the annotator's labels only."""
    training: list[Sentence]
    """With the model's labels too, where the strategy trains on those."""
    seconds: float


@dataclass(frozen=True)
class Experiment:
    sentences: Sequence[Sentence]
    learner: str
    cost: str = "seconds"
    true_cost: bool = False
    times: Floats | None = None
    """The real seconds that each whole sentence took, if they are known."""


class Split:
    """A corpus as a pool in random order, less a tenth to score on if it is to be `scored`."""

    def __init__(self, setup: Experiment, seed: Sequence[int], *, scored: bool = True) -> None:
        if len(setup.sentences) < _MIN_SENTENCES:
            raise TagwrenError(
                f"The corpus has {len(setup.sentences)} sentences, and simulating the labelling "
                f"of it needs at least {_MIN_SENTENCES}."
            )
        self.setup = setup
        self.scheme = Scheme.of(setup.sentences)
        self.scheme.check_size()
        order = np.random.default_rng(seed).permutation(len(setup.sentences))
        test, pool = np.split(order, [len(order) // 10 * scored])
        self.test = [setup.sentences[index] for index in test]
        self.pool = [setup.sentences[index] for index in pool]
        self.times = None if setup.times is None else setup.times[pool]
        self.layout = Layout(len(sentence.tokens) for sentence in self.pool)
        self.gold = flatten(self.scheme.numbers(sentence.labels) for sentence in self.pool)
        self._test_layout = Layout(len(sentence.tokens) for sentence in self.test)
        encoded = read_text([s.tokens for s in (*self.pool, *self.test)])
        self.encoded = encoded.take(np.arange(len(pool)))
        self.encoded_test = encoded.take(np.arange(len(pool), len(order)))

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters(self.encoded)

    def new_learner(self) -> ActiveLearner:
        return ActiveLearner(self.setup.learner, self.scheme.tags)

    def score(self, learner: ActiveLearner) -> float:
        names = np.array(self.scheme.tags, dtype=object)[learner.predict(self.encoded_test).tags]
        predicted = self._test_layout.rows(names.tolist())
        return score((s.labels for s in self.test), predicted, spans=self.scheme.spans).main

    def whole_pool_score(self) -> float:
        learner = self.new_learner()
        learner.fit(self.encoded, self.gold)
        return self.score(learner)


class SimulatedLabelling:
    """One strategy's labelling of one split's pool."""

    def __init__(self, split: Split, strategy: Strategy) -> None:
        self._split, self._strategy = split, strategy
        self.learner = split.new_learner()
        self._guide = self.learner
        if strategy.pool:
            self._guide = Helper(split.scheme.tags, split.clusters)
        self._helped: Prediction | None = None
        """The helper's tags for the whole pool, if this round has needed them."""
        self._order: list[int] = []
        self._done = np.zeros(len(split.pool), dtype=bool)
        self._by_person = np.zeros(split.layout.tokens, dtype=bool)
        self._tags = np.full(split.layout.tokens, UNLABELLED, dtype=np.int32)
        self._work = Work(np.zeros(len(split.pool)), np.zeros(len(split.pool)))
        self._seconds = np.zeros(len(split.pool))

    @property
    def pool_is_empty(self) -> bool:
        return bool(self._done.all())

    def rounds(self, budget_seconds: float = np.inf, goal: float = 0) -> Iterator[CurvePoint]:
        """Labels a batch and retrains, until the pool, a cap or the budget leaves nothing.

        Learning from the whole pool is slow, so that skips rounds while the score is far from
        `goal`. The labels chosen are the same.
        """
        split, due = self._split, 0.0
        for _ in self._batches(budget_seconds):
            seconds = float(self._seconds.sum())
            if isinstance(self._guide, Helper):
                if seconds < due and not self.pool_is_empty:
                    continue
                self._helped = self._guide.predict(split.encoded)
                tags = np.where(self._by_person, self._tags, self._guide.trusted(self._helped))
                if split.scheme.spans:
                    tags = without_clashes(tags, self._by_person, split.layout)
                self.learner.fit(split.encoded, tags)
            reached = split.score(self.learner)
            gap = max(goal / reached, reached / goal) if goal and reached else 1
            due = seconds * min(2, gap**_COST_POWER)
            yield CurvePoint(seconds, int(self._by_person.sum()), len(self._order), reached)

    def label_for(self, seconds: float) -> None:
        """Goes on until at least `seconds` are spent, or nothing is left, and scores nothing."""
        for _ in self._batches(np.inf):
            if self._seconds.sum() >= seconds:
                return

    def _batches(self, budget_seconds: float) -> Iterator[None]:
        split = self._split
        batch: Ints = np.arange(SEED_SENTENCES)
        tokens = int(split.layout.offsets[SEED_SENTENCES])
        suggested: Ints = np.full(tokens, UNLABELLED)
        asked = np.ones(tokens, dtype=bool)
        while self._answer(batch, suggested, asked, budget_seconds):
            done = np.flatnonzero(self._done)
            self._guide.fit(split.encoded.take(done), self._tags[split.layout.take(done)[1]])
            self._helped = None
            yield
            if self.pool_is_empty:
                return
            batch, suggested, asked = self._select(max(_MIN_BATCH, len(done) // 10))

    def bought(self, seconds: float = np.inf) -> LabelledSet:
        """The first answers, for as long as they cost no more than `seconds` together."""
        split, spent = self._split, np.cumsum([0, *self._seconds[self._order]])
        numbers = self._order[: np.searchsorted(spent, seconds, side="right") - 1]
        persons = np.where(self._by_person, self._tags, UNLABELLED)

        def sentences(tags: Ints) -> list[Sentence]:
            labels = (split.scheme.labels(tags[split.layout.of(n)]) for n in numbers)
            return list(map(Sentence, (split.pool[n].tokens for n in numbers), labels))

        return LabelledSet(sentences(persons), sentences(self._tags), float(spent[len(numbers)]))

    def _predict(self, sentences: Ints) -> Prediction:
        if self._helped:
            return self._helped.take(self._split.layout.take(sentences)[1], sentences)
        return self._guide.predict(self._split.encoded.take(sentences))

    def _select(self, size: int) -> tuple[Ints, Ints, Mask]:
        """The next sentences, and for their tokens the suggestions and which are asked."""
        split, strategy = self._split, self._strategy
        free = np.flatnonzero(~self._done)
        if strategy.utility == "random":
            suggested = self._predict(free[:size]).tags
            return free[:size], suggested, np.ones(len(suggested), dtype=bool)
        prediction = self._predict(free)
        layout = Layout(split.layout.lengths[free])
        truth = partial(self._true_costs, free, prediction) if split.setup.true_cost else None
        scored = score_sentences(
            prediction, layout, strategy, self._costs(), split.scheme.spans, truth
        )
        ranked = rank(strategy, scored.utility, scored.cost)
        batch = pick(strategy, scored, ranked, lambda n: split.pool[free[n]].tokens, size)
        places = layout.take(batch)[1]
        return free[batch], prediction.tags[places], scored.asked[places]

    def _costs(self) -> CostModel:
        """The model that selection may use: real times are known only for what is labelled."""
        if self._split.setup.cost == "tokens":
            return TOKENS
        if self._split.times is None:
            return ASSUMED
        work = Work(*(counts[self._done] for counts in self._work))
        return fit_costs(work, self._seconds[self._done])

    def _true_costs(self, sentences: Ints, prediction: Prediction, asked: Mask) -> Floats:
        work, seconds = self._charge(sentences, prediction.tags, asked)
        return TOKENS.seconds(work) if self._split.setup.cost == "tokens" else seconds

    def _charge(self, sentences: Ints, suggested: Ints, asked: Mask) -> tuple[Work, Floats]:
        """Recorded times are per sentence, so a partial answer pays a modelled share of one."""
        split = self._split
        layout, places = split.layout.take(sentences)
        gold, spans = split.gold[places], split.scheme.spans
        work = work_done(gold, suggested, asked, layout, spans)
        if split.times is None:
            return work, ASSUMED.seconds(work)
        whole = work_done(gold, suggested, np.ones_like(asked), layout, spans)
        return work, split.times[sentences] * ASSUMED.seconds(work) / ASSUMED.seconds(whole)

    def _answer(self, batch: Ints, suggested: Ints, asked: Mask, budget_seconds: float) -> bool:
        """Labels as much of a batch as the budget allows. Returns whether that was anything."""
        if not len(batch):
            return False
        split = self._split
        work, seconds = self._charge(batch, suggested, asked)
        count = int((self._seconds.sum() + np.cumsum(seconds) <= budget_seconds).sum())
        batch = batch[:count]
        layout, places = split.layout.take(batch)
        asked, suggested = asked[: layout.tokens], suggested[: layout.tokens]
        supplied = suggested if self._strategy.trains_on_models_labels else UNLABELLED
        tags = np.where(asked, split.gold[places], supplied)
        self._tags[places] = without_clashes(tags, asked, layout) if split.scheme.spans else tags
        self._by_person[places] = asked
        self._done[batch] = True
        self._order += batch.tolist()
        self._seconds[batch] = seconds[:count]
        for totals, counts in zip(self._work, work, strict=True):
            totals[batch] = counts[:count]
        return count > 0
