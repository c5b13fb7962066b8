"""Training and dev sentences, from projects' answers and from corpus files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tagwren.active.project.project import latest_answers, open_project
from tagwren.active.project.records import Answer
from tagwren.active.project.store import is_project
from tagwren.active.project.time_spent import account_time
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.sentence import Sentence
from tagwren.io import StrPath, TagwrenError


def labelled_in(log: Sequence[Answer], *, held_out: bool) -> list[Answer]:
    """The latest labelled answers, either those to train on or those to score on."""
    return [
        a for a in latest_answers(log) if a.state == "labelled" and a.sentence.held_out == held_out
    ]


def training_sentences(path: StrPath, *, seconds: float | None = None) -> list[Sentence]:
    """The labelled sentences that are not held out, as they stood after `seconds` of labelling."""
    with open_project(path) as project:
        log, scheme = project.log(), project.scheme()
    if seconds is not None:
        log = log[: np.searchsorted(np.cumsum(account_time(log).charged), seconds, side="right")]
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


@dataclass(frozen=True)
class TrainingData:
    sentences: list[Sentence]
    dev: list[Sentence] | None
    label: str


def read_training_data(
    paths: Sequence[StrPath], dev_path: StrPath | None, **reading: Any
) -> TrainingData:
    """`reading` is for `read_corpus`. Without `dev_path`, a project's held-out ones are dev."""
    projects = [path for path in paths if is_project(path)]
    sentences = [sentence for path in projects for sentence in training_sentences(path)]
    label = ""
    if files := [path for path in paths if path not in projects]:
        corpus = read_corpus(files, **reading)
        sentences, label = sentences + corpus.sentences, corpus.label
    if dev_path is None:
        dev = [sentence for path in projects for sentence in held_out_sentences(path)]
    else:
        tags = {tag for sentence in sentences for tag in sentence.labels if tag is not None}
        dev = read_corpus(dev_path, usual_label=label, tags=tags, **reading).sentences
    return TrainingData(sentences, dev or None, label)
