"""A project's status: the time spent, its held-out score, and whether more labelling helps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from tagwren.active.project.bootstrap import interval, resamples
from tagwren.active.project.project import Project, latest_answers, open_project
from tagwren.active.project.records import Answer
from tagwren.active.project.rounds import clusters_of, fit
from tagwren.active.project.time_spent import CostFit, account_time
from tagwren.active.project.training import MIN_HELD_OUT, labelled_in
from tagwren.active.selection.guide import Guide
from tagwren.active.selection.layout import Floats, Layout
from tagwren.active.selection.scheme import OUTSIDE, Scheme, flatten
from tagwren.active.selection.strategies import parse_strategy
from tagwren.io import StrPath
from tagwren.learn.features import read_text
from tagwren.tagging.scoring import METRIC_TITLES, score

_SHARES_OF_TIME = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)
_WORTHWHILE_GAIN = 0.01
_INTENT_TITLES = {"intent_accuracy": "Intent accuracy", "command_accuracy": "Whole commands"}


@dataclass(frozen=True)
class Stage:
    """The model as it would have been after `seconds`, scored on today's held-out sentences."""

    seconds: float
    sentences: int
    score: float
    interval: tuple[float, float]
    intent_accuracy: float | None = None


@dataclass(frozen=True)
class Gain:
    """What the second half of the time added to the score."""

    score: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class ProjectStatus:
    strategy: str
    learner: str
    labels: tuple[str, ...]
    pool: int
    labelled: int
    held_out: int
    """How many of the labelled sentences are held out."""
    skipped: int
    waiting: int
    tokens_by_person: int
    tokens_by_model: int
    seconds: float
    modelled_seconds: float
    """The part of `seconds` that is modelled, for breaks and for answers with no time."""
    breaks: int
    budget_seconds: float | None
    cost: CostFit
    metric: str
    score: float | None
    """None, with no curve and no gain, until `MIN_HELD_OUT` sentences are held out."""
    interval: tuple[float, float] | None
    curve: list[Stage]
    gain: Gain | None
    still_pays: bool | None
    """None while the held-out sentences cannot tell."""
    intents: dict[str, int]
    """How many labelled sentences each intent has."""
    intent_accuracy: float | None

    @property
    def metric_title(self) -> str:
        return (METRIC_TITLES | _INTENT_TITLES)[self.metric]


def project_status(path: StrPath) -> ProjectStatus:
    with open_project(path) as project:
        log, scheme, settings = project.log(), project.scheme(), project.settings
        pool, waiting = project.size(), len(project.waiting())
        time_spent, answers = account_time(log), latest_answers(log)
        curve, gain = _learning_curve(project, log, np.cumsum(time_spent.charged), scheme)
    held_out = labelled_in(log, held_out=True)
    uses = Counter(answer.intent for answer in answers)
    of_commands = "command_accuracy" if scheme.names else "intent_accuracy"
    return ProjectStatus(
        strategy=settings.strategy,
        learner=settings.learner,
        labels=scheme.names,
        pool=pool,
        labelled=sum(answer.state == "labelled" for answer in answers),
        held_out=len(held_out),
        skipped=sum(answer.state == "skipped" for answer in answers),
        waiting=waiting,
        tokens_by_person=sum(sum(answer.by_person) for answer in answers),
        tokens_by_model=sum(tag >= 0 for answer in answers for tag in answer.models_tags),
        seconds=time_spent.seconds,
        modelled_seconds=time_spent.modelled_seconds,
        breaks=time_spent.breaks,
        budget_seconds=settings.budget_seconds,
        cost=time_spent.fit,
        metric=of_commands if scheme.intents else scheme.metric,
        score=curve[-1].score if curve else None,
        interval=curve[-1].interval if curve else None,
        curve=curve,
        gain=gain,
        still_pays=_verdict(gain) if gain else None,
        intents={name: uses[number] for number, name in enumerate(scheme.intents)},
        intent_accuracy=curve[-1].intent_accuracy if curve else None,
    )


def _verdict(gain: Gain) -> bool | None:
    low, high = gain.interval
    if low > 0 and gain.score >= _WORTHWHILE_GAIN:
        return True
    return False if high < _WORTHWHILE_GAIN else None


def _learning_curve(
    project: Project, log: Sequence[Answer], elapsed: Floats, scheme: Scheme
) -> tuple[list[Stage], Gain | None]:
    """`elapsed` is the time spent up to and including each entry of the log."""
    if len(held_out := labelled_in(log, held_out=True)) < MIN_HELD_OUT:
        return [], None
    draws, settings = resamples(len(held_out)), project.settings
    strategy, clusters = parse_strategy(settings.strategy), cache(partial(clusters_of, project))
    stages: dict[int, Stage] = {}
    scores, resampled = {}, {}
    for share in _SHARES_OF_TIME:
        entries = int(np.searchsorted(elapsed, share * elapsed[-1], side="right"))
        if answers := labelled_in(log[:entries], held_out=False):
            learner = Guide(strategy, settings.learner, scheme, clusters, settings.seed)
            fit(learner, answers, strategy)
            right, total, of_intents = _tally(learner, held_out, scheme)
            if not total.any():
                continue
            scores[share] = value = float(right.sum() / total.sum())
            resampled[share] = draws @ right / np.maximum(draws @ total, 0.5)
            spread = _widened(interval(resampled[share]), right.sum(), total.sum())
            seconds = float(elapsed[entries - 1])
            stages[len(answers)] = Stage(seconds, len(answers), value, spread, of_intents)
    gain = None
    # A score that is still zero has not levelled off, so it says nothing about the gain.
    if scores.keys() >= {0.5, 1} and scores[1] > 0:
        gain = Gain(scores[1] - scores[0.5], interval(resampled[1] - resampled[0.5]))
    return list(stages.values()), gain


def _tally(
    learner: Guide, held_out: Sequence[Answer], scheme: Scheme
) -> tuple[Floats, Floats, float | None]:
    """Each sentence's part of the score's numerator and of its denominator; the intents' score."""
    tokens = [answer.tokens for answer in held_out]
    layout, (prediction, intents) = Layout(map(len, tokens)), learner.predict(read_text(tokens))
    if intents:
        known = intents.likeliest[:, 0] == [answer.intent for answer in held_out]
        wrong = prediction.tags.clip(OUTSIDE) != flatten(answer.tags for answer in held_out)
        whole = known & (layout.sum(wrong) == 0)
        return whole.astype(float), np.ones(len(whole)), float(known.mean())
    rows: list[tuple[float, float]] = []
    for answer, tags in zip(held_out, layout.rows(prediction.tags.tolist()), strict=True):
        names = [scheme.tags[tag] for tag in tags]
        scores = score([scheme.labels(answer.tags)], [names], spans=scheme.spans)
        if spans := scores.spans:
            rows.append((spans.correct, (spans.gold + spans.predicted) / 2))
        else:
            rows.append((scores.accuracy * scores.tokens, scores.tokens))
    right, total = np.array(rows, dtype=float).T
    return right, total, None


def _widened(bootstrap: tuple[float, float], right: float, total: float) -> tuple[float, float]:
    """Widens to the Wilson interval, since a bootstrap has no width when every tag is right."""
    z = 1.96
    half = z * np.sqrt(max(right * (total - right), 0) / total + z**2 / 4)
    low, high = (right + z**2 / 2 + np.array([-half, half])) / (total + z**2)
    return max(0.0, min(bootstrap[0], float(low))), min(1.0, max(bootstrap[1], float(high)))
