"""One round on a project: retrain on the answers, then choose what to ask next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tagwren.active.project.project import Project
from tagwren.active.project.records import Answer, Offer, PoolSentence
from tagwren.active.project.time_spent import account_time
from tagwren.active.project.training import labelled_in, tags_to_learn
from tagwren.active.selection.costs import TOKENS, CostModel, work_expected
from tagwren.active.selection.layout import Floats, Ints, Layout
from tagwren.active.selection.ranking import SHORTLIST_FACTOR, pick, rank, score_sentences
from tagwren.active.selection.scheme import UNLABELLED, Scheme, flatten
from tagwren.active.selection.strategies import SEED_SENTENCES, Strategy, check_cost, parse_strategy
from tagwren.io import Progress, TagwrenError, silent
from tagwren.learn.features import Text
from tagwren.learn.incremental import ActiveLearner

_SENTENCES_AT_ONCE = 10_000
_MOST_CACHED_SENTENCES = 100_000


class NothingToSelectError(TagwrenError):
    """The pool is used up, or the strategy will have none of what is left."""


@dataclass(frozen=True)
class _Part:
    """Some of the pool, encoded."""

    ids: Ints
    layout: Layout
    encoded: Text


def fit(learner: ActiveLearner, answers: Sequence[Answer], strategy: Strategy) -> None:
    tags = flatten(tags_to_learn(answer, strategy) for answer in answers)
    learner.fit(learner.encode([answer.tokens for answer in answers]), tags)


def cold_batch(project: Project, size: int, taken: set[int]) -> list[Offer]:
    """Whole sentences in the project's seeded order, with no suggestions."""
    offers = map(Offer.unaided, project.at_random(size, held_out=False, besides=taken))
    return _with_held_out(project, list(offers), size, taken)


def _with_held_out(
    project: Project, chosen: Sequence[Offer], size: int, taken: set[int]
) -> list[Offer]:
    """Mixes in held-out sentences, so that they keep to their share of all that is asked."""
    share, so_far = project.settings.held_out_share, project.held_out_among(taken)
    chosen_left = list(chosen)
    held_left = project.at_random(size, held_out=True, besides=taken)
    batch: list[Offer] = []
    while len(batch) < size and (chosen_left or held_left):
        due = so_far + 1 <= share * (len(taken) + len(batch) + 1) + 1e-9
        if held_left and (due or not chosen_left):
            batch.append(Offer.unaided(held_left.pop(0)))
            so_far += 1
        else:
            batch.append(chosen_left.pop(0))
    if not batch:
        waiting = len(project.waiting())
        raise NothingToSelectError(
            "The pool is exhausted: every sentence is labelled or skipped"
            + (f", but for {waiting:,} out in batches. Import those, or" if waiting else ".")
            + (" take them back with `tagwren active select --reclaim`." if waiting else "")
        )
    return batch


