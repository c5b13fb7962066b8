"""Training a model: the one path from labelled sentences to a model file, for every learner."""

import logging
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

from tagwren.corpus.sentence import Sentence, checked_sentences
from tagwren.corpus.slots import VALUE_KINDS, Slots
from tagwren.io import Progress, StrPath, TagwrenError, silent, write_bytes
from tagwren.io.units import parse_size
from tagwren.learn.commands.trainer import DEFAULT_BUDGET, CommandLearner, CommandOptions
from tagwren.learn.dev import DevSet
from tagwren.learn.examples import prepare, tags_of, tenth_held_out
from tagwren.learn.learner import Learned, Report
from tagwren.learn.learners import LEARNERS
from tagwren.learn.limit import Limit
from tagwren.learn.pool.labelling import Pool
from tagwren.learn.presets import NAMED_SETS, resolve_templates
from tagwren.modelfile import header
from tagwren.modelfile.commands.model import LEARNER
from tagwren.modelfile.commands.number_words import load_number_words
from tagwren.modelfile.linear import Metadata
from tagwren.modelfile.templates import spell
from tagwren.power.profile import Profile
from tagwren.power.profile_file import load_profile
from tagwren.sim.limits import DEFAULT_BOARD
from tagwren.tagging.command_scores import TradeOff
from tagwren.tagging.tagger import Tagger, as_percent

_MAX_LABEL_BYTES = 100
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """A model and how it scored, as measured on dev data. The scores are None with no dev data.

    `float_score` is that of the weights before they were quantised, and `clipped` counts those
    that were too large for the file. A cascade is trained with rounded weights, so it has neither.
    """

    tagger: Tagger
    metric: str
    dev_score: float | None
    float_score: float | None
    clipped: int
    settings: dict[str, Any]
    dev_digest: str | None = None
    trade_off: Sequence[TradeOff] = field(default=(), repr=False)
    """With intents: the dev scores at each threshold."""

    @property
    def quantising_cost(self) -> float | None:
        if self.dev_score is None or self.float_score is None:
            return None
        return self.float_score - self.dev_score

    def save(self, path: StrPath) -> None:
        write_bytes(path, self.tagger.data)


def train(
    sentences: Iterable[Sentence],
    *,
    dev: Iterable[Sentence] | None = None,
    learner: str = "nb",
    templates: str | os.PathLike[str] = "rich",
    features: int | None = None,
    budget: int | str | None = None,
    layout: str = "packed",
    normalise: str = "none",
    contractions: str | None = None,
    label: str = "",
    seed: int = 0,
    unlabelled: Iterable[Sequence[str]] | None = None,
    teacher: str | None = None,
    cycles: int | None = None,
    ram: int | str | None = None,
    board: StrPath | Profile = DEFAULT_BOARD,
    intents: bool = False,
    slots: Slots | None = None,
    reject: str | None = None,
    threshold: float | None = None,
    values: Mapping[str, str] | None = None,
    numbers: StrPath = "en",
    progress: Progress = silent,
) -> Trained:
    """Trains one model, of `features` features or of at most `budget` bytes (such as "32KB").

    Without `dev`, a tenth of the sentences is held out to choose settings and to score; the model
    returned has then learned from all of them. `label` is recorded as the default for `eval`.

    `unlabelled` is more sentences, as tokens. A stronger helper labels them, and the model learns
    from those too. `teacher` names a pretrained encoder to be that helper.

    `ram` caps the workspace. `cycles` caps a cascade's mean cycles a word, as simulated on `board`.

    With `intents`, a learner of its own takes the sentences' intents too, and the names in `slots`,
    a corpus's. `reject` is the intent that means none, `values` gives a slot's kind of value, and
    `numbers` is a language or a file of number words.
    """
    given = slots, reject, threshold, values, numbers
    trainer: Trainer | CommandTrainer
    options = learner, templates, layout, normalise, contractions, label, seed
    if intents:
        if unlabelled is not None or teacher:
            raise TagwrenError("A model with intents cannot learn from unlabelled text yet.")
        trainer = CommandTrainer(sentences, dev, normalise, label, seed, cycles, ram, board, *given)
    elif any(option is not None for option in given[1:4]):
        raise TagwrenError("reject, threshold and values are for intents. Give intents=True too.")
    else:
        trainer = Trainer(
            sentences, dev, *options, unlabelled, teacher, cycles, ram, board, progress
        )
    if features is None and budget is None:
        usual = Limit(budget=DEFAULT_BUDGET) if intents else LEARNERS[learner].default_limit
        return trainer.train(usual, progress)
    return trainer.train(
        Limit(as_int("features", features, 1), _as_bytes("budget", budget)), progress
    )


