"""Feeding the runtime tokens, and collecting the tags that it has settled."""

import ctypes
import threading
from array import array
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple

from tagwren.text.command import Answer, Value, as_number
from tagwren.text.tokens import join_tokens
from tagwren.toolchain.native import FoundSlot, aligned_buffer, library

_TEXT, _NAME, _NUMBER = range(3)  # A tw_value_kind.


class Percents(NamedTuple):
    """A sentence's tags, any confidence in each word and each span, and any intent and values."""

    tags: list[str]
    words: bytes | None
    spans: bytes | None
    answer: Answer | None = None


class Stream:
    """Tags sentences of any length in bounded memory, a token at a time."""

    def __init__(self, model: Any, names: Sequence[str], intents: Sequence[str] = ()) -> None:
        self._model, self._names, self._waiting = model, names, 0
        self._lock = threading.Lock()  # The C runs without the GIL.
        self.session = aligned_buffer(library().twh_session_bytes(model))
        library().twh_start(self.session, model)
        self.handle = ctypes.c_void_p.from_buffer(self.session)  # Its tw_tagger.
        self._intents = intents

    def push(self, token: str) -> list[str]:
        """Adds a token, and gives the tags of those that are now settled."""
        return self.feed([[token]], finish=False)

    def end_sentence(self) -> list[str]:
        """Gives the sentence's remaining tags."""
        return self.feed([], finish=True)

    def feed_with_percents(self, tokens: Sequence[str]) -> Percents:
        """A version 2 model's tags for one sentence, and its confidence in each word and span.

        The stream must be new, and is not to be used again.
        """
        words, spans = (ctypes.create_string_buffer(len(tokens)) for _ in range(2))
        library().twh_keep_confidences(self.session, words, spans)
        tags = self.feed([tokens], finish=True)
        count = sum(tag.startswith("B-") for tag in tags)
        return Percents(
            tags, words.raw, spans.raw[:count], self.answer() if self._intents else None
        )

    def answer(self) -> Answer:
        """For the last utterance that had a token."""
        intent, slot, values = library().tw_intent(self.handle), FoundSlot(), list[Value | None]()
        while library().tw_get_slot(self.handle, len(values), slot):
            name = slot.name.decode(errors="replace") if slot.kind == _NAME else None
            values.append(as_number(slot.number, slot.decimals) if slot.kind == _NUMBER else name)
        percent = library().tw_intent_confidence(self.handle)
        return Answer(self._intents[intent] if intent >= 0 else None, percent, tuple(values))

    def feed(self, sentences: Sequence[Sequence[str]], finish: bool) -> list[str]:
        """One flat list of the tags now settled. The last sentence stays open unless `finish`."""
        lengths = array("I", map(len, sentences))
        count = sum(lengths)
        text, separator = join_tokens(sentences, count)
        with self._lock:
            tags = ctypes.create_string_buffer(self._waiting + count)
            settled = library().twh_feed(
                self.session, text, separator, lengths.buffer_info()[0], len(lengths), finish, tags
            )
            self._waiting += count - settled
        # Twice as quick as a loop. The two extra items make sure that it gives a tuple.
        return list(itemgetter(*tags.raw[:settled], 0, 0)(self._names))[:-2]
