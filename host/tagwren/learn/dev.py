"""Scoring a model on dev sentences, as a file and in floating point."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from tagwren.corpus.sentence import Sentence
from tagwren.learn.examples import has_labels
from tagwren.learn.features import read_text
from tagwren.learn.predicting import fit_temperature, float_tags, predict
from tagwren.modelfile.linear import LinearModel
from tagwren.modelfile.quantise import quantise
from tagwren.modelfile.writer import write_model
from tagwren.tagging.scoring import score
from tagwren.tagging.tagger import Tagger


def digest_of(sentences: Iterable[Sequence[object]]) -> str | None:
    """The same for the same sentences and labels, in any order. None if there are none."""
    lines = sorted(map(json.dumps, sentences))
    return hashlib.sha256("".join(lines).encode()).hexdigest()[:16] if lines else None


class DevSet:
    """With no labelled sentence it is empty, and its scores are None."""

    def __init__(self, sentences: Sequence[Sentence], speech: bool) -> None:
        labelled = list(filter(has_labels, sentences))
        self.tokens = [sentence.tokens for sentence in labelled]
        self.labels = [sentence.labels for sentence in labelled]
        self._text = read_text(self.tokens, speech)

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def digest(self) -> str | None:
        return digest_of(zip(self.tokens, self.labels, strict=True))

    def file_score(self, model: LinearModel) -> float | None:
        return self.tagger_score(Tagger(write_model(quantise(model))))

    def tagger_score(self, tagger: Tagger) -> float | None:
        return self._score(tagger.tag_many(self.tokens), tagger.info.spans)

    def float_score(self, model: LinearModel) -> float | None:
        tags = float_tags(model, self._text, list(map(len, self.tokens)))
        return self._score(tags, model.tags.spans)

    def temperature(self, model: LinearModel) -> float:
        number = {name: index for index, name in enumerate(model.tags.names)}
        labels = [number.get(label or "", -1) for label in chain.from_iterable(self.labels)]
        log_odds = np.log(predict(model, self._text).marginals)
        return fit_temperature(log_odds, np.array(labels, np.int32)[self._text.read])

    def _score(self, tags: list[list[str]], spans: bool) -> float | None:
        return score(self.labels, tags, spans=spans).main if self else None
