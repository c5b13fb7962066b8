"""The shapes in which text travels: labelled, and waiting to be tagged."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Sentence:
    """Tokens with one label each. A token whose label is None serves only as context."""

    tokens: tuple[str, ...]
    labels: tuple[str | None, ...]


@dataclass(frozen=True, slots=True)
class Passage:
    """Tokens to be tagged, with what is needed to write them back as they came."""

    tokens: list[str]
    continues: bool = False
    """The sentence is too long to hold, and goes on in the next passage."""
    text: str | None = None
    """The raw text from the first token to the last."""
    starts: Sequence[int] = ()
    """Where each token starts in `text`."""
    offset: int | None = None
    """Where `text` starts in the input, in characters."""
    conllu: list[str] | None = None
    """The sentence's lines, if it came as CoNLL-U."""
