"""`tagwren.select`: the next sentences to label, from a pool and the labels so far."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tagwren.active.selection.costs import ASSUMED, TOKENS
from tagwren.active.selection.guide import CLUSTERED_SENTENCES, Guide, can_guide
from tagwren.active.selection.layout import Layout
from tagwren.active.selection.ranking import pick, rank, score_sentences
from tagwren.active.selection.scheme import Scheme, flatten
from tagwren.active.selection.strategies import SEED_SENTENCES, check_cost, parse_strategy
from tagwren.corpus.sentence import Sentence, checked_sentences
from tagwren.io import TagwrenError
from tagwren.learn.arguments import as_int, as_seed
from tagwren.learn.examples import has_labels
from tagwren.learn.features import read_text
from tagwren.learn.learners import LEARNERS
from tagwren.learn.pool.clusters import Clusters
from tagwren.text.spans import to_iob2
from tagwren.text.tokens import as_tokens


@dataclass(frozen=True)
class Selected:
    index: int
    """The sentence's place in the pool."""
    tokens: tuple[str, ...]
    asked: tuple[bool, ...]
    """The tokens that are worth labelling."""
    suggested: tuple[str | None, ...]
    """A model's labels. They are None, with no confidence, until two labels have been used."""
    confidence: tuple[float, ...]
    intent: str | None = None
    """A model's, if the labelled sentences have intents."""
    intent_confidence: float = 0.0


def select(
    pool: Iterable[Sequence[str]],
    labelled: Iterable[Sentence] = (),
    *,
    size: int = 20,
    strategy: str = "recommended",
    learner: str = "crf",
    cost: str = "seconds",
    seed: int = 0,
) -> list[Selected]:
    """Up to `size` sentences of `pool`, the best first. None that is in `labelled` is given again.

    In `labelled`, a token that was not asked has the label None. If those sentences have intents,
    doubt about the intent counts too.
    """
    chosen, size = parse_strategy(strategy), as_int("size", size or 0, 1)
    check_cost(chosen, cost)
    LEARNERS[learner]  # An unknown one is refused now, and not in a later round.
    seed, given = as_seed(seed), checked_sentences(labelled)
    places: dict[tuple[str, ...], int] = {}
    for index, sentence in enumerate(pool):
        places.setdefault(tuple(as_tokens(sentence)), index)
    if not any(places):
        raise TagwrenError("The pool has no sentences. Give each as a list of tokens.")
    distinct, done = list(places), {(), *(sentence.tokens for sentence in given)}
    shuffled = [distinct[n] for n in np.random.default_rng(seed).permutation(len(distinct))]
    free = [tokens for tokens in shuffled if tokens not in done]
    answers = [one for one in given if has_labels(one) or (one.tokens and one.intent)]
    used = {label for one in answers for label in one.labels}
    named = sorted({one.intent for one in answers if one.intent})
    if not free or not can_guide(used, named):
        return [
            Selected(places[own], own, (True,) * len(own), (None,) * len(own), (0.0,) * len(own))
            for own in free[:size]
        ]

    scheme = Scheme((), spans=True) if used <= {"O", None} else Scheme.of(answers)
    scheme = replace(scheme, intents=tuple(named))
    scheme.check_size()
    guide = Guide(
        chosen,
        learner,
        scheme,
        lambda: Clusters(read_text(list(filter(None, shuffled[:CLUSTERED_SENTENCES]))), seed),
        seed,
    )
    labels = (to_iob2(one.labels) if scheme.spans else one.labels for one in answers)
    guide.fit(
        read_text([one.tokens for one in answers]),
        flatten(map(scheme.numbers, labels)),
        [named.index(one.intent) if one.intent else None for one in answers],
    )
    if len(answers) < SEED_SENTENCES:
        chosen = replace(chosen, threshold=None)  # Its confidence means little yet.
    free = free[:size] if chosen.utility == "random" else free
    layout, (prediction, intents) = Layout(map(len, free)), guide.predict(read_text(free))
    costs = TOKENS if cost == "tokens" else ASSUMED
    scored = score_sentences(prediction, layout, chosen, costs, scheme.spans, intents=intents)
    ranked = rank(chosen, scored.utility, scored.cost)
    ranked = np.sort(ranked) if chosen.utility == "random" else ranked
    ranked = ranked[layout.sum(scored.asked)[ranked] > 0]
    return [
        Selected(
            places[free[n]],
            free[n],
            tuple(scored.asked[layout.of(n)].tolist()),
            scheme.labels(prediction.tags[layout.of(n)].tolist()),
            tuple(prediction.confidence[layout.of(n)].tolist()),
            scheme.intent(intents.likeliest[n, 0]) if intents else None,
            float(intents.confidence[n]) if intents else 0.0,
        )
        for n in pick(chosen, scored, ranked, free.__getitem__, size)
    ]
