"""Training and dev sentences, from corpus files and labelling projects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tagwren.active.store import is_project
from tagwren.active.training import held_out_sentences, training_sentences
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.sentence import Sentence
from tagwren.files import StrPath


@dataclass(frozen=True)
class TrainingData:
    sentences: list[Sentence]
    dev: list[Sentence] | None
    label: str


def read_training_data(
    paths: Sequence[StrPath], dev_path: StrPath | None, **reading: Any
) -> TrainingData:
    """`reading` is for `read_corpus`. Without `dev_path`, a project's held-out sentences serve."""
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
