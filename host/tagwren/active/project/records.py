"""What a project keeps: its settings, the sentences it asks about, and the answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tagwren.active.project.store import letters_of
from tagwren.active.selection.costs import with_intent, work_done
from tagwren.active.selection.layout import Layout
from tagwren.active.selection.scheme import UNLABELLED, Scheme, stray_insides, without_clashes
from tagwren.io import TagwrenError

State = Literal["labelled", "skipped", "withdrawn"]


@dataclass(frozen=True)
class Settings:
    learner: str
    strategy: str
    cost: str
    budget_seconds: float | None
    held_out_share: float
    seed: int
    contractions: Literal["english", "none"] | None = None
    """The tokeniser's rules, if the user chose them. Otherwise the pool's tokens show them."""


@dataclass(frozen=True)
class PoolSentence:
    id: int
    tokens: tuple[str, ...]
    held_out: bool
    text: str | None = None
    """As it was written, if the pool's file gave that. `text.offsets` finds tokens in it."""


@dataclass(frozen=True)
class Offer:
    """A sentence to label: the model's tags, its confidence in each, and the tokens asked."""

    sentence: PoolSentence
    tags: tuple[int, ...]
    confidence: tuple[float, ...]
    asked: tuple[bool, ...]
    predicted_seconds: float | None = None
    intents: tuple[int, ...] = ()
    """The model's likeliest, its suggestion first."""
    intent_confidence: float = 0.0

    @property
    def intent(self) -> int | None:
        return self.intents[0] if self.intents else None

    @classmethod
    def blank(cls, sentence: PoolSentence) -> "Offer":
        """The whole sentence, with no suggestions."""
        length = len(sentence.tokens)
        return cls(sentence, (UNLABELLED,) * length, (0.0,) * length, (True,) * length)


@dataclass(frozen=True)
class Answer:
    """One entry in the log. Where `by_person` is false, the tag is the model's or absent."""

    sentence: PoolSentence
    state: State
    tokens: tuple[str, ...]
    tags: tuple[int, ...]
    by_person: tuple[bool, ...]
    seconds: float | None
    predicted_seconds: float | None
    read: float
    decisions: float
    intent: int | None = None
    """Always a person's. In a project with intents, each labelled answer has one."""

    def is_consistent(self, scheme: Scheme) -> bool:
        length, has_intent = len(self.tokens), self.intent is not None
        return (
            letters_of(self.tokens) == letters_of(self.sentence.tokens)
            and len(self.tags) == len(self.by_person) == length
            and max(self.read, self.decisions - has_intent) <= length
            and max(self.tags) < len(scheme.tags)
            and has_intent == (bool(scheme.intents) and self.state == "labelled")
            and self.intent in (None, *range(len(scheme.intents)))
        )

    @property
    def persons_tags(self) -> tuple[int, ...]:
        pairs = zip(self.tags, self.by_person, strict=True)
        return tuple(tag if own else UNLABELLED for tag, own in pairs)

    @property
    def models_tags(self) -> tuple[int, ...]:
        pairs = zip(self.tags, self.by_person, strict=True)
        return tuple(UNLABELLED if own else tag for tag, own in pairs)


def no_labels(sentence: PoolSentence, state: State, seconds: float | None) -> Answer:
    """A skip, or the withdrawal that returns a sentence to the pool."""
    _check_seconds(seconds)
    length = len(sentence.tokens)
    blank = ((UNLABELLED,) * length, (False,) * length)
    return Answer(sentence, state, sentence.tokens, *blank, seconds, None, length, 0)


def labelled(
    sentence: PoolSentence,
    scheme: Scheme,
    *,
    tokens: Sequence[str],
    tags: Sequence[int],
    by_person: Sequence[bool],
    suggested: Sequence[int],
    seconds: float | None,
    predicted_seconds: float | None,
    intent: int | None = None,
    suggested_intent: int | None = None,
) -> Answer:
    """A checked answer, with the work that it took. Tokens may have been split or merged."""
    _check_seconds(seconds)
    _check_seconds(predicted_seconds)
    if letters_of(tokens) != letters_of(sentence.tokens) or not all(map(str.strip, tokens)):
        raise TagwrenError("The text differs from the pool's. Tokens may only be split or merged.")
    if any(token not in sentence.tokens and token.split() != [token] for token in tokens):
        raise TagwrenError("A token that was split or merged cannot hold a space.")
    if not len(tokens) == len(tags) == len(by_person) == len(suggested):
        raise TagwrenError("An answer needs one tag for each token.")
    if not all(UNLABELLED <= tag < len(scheme.tags) for tag in (*tags, *suggested)):
        raise TagwrenError("The answer uses a label that the project does not have.")
    if intent is None and scheme.intents:
        raise TagwrenError("The sentence has no intent. Give it one, or skip it.")
    if intent is not None and not 0 <= intent < len(scheme.intents):
        raise TagwrenError("The answer uses an intent that the project does not have.")
    layout, numbers = Layout([len(tokens)]), np.array(tags)
    own = np.array(by_person) & (numbers != UNLABELLED)
    if not own.any():
        raise TagwrenError("No token has been labelled. Label one, or skip the sentence.")
    if sentence.held_out and not own.all():
        raise TagwrenError("This sentence is held out for scoring, so every token needs a label.")
    if scheme.spans:
        numbers = without_clashes(numbers, own, layout)
        if (stray := stray_insides(numbers, layout)).any():
            at = int(stray.argmax())
            raise TagwrenError(f"{scheme.tags[numbers[at]]} on {tokens[at]!r} continues no span.")
    work = work_done(numbers, np.array(suggested), own, layout, scheme.spans)
    if scheme.intents:
        work = with_intent(work, np.array([intent != suggested_intent], float), layout)
    content = tuple(tokens), tuple(numbers.tolist()), tuple(own.tolist())
    counts = float(work.read[0]), float(work.decisions[0])
    return Answer(sentence, "labelled", *content, seconds, predicted_seconds, *counts, intent)


def _check_seconds(seconds: float | None) -> None:
    if seconds is not None and not 0 <= seconds < math.inf:
        raise TagwrenError(f"{seconds} is not a time in seconds.")
