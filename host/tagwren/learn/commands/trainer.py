"""The trainer of models with intents: it checks a caller's options for the learner."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from tagwren.corpus.sentence import Sentence, checked_sentences
from tagwren.corpus.slots import VALUE_KINDS, Slots
from tagwren.io import StrPath, TagwrenError
from tagwren.learn.arguments import as_seed, check_choice, check_label
from tagwren.learn.commands.learner import CommandLearner, CommandOptions
from tagwren.learn.learner import Learned, Report
from tagwren.learn.limit import Limit
from tagwren.learn.trained import BaseTrainer
from tagwren.modelfile.commands.model import LEARNER
from tagwren.modelfile.commands.number_words import load_number_words
from tagwren.modelfile.header import NORMALISATIONS
from tagwren.power.profile import Profile
from tagwren.sim.limits import DEFAULT_BOARD
from tagwren.tagging.tagger import as_percent


class CommandTrainer(BaseTrainer):
    """The arguments are those of `train`."""

    default_limit = Limit(budget=64 << 10)

    def __init__(
        self,
        sentences: Iterable[Sentence],
        dev: Iterable[Sentence] | None = None,
        *,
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
        check_choice("normalise", normalise, NORMALISATIONS)
        check_label(label)
        sentences, seed = checked_sentences(sentences), as_seed(seed)
        super().__init__(LEARNER, {"normalise": normalise, "seed": seed}, cycles, ram, board)
        options = CommandOptions(
            slots=_with_kinds(slots or Slots(), values or {}, sentences),
            numbers=load_number_words(numbers),
            reject=reject,
            threshold=None if threshold is None else as_percent(threshold),
            speech=normalise == "speech",
            label=label,
            seed=seed,
        )
        dev = None if dev is None else checked_sentences(dev)
        self._learner = CommandLearner(sentences, dev, options)
        self._dev_digest = self._learner.dev_digest

    def _learn(self, limit: Limit, report: Report) -> Learned:
        return self._learner.train(limit, report)


def _with_kinds(slots: Slots, kinds: Mapping[str, str], sentences: Sequence[Sentence]) -> Slots:
    known = {label[2:] for sentence in sentences for label in sentence.labels if label} - {""}
    for slot, kind in kinds.items():
        if slot not in known or kind not in VALUE_KINDS:
            raise TagwrenError(
                f"Cannot read {slot} as {kind}. The slots are {', '.join(sorted(known))}, and the "
                f"kinds are {', '.join(VALUE_KINDS)}."
            )
    return replace(slots, kinds=slots.kinds | dict(kinds))
