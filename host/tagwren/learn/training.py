"""Training a model: the one path from labelled sentences to a model file, for every learner."""

import bisect
import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from tagwren.corpus.scoring import score
from tagwren.corpus.sentence import Sentence
from tagwren.errors import TagwrenError
from tagwren.files import StrPath, write_bytes
from tagwren.learn import log_linear, naive_bayes
from tagwren.learn.examples import has_labels, prepare, split_dev, tags_of
from tagwren.learn.limit import Limit
from tagwren.learn.predicting import fit_temperature, float_tags, predict
from tagwren.learn.presets import resolve_templates
from tagwren.learn.text import read_text
from tagwren.modelfile import header
from tagwren.modelfile.linear import LinearModel, Reading
from tagwren.modelfile.quantise import quantise
from tagwren.modelfile.tagger import Tagger
from tagwren.modelfile.writer import write_model
from tagwren.progress import Progress, silent
from tagwren.units import parse_size

_DEFAULT_LIMITS = {"nb": Limit(features=11_000)}
_DEFAULT_BUDGET = Limit(budget=256 << 10)
_MOST_LABEL_BYTES = 100
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """A model and how it scored, as measured on dev data. The scores are None with no dev data.

    `float_score` is that of the weights before they were quantised, and `clipped` counts those
    that were too large for the file.
    """

    tagger: Tagger
    metric: str
    dev_score: float | None
    float_score: float | None
    clipped: int
    settings: dict[str, Any]

    @property
    def quantising_cost(self) -> float | None:
        if self.dev_score is None or self.float_score is None:
            return None
        return self.float_score - self.dev_score

    def save(self, path: StrPath) -> None:
        write_bytes(path, self.tagger.data)


def train(
    sentences: Sequence[Sentence],
    *,
    dev: Sequence[Sentence] | None = None,
    learner: str = "nb",
    templates: str | os.PathLike[str] = "rich",
    features: int | None = None,
    budget: int | str | None = None,
    layout: str = "packed",
    normalise: str = "none",
    contractions: str | None = None,
    label: str = "",
    seed: int = 0,
    progress: Progress = silent,
) -> Trained:
    """Trains one model, of `features` features or of at most `budget` bytes (such as "32KB").

    Without `dev`, a tenth of the sentences is held out to choose settings and to score; the model
    returned has then learned from all of them. `label` is recorded as the default for `eval`.
    """
    trainer = Trainer(
        sentences,
        dev=dev,
        learner=learner,
        templates=templates,
        layout=layout,
        normalise=normalise,
        contractions=contractions,
        label=label,
        seed=seed,
    )
    if features is None and budget is None:
        return trainer.train(_DEFAULT_LIMITS.get(learner, _DEFAULT_BUDGET), progress)
    size = parse_size(budget) if isinstance(budget, str) else budget
    return trainer.train(Limit(features, size), progress)