class Trainer:
    """A corpus, read and counted once, from which models of any size can be trained."""

    def __init__(
        self,
        sentences: Iterable[Sentence],
        dev: Iterable[Sentence] | None = None,
        learner: str = "nb",
        templates: str | os.PathLike[str] = "rich",
        layout: str = "packed",
        normalise: str = "none",
        contractions: str | None = None,
        label: str = "",
        seed: int = 0,
        unlabelled: Iterable[Sequence[str]] | None = None,
        teacher: str | None = None,
        cycles: int | None = None,
        ram: int | str | None = None,
        board: StrPath | Profile = DEFAULT_BOARD,
        progress: Progress = silent,
    ) -> None:
        sentences, seed = checked_sentences(sentences), as_int("seed", seed, 0, 2**32 - 1)
        contractions = contractions or contractions_of(sentences)
        _check_choices(learner, layout, normalise, contractions, label)
        resolved = resolve_templates(templates, LEARNERS[learner])
        # Written out, since a file of templates may be gone when the settings are read.
        name = os.fspath(templates).lower()
        written = name if name in NAMED_SETS else " ".join(map(spell, resolved))
        self._settings = {"templates": written, "normalise": normalise, "seed": seed}
        self._caps = _caps(cycles, ram, board, self._settings)
        speech, tags = normalise == "speech", tags_of(sentences)
        parts = [sentences]
        if dev is None:
            part, dev = tenth_held_out(sentences, seed)
            given_dev = []
            if dev:
                parts.insert(0, part)
                _log.info(
                    f"With no dev data, {len(dev):,} sentences are held out to score the model; it "
                    "then learns from all of them."
                )
        else:
            dev = given_dev = checked_sentences(dev)
        if unlabelled is not None:
            pool = Pool(unlabelled, sentences, given_dev, teacher, seed)
            # A helper for each part, so that none has seen the labels that score its model.
            parts = [pool.labelled_from(part, tags, progress) for part in parts]
            counts = {"model_labelled": len(pool.sentences), "unlabelled_in_dev": pool.in_dev}
            self._settings |= {"helper": teacher or "built-in"} | counts
        elif teacher:
            raise TagwrenError("A teacher needs text to label. Give it as --unlabelled FILE.")
        examples = [prepare(part, speech, tags) for part in parts]
        dev_set = DevSet(dev, speech)
        if not dev_set:
            _log.warning("There is no dev sentence to score the model on.")
        english = contractions == "english"
        metadata = Metadata(learner, label, speech, english, examples[-1].filler_tag)
        self._learner = LEARNERS[learner](examples, dev_set, resolved, metadata, layout, seed)

    def train(self, limit: Limit, progress: Progress = silent) -> Trained:
        learner, limit = self._learner, replace(limit, **self._caps)
        name, digest = learner.metadata.learner, learner.dev.digest
        return _run(learner.train, name, limit, self._settings, digest, progress)


