"""A labelled sentence."""

from collections.abc import Iterable
from dataclasses import dataclass

from tagwren.io import TagwrenError
from tagwren.text.command import Value as Value
from tagwren.text.tokens import as_tokens

LONG_SENTENCE_TOKENS = 150
"""More than this is likely to be several sentences."""


@dataclass(frozen=True, slots=True)
class Sentence:
    """Tokens with one label each. A token whose label is None serves only as context."""

    tokens: tuple[str, ...]
    labels: tuple[str | None, ...]
    intent: str | None = None
    values: tuple[Value | None, ...] = ()
    """Empty, or the value of each span in turn, with None where the corpus gives none."""


def checked_sentences(sentences: Iterable[Sentence]) -> list[Sentence]:
    """A caller's sentences, which may come from a generator or hold arrays, as plain tuples."""
    checked = []
    for number, sentence in enumerate(sentences, 1):
        if not (hasattr(sentence, "tokens") and hasattr(sentence, "labels")):
            raise TypeError(f"Give Sentence(tokens, labels) objects, not {sentence!r:.40}.")
        tokens, labels = tuple(as_tokens(sentence.tokens)), tuple(as_tokens(sentence.labels))  # type: ignore[arg-type]
        if len(tokens) != len(labels):
            raise TagwrenError(
                f"Sentence {number} has {len(tokens)} tokens and {len(labels)} labels. Give one "
                "label per token, with None for an unlabelled one."
            )
        if not all(issubclass(kind, str | None) for kind in set(map(type, labels))):
            raise TypeError(f"A label is a str or None, and sentence {number} has another.")
        intent, values = getattr(sentence, "intent", None), getattr(sentence, "values", ())
        if not isinstance(intent, str | None):
            raise TypeError(f"An intent is a str or None, and sentence {number} has another.")
        values = tuple(values) if isinstance(values, tuple | list) else ()
        checked.append(Sentence(tokens, labels, intent, values))
    return checked