class Trainer:
    """A corpus, read and counted once, from which models of any size can be trained."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        *,
        dev: Sequence[Sentence] | None = None,
        learner: str = "nb",
        templates: str | os.PathLike[str] = "rich",
        layout: str = "packed",
        normalise: str = "none",
        contractions: str | None = None,
        label: str = "",
        seed: int = 0,
    ) -> None:
        contractions = contractions or _contractions_of(sentences)
        _check_choices(learner, layout, normalise, contractions, label)
        self._learner, self._layout, self._seed = learner, layout, seed
        self._templates = resolve_templates(templates, learner)
        self._settings = {"templates": os.fspath(templates), "normalise": normalise, "seed": seed}
        speech, tags = normalise == "speech", tags_of(sentences)
        # The first is learned from for scoring, and the last for the model itself.
        self._examples = [prepare(sentences, speech, tags)]
        if dev is None:
            part, dev = split_dev(sentences, seed)
            self._examples[:0] = [prepare(part, speech, tags)] if dev else []
        self._dev = list(filter(has_labels, dev))
        if not self._dev:
            _log.warning("There is no dev sentence to score the model on.")
        filler_tag = self._examples[-1].filler_tag
        self._reading = Reading(label, speech, contractions == "english", filler_tag)
        self._dev_text = read_text([sentence.tokens for sentence in self._dev], speech)
        if learner == "nb":
            self._counts = [naive_bayes.Counts(part, self._templates) for part in self._examples]

    def train(self, limit: Limit, progress: Progress = silent) -> Trained:
        settings = self._settings | {k: v for k, v in vars(limit).items() if v is not None}
        if self._learner == "nb":
            models, settings["smoothing"] = self._naive_bayes(limit, progress)
            exact, scored, final = models[0], models[0], models[-1]
        else:
            fits = list(self._log_linear(limit, progress))
            exact, scored, final = fits[0].exact, fits[0].rounded, fits[-1].rounded
        quantised = quantise(final)
        if quantised.clipped:
            _log.warning(
                "%d weights were too large for the file, and were clipped.", quantised.clipped
            )
        return Trained(
            tagger=Tagger(write_model(quantised, self._layout)),
            metric="f1" if final.tags.spans else "accuracy",
            dev_score=self._file_score(scored) if self._dev else None,
            float_score=self._float_score(exact) if self._dev else None,
            clipped=quantised.clipped,
            settings=settings,
        )

    def _log_linear(self, limit: Limit, progress: Progress) -> Iterator[log_linear.Fitted]:
        stage, rounds = f"Training {self._learner}-{limit.name}", len(self._examples)
        for number, examples in enumerate(self._examples):
            yield log_linear.fit(
                self._learner,
                examples,
                self._templates,
                limit,
                self._reading,
                self._seed,
                lambda _, done, total, past=number: progress(
                    stage, past * total + done, rounds * total
                ),
            )

    def _naive_bayes(self, limit: Limit, progress: Progress) -> tuple[list[LinearModel], float]:
        """The model for scoring and the model to keep, with the best smoothing on dev data."""
        stage, first = f"Training nb-{limit.name}", self._counts[0]
        limit.spare_bytes(self._sized(first, 0, 1.0, False), self._layout)
        smoothings = naive_bayes.SMOOTHINGS if self._dev else (naive_bayes.DEFAULT_SMOOTHING,)
        # Under a budget, 4-bit weights make room for more features.
        widths = (False, True) if limit.budget and self._layout == "packed" else (False,)
        trials = []
        for narrow in widths:
            size = self._most_features(first, limit, naive_bayes.DEFAULT_SMOOTHING, narrow)
            for smoothing in smoothings:
                progress(stage, len(trials), len(widths) * len(smoothings))
                model = self._sized(first, size, smoothing, narrow)
                trials.append((self._file_score(model) if self._dev else 0, smoothing, narrow))
        _, smoothing, narrow = max(trials, key=lambda trial: trial[0])
        models = [
            self._sized(
                counts, self._most_features(counts, limit, smoothing, narrow), smoothing, narrow
            )
            for counts in self._counts
        ]
        if limit.features and limit.features > len(self._counts[-1]):
            _log.info(
                "The corpus has only %s features: all are kept.", f"{len(self._counts[-1]):,}"
            )
        models[-1] = replace(models[-1], temperature=self._temperature(models[0]))
        progress(stage, 1, 1)
        return models, smoothing

    def _sized(
        self, counts: naive_bayes.Counts, size: int, smoothing: float, narrow: bool
    ) -> LinearModel:
        return replace(
            counts.model(size, smoothing),
            reading=self._reading,
            narrow=frozenset(range(len(self._templates) * narrow)),
            long_fingerprints=not narrow,
        )

    def _most_features(
        self, counts: naive_bayes.Counts, limit: Limit, smoothing: float, narrow: bool
    ) -> int:
        def too_large(size: int) -> bool:
            return not limit.admits(self._sized(counts, size, smoothing, narrow), self._layout)

        most = min(len(counts), limit.budget or 0)
        return limit.features or bisect.bisect_left(range(1, most + 1), True, key=too_large)

    def _temperature(self, model: LinearModel) -> float:
        """Naive Bayes counts the same evidence many times, and so is far too sure."""
        number = {name: index for index, name in enumerate(model.tags.names)}
        gold = chain.from_iterable(sentence.labels for sentence in self._dev)
        labels = np.array([number.get(label or "", -1) for label in gold], np.int32)
        marginals = predict(model, self._dev_text).marginals
        return fit_temperature(np.log(marginals), labels[self._dev_text.read])

    def _file_score(self, model: LinearModel) -> float:
        tagger = Tagger(write_model(quantise(model)))
        return self._score(model, tagger.tag_many(sentence.tokens for sentence in self._dev))

    def _float_score(self, model: LinearModel) -> float:
        lengths = [len(sentence.tokens) for sentence in self._dev]
        return self._score(model, float_tags(model, self._dev_text, lengths))

    def _score(self, model: LinearModel, tags: list[list[str]]) -> float:
        return score((sentence.labels for sentence in self._dev), tags, spans=model.tags.spans).main


def _contractions_of(sentences: Sequence[Sentence]) -> str:
    """Raw text must be split as the training text was."""
    split = any("n't" in sentence.tokens or "n’t" in sentence.tokens for sentence in sentences)
    return "english" if split else "none"


def _check_choices(
    learner: str, layout: str, normalise: str, contractions: str, label: str
) -> None:
    for name, value, choices in (
        ("learner", learner, header.LEARNERS),
        ("layout", layout, header.LAYOUTS),
        ("normalise", normalise, header.NORMALISATIONS),
        ("contractions", contractions, header.CONTRACTIONS),
    ):
        if value not in choices:
            raise TagwrenError(f"{value!r} is no choice for {name}: use {' or '.join(choices)}.")
    if layout == "dense" and learner != "nb":
        raise TagwrenError(
            "The dense layout scores many words at once, so it cannot use earlier tags. "
            "Use it with --learner nb, or use --layout packed."
        )
    if "\0" in label or len(label.encode()) > _MOST_LABEL_BYTES:
        raise TagwrenError(
            f"The label's name must be under {_MOST_LABEL_BYTES} bytes, with no NUL."
        )
