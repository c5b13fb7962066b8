"""How large a model may be: a count of features, or the bytes of its whole file."""

from dataclasses import dataclass, replace

import numpy as np

from tagwren.io import TagwrenError
from tagwren.modelfile.linear import LinearModel
from tagwren.modelfile.quantise import quantise
from tagwren.modelfile.writer import write_model

_BYTES_PER_FEATURE = 6


@dataclass(frozen=True)
class Limit:
    features: int | None = None
    budget: int | None = None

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
        smallest = file_size(bare(model), layout)
        if self.budget < smallest:
            raise TagwrenError(
                f"No model of these {len(model.tags)} tags fits {self.budget:,} bytes. The "
                f"smallest budget that works is {smallest} bytes; a useful model needs a few KB."
            )
        return self.budget - smallest

    def admits(self, model: LinearModel, layout: str = "packed") -> bool:
        if self.budget is None:
            return len(model.features) <= (self.features or 0)
        return file_size(model, layout) <= self.budget


def bare(model: LinearModel) -> LinearModel:
    return replace(model.keeping(np.zeros(len(model.weights), bool)), lexicon=None)


def file_size(model: LinearModel, layout: str = "packed") -> int:
    return len(write_model(quantise(model), layout))
