"""The `maxent` and `crf` learners: train, prune in steps, and round the weights while training."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from tagwren.learn.counting import count_pairs
from tagwren.learn.descent import Batch, Descent
from tagwren.learn.examples import Examples
from tagwren.learn.lexicon import BLOCKS, choose_vocabulary
from tagwren.learn.limit import Limit, bare
from tagwren.learn.predicting import predict
from tagwren.learn.pruning import Market
from tagwren.learn.recipe import Recipe, recipe_for
from tagwren.learn.text import FeatureIndex, Labels, View
from tagwren.modelfile.linear import Beam, Floats, Indices, LinearModel, Mask, Reading, Weights
from tagwren.modelfile.quantise import choose_scale, nearest, quantise
from tagwren.modelfile.templates import (
    CAPITAL,
    CLASS,
    FIRST,
    SHAPE,
    PREVIOUS_TAG,
    TAG,
    WORD,
    Template,
    parse_templates,
    reads,
)
from tagwren.progress import Progress, silent

_GUESSER = parse_templates("shape+first suffix1 suffix2 suffix3 prefix1")
_GUESSER_MOST_USES = 10
_LEXICON_ENTRY_BYTES = 3.7
_LEAST_LEXICON = 30
_LEAST_VISITS = 60_000
_MOST_REPEATS = 4
_ROUNDED_SHARES = (0.5, 0.8, 0.95)


@dataclass(frozen=True)
class Fitted:
    """`exact` has the same weights as `rounded`, as they were before rounding began."""

    exact: LinearModel
    rounded: LinearModel


def blank_model(
    learner: str, examples: Examples, views: list[View], templates: tuple[Template, ...]
) -> LinearModel:
    """A weight of zero for each pair of a feature and a tag that the views hold."""
    features, pairs = count_pairs(views, examples.labels, templates)
    features = replace(features, count=-(-features.count // len(views)))
    weights = replace(pairs, value=np.zeros(len(pairs), np.float32))
    bias, beam = np.zeros(len(examples.tags), np.float32), Beam() if learner == "crf" else None
    return LinearModel(learner, examples.tags, templates, features, weights, bias, beam=beam)


def batch_of(model: LinearModel, view: View, examples: Examples) -> Batch:
    columns = [n for n, t in enumerate(model.templates) if not (model.beam and t == PREVIOUS_TAG)]
    matrix = FeatureIndex(model.features, model.templates).matrix(view, columns)
    return Batch(matrix, examples.labels, examples.text.offsets)


def fit(
    learner: str,
    examples: Examples,
    templates: tuple[Template, ...],
    limit: Limit,
    reading: Reading,
    seed: int,
    progress: Progress = silent,
    recipe: Recipe | None = None,
) -> Fitted:
    empty = blank_model(learner, examples, [View(examples.text)], (PREVIOUS_TAG,))
    spare = limit.spare_bytes(replace(empty, reading=reading))
    recipe = recipe or recipe_for(spare, len(examples.text))
    stage = f"Training {learner}-{limit.name}"
    progress(stage, 0, 100)

    views, lexicon = [View(examples.text, examples.labels)], None
    words = int(recipe.lexicon_share * spare / _LEXICON_ENTRY_BYTES)
    if words >= _LEAST_LEXICON and any(reads(template, CLASS) for template in templates):
        vocabulary = choose_vocabulary(examples, _surprise(examples, seed), words, recipe)
        random, lexicon = np.random.RandomState(seed), vocabulary.lexicon
        views = [vocabulary.view(examples, recipe, random) for _ in range(recipe.views)]
    model = replace(
        _with_rivals(
            _without_accidents(
                blank_model(learner, examples, views, templates), len(examples.text)
            ),
            examples.labels,
            recipe,
        ),
        lexicon=lexicon,
        reading=reading,
        narrow=frozenset(
            n
            for n, t in enumerate(templates)
            if not (recipe.wide_direct and len(t) == 1 and t[0].slot in (TAG, CLASS))
        ),
        long_fingerprints=recipe.long_fingerprints,
    )
    batches = [batch_of(model, view, examples) for view in views]
    run = _Run(
        model,
        batches,
        _spread(model, batches[0], examples.text.blocks(BLOCKS)),
        recipe,
        spare,
        seed,
    )
    run.train(1)
    if learner == "maxent" and recipe.tag_noise:
        # In use the earlier tags are the model's own, mistakes included, so it learns from those.
        early = run.descent.model
        views = [replace(view, tags=predict(early, view).tags) for view in views]
        run._batches = [batch_of(model, view, examples) for view in views]
    run.train(recipe.first_epochs - 1)
    progress(stage, 25, 100)
    run.prune_to(limit, lambda share: progress(stage, 25 + int(55 * share), 100))
    run.train(recipe.last_epochs, cooling=True)
    exact = run.descent.model
    progress(stage, 90, 100)
    run.round()
    rounded = run.descent.model
    while not limit.admits(rounded):
        # Rounding can move a table by a few bytes.
        sizes = np.abs(rounded.weights.value)
        rounded = (
            rounded.keeping(np.arange(len(sizes)) != sizes.argmin())
            if len(sizes)
            else bare(rounded)
        )
    progress(stage, 100, 100)
    return Fitted(exact, rounded)


def _without_accidents(model: LinearModel, tokens: int) -> LinearModel:
    """In a large corpus, a joined feature that was met once never earns its bytes."""
    joined = np.array([len(t) > 1 and reads(t, WORD) for t in model.templates])
    rare = joined[model.features.template] & (model.features.count < 2) & (tokens > _LEAST_VISITS)
    # One that most tokens have says little that the bias cannot, at the cost of a long row.
    spelling = np.array(
        [all(atom.slot in (SHAPE, CAPITAL, FIRST) for atom in t) for t in model.templates]
    )
    usual = spelling[model.features.template] & (model.features.count > tokens / 2)
    return model.keeping(~(rare | usual)[model.weights.feature])


def _with_rivals(model: LinearModel, labels: Labels, recipe: Recipe) -> LinearModel:
    """Lets common features speak against common tags that they never met."""
    features = np.flatnonzero(model.features.count >= recipe.rival_count)
    uses = np.bincount(labels[labels >= 0], minlength=len(model.tags))
    tags = np.argsort(-uses, kind="stable")[: recipe.rivals]
    pairs = np.union1d(
        model.weights.feature << 8 | model.weights.tag, features[:, None] << 8 | tags
    )
    weights = Weights(pairs >> 8, pairs.astype(np.uint8), np.zeros(len(pairs), np.float32))
    return replace(model, weights=weights)


def _spread(model: LinearModel, batch: Batch, blocks: Indices) -> Indices:
    """In how many blocks each feature occurs, and at least 1."""
    spread = np.zeros(len(model.features) + 1, np.int64)
    for block in np.split(batch.features, np.flatnonzero(np.diff(blocks)) + 1):
        spread[block] += 1
    return np.where(spread[:-1], spread[:-1], model.features.count)


def _surprise(examples: Examples, seed: int) -> Floats:
    """How far each token's spelling alone, as learned from rare words, is from giving its label."""
    text = examples.text
    _, word_of, uses = np.unique(text.words, return_inverse=True, return_counts=True)
    labels = np.where(uses[word_of] <= _GUESSER_MOST_USES, examples.labels, -1)
    free = replace(examples.tags, spans=False, first_inside=len(examples.tags))
    rare = replace(examples, labels=labels, tags=free)
    model = blank_model("maxent", rare, [View(text)], _GUESSER)
    descent, batch = Descent(model, 1.0, seed), batch_of(model, View(text), rare)
    for _ in range(2):
        descent.epoch(batch, 0.25)
    # One token of each type is enough, since the guesser sees no context.
    each_type = replace(
        text, types=np.arange(len(text.table)), offsets=np.array([0, len(text.table)])
    )
    return 1 - predict(descent.model, each_type).marginals[text.types, examples.labels]


