"""Which sentences to ask about, from the model's doubts and the predicted cost alone."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tagwren.active.costs import CostModel, work_expected
from tagwren.active.layout import Floats, Ints, Layout, Mask
from tagwren.active.strategies import Strategy
from tagwren.learn.incremental import Prediction

SHORTLIST_FACTOR = 6
"""`pick` chooses a batch from this many times its size."""

_REPEAT_DISCOUNT = 0.3


@dataclass(frozen=True)
class Appraisal:
    """What a strategy makes of some sentences. The first two are by token, the rest by sentence."""

    asked: Mask
    doubt: Floats
    utility: Floats
    cost: Floats
    layout: Layout


def appraise(
    prediction: Prediction,
    layout: Layout,
    strategy: Strategy,
    costs: CostModel,
    spans: bool,
) -> Appraisal:
    asked = _asked(prediction.confidence, layout, strategy)
    doubt = 1 - prediction.margin
    if strategy.utility == "lc":
        utility = -np.expm1(prediction.log_probability, dtype=np.float64)
    elif strategy.utility == "recommended":
        utility = layout.sum(doubt * asked)
    elif strategy.weighing == "bcr":
        utility = layout.sum(doubt)
    else:
        utility = layout.sum(doubt) / layout.lengths
    work = work_expected(prediction.tags, prediction.confidence, asked, layout, spans)
    return Appraisal(asked, doubt, utility, costs.seconds(work), layout)


def _asked(confidence: Floats, layout: Layout, strategy: Strategy) -> Mask:
    if strategy.threshold is None:
        return np.ones(layout.tokens, dtype=bool)
    asked = confidence <= strategy.threshold
    if strategy.utility == "recommended":
        # Opening a sentence is paid for, so ask something even where the model is sure.
        least = np.minimum.reduceat(confidence, layout.offsets[:-1])
        asked |= confidence == layout.spread(least)
    return asked


def rank(strategy: Strategy, utility: Floats, cost: Floats) -> Ints:
    """Positions, the best first, without those over a cap. Ties keep the order given."""
    merit, cost = utility, _divisible(cost)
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


def _divisible(cost: Floats) -> Floats:
    return np.maximum(cost, 1e-3)


def pick(
    strategy: Strategy,
    appraisal: Appraisal,
    ranked: Ints,
    tokens_of: Callable[[int], Sequence[str]],
    size: int,
) -> Ints:
    """A batch from the head of `ranked`.

    `recommended` avoids near-duplicates: once a word is asked in the batch, asking about it again
    counts for less.
    """
    if strategy.utility != "recommended":
        return ranked[:size]
    shortlist = ranked[: SHORTLIST_FACTOR * size].tolist()
    questions = []
    for sentence in shortlist:
        place, tokens = appraisal.layout.of(sentence), tokens_of(sentence)
        worth = appraisal.doubt[place] / _divisible(appraisal.cost[sentence])
        questions.append([(tokens[n], worth[n]) for n in np.flatnonzero(appraisal.asked[place])])

    times_asked: Counter[str] = Counter()

    def entry(index: int) -> tuple[float, int]:
        merit = sum(worth * _REPEAT_DISCOUNT ** times_asked[w] for w, worth in questions[index])
        return -merit, index

    # Merits only fall, so one that still heads the heap when brought up to date is the best.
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
