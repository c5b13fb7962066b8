"""Tagging a stream of passages, on the host or on a board."""

import itertools
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tagwren.tagging.tagger import Tagger
from tagwren.text.passage import Passage

TagMany = Callable[[Sequence[Sequence[str]]], list[list[str]]]
"""Tags sentences somewhere else, such as on a board."""

_log = logging.getLogger(__name__)


class Tagged(NamedTuple):
    passage: Passage
    tags: Sequence[str]
    confidence: Sequence[float] | None = None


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
        elif confidence:
            yield Tagged(passage, *tagger.tag_with_confidence(passage.tokens))
        else:
            yield Tagged(passage, tagger.tag(passage.tokens))


def _tag_parts(tagger: Tagger, passages: Iterable[Passage]) -> Iterator[Tagged]:
    """Takes passages up to the end of one sentence."""
    stream = tagger.stream()
    waiting: deque[Passage] = deque()
    tags: list[str] = []

    def decided() -> Iterator[Tagged]:
        while waiting and len(tags) >= (count := len(waiting[0].tokens)):
            yield Tagged(waiting.popleft(), tags[:count])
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
    tag_many: TagMany, passages: Iterable[Passage], batch: int
) -> Iterator[Tagged]:
    """Sends `batch` passages at a time. Each part of a very long sentence is tagged alone."""
    remaining = iter(passages)
    warned = False
    while group := list(itertools.islice(remaining, batch)):
        if not warned and (warned := any(passage.continues for passage in group)):
            _log.warning("A very long sentence goes to the board in parts, each tagged alone.")
        yield from map(Tagged, group, tag_many([passage.tokens for passage in group]))
