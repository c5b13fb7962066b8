"""A sentence as it is written to a file, and as it is read back."""

from dataclasses import dataclass

from tagwren.active.project.records import PoolSentence

Labels = tuple[str | None, ...]

ASKED = "?"


@dataclass(frozen=True)
class Outgoing:
    sid: str
    sentence: PoolSentence
    tokens: tuple[str, ...]
    labels: Labels
    """A person's."""
    suggestions: Labels
    """The model's."""
    asked: tuple[bool, ...]
    """The tokens that await an answer."""
    seconds: float | None = None
    revision: int | None = None
    """In an export, which of the sentence's answers this is, from 1."""
    intent: str | None = None
    """A person's, or `ASKED`. None in a project without intents."""
    suggested_intent: str | None = None

    @property
    def text(self) -> str:
        return self.sentence.text or " ".join(self.sentence.tokens)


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
    revision: int | None = None
    intent: str | None = None
