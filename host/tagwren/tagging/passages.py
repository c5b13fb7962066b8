"""Tagging a stream of passages, on the host or on a board."""

import itertools
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tagwren.tagging.stream import Percents
from tagwren.tagging.tagger import Tagger
from tagwren.text.command import NO_ANSWER, Answer
from tagwren.text.passage import Passage
from tagwren.text.spans import OUTSIDE

TagMany = Callable[[Sequence[Sequence[str]]], list[list[str]]]
"""Tags sentences somewhere else, such as on a board."""

_log = logging.getLogger(__name__)


class Tagged(NamedTuple):
    passage: Passage
    tags: Sequence[str]
    confidence: Sequence[float] | None = None
    span_confidence: Sequence[float] | None = None
    answer: Answer | None = None


def _from_percents(passage: Passage, found: Percents) -> Tagged:
    percents = found.words, found.spans
    words, spans = (None if some is None else [n / 100 for n in some] for some in percents)
    return Tagged(passage, found.tags, words, spans, found.answer)


def rules_of(tagger: Tagger) -> dict[str, Any]:
    """The keywords with which `read_passages` and `tokenise` split raw text for this model."""
    return {"contractions": tagger.info.contractions, "format_version": tagger.info.format_version}


def tag_passages(
    tagger: Tagger, passages: Iterable[Passage], *, confidence: bool = False
) -> Iterator[Tagged]:
    """Tags each sentence as it comes. One in parts is tagged as a whole, without confidence."""
    remaining = iter(passages)
    for passage in remaining:
        if passage.continues:
            yield from _tag_parts(tagger, itertools.chain([passage], remaining))
        elif tagger.info.intents or (confidence and tagger.info.format_version > 1):
            yield _from_percents(passage, tagger.stream().feed_with_percents(passage.tokens))
        elif confidence:
            yield Tagged(passage, *tagger.tag_with_confidence(passage.tokens))
        else:
            yield Tagged(passage, tagger.tag(passage.tokens))


def _tag_parts(tagger: Tagger, passages: Iterable[Passage]) -> Iterator[Tagged]:
    """Takes passages up to the end of one sentence."""
    stream = tagger.stream()
    waiting: deque[Passage] = deque()
    tags: list[str] = []
    answer = NO_ANSWER if tagger.info.intents else None  # It is too long for a command.

    def decided() -> Iterator[Tagged]:
        while waiting and len(tags) >= (count := len(waiting[0].tokens)):
            yield Tagged(waiting.popleft(), tags[:count], answer=answer)
            del tags[:count]

    for passage in passages:
        waiting.append(passage)
        tags += stream.feed([passage.tokens], finish=False)
        if not passage.continues:
            break
        yield from decided()
    tags += stream.end_sentence()
    yield from decided()


def tag_passages_with(
    tag_many: Callable[[Sequence[Sequence[str]]], list[Percents]],
    passages: Iterable[Passage],
    batch: int,
) -> Iterator[Tagged]:
    """Sends `batch` passages at a time. Each part of a very long sentence is tagged alone.

    Parts have no confidence, as on the host.
    """
    remaining = iter(passages)
    warned = continued = False
    while group := list(itertools.islice(remaining, batch)):
        if not warned and (warned := any(passage.continues for passage in group)):
            _log.warning("A very long sentence goes to the board in parts, each tagged alone.")
        for passage, found in zip(group, tag_many([p.tokens for p in group]), strict=True):
            is_part, continued = continued or passage.continues, passage.continues
            if is_part and found.answer:
                yield Tagged(passage, [OUTSIDE] * len(found.tags), answer=NO_ANSWER)
            else:
                yield Tagged(passage, found.tags) if is_part else _from_percents(passage, found)