class Selector:
    """Chooses batches for one project. Between rounds it keeps the model, and a pool that fits."""

    def __init__(self, strategy: str | None = None) -> None:
        self._strategy = strategy
        self._learner: ActiveLearner | None = None
        self._tag_count = 0
        self._cache: list[_Part] = []

    def choose(
        self,
        project: Project,
        size: int,
        *,
        whole: bool = False,
        reclaim: bool = False,
        progress: Progress = silent,
    ) -> list[Offer]:
        """Up to `size` sentences. `whole` asks every token; `reclaim` counts those out as free."""
        strategy = parse_strategy(self._strategy or project.settings.strategy)
        check_cost(strategy, project.settings.cost)
        log, scheme = project.log(), project.scheme()
        taken = project.taken() - (project.waiting() if reclaim else set())
        answers = labelled_in(log, held_out=False)
        if len({tag for answer in answers for tag in answer.persons_tags} - {UNLABELLED}) < 2:
            return cold_batch(project, size, taken)
        if self._learner is None or self._tag_count != len(scheme.tags):
            self._learner = ActiveLearner(
                project.settings.learner, scheme.tags, seed=project.settings.seed
            )
            self._tag_count = len(scheme.tags)
        fit(self._learner, answers, strategy)

        if whole or len(answers) < SEED_SENTENCES * (1 - project.settings.held_out_share):
            strategy = replace(strategy, threshold=None)  # Its confidence means little yet.
        times = account_time(log).model
        costs = TOKENS if project.settings.cost == "tokens" else times
        if strategy.utility == "random":
            shortlist = project.at_random(size, held_out=False, besides=taken)
        else:
            scored = self._score_pool(project, self._learner, strategy, costs, taken, progress)
            shortlist = _shortlist(project, strategy, *scored, SHORTLIST_FACTOR * size)
        offers = _offers(self._learner, scheme, strategy, shortlist, size, costs, times)
        return _with_held_out(project, offers, size, taken)

    def _parts(self, project: Project, learner: ActiveLearner) -> Iterator[_Part]:
        if self._cache:
            yield from self._cache
            return
        kept, fits = [], project.size() <= _MOST_CACHED_SENTENCES
        for sentences in project.candidates(_SENTENCES_AT_ONCE):
            tokens = [sentence.tokens for sentence in sentences]
            ids = np.array([sentence.id for sentence in sentences])
            yield (part := _Part(ids, Layout(map(len, tokens)), learner.encode(tokens)))
            kept += [part] * fits
        self._cache = kept

    def _score_pool(
        self,
        project: Project,
        learner: ActiveLearner,
        strategy: Strategy,
        costs: CostModel,
        taken: set[int],
        progress: Progress,
    ) -> tuple[Ints, Floats, Floats]:
        """The id, utility and cost of each free sentence with something to ask."""
        spans, size = project.scheme().spans, project.size()
        busy = np.fromiter(taken, dtype=np.int64)
        columns: list[tuple[Ints, Floats, Floats]] = [(busy[:0], np.zeros(0), np.zeros(0))]
        any_free = False
        for part in self._parts(project, learner):
            scored = score_sentences(
                learner.predict(part.encoded), part.layout, strategy, costs, spans
            )
            free = ~np.isin(part.ids, busy)
            any_free |= bool(free.any())
            free &= part.layout.sum(scored.asked) > 0
            columns.append((part.ids[free], scored.utility[free], scored.cost[free]))
            if size > _SENTENCES_AT_ONCE:
                progress("Scoring the pool", int(part.ids[-1]), size)
        ids, utility, cost = map(np.concatenate, zip(*columns, strict=True))
        if any_free and not len(ids):
            raise NothingToSelectError(
                f"The model is sure of every token left, so {strategy.name} has nothing to ask. "
                "To go on, give --strategy one without sesal."
            )
        return ids, utility, cost


def _shortlist(
    project: Project, strategy: Strategy, ids: Ints, utility: Floats, cost: Floats, size: int
) -> list[PoolSentence]:
    mixed = np.random.default_rng(project.settings.seed).permutation(len(ids))  # Settles ties.
    ranked = ids[mixed[rank(strategy, utility[mixed], cost[mixed])]]
    if len(ids) and not len(ranked):
        raise NothingToSelectError(
            f"The cap in {strategy.name} excludes every sentence left: the cheapest should take "
            f"{cost.min():.1f} s. Give --strategy a higher cap."
        )
    return [sentence for sentence in map(project.sentence, ranked[:size].tolist()) if sentence]


def _offers(
    learner: ActiveLearner,
    scheme: Scheme,
    strategy: Strategy,
    shortlist: Sequence[PoolSentence],
    size: int,
    costs: CostModel,
    times: CostModel,
) -> list[Offer]:
    """The batch from a ranked shortlist, each sentence with its suggestions and predicted time."""
    if not shortlist:
        return []
    tokens = [sentence.tokens for sentence in shortlist]
    layout, prediction = Layout(map(len, tokens)), learner.predict(learner.encode(tokens))
    scored = score_sentences(prediction, layout, strategy, costs, scheme.spans)
    by_token = prediction.tags, prediction.confidence, scored.asked
    seconds = times.seconds(work_expected(*by_token, layout, scheme.spans))
    return [
        Offer(
            shortlist[index],
            tuple(prediction.tags[layout.of(index)].tolist()),
            tuple(round(value, 4) for value in prediction.confidence[layout.of(index)].tolist()),
            tuple(scored.asked[layout.of(index)].tolist()),
            round(float(seconds[index]), 3),
        )
        for index in pick(strategy, scored, np.arange(len(tokens)), tokens.__getitem__, size)
    ]
