"""A trained model, and the steps that the trainers of taggers and of commands share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tagwren.io import Progress, StrPath, TagwrenError, silent, write_bytes
from tagwren.learn.arguments import as_bytes, as_int
from tagwren.learn.learner import Learned, Report
from tagwren.learn.limit import Limit
from tagwren.modelfile.header import metric_of
from tagwren.power.profile import Profile
from tagwren.power.profile_file import load_profile
from tagwren.tagging.command_scores import TradeOff
from tagwren.tagging.tagger import Tagger


@dataclass(frozen=True)
class Trained:
    """A model and how it scored, as measured on dev data. The scores are None with no dev data.

    `float_score` is that of the weights before they were quantised, and `clipped` counts those
    that were too large for the file. A cascade is trained with rounded weights, so it has neither.
    """

    __module__ = "tagwren"  # So that a pickle names no private module.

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


class BaseTrainer(ABC):
    """A corpus, read and counted once, from which models of any size can be trained."""

    default_limit: Limit
    _dev_digest: str | None

    def __init__(
        self,
        name: str,
        settings: dict[str, Any],
        cycles: int | None,
        ram: int | str | None,
        board: StrPath | Profile,
    ) -> None:
        self._name, self._settings = name, settings
        self._cycles, self._ram = as_int("cycles", cycles, 1), as_bytes("ram", ram)
        self._core = None
        if cycles:
            profile = board if isinstance(board, Profile) else load_profile(board)
            self._core = profile.simulated_core()
            self._settings["board"] = profile.name

    @abstractmethod
    def _learn(self, limit: Limit, report: Report) -> Learned: ...

    def train(self, limit: Limit, progress: Progress = silent) -> Trained:
        """`limit` gives the size. The cycles and the RAM are the trainer's."""
        limit = replace(limit, cycles=self._cycles, ram=self._ram, core=self._core)
        stage = f"Training {self._name}-{limit.name}"
        learned = self._learn(limit, lambda share: progress(stage, int(100 * share), 100))
        if limit.budget and len(learned.data) > limit.budget:
            raise TagwrenError(f"{stage} gave {len(learned.data):,} bytes. Give a larger budget.")
        tagger = Tagger(learned.data)
        limits = {name: value for name, value in vars(limit).items() if isinstance(value, int)}
        return Trained(
            tagger=tagger,
            metric=metric_of(tagger.info),
            dev_score=learned.dev_score,
            float_score=learned.float_score,
            clipped=learned.clipped,
            settings=self._settings | limits | learned.settings,
            dev_digest=self._dev_digest,
            trade_off=learned.curve,
        )
