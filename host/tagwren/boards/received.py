"""Sorting a board's replies into sentences: tags, and any confidences of words and spans."""

import bisect
import itertools
from collections.abc import Iterable, Iterator

from tagwren.boards.protocol import END_OF_SPAN


class Received:
    def __init__(self, lengths: Iterable[int], confidence: bool) -> None:
        self._bounds = [0, *itertools.accumulate(lengths)]
        self._confidence = confidence
        self.total = self._bounds[-1]
        self.tags, self._words = bytearray(), bytearray()
        self._spans: dict[int, int] = {}  # By the word before, which is in the span's sentence.

    def add(self, reply: bytes) -> None:
        """Takes a byte for each tag or, with confidence, a pair for each word and span."""
        if not self._confidence:
            self.tags += reply
            return
        for tag, percent in zip(reply[::2], reply[1::2], strict=True):
            if tag == END_OF_SPAN:
                self._spans[len(self.tags) - 1] = percent
            else:
                self.tags.append(tag)
                self._words.append(percent)

    def sentences_done(self) -> int:
        return bisect.bisect_right(self._bounds, len(self.tags)) - 1

    def drop_unfinished(self) -> None:
        kept = self._bounds[self.sentences_done()]
        del self.tags[kept:], self._words[kept:]
        self._spans = {word: percent for word, percent in self._spans.items() if word < kept}

    def sentences(self) -> Iterator[tuple[bytes, bytes, bytes]]:
        """Each sentence's tags, its words' percentages and its spans'."""
        for start, end in itertools.pairwise(self._bounds):
            spans = bytes(self._spans[word] for word in range(start, end) if word in self._spans)
            yield bytes(self.tags[start:end]), bytes(self._words[start:end]), spans
