"""What every learner yields: a bias for each tag, and a sparse row of weights for each feature."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tagwren.modelfile.tagset import TagSet
from tagwren.modelfile.templates import Template

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
Values = NDArray[np.uint32]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Features:
    """Pairs of a template's index and a value, with each one's count in training."""

    template: Indices
    value: Values
    count: Indices

    def __len__(self) -> int:
        return len(self.value)

    def take(self, chosen: Indices | Mask) -> "Features":
        return Features(self.template[chosen], self.value[chosen], self.count[chosen])


@dataclass(frozen=True)
class Weights:
    """Triples of a feature, a tag and a weight in nats, ordered by feature."""

    feature: Indices
    tag: NDArray[np.uint8]
    value: Floats

    def __len__(self) -> int:
        return len(self.value)

    def take(self, chosen: Indices | Mask) -> "Weights":
        return Weights(self.feature[chosen], self.tag[chosen], self.value[chosen])


@dataclass(frozen=True)
class Lexicon:
    """Known words, sorted by hash, each with a class that it shares with words tagged alike."""

    words: Values
    classes: NDArray[np.uint8]
    counts: Indices
    affix_below: int


@dataclass(frozen=True)
class Beam:
    """Viterbi's limits: paths kept, nats behind the best, and tokens until a tag is settled."""

    width: int = 16
    margin: float = 8.0
    lookahead: int = 7


@dataclass(frozen=True)
class Metadata:
    """What trained the model and on which column, and how text becomes its tokens."""

    learner: str = "nb"
    label: str = ""
    speech: bool = False
    contractions: bool = True
    filler_tag: int = 0


@dataclass(frozen=True)
class LinearModel:
    """`features` are in ranked order. With a `beam`, the `tag[-1]` features are transitions.

    A `narrow` model is stored with 4-bit weights and 12-bit fingerprints, not 8 and 16. Scores
    divided by `temperature` are calibrated.
    """

    tags: TagSet
    templates: tuple[Template, ...]
    features: Features
    weights: Weights
    bias: Floats
    lexicon: Lexicon | None = None
    beam: Beam | None = None
    metadata: Metadata = field(default_factory=Metadata)
    narrow: bool = False
    temperature: float = 1.0

    def keeping(self, kept: Mask) -> Self:
        """The model with only those weights, and only the features that still have one."""
        weights = self.weights.take(kept)
        used = np.zeros(len(self.features), bool)
        used[weights.feature] = True
        renumbered = (np.cumsum(used) - 1)[weights.feature]
        return replace(
            self, features=self.features.take(used), weights=replace(weights, feature=renumbered)
        )

    def with_values(self, values: NDArray[np.floating]) -> Self:
        return replace(self, weights=replace(self.weights, value=values.astype(np.float32)))
