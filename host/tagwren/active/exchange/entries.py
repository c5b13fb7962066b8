"""A sentence as it is written to a file, and as it is read back."""

from dataclasses import dataclass

Labels = tuple[str | None, ...]


@dataclass(frozen=True)
class Outgoing:
    sid: str
    tokens: tuple[str, ...]
    labels: Labels
    """A person's."""
    suggestions: Labels
    """The model's."""
    asked: tuple[bool, ...]
    """The tokens that await an answer."""
    held_out: bool
    seconds: float | None = None


@dataclass(frozen=True)
class Incoming:
    place: str
    """The file, and the line or task."""
    sid: str | None
    tokens: tuple[str, ...]
    labels: Labels
    places: tuple[str, ...]
    """The place of each label."""
    seconds: float | None
    skipped: bool = False
