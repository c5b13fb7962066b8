"""What a model with intents makes of an utterance, beside its tags."""

from typing import NamedTuple

Value = str | int | float


class Answer(NamedTuple):
    intent: str | None
    """None if the utterance was rejected."""
    percent: int
    """The likeliest intent's confidence."""
    values: tuple[Value | None, ...] = ()
    """One for each span in turn. None stands for the span's own text."""


NO_ANSWER = Answer(None, 0)


def as_number(number: int, decimals: int) -> int | float:
    """The runtime's `number` and `decimals` as one number."""
    return number / 10**decimals if decimals else number
