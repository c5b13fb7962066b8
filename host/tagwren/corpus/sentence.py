"""The one shape in which labelled text travels."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Sentence:
    """Tokens with one label each. A token whose label is None serves only as context."""

    tokens: tuple[str, ...]
    labels: tuple[str | None, ...]
