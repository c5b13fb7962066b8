"""What a program calls: tags for tokens, words and spans for raw text, and whole commands."""

from .chars import MAX_TOKEN_BYTES
from .model import CONTRACTIONS, END_OF_SPAN, INTENTS, SPANS
from .opening import open_model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterable, Iterator


def _characters(data: bytes, start: int, end: int) -> int:
    return sum(data[at] & 0xC0 != 0x80 for at in range(start, end))


def split_for(model: "Any", data: bytes) -> "Iterator[tuple[int, int, bool]]":
    """Splitters are imported late, to save RAM in programs that only pass tokens."""
    if model.flags & INTENTS:
        from .commands_text import split_commands

        return split_commands(data)
    from .text import split

    return split(data, bool(model.flags & CONTRACTIONS), model.data[4])


def tag_bytes(model: "Any", new_decoder: "Any", data: bytes) -> "Iterator[tuple[int, int, int]]":
    """Each event of a raw text, after its token's start and end."""
    waiting: "list[tuple[int, int]]" = []

    def events() -> "Iterator[int]":
        decoder: "Any" = None
        for start, end, opens in split_for(model, data):
            if decoder and opens:
                yield from decoder.finish()
            if not decoder or opens:
                decoder = new_decoder(model)
            waiting.append((start, end))
            yield from decoder.push(data[start : min(end, start + MAX_TOKEN_BYTES)])
        if decoder:
            yield from decoder.finish()

    end = 0
    for event in events():
        start, end = (end, end) if event & 255 == END_OF_SPAN else waiting.pop(0)
        yield start, end, event


class Tagger:
    """Tags with the model in `data`, which is read in place. One thread may use it at a time.

    With `confidence`, each result gains the chance in percent that it is right, which is None for
    a model of format version 1.
    """

    def __init__(self, data: "bytes | memoryview") -> None:
        self._model, self._decoder = open_model(data)
        self._version = self._model.data[4]
        self.tags: "list[str]" = self._model.tags
        self.crc32: int = self._model.crc32
        self.intents: "list[str]" = self._model.intents if self._model.flags & INTENTS else []

    def numbers(
        self, tokens: "Iterable[str | bytes]", *, confidence: bool = False
    ) -> "Iterator[Any]":
        """An index into `tags` for each token of one sentence, which may be of any length."""
        if isinstance(tokens, (str, bytes)):
            raise TypeError("A sentence is a list of tokens. For raw text, call words().")
        for event in self._decode(tokens):
            if event & 255 != END_OF_SPAN:
                yield (event & 255, self._percent(event)) if confidence else event & 255

    def tag(self, tokens: "Iterable[str | bytes]", *, confidence: bool = False) -> "list[Any]":
        """A tag for each token of one sentence."""
        if confidence:
            return [(self.tags[n], percent) for n, percent in self.numbers(tokens, confidence=True)]
        return [self.tags[number] for number in self.numbers(tokens)]

    def words(self, text: "str | bytes", *, confidence: bool = False) -> "Iterator[Any]":
        """(token, tag, start, end) for each token of raw text; text[start:end] is the token."""
        for start, end, event in self._tag_text(text):
            if event & 255 != END_OF_SPAN:
                word = text[start:end], self.tags[event & 255], start, end, self._percent(event)
                yield word if confidence else word[:4]

    def spans(self, text: "str | bytes", *, confidence: bool = False) -> "Iterator[Any]":
        """(words, type, start, end) for each name or slot in raw text."""
        if not self._model.flags & SPANS:
            raise ValueError("This model tags words, not spans: call words().")
        opener = first = last = 0
        percent, fields = None, 5 if confidence else 4
        for start, end, event in self._tag_text(text):
            number = event & 255
            if number == END_OF_SPAN:
                percent = event >> 8
                continue
            if number < self._model.first_inside:
                if opener:
                    yield (text[first:last], self.tags[opener][2:], first, last, percent)[:fields]
                opener, first = number, start
            last = end
        if opener:
            yield (text[first:last], self.tags[opener][2:], first, last, percent)[:fields]

    def understand(self, utterance: "str | bytes | list[Any]") -> "Any":
        """(intent, confidence, slots) for all of a raw text, or for a list of tokens.

        The intent is None if it is rejected. Each slot is (type, value, text, confidence).
        """
        model = self._with_intents()
        from .commands_answer import understand

        return understand(model, utterance)

    def add_name(self, slot: str, spoken: "str | bytes", value: "Any" = None) -> None:
        """Adds a name to this tagger's list for a slot. With a `value`, it is a synonym."""
        self._with_intents().add_name(slot, spoken, spoken if value is None else value)

    @property
    def threshold(self) -> int:
        """Utterances whose confidence is below this percentage are rejected."""
        return int(self._with_intents().threshold)

    @threshold.setter
    def threshold(self, percent: int) -> None:
        if not isinstance(percent, int) or not 0 <= percent <= 100:
            raise ValueError("A threshold is a whole percentage, from 0 to 100.")
        self._with_intents().threshold = percent

    def _with_intents(self) -> "Any":
        if not self.intents:
            raise ValueError("This model has no intents. Train one with --intents.")
        return self._model

    def _percent(self, event: int) -> "int | None":
        return event >> 8 if self._version > 1 else None

    def _decode(self, tokens: "Iterable[str | bytes]") -> "Iterator[int]":
        decoder = self._decoder(self._model)
        for token in tokens:
            yield from decoder.push(token)
        yield from decoder.finish()

    def _tag_text(self, text: "str | bytes") -> "Iterator[tuple[int, int, int]]":
        """Each event, after its token's start and end: in characters for a str, else in bytes."""
        data = text.encode() if isinstance(text, str) else bytes(text)
        at = characters = 0
        for start, end, event in tag_bytes(self._model, self._decoder, data):
            if len(data) != len(text):
                first = characters + _characters(data, at, start)
                at, characters = end, first + _characters(data, start, end)
                start, end = first, characters
            yield start, end, event
