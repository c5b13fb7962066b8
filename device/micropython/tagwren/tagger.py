"""What a program calls: tags for tokens, and words and spans for raw text."""

from .model import CONTRACTIONS, SPANS, ModelFile
from .window import MAX_TOKEN_BYTES, ScoreWindow

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable, Iterator, TypeVar

    Text = TypeVar("Text", str, bytes)


def _characters(data: bytes, start: int, end: int) -> int:
    return sum(data[at] & 0xC0 != 0x80 for at in range(start, end))


class Tagger:
    """Tags with the model in `data`, which is read in place. One thread may use it at a time."""

    def __init__(self, data: "bytes | memoryview") -> None:
        self._model = ModelFile(data)
        self.tags = self._model.tags
        self.crc32 = self._model.crc32

    def numbers(self, tokens: "Iterable[str | bytes]") -> "Iterator[int]":
        """An index into `tags` for each token of one sentence, which may be of any length."""
        if isinstance(tokens, (str, bytes)):
            raise TypeError("A sentence is a list of tokens. For raw text, call words().")
        window = ScoreWindow(self._model)
        for token in tokens:
            yield from window.push(token)
        yield from window.finish()

    def tag(self, tokens: "Iterable[str | bytes]") -> "list[str]":
        """A tag for each token of one sentence."""
        return [self.tags[number] for number in self.numbers(tokens)]

    def words(self, text: "Text") -> "Iterator[tuple[Text, str, int, int]]":
        """(token, tag, start, end) for each token of raw text; text[start:end] is the token."""
        for start, end, number in self._tag_text(text):
            yield text[start:end], self.tags[number], start, end

    def spans(self, text: "Text") -> "Iterator[tuple[Text, str, int, int]]":
        """(words, type, start, end) for each name or slot in raw text."""
        if not self._model.flags & SPANS:
            raise ValueError("This model tags words, not spans: call words().")
        opener = first = last = 0
        for start, end, number in self._tag_text(text):
            if number < self._model.first_inside:
                if opener:
                    yield text[first:last], self.tags[opener][2:], first, last
                opener, first = number, start
            last = end
        if opener:
            yield text[first:last], self.tags[opener][2:], first, last

    def _tag_text(self, text: "str | bytes") -> "Iterator[tuple[int, int, int]]":
        """Each token's start, end and tag. Offsets count characters in a str, else bytes."""
        data = text.encode() if isinstance(text, str) else bytes(text)
        at = characters = 0
        for start, end, number in self._tag_bytes(data):
            if len(data) != len(text):
                first = characters + _characters(data, at, start)
                at, characters = end, first + _characters(data, start, end)
                start, end = first, characters
            yield start, end, number

    def _tag_bytes(self, data: bytes) -> "Iterator[tuple[int, int, int]]":
        from .text import split  # Imported late, to save RAM in programs that only pass tokens.

        waiting: "list[tuple[int, int]]" = []

        def numbers() -> "Iterator[int]":
            window, english = None, bool(self._model.flags & CONTRACTIONS)
            for start, end, opens in split(data, english, self._model.data[4]):  # The version.
                if window and opens:
                    yield from window.finish()
                if not window or opens:
                    window = ScoreWindow(self._model)
                waiting.append((start, end))
                yield from window.push(data[start : min(end, start + MAX_TOKEN_BYTES)])
            if window:
                yield from window.finish()

        for number in numbers():
            start, end = waiting.pop(0)
            yield start, end, number
