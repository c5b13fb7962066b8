"""Training and dev sentences, from projects' answers and from corpus files."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tagwren.active.project.project import latest_answers, open_project
from tagwren.active.project.records import Answer
from tagwren.active.project.store import is_project
from tagwren.active.project.time_spent import account_time
from tagwren.active.project.tokenising import as_tagged
from tagwren.active.selection.strategies import parse_strategy
from tagwren.corpus.passages import read_tokens
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.slots import Slots, read_names
from tagwren.io import StrPath, TagwrenError
from tagwren.learn.pool.labelling import MAX_SENTENCES, not_among
from tagwren.learn.training import contractions_of

MIN_HELD_OUT = 20  # A score on fewer held-out sentences is mostly noise.
_log = logging.getLogger(__name__)


def labelled_in(log: Sequence[Answer], *, held_out: bool) -> list[Answer]:
    """The latest labelled answers, either those to train on or those to score on."""
    return [
        a for a in latest_answers(log) if a.state == "labelled" and a.sentence.held_out == held_out
    ]


def training_sentences(
    path: StrPath,
    *,
    seconds: float | None = None,
    contractions: str | None = None,
    once: bool = False,
) -> list[Sentence]:
    """The labelled sentences that are not held out, as they stood after `seconds` of labelling.

    Unless `once`, a sentence that may be split in two ways is given in both.
    """
    with open_project(path) as project:
        log, scheme, rules = project.log(), project.scheme(), project.rules(contractions)
    if seconds is not None:
        log = log[: np.searchsorted(np.cumsum(account_time(log).charged), seconds, side="right")]
    answers = labelled_in(log, held_out=False)
    if not answers:
        when = "yet" if seconds is None else f"in its first {seconds:g} s"
        raise TagwrenError(
            f"{path} has no sentence to train on {when}. Label some with `tagwren active annotate`."
        )
    return [one for a in answers for one in as_tagged(a, scheme, rules)[: 1 if once else None]]


def held_out_sentences(path: StrPath, contractions: str | None = None) -> list[Sentence]:
    """The random sentences that a person labelled whole, without suggestions."""
    with open_project(path) as project:
        log, scheme, rules = project.log(), project.scheme(), project.rules(contractions)
    return [as_tagged(a, scheme, rules)[0] for a in labelled_in(log, held_out=True)]


def read_unlabelled(
    paths: Sequence[StrPath], contractions: str, **reading: Any
) -> Iterator[Sequence[str]]:
    """The sentences of text files, and a random part of projects' pools with none held out."""
    for path in paths:
        if not is_project(path):
            yield from read_tokens(path, contractions=contractions, **reading)
            continue
        with open_project(path) as project:
            sample = project.at_random(MAX_SENTENCES, held_out=False, besides=set())
        yield from (sentence.tokens for sentence in sample)


def own_pools(
    paths: Sequence[StrPath], labelled: Sequence[Sentence], dev: Sequence[Sentence]
) -> list[tuple[str, ...]]:
    """The pools of those projects whose strategy has `pool`, if anything new is left in them."""
    pooled = []
    for path in filter(is_project, paths):
        with open_project(path, verify=False) as project:
            pooled += [path] * parse_strategy(project.settings.strategy).pool
    left = not_among(map(tuple, read_unlabelled(pooled, "none")), labelled)
    return left if not_among(left, dev) else []


@dataclass(frozen=True)
class TrainingData:
    sentences: list[Sentence]
    dev: list[Sentence] | None
    label: str
    contractions: str | None = None
    slots: Slots = field(default_factory=Slots)


def read_training_data(
    paths: Sequence[StrPath],
    dev_path: StrPath | None,
    contractions: str | None = None,
    **reading: Any,
) -> TrainingData:
    """`reading` is for `read_corpus`. Without `dev_path`, a project's held-out ones are dev."""
    projects = [path for path in paths if is_project(path)]
    sentences, label, slots, own_dev = list[Sentence](), "", Slots(), list[Sentence]()
    if files := [path for path in paths if path not in projects]:
        corpus = read_corpus(files, **reading)
        sentences, label, slots, own_dev = corpus.sentences, corpus.label, corpus.slots, corpus.dev
    else:
        for name, file in (reading.get("lists") or {}).items():
            slots.add_list(name, read_names(file, reading.get("encoding")))
    rules = contractions or _contractions_for(projects, sentences)
    answered = [one for path in projects for one in training_sentences(path, contractions=rules)]
    if not reading.get("intents") and any(sentence.intent for sentence in answered):
        _log.info(f"{projects[0]}: its intents were left out. --intents learns them.")
    sentences = answered + sentences
    if dev_path is None:
        dev = [sentence for path in projects for sentence in held_out_sentences(path, rules)]
        if 0 < len(dev) < MIN_HELD_OUT:
            _log.warning(f"The dev score rests on only {len(dev)} held-out sentences.")
        dev += own_dev
    else:
        tags = {tag for sentence in sentences for tag in sentence.labels if tag is not None}
        dev = read_corpus(dev_path, usual_label=label, tags=tags, part="dev", **reading).sentences
    return TrainingData(sentences, dev or None, label, rules, slots)


def _contractions_for(projects: Sequence[StrPath], others: Sequence[Sentence]) -> str | None:
    """English's rules if any source has them. With no project, training decides."""
    for path in projects:
        with open_project(path, verify=False) as project:
            if project.contractions() == "english":
                return "english"
    return contractions_of(others) if projects else None
