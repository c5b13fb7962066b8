"""One round on a project: retrain on the answers, then choose what to ask next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tagwren.active.project.project import Project
from tagwren.active.project.records import Answer, Offer, PoolSentence
from tagwren.active.project.time_spent import account_time
from tagwren.active.project.training import labelled_in
from tagwren.active.selection.costs import TOKENS, CostModel
from tagwren.active.selection.guide import CLUSTERED_SENTENCES, Guide, can_guide
from tagwren.active.selection.layout import Floats, Ints, Layout
from tagwren.active.selection.ranking import SHORTLIST_FACTOR, pick, rank, score_sentences
from tagwren.active.selection.scheme import flatten
from tagwren.active.selection.strategies import SEED_SENTENCES, Strategy, check_cost, parse_strategy
from tagwren.io import Progress, TagwrenError, silent
from tagwren.learn.features import Text, read_text
from tagwren.learn.pool.clusters import Clusters

_SENTENCES_AT_ONCE = 10_000
_MAX_CACHED_SENTENCES = 100_000


class NothingToSelectError(TagwrenError):
    """The pool is used up, or the strategy rules out every sentence that is left."""


@dataclass(frozen=True)
class _Part:
    """Some of the pool, encoded."""

    ids: Ints
    layout: Layout
    encoded: Text


def fit(learner: Guide, answers: Sequence[Answer], strategy: Strategy) -> None:
    tags = flatten(a.tags if strategy.trains_on_models_labels else a.persons_tags for a in answers)
    encoded = read_text([answer.tokens for answer in answers])
    learner.fit(encoded, tags, [answer.intent for answer in answers])


def clusters_of(project: Project) -> Clusters:
    sample = project.at_random(CLUSTERED_SENTENCES, held_out=False, besides=set())
    return Clusters(read_text([sentence.tokens for sentence in sample]), project.settings.seed)


def random_batch(project: Project, size: int, taken: set[int]) -> list[Offer]:
    """Whole sentences in the project's seeded order, with no suggestions."""
    offers = map(Offer.blank, project.at_random(size, held_out=False, besides=taken))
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
            batch.append(Offer.blank(held_left.pop(0)))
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
    """Chooses batches for one project. It keeps the model, and a small pool, between rounds."""

    def __init__(self, strategy: str | None = None) -> None:
        self._strategy = strategy
        self._learner: Guide | None = None
        self._sizes = (0, 0)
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
        """Up to `size` sentences. `whole` asks every token; `reclaim` includes those sent out."""
        strategy = parse_strategy(self._strategy or project.settings.strategy)
        check_cost(strategy, project.settings.cost)
        log, scheme = project.log(), project.scheme()
        taken = project.taken() - (project.waiting() if reclaim else set())
        answers = labelled_in(log, held_out=False)
        used = (tag for answer in answers for tag in answer.persons_tags)
        if not can_guide(used, (answer.intent for answer in answers)):
            return random_batch(project, size, taken)
        sizes = len(scheme.tags), len(scheme.intents)
        if self._learner is None or self._sizes != sizes:
            kind, seed = project.settings.learner, project.settings.seed
            clusters = partial(clusters_of, project)
            self._learner, self._sizes = Guide(strategy, kind, scheme, clusters, seed), sizes
        fit(self._learner, answers, strategy)

        if whole or len(answers) < SEED_SENTENCES * (1 - project.settings.held_out_share):
            strategy = replace(strategy, threshold=None)  # Its confidence means little yet.
        times = account_time(log).fit.model
        costs = TOKENS if project.settings.cost == "tokens" else times
        this_round = _Round(project, self._learner, strategy, costs, scheme.spans)
        if strategy.utility == "random":
            shortlist = project.at_random(size, held_out=False, besides=taken)
        else:
            scored = this_round.score_pool(self._parts(project), taken, progress)
            shortlist = this_round.shortlist(*scored, SHORTLIST_FACTOR * size)
        return _with_held_out(project, this_round.offers(shortlist, size, times), size, taken)

    def _parts(self, project: Project) -> Iterator[_Part]:
        if self._cache:
            yield from self._cache
            return
        kept, fits = [], project.size() <= _MAX_CACHED_SENTENCES
        for sentences in project.candidates(_SENTENCES_AT_ONCE):
            tokens = [sentence.tokens for sentence in sentences]
            ids = np.array([sentence.id for sentence in sentences])
            yield (part := _Part(ids, Layout(map(len, tokens)), read_text(tokens)))
            if fits:
                kept.append(part)
        self._cache = kept


@dataclass(frozen=True)
class _Round:
    """The steps of a selection, once the model has been retrained."""

    project: Project
    learner: Guide
    strategy: Strategy
    costs: CostModel
    spans: bool

    def score_pool(
        self, parts: Iterator[_Part], taken: set[int], progress: Progress
    ) -> tuple[Ints, Floats, Floats]:
        """The id, utility and cost of each free sentence with something to ask."""
        size, busy = self.project.size(), np.fromiter(taken, dtype=np.int64)
        columns: list[tuple[Ints, Floats, Floats]] = [(busy[:0], np.zeros(0), np.zeros(0))]
        any_free = False
        for part in parts:
            prediction, intents = self.learner.predict(part.encoded)
            scored = score_sentences(
                prediction, part.layout, self.strategy, self.costs, self.spans, intents=intents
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
                f"The model is sure of every token left, so {self.strategy.name} has nothing to "
                "ask. To go on, give --strategy one without sesal."
            )
        return ids, utility, cost

    def shortlist(self, ids: Ints, utility: Floats, cost: Floats, size: int) -> list[PoolSentence]:
        """The best `size` sentences. They are shuffled first, so that ties are broken at random."""
        order = np.random.default_rng(self.project.settings.seed).permutation(len(ids))
        ranked = ids[order[rank(self.strategy, utility[order], cost[order])]]
        if len(ids) and not len(ranked):
            raise NothingToSelectError(
                f"The cap in {self.strategy.name} excludes every sentence left: the cheapest "
                f"should take {cost.min():.1f} s. Give --strategy a higher cap."
            )
        return list(filter(None, map(self.project.sentence, ranked[:size].tolist())))

    def offers(self, shortlist: Sequence[PoolSentence], size: int, times: CostModel) -> list[Offer]:
        """The batch from a ranked shortlist, with suggestions and predicted times."""
        if not shortlist:
            return []
        tokens = [sentence.tokens for sentence in shortlist]
        layout = Layout(map(len, tokens))
        prediction, intents = self.learner.predict(read_text(tokens))
        scored = score_sentences(
            prediction, layout, self.strategy, self.costs, self.spans, intents=intents
        )
        seconds = times.seconds(scored.work)
        batch = pick(self.strategy, scored, np.arange(len(tokens)), tokens.__getitem__, size)
        return [
            Offer(
                shortlist[index],
                tuple(prediction.tags[layout.of(index)].tolist()),
                tuple(round(one, 4) for one in prediction.confidence[layout.of(index)].tolist()),
                tuple(scored.asked[layout.of(index)].tolist()),
                round(float(seconds[index]), 3),
                tuple(intents.likeliest[index].tolist()) if intents else (),
                round(float(intents.confidence[index]), 4) if intents else 0.0,
            )
            for index in batch
        ]