class _Run:
    """One model's training, over several views of the corpus in turn."""

    def __init__(
        self,
        model: LinearModel,
        batches: list[Batch],
        spread: Indices,
        recipe: Recipe,
        spare: int,
        seed: int,
    ) -> None:
        self.descent = Descent(model, recipe.l2, seed)
        self._batches, self._recipe, self._spare, self._turn = batches, recipe, spare, 0
        self._spread = spread
        self._tokens = len(batches[0].labels)
        self._repeats = min(_MOST_REPEATS, -(-_LEAST_VISITS // self._tokens))

    def _next_batch(self) -> Batch:
        self._turn += 1
        return self._batches[self._turn % len(self._batches)]

    def train(self, epochs: int, *, cooling: bool = False, heat: float = 1.0) -> None:
        epochs *= self._repeats
        for epoch in range(epochs):
            rate = self._recipe.rate * heat * (1 - cooling * epoch / epochs)
            self.descent.epoch(self._next_batch(), rate, self._recipe.dropout)

    def _market(self) -> Market:
        model, recipe = self.descent.model, self._recipe
        # What a weight saves on the tokens that taught it overstates what it will on new ones.
        trust = 1 - recipe.rare_discount / self._spread[model.weights.feature]
        worth = self.descent.worth(self._next_batch()) * trust
        return Market(model, worth, self._tokens, recipe.cycle_price * self._spare)

    def _keep(self, kept: Mask) -> None:
        numbers = self.descent.keep(kept)
        self._spread = self._spread[numbers[:-1] >= 0]
        for index, batch in enumerate(self._batches):
            features = numbers[batch.features]
            self._batches[index] = replace(batch, features=features[:, features.max(axis=0) >= 0])
        self.descent.loosen(self._recipe.loosening)

    def prune_to(self, limit: Limit, report: Callable[[float], None]) -> None:
        first = None
        while True:
            model, market = self.descent.model, self._market()
            size = market.estimate_bytes(np.ones(len(model.weights), bool))
            lexicon = len(model.lexicon.words) * _LEXICON_ENTRY_BYTES if model.lexicon else 0
            goal = max(self._spare - lexicon, 200)
            first = first or size
            target = size * (0.5 if size > 5 * goal else self._recipe.shrink)
            if target <= goal:
                break
            self._keep(market.best(lambda kept: market.estimate_bytes(kept) <= target, 12))
            self.train(self._recipe.step_epochs)
            report(np.log(first / target) / np.log(first / goal))
        self._keep(market.best(lambda kept: limit.admits(model.keeping(kept)), 17))

    def round(self) -> None:
        """Fixes the weights at the file's levels, the least troubled first, training the rest."""
        model = self.descent.model
        scale = choose_scale(model.weights.value)
        levels = quantise(model, scale).levels / scale
        free = np.flatnonzero(model.narrow_weights())
        total = len(free)
        for share in (*_ROUNDED_SHARES, 1.0):
            values = self.descent.model.weights.value[free]
            targets = levels[nearest(levels, values)]
            order = np.argsort(
                np.abs(targets - values)
                if not self._recipe.act
                else -model.features.count[model.weights.feature[free]],
                kind="stable",
            )
            fixed = order[: len(free) - round((1 - share) * total)]
            self.descent.freeze(free[fixed], targets[fixed])
            free = np.delete(free, fixed)
            self.train(1, heat=self._recipe.heat)
