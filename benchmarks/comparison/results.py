"""What the comparison finds for one system."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """`family` groups the points of the plot. A figure that does not apply is None."""

    name: str
    family: str
    accuracy: float
    bytes: int
    cycles_per_word: float | None = None
    raw_cycles_per_word: float | None = None
    tokens_per_second: float | None = None