class CommandTrainer:
    """The same for a model with intents."""

    def __init__(
        self,
        sentences: Iterable[Sentence],
        dev: Iterable[Sentence] | None = None,
        normalise: str = "none",
        label: str = "",
        seed: int = 0,
        cycles: int | None = None,
        ram: int | str | None = None,
        board: StrPath | Profile = DEFAULT_BOARD,
        slots: Slots | None = None,
        reject: str | None = None,
        threshold: float | None = None,
        values: Mapping[str, str] | None = None,
        numbers: StrPath = "en",
    ) -> None:
        _check_choices("nb", "packed", normalise, "none", label)
        seed, slots, sentences = (
            as_int("seed", seed, 0, 2**32 - 1),
            slots or Slots(),
            checked_sentences(sentences),
        )
        known = {label[2:] for sentence in sentences for label in sentence.labels if label}
        for slot, kind in (values or {}).items():
            if slot not in known or kind not in VALUE_KINDS:
                raise TagwrenError(
                    f"Cannot read {slot} as {kind}. The slots are {', '.join(sorted(known - {''}))}"
                    f", and the kinds are {', '.join(VALUE_KINDS)}."
                )
        options = CommandOptions(
            slots=replace(slots, kinds=slots.kinds | dict(values or {})),
            numbers=load_number_words(numbers),
            reject=reject,
            threshold=None if threshold is None else as_percent(threshold),
            speech=normalise == "speech",
            label=label,
            seed=seed,
        )
        self._settings = {"normalise": normalise, "seed": seed}
        self._caps = _caps(cycles, ram, board, self._settings)
        dev = None if dev is None else checked_sentences(dev)
        self._learner = CommandLearner(sentences, dev, options)

    def train(self, limit: Limit, progress: Progress = silent) -> Trained:
        learner, limit = self._learner, replace(limit, **self._caps)
        return _run(learner.train, LEARNER, limit, self._settings, learner.dev_digest, progress)


def _caps(
    cycles: int | None, ram: int | str | None, board: StrPath | Profile, settings: dict[str, Any]
) -> dict[str, Any]:
    """A `Limit`'s other fields. The board is added to `settings`."""
    caps = {"cycles": as_int("cycles", cycles, 1), "ram": _as_bytes("ram", ram)}
    if cycles:
        profile = board if isinstance(board, Profile) else load_profile(board)
        caps["core"] = profile.simulated_core()
        settings["board"] = profile.name
    return caps


def _run(
    learn: Callable[[Limit, Report], Learned],
    name: str,
    limit: Limit,
    settings: dict[str, Any],
    dev_digest: str | None,
    progress: Progress,
) -> Trained:
    stage = f"Training {name}-{limit.name}"
    learned = learn(limit, lambda share: progress(stage, int(100 * share), 100))
    if limit.budget and len(learned.data) > limit.budget:
        raise TagwrenError(f"{stage} gave {len(learned.data):,} bytes. Give a larger budget.")
    tagger = Tagger(learned.data)
    limits = {name: value for name, value in vars(limit).items() if isinstance(value, int)}
    return Trained(
        tagger=tagger,
        metric=header.metric_of(tagger.info),
        dev_score=learned.dev_score,
        float_score=learned.float_score,
        clipped=learned.clipped,
        settings=settings | limits | learned.settings,
        dev_digest=dev_digest,
        trade_off=learned.curve,
    )


def _as_bytes(name: str, size: int | str | None) -> Any:
    return as_int(name, parse_size(size) if isinstance(size, str) else size, 1)


def as_int(name: str, value: Any, low: int, high: float = math.inf) -> Any:
    """A caller's number, which may be a float or numpy's, as an int. None stays None."""
    if value is None:
        return None
    if not (isinstance(value, Real) and low <= float(value) <= high):
        limits = f"from {low} up" if high == math.inf else f"from {low} to {high}"
        raise TagwrenError(f"{name} must be a number {limits}, not {value!r}.")
    return int(min(float(value), 2**53))


def contractions_of(sentences: Sequence[Sentence]) -> str:
    """Raw text must be split as the training text was."""
    split = any("n't" in sentence.tokens or "n’t" in sentence.tokens for sentence in sentences)
    return "english" if split else "none"


def _check_choices(
    learner: str, layout: str, normalise: str, contractions: str, label: str
) -> None:
    for name, value, choices in (
        ("layout", layout, header.LAYOUTS),
        ("normalise", normalise, header.NORMALISATIONS),
        ("contractions", contractions, header.CONTRACTIONS),
    ):
        if value not in choices:
            raise TagwrenError(f"{value!r} is no choice for {name}: use {' or '.join(choices)}.")
    if layout not in LEARNERS[learner].layouts:
        able = " or ".join(name for name in LEARNERS.names if layout in LEARNERS[name].layouts)
        raise TagwrenError(
            f"{learner} cannot use the {layout} layout, which scores many words at once and so "
            f"sees no earlier tags. Use it with --learner {able}, or use --layout packed."
        )
    if "\0" in label or len(label.encode()) > _MAX_LABEL_BYTES:
        raise TagwrenError(f"The label's name must be under {_MAX_LABEL_BYTES} bytes, with no NUL.")
