"""Reading a board's replies for a model with intents: each utterance's tags, intent and values."""

import struct
from collections.abc import Sequence

from tagwren.boards import protocol
from tagwren.modelfile.header import ModelInfo
from tagwren.tagging.stream import Percents
from tagwren.text.command import NO_ANSWER, Answer, Value, as_number

_PAIR = struct.Struct("BB")
_NUMBER = struct.Struct("<iB")


class _Unfinished(Exception):
    """More of the utterance's bytes are still to come."""


class _Invalid(Exception):
    """The bytes are no answer of this model."""


class Answers:
    def __init__(self, info: ModelInfo, lengths: Sequence[int]) -> None:
        self._info, self._lengths, self._at = info, lengths, 0
        self.found: list[Percents] = []
        self.unfinished = bytearray()
        """What has come for the utterance after those."""
        self.add(b"")

    def add(self, reply: bytes) -> bool:
        """Takes the next bytes, which may stop anywhere. Returns whether they make sense."""
        self.unfinished += reply
        try:
            while len(self.found) < len(self._lengths):
                self._at = 0
                self.found.append(self._utterance(self._lengths[len(self.found)]))
                del self.unfinished[: self._at]
        except _Unfinished:
            return True
        except _Invalid:
            return False
        return not self.unfinished

    def _take(self, count: int) -> bytes:
        self._at += count
        if self._at > len(self.unfinished):
            raise _Unfinished
        return bytes(self.unfinished[self._at - count : self._at])

    def _utterance(self, length: int) -> Percents:
        if not length:  # It is never sent.
            return Percents([], b"", b"", NO_ANSWER)
        pairs, intents = self._take(_PAIR.size * length), self._info.intents
        number, percent = self._take(_PAIR.size)
        if max(pairs[::2]) >= len(self._info.tags) or len(intents) <= number < protocol.NO_INTENT:
            raise _Invalid
        tags = [self._info.tags[tag] for tag in pairs[::2]]
        spans, values = bytearray(), []
        for _ in range(sum(0 < tag <= len(self._info.tags) // 2 for tag in pairs[::2])):
            kind, sure = self._take(_PAIR.size)
            spans.append(sure)
            values.append(self._value(kind))
        if self._take(1)[0] != protocol.END_OF_ANSWER:
            raise _Invalid
        intent = None if number == protocol.NO_INTENT else intents[number]
        return Percents(tags, pairs[1::2], bytes(spans), Answer(intent, percent, tuple(values)))

    def _value(self, kind: int) -> Value | None:
        if kind == protocol.VALUE_TEXT:
            return None
        if kind == protocol.VALUE_NUMBER:
            return as_number(*_NUMBER.unpack(self._take(_NUMBER.size)))
        # A name lies within the model, so a longer one would never end.
        end = self.unfinished.find(0, self._at)
        if kind != protocol.VALUE_NAME or (
            end < 0 and len(self.unfinished) - self._at > self._info.bytes
        ):
            raise _Invalid
        if end < 0:
            raise _Unfinished
        return self._take(end + 1 - self._at)[:-1].decode(errors="replace")
