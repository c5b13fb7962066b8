"""Tagging on the host, with the same C that runs on the boards."""

import ctypes
from collections.abc import Iterable, Mapping
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple

from tagwren.io import TagwrenError
from tagwren.modelfile import header
from tagwren.modelfile.cascade.facts import describe_cascade
from tagwren.modelfile.commands import extending
from tagwren.modelfile.commands.facts import describe_commands
from tagwren.modelfile.header import ModelInfo
from tagwren.tagging.stream import Stream
from tagwren.text.command import NO_ANSWER, Value
from tagwren.text.spans import to_spans
from tagwren.text.tokeniser import tokenise
from tagwren.text.tokens import as_tokens, encode_token
from tagwren.toolchain.native import aligned_buffer, library

_SENTENCES_PER_CALL = 2048
_UNREAD, _UNKNOWN, _KNOWN = range(3)  # From twh_look_up_word.
_REFUSALS = {
    1: "is not a Tagwren model. Give a .twm file, as `tagwren train` writes",
    2: "has a format version, or a required section, that this Tagwren cannot read. It is damaged, "
    "or Tagwren needs upgrading",
    3: "is cut short. Copy or train it again",
    4: "is damaged: its checksum is wrong. Copy or train it again",
    5: "is malformed: its checksum is right, but its tables are not. Train it again",
}


class ModelError(TagwrenError):
    """A model file that cannot be used."""


class FoundSpan(NamedTuple):
    """A name or slot over tokens[start:end]."""

    start: int
    end: int
    type: str
    confidence: float | None
    """The chance that its type and both its ends are right; None for a version 1 model."""


class Slot(NamedTuple):
    type: str
    value: Value
    """A listed name's canonical form, a number, or else `text`."""
    text: str
    confidence: float


class Command(NamedTuple):
    intent: str | None
    """None if the utterance was rejected. Then there are no slots."""
    confidence: float
    slots: list[Slot]


def as_percent(threshold: float) -> int:
    if not 0 <= threshold <= 1:
        raise TagwrenError(f"A threshold is from 0 to 100%, and {threshold:.0%} is not.")
    return round(100 * threshold)


class Tagger:
    """An opened model. It may be shared between threads, and releases the GIL while it tags."""

    __module__ = "tagwren"  # So that a pickle names no private module.

    def __init__(self, data: bytes, name: str = "") -> None:
        self.name, data = name, memoryview(data).tobytes()
        self._model = aligned_buffer(len(data))
        ctypes.memmove(self._model, data, len(data))
        status = library().tw_model_open(ctypes.byref(ctypes.c_void_p()), self._model, len(data))
        if status:
            reason = _REFUSALS[status] if data else "is empty. Copy or train it again"
            raise ModelError(f"{name or 'The model'} {reason}.")
        describe = header.describe if header.version_of(data) == 1 else describe_cascade
        describe = describe_commands if header.has_intents(data) else describe
        self.info: ModelInfo = describe(data, library().twh_board_ram_bytes(self._model))
        self.data = data[: self.info.bytes]
        self.tags = self.info.tags
        self._reader = self.stream()  # Only for looking words up.

    def __reduce__(self) -> tuple[type, tuple[bytes, str]]:
        return Tagger, (self.data, self.name)

    def tag(self, tokens: Iterable[str]) -> list[str]:
        """One tag name for each token of a sentence."""
        return self.tag_many([tokens])[0]

    def tag_many(self, sentences: Iterable[Iterable[str]]) -> list[list[str]]:
        """The tags of each sentence. Much quicker than calling `tag` on each."""
        stream, remaining = self.stream(), map(as_tokens, sentences)
        tagged: list[list[str]] = []
        while batch := list(islice(remaining, _SENTENCES_PER_CALL)):
            tags = stream.feed(batch, finish=True)
            edges = accumulate(map(len, batch), initial=0)
            tagged += [tags[start:end] for start, end in pairwise(edges)]
        return tagged

    def stream(self) -> Stream:
        return Stream(self._model, self.tags, self.info.intents)

    def tag_with_confidence(self, tokens: Iterable[str]) -> tuple[list[str], list[float]]:
        """The tags, and the model's probability for each. Tokens that it does not read get 1."""
        if self.info.format_version > 1:
            found = self.stream().feed_with_percents(as_tokens(tokens))
            return found.tags, [percent / 100 for percent in found.words or b""]
        from tagwren.tagging.confidence import tag_with_confidence

        tokens, speech = as_tokens(tokens), self.info.normalise == "speech"
        read = [self._look_up(token) != _UNREAD for token in tokens] if speech else None
        return tag_with_confidence(self._model, self.data, self.tags, tokens, read)

    def spans(self, tokens: Iterable[str]) -> list[FoundSpan]:
        """The names or slots in one sentence."""
        if not self.info.spans:
            raise TagwrenError(f"{self.name or 'The model'} tags words, not spans. Call `tag`.")
        if self.info.format_version == 1:
            return [FoundSpan(*span, None) for span in to_spans(self.tag(tokens))]
        found = self.stream().feed_with_percents(as_tokens(tokens))
        pairs = zip(to_spans(found.tags), found.spans or b"", strict=False)
        return [FoundSpan(*span, percent / 100) for span, percent in pairs]

    def understand(self, text: str) -> Command:
        """The intent, slots and values of one utterance, from a model with intents."""
        self._require_intents()
        tokens = list(chain.from_iterable(tokenise(text, "commands", format_version=2)))
        found = self.stream().feed_with_percents([token.text for token in tokens])
        intent, percent, values = found.answer or NO_ANSWER
        slots = []
        for span, value, sure in zip(
            to_spans(found.tags), values, found.spans or b"", strict=False
        ):
            said = text[tokens[span.start].start : tokens[span.end - 1].end]
            slots.append(Slot(span.type, said if value is None else value, said, sure / 100))
        return Command(intent, percent / 100, slots)

    def with_names(self, slot: str, names: Iterable[str | tuple[str, Value]]) -> "Tagger":
        """A copy that knows more names. A pair is a synonym and its canonical form."""
        self._require_intents()
        if isinstance(names, str):
            raise TypeError("Give a list of names, not one string.")
        names = names.items() if isinstance(names, Mapping) else names
        pairs = [(name, name) if isinstance(name, str) else name for name in names]
        return Tagger(extending.with_names(self.data, slot, pairs), self.name)

    def with_threshold(self, threshold: float) -> "Tagger":
        """A copy that rejects below this confidence, from 0 to 1."""
        self._require_intents()
        return Tagger(extending.with_threshold(self.data, as_percent(threshold)), self.name)

    def _require_intents(self) -> None:
        if not self.info.intents:
            raise TagwrenError(f"{self.name or 'The model'} has no intents. Train with --intents.")

    def knows(self, token: str) -> bool:
        """Whether the model holds anything for this exact word."""
        return self._look_up(token) == _KNOWN

    def _look_up(self, token: str) -> int:
        encoded = encode_token(token)
        return library().twh_look_up_word(self._reader.session, encoded, len(encoded))
