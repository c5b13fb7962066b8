"""Training utterances, as runs of words that are outside any slot or fill one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tagwren.corpus.sentence import Sentence
from tagwren.text.command import Value
from tagwren.text.spans import to_spans


class Run(NamedTuple):
    tokens: tuple[str, ...]
    type: int | None = None


class Utterance(NamedTuple):
    runs: Sequence[Run]
    intent: int
    """The model's count of intents stands for none of them."""
    has_slots: bool = True
    """False if some of its tokens are unlabelled, so that it teaches only its intent."""
    added: Sequence[tuple[int, str]] = ()
    """Names that count as listed in this utterance alone, each with its slot."""


class Filled(NamedTuple):
    """A slot in a sentence, over tokens[start:end]."""

    start: int
    end: int
    slot: str
    tokens: tuple[str, ...]
    value: Value | None


def filled_slots(sentence: Sentence) -> Iterator[Filled]:
    spans = to_spans(sentence.labels)
    values = sentence.values if len(sentence.values) == len(spans) else [None] * len(spans)
    for (start, end, slot), value in zip(spans, values, strict=True):
        yield Filled(start, end, slot, sentence.tokens[start:end], value)
