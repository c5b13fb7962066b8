"""What a model may take: features or bytes of file, and perhaps cycles and RAM."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from tagwren.io import TagwrenError
from tagwren.modelfile.linear import LinearModel
from tagwren.modelfile.quantise import quantise
from tagwren.modelfile.tagset import TagSet
from tagwren.modelfile.writer import write_model
from tagwren.power.core import Core
from tagwren.tagging.tagger import Tagger

_BYTES_PER_FEATURE = 6

_Model = TypeVar("_Model")


@dataclass(frozen=True)
class Limit:
    features: int | None = None
    budget: int | None = None
    ram: int | None = None
    """The bytes of workspace on a 32-bit board."""
    cycles: int | None = None
    """The mean for a word, simulated on `core`."""
    core: Core | None = None

    def __post_init__(self) -> None:
        if (self.features is None) == (self.budget is None):
            raise TagwrenError("Give a count of features or a budget in bytes, and not both.")

    @property
    def name(self) -> str:
        """For a file's name: `3000` or `32KB`."""
        if self.budget is None:
            return str(self.features)
        return f"{self.budget}B" if self.budget % 1024 else f"{self.budget // 1024}KB"

    def spare_bytes(self, model: LinearModel, layout: str = "packed") -> int:
        """Roughly the bytes left for features. Refuses a budget that not even the tags fit."""
        if self.budget is None:
            return _BYTES_PER_FEATURE * (self.features or 0)
        return self.spare_after(file_size(bare(model), layout), model.tags)

    def spare_after(self, smallest: int, tags: TagSet) -> int:
        if (self.budget or 0) < smallest:
            raise TagwrenError(
                f"No model of these {len(tags)} tags fits {self.budget:,} bytes. The "
                f"smallest budget that works is {smallest} bytes; a useful model needs a few KB."
            )
        return (self.budget or 0) - smallest

    def first_within_ram(
        self, models: Iterable[_Model], write: Callable[[_Model], bytes]
    ) -> _Model:
        needs = []
        for model in models:
            if self.ram is None:
                return model
            needs.append(Tagger(write(model)).info.ram_bytes)
            if needs[-1] <= self.ram:
                return model
        raise TagwrenError(
            f"No such model runs in {self.ram:,} bytes of RAM. The least that works is "
            f"--ram {min(needs)}."
        )

    def admits(self, model: LinearModel, layout: str = "packed") -> bool:
        if self.budget is None:
            return len(model.features) <= (self.features or 0)
        return file_size(model, layout) <= self.budget


def bare(model: LinearModel) -> LinearModel:
    return replace(model.keeping(np.zeros(len(model.weights), bool)), lexicon=None)


def file_size(model: LinearModel, layout: str = "packed") -> int:
    return len(write_model(quantise(model), layout))
