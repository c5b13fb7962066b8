"""Training a model: the one path from labelled sentences to a model file, for every learner."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tagwren.corpus.sentence import Sentence
from tagwren.errors import TagwrenError
from tagwren.files import StrPath, write_bytes
from tagwren.learn import bayes_search, log_linear
from tagwren.learn.dev import DevSet
from tagwren.learn.examples import prepare, split_dev, tags_of
from tagwren.learn.limit import Limit
from tagwren.learn.naive_bayes import Counts
from tagwren.learn.presets import NAMED_SETS, resolve_templates
from tagwren.modelfile import header
from tagwren.modelfile.linear import Reading
from tagwren.modelfile.quantise import quantise
from tagwren.modelfile.tagger import Tagger
from tagwren.modelfile.templates import spell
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
        # Written out, since a file of templates may be gone when the settings are read.
        name = os.fspath(templates).lower()
        written = name if name in NAMED_SETS else " ".join(map(spell, self._templates))
        self._settings: dict[str, Any] = {
            "templates": written,
            "normalise": normalise,
            "seed": seed,
        }
        speech, tags = normalise == "speech", tags_of(sentences)
        # The first is learned from for scoring, and the last for the model itself.
        self._examples = [prepare(sentences, speech, tags)]
        if dev is None:
            part, dev = split_dev(sentences, seed)
            self._examples[:0] = [prepare(part, speech, tags)] if dev else []
        self._dev = DevSet(dev, speech)
        if not self._dev:
            _log.warning("There is no dev sentence to score the model on.")
        filler_tag = self._examples[-1].filler_tag
        self._reading = Reading(label, speech, contractions == "english", filler_tag)
        if learner == "nb":
            self._counts = [Counts(part, self._templates) for part in self._examples]

    def train(self, limit: Limit, progress: Progress = silent) -> Trained:
        def report(share: float) -> None:
            progress(f"Training {self._learner}-{limit.name}", int(100 * share), 100)

        settings = self._settings | {k: v for k, v in vars(limit).items() if v is not None}
        if self._learner == "nb":
            models, settings["smoothing"] = bayes_search.search(
                self._counts, self._dev, limit, self._layout, self._reading, report
            )
            exact, scored, final = models[0], models[0], models[-1]
        else:
            fits = [self._fit(number, limit, report) for number in range(len(self._examples))]
            exact, scored, final = fits[0].exact, fits[0].rounded, fits[-1].rounded
        quantised = quantise(final)
        if quantised.clipped:
            _log.warning("Weights too large for the file were clipped: %d.", quantised.clipped)
        return Trained(
            tagger=Tagger(write_model(quantised, self._layout)),
            metric="f1" if final.tags.spans else "accuracy",
            dev_score=self._dev.file_score(scored),
            float_score=self._dev.float_score(exact),
            clipped=quantised.clipped,
            settings=settings,
        )

    def _fit(self, number: int, limit: Limit, report: Callable[[float], None]) -> log_linear.Fitted:
        return log_linear.fit(
            self._learner,
            self._examples[number],
            self._templates,
            limit,
            self._reading,
            self._seed,
            lambda share: report((number + share) / len(self._examples)),
        )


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
