"""A project's answers as a corpus."""

import logging
from collections.abc import Sequence

import numpy as np

from tagwren.active.ledger import keep_ledger
from tagwren.active.project import open_project, standing
from tagwren.active.records import Answer
from tagwren.active.strategies import Strategy
from tagwren.corpus.sentence import Sentence
from tagwren.errors import TagwrenError
from tagwren.files import StrPath

_log = logging.getLogger(__name__)


def labelled_in(log: Sequence[Answer], *, held_out: bool) -> list[Answer]:
    """The answers that stand, either those to train on or those to score on."""
    return [a for a in standing(log) if a.state == "labelled" and a.sentence.held_out == held_out]


def tags_to_learn(answer: Answer, strategy: Strategy) -> tuple[int, ...]:
    return answer.tags if strategy.trains_on_models_labels else answer.persons_tags


def training_sentences(path: StrPath, *, seconds: float | None = None) -> list[Sentence]:
    """The labelled sentences that are not held out, as they stood after `seconds` of labelling."""
    with open_project(path) as project:
        log, scheme = project.log(), project.scheme()
    if seconds is not None:
        log = log[: np.searchsorted(np.cumsum(keep_ledger(log).charged), seconds, side="right")]
    answers = labelled_in(log, held_out=False)
    if not answers:
        when = "yet" if seconds is None else f"in its first {seconds:g} s"
        raise TagwrenError(
            f"{path} has no sentence to train on {when}. Label some with `tagwren active annotate`."
        )
    return [Sentence(answer.tokens, scheme.labels(answer.persons_tags)) for answer in answers]


def held_out_sentences(path: StrPath) -> list[Sentence]:
    """The random sentences that a person labelled whole, without suggestions."""
    with open_project(path) as project:
        log, scheme = project.log(), project.scheme()
    return [Sentence(a.tokens, scheme.labels(a.tags)) for a in labelled_in(log, held_out=True)]
