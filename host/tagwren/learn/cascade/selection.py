"""Choosing each plan's templates from the data, by what they save against their cycles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.cascade import pools
from tagwren.learn.cascade.fitting import Fitting
from tagwren.modelfile.cascade.model import MAX_PLAN_TEMPLATES, PLANS, Plans
from tagwren.modelfile.templates import CASCADE_PROPERTIES, Template, parse_templates

_FIRST_PLAN = 4  # Templates, in a word model.
_SECOND_PLAN_SHARE = 0.45  # Of the words scored, those that go on to the second plan.
_SHARED_BONUS = 1.3  # A template that another plan has already takes no more of the table.
_HOPELESS, _SURE_AUDITIONS = 0.15, 4  # After these, one worth this much of the price is dropped.


@dataclass(frozen=True)
class Ranking:
    """Each plan's templates, best first, and the nats that each adds for a word that it scores.

    In a word model the even plans have them all, and `at` splits each in two.
    """

    templates: Plans
    worth: tuple[tuple[float, ...], ...]
    spans: bool

    def at(self, price: float) -> Plans:
        """The pairs of templates that earn the most above their price."""
        first = MAX_PLAN_TEMPLATES if self.spans else _FIRST_PLAN
        plans = []
        for templates, worth in zip(self.templates, self.worth, strict=True):
            prices = np.where(np.arange(len(worth)) < first, price, price * _SECOND_PLAN_SHARE)
            surplus = np.append(0, np.cumsum(worth - prices))
            plans.append(templates[: 2 * surplus[::2].argmax()])
        if self.spans:
            return tuple(plans)
        return tuple(part for plan in plans[::2] for part in (plan[:first], plan[first:]))


def rank_templates(
    fitting: Fitting, pool: Sequence[Template], report: Callable[[float], None]
) -> Ranking:
    """Adds to each plan, one at a time, the template that best corrects those it already has."""
    recipe, price = fitting.recipe, fitting.recipe.price
    written = pools.USUAL_FOR_SPANS if recipe.spans else pools.USUAL_FOR_WORDS
    usual = parse_templates(written, CASCADE_PROPERTIES)
    chosen: list[list[Template]] = [[] for _ in range(PLANS)]
    worth: list[list[float]] = [[] for _ in range(PLANS)]
    growing, extras = list(range(0, PLANS, 1 if recipe.spans else 2)), list(pool)
    for place in range(min(MAX_PLAN_TEMPLATES, len(pool) + len(pool) % 2)):
        if not (growing and extras):
            break
        saved, scored = fitting.audition(tuple(map(tuple, chosen)), extras)
        table = _pooled(saved, scored) if recipe.spans else saved / scored[:, None]
        bonus = np.where([template in usual for template in extras], recipe.task.usual_bonus, 1)
        for plan in growing:
            shared = [any(template in other for other in chosen) for template in extras]
            merit = table[plan] * bonus * np.where(shared, _SHARED_BONUS, 1)
            # If none is left, one is taken twice to make up a pair.
            merit[[template in chosen[plan] for template in extras]] = -np.inf
            chosen[plan].append(extras[merit.argmax()])
            worth[plan].append(max(table[plan, merit.argmax()], 0))
        if place % 2:
            growing = [p for p in growing if sum(worth[p][-2:]) >= price * _SECOND_PLAN_SHARE]
        if place + 1 >= _SURE_AUDITIONS:
            hopes = zip(extras, table[growing].max(axis=0, initial=0), strict=True)
            extras = [t for t, hope in hopes if t in usual or hope > _HOPELESS * price]
        report((place + 1) / MAX_PLAN_TEMPLATES)
    return Ranking(tuple(map(tuple, chosen)), tuple(map(tuple, worth)), recipe.spans)


def _pooled(saved: NDArray[np.float64], scored: NDArray[np.float64]) -> NDArray[np.float64]:
    """The plans rank the templates alike, and differ only in how much they gain from them.

    A span's score is spread over its tokens, so one plan's own figures say too little.
    """
    together = saved.sum(axis=0)
    gains = np.maximum(saved, 0).sum(axis=1) / scored
    return np.outer(gains, together / max(np.maximum(together, 0).sum(), 1e-9))
