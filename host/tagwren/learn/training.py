"""Training a model: the one path from labelled sentences to a model file, for every learner."""

import inspect
import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tagwren.corpus.labelled import labels_of
from tagwren.corpus.sentence import Sentence, checked_sentences
from tagwren.corpus.slots import Slots
from tagwren.io import Progress, StrPath, TagwrenError, silent
from tagwren.learn.arguments import as_bytes, as_int, as_seed, check_choice, check_label
from tagwren.learn.commands.trainer import CommandTrainer
from tagwren.learn.dev import DevSet
from tagwren.learn.examples import prepare, tags_of, tenth_held_out
from tagwren.learn.learner import Learned, Report
from tagwren.learn.learners import LEARNERS
from tagwren.learn.limit import Limit
from tagwren.learn.pool.labelling import Pool
from tagwren.learn.presets import NAMED_SETS, resolve_templates
from tagwren.learn.trained import BaseTrainer, Trained
from tagwren.modelfile import header
from tagwren.modelfile.linear import Metadata
from tagwren.modelfile.templates import spell
from tagwren.power.profile import Profile
from tagwren.sim.limits import DEFAULT_BOARD
from tagwren.text.spans import OUTSIDE

_log = logging.getLogger(__name__)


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

    `ram` caps the workspace. `cycles` caps the mean cycles a word of a cascade or of a model with
    intents, as simulated on `board`.

    With `intents`, a learner of its own takes the sentences' intents too, and the names in `slots`,
    a corpus's. `reject` is the intent that means none, `values` gives a slot's kind of value, and
    `numbers` is a language or a file of number words.
    """
    shared: dict[str, Any] = {"normalise": normalise, "label": label, "seed": seed}
    shared |= {"cycles": cycles, "ram": ram, "board": board}
    for_taggers: dict[str, Any] = {"learner": learner, "templates": templates, "layout": layout}
    for_taggers |= {"contractions": contractions, "unlabelled": unlabelled, "teacher": teacher}
    for_intents: dict[str, Any] = {"reject": reject, "threshold": threshold}
    for_intents |= {"values": values, "numbers": numbers}
    trainer: BaseTrainer
    if intents:
        _refuse(for_taggers, "does not go with intents=True, which has a learner of its own.")
        trainer = CommandTrainer(sentences, dev, slots=slots, **shared, **for_intents)
    else:
        _refuse(for_intents, "is for a model with intents. Give intents=True too.")
        trainer = Trainer(sentences, dev, progress=progress, **shared, **for_taggers)
    if features is None and budget is None:
        return trainer.train(trainer.default_limit, progress)
    limit = Limit(as_int("features", features, 1), as_bytes("budget", budget))
    return trainer.train(limit, progress)


def _refuse(arguments: Mapping[str, Any], reason: str) -> None:
    """Refuses the first of these arguments of `train` that is not at its default."""
    for name, value in arguments.items():
        default = inspect.signature(train).parameters[name].default
        if value is not None and (default is None or value != default):
            raise TagwrenError(f"{name} {reason}")


class Trainer(BaseTrainer):
    """The trainer of models without intents. The arguments are those of `train`.

    A study sets `needs_spans` to False: a short labelling time may buy no span, which is a result.
    """

    def __init__(
        self,
        sentences: Iterable[Sentence],
        dev: Iterable[Sentence] | None = None,
        *,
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
        needs_spans: bool = True,
    ) -> None:
        sentences, seed = checked_sentences(sentences), as_seed(seed)
        contractions = contractions or contractions_of(sentences)
        _check_layout(learner, layout)
        check_choice("normalise", normalise, header.NORMALISATIONS)
        check_choice("contractions", contractions, header.CONTRACTIONS)
        check_label(label)
        resolved = resolve_templates(templates, LEARNERS[learner])
        # Written out, since a file of templates may be gone when the settings are read.
        name = os.fspath(templates).lower()
        written = name if name in NAMED_SETS else " ".join(map(spell, resolved))
        settings = {"templates": written, "normalise": normalise, "seed": seed}
        super().__init__(learner, settings, cycles, ram, board)
        speech, tags = normalise == "speech", tags_of(sentences)
        if needs_spans and labels_of(sentences) == {OUTSIDE}:
            raise TagwrenError(
                "Every label is O, so there is nothing to learn. Check with `tagwren data show` "
                "that the spans are read, or give --intents if the sentences have those alone."
            )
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
        self.default_limit, self._dev_digest = self._learner.default_limit, dev_set.digest

    def _learn(self, limit: Limit, report: Report) -> Learned:
        return self._learner.train(limit, report)


def contractions_of(sentences: Sequence[Sentence]) -> str:
    """Raw text must be split as the training text was."""
    split = any("n't" in sentence.tokens or "n’t" in sentence.tokens for sentence in sentences)
    return "english" if split else "none"


def _check_layout(learner: str, layout: str) -> None:
    check_choice("layout", layout, header.LAYOUTS)
    if layout not in LEARNERS[learner].layouts:
        able = " or ".join(name for name in LEARNERS.names if layout in LEARNERS[name].layouts)
        raise TagwrenError(
            f"{learner} cannot use the {layout} layout, which scores many words at once and so "
            f"sees no earlier tags. Use it with --learner {able}, or use --layout packed."
        )
