"""Which sentences to ask about, from the model's uncertainty and the predicted cost alone."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tagwren.active.selection.costs import CostModel, Work, with_intent, work_expected
from tagwren.active.selection.intents import IntentPrediction
from tagwren.active.selection.layout import Floats, Ints, Layout, Mask
from tagwren.active.selection.strategies import Strategy
from tagwren.learn.incremental import Prediction

SHORTLIST_FACTOR = 6
"""`pick` chooses a batch from this many times its size."""

_SPAN_THRESHOLD = 0.95  # `recommended` asks tokens at or below this, and their unsure neighbours.
_SPAN_COST_POWER = 0.5  # Dividing by the whole cost would use up the cheap sentences too soon.
_REPEAT_DISCOUNT = 0.3
_INTENT_DISCOUNT = 0.7
_INTENT_WORTH = 10.0  # In doubtful tokens. More buys a little for intents, and costs the slots.
_MIN_COST = 1e-3


@dataclass(frozen=True)
class SentenceScores:
    """A strategy's scores. The first two are per token, and the rest per sentence."""

    asked: Mask
    value: Floats
    utility: Floats
    cost: Floats
    work: Work
    layout: Layout
    intents: IntentPrediction | None = None


def score_sentences(
    prediction: Prediction,
    layout: Layout,
    strategy: Strategy,
    costs: CostModel,
    spans: bool,
    true_cost: Callable[[Mask], Floats] | None = None,
    intents: IntentPrediction | None = None,
) -> SentenceScores:
    """`true_cost`, given the tokens asked, takes the place of the prediction from `costs`."""
    asked = _asked(prediction.confidence, layout, strategy, spans)
    value = 1 - prediction.margin
    if strategy.utility == "lc":
        utility = -np.expm1(prediction.log_probability, dtype=np.float64)
    elif strategy.utility == "recommended":
        if prediction.worth is not None:
            # Doubt about a plain tag mostly finds corrections, which cost more than they teach.
            value = value * prediction.worth if spans else prediction.worth
        utility = layout.sum(value * asked)
    elif strategy.weighing == "bcr":
        utility = layout.sum(value)
    else:
        utility = layout.sum(value) / layout.lengths
    work = work_expected(prediction.tags, prediction.confidence, asked, layout, spans)
    if intents:
        utility = _with_intents(utility, intents, strategy)
        # An answer holds at least one token, so one is asked where only the intent is in doubt.
        only_intent = (layout.sum(asked) == 0) & (intents.confidence <= (strategy.threshold or 1))
        lowest = prediction.confidence <= _lowest(prediction.confidence, layout)
        asked = asked | (layout.spread(only_intent) & lowest)
        work = with_intent(work, 1 - intents.confidence, layout)
    cost = costs.seconds(work) if true_cost is None else true_cost(asked)
    if strategy.utility == "recommended" and spans:
        cost = cost**_SPAN_COST_POWER
    return SentenceScores(asked, value, utility, cost, work, layout, intents)


def _with_intents(utility: Floats, intents: IntentPrediction, strategy: Strategy) -> Floats:
    """The whole command's utility, from that of its tags."""
    if strategy.utility == "recommended":
        return utility + _intent_value(intents)
    if strategy.utility == "margin" and strategy.weighing == "bcr":
        return utility + 1 - intents.margin
    sure = intents.confidence if strategy.utility == "lc" else intents.margin
    return 1 - (1 - utility) * sure  # The chance that either part is wrong.


def _intent_value(intents: IntentPrediction) -> Floats:
    """By the runner-up's odds against the best. Among many intents, nearly every margin is low."""
    return _INTENT_WORTH * (1 - intents.margin / intents.confidence) ** 2


def _lowest(confidence: Floats, layout: Layout) -> Floats:
    """At each token, the least confidence in its sentence."""
    return layout.spread(np.minimum.reduceat(confidence, layout.offsets[:-1]))


def _asked(confidence: Floats, layout: Layout, strategy: Strategy, spans: bool) -> Mask:
    if strategy.threshold is None:
        return np.ones(layout.tokens, dtype=bool)
    unsure = confidence <= strategy.threshold
    if strategy.utility != "recommended":
        return unsure
    # Showing a sentence has a fixed cost, so always ask its least confident token.
    lowest = _lowest(confidence, layout)
    asked = confidence <= np.maximum(lowest, _SPAN_THRESHOLD if spans else strategy.threshold)
    if spans:  # Neighbours are read anyway, and they show where a span ends.
        asked |= unsure & (layout.previous(asked, False) | layout.following(asked, False))
    return asked


def rank(strategy: Strategy, utility: Floats, cost: Floats) -> Ints:
    """Positions, the best first, without those over a cap. Ties keep the order given."""
    merit, cost = utility, np.maximum(cost, _MIN_COST)
    if strategy.weighing == "lrk":
        from scipy.stats import rankdata

        merit = strategy.alpha * rankdata(utility) + (1 - strategy.alpha) * rankdata(-cost)
    elif strategy.weighing == "bcr" and strategy.utility == "lc":
        merit = strategy.beta * utility - np.log(cost)  # The logarithm of e^(β·u) / cost.
    elif strategy.weighing in ("bcr", "bcr-raw") or strategy.utility == "recommended":
        merit = utility / cost
    order = np.argsort(-merit, kind="stable")
    if strategy.weighing == "ccs" and len(order):
        cap = strategy.cap_seconds or np.percentile(cost, strategy.cap_percentile)
        order = order[cost[order] <= cap]
    return order


def pick(
    strategy: Strategy,
    scored: SentenceScores,
    ranked: Ints,
    tokens_of: Callable[[int], Sequence[str]],
    size: int,
) -> Ints:
    """A batch from the head of `ranked`.

    `recommended` avoids near-duplicates: once a word is asked in the batch, asking about it again
    counts for less. So does a suggested intent.
    """
    if strategy.utility != "recommended":
        return ranked[:size]
    shortlist = ranked[: SHORTLIST_FACTOR * size].tolist()
    questions: list[list[tuple[str | int, float]]] = []
    intents = scored.intents
    intent_values = _intent_value(intents) if intents else np.zeros(0)
    for sentence in shortlist:
        place, tokens = scored.layout.of(sentence), tokens_of(sentence)
        cost = np.maximum(scored.cost[sentence], _MIN_COST)
        pairs = zip(tokens, (scored.value[place] / cost).tolist(), strict=True)
        questions.append(list(compress(pairs, scored.asked[place])))
        if intents:
            suggested = int(intents.likeliest[sentence, 0])
            questions[-1].append((suggested, float(intent_values[sentence] / cost)))

    times_asked: Counter[str | int] = Counter()  # Words, and the numbers of intents.

    def discount(asked: str | int) -> float:
        each = _REPEAT_DISCOUNT if isinstance(asked, str) else _INTENT_DISCOUNT
        return each ** times_asked[asked]

    def entry(index: int) -> tuple[float, int]:
        merit = sum(value * discount(asked) for asked, value in questions[index])
        return -merit, index

    # Lazy greedy: merits only fall, so one that still heads the heap once updated is the best.
    heap = sorted(map(entry, range(len(shortlist))))
    batch: list[int] = []
    while heap and len(batch) < size:
        current = entry(heapq.heappop(heap)[1])
        if heap and current > heap[0]:
            heapq.heappush(heap, current)
        else:
            batch.append(shortlist[current[1]])
            times_asked.update({word for word, _ in questions[current[1]]})
    return np.array(batch, dtype=np.int64)
