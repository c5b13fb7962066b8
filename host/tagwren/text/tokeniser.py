"""Sentences and tokens from raw text, by the same C that splits it on a board."""

import ctypes
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tagwren.io import TagwrenError
from tagwren.io.textfile import MAX_LINE_CHARACTERS
from tagwren.text.passage import MAX_SENTENCE_TOKENS, Passage
from tagwren.toolchain.native import aligned_buffer, library

_FEED_CHARACTERS = 1 << 14
_OFFSET_MASK = 0xFFFFFFFF
_FLAGS = {"english": 2, "none": 0, "commands": 16}  # As in a model's header.


class Token(NamedTuple):
    """The characters of the text from `start` up to, but not including, `end`."""

    text: str
    start: int
    end: int


class Rules(NamedTuple):
    """The two facts of a model that decide how raw text is split for it."""

    contractions: str
    format_version: int = 1


COMMAND_RULES = Rules("commands", 2)
"""For a model with intents. Only a line break ends a sentence."""


def tokenise(
    text: str, contractions: str = "english", *, format_version: int = 1
) -> list[list[Token]]:
    """Each sentence's tokens. The other arguments are a model's, as `Tagger.info` names them."""
    if not isinstance(text, str):
        raise TypeError(f"The text must be a str, not {type(text).__name__}.")
    sentences: list[list[Token]] = []
    continued = False
    for passage in split_text([text], contractions, format_version):
        if not continued:
            sentences.append([])
        offset = passage.offset or 0
        sentences[-1] += [
            Token(token, offset + start, offset + start + len(token))
            for token, start in zip(passage.tokens, passage.starts, strict=True)
        ]
        continued = passage.continues
    return sentences


def split_words(text: str, contractions: str, format_version: int = 1) -> list[str]:
    """The tokens of a stretch of text that need not end a sentence."""
    parts = split_text([text], contractions, format_version)
    return [token for part in parts for token in part.tokens]


def split_text(
    pieces: Iterable[str], contractions: str, format_version: int = 1
) -> Iterator[Passage]:
    """Streams the sentences of a text that comes in pieces, in bounded memory."""
    if contractions not in _FLAGS:
        raise TagwrenError(f"Contractions are english, none or commands, not {contractions!r}.")
    if format_version not in (1, 2):
        raise TagwrenError(f"The format version is 1 or 2, not {format_version!r}.")
    builder = _PassageBuilder(_FLAGS[contractions], format_version)
    for piece in pieces:
        for start in range(0, len(piece), _FEED_CHARACTERS):
            yield from builder.feed(piece[start : start + _FEED_CHARACTERS])
    yield from builder.feed("\n")


class _PassageBuilder:
    """Turns the tokeniser's byte offsets back into text and offsets in characters."""

    def __init__(self, flags: int, format_version: int) -> None:
        self._state = aligned_buffer(library().twh_text_size())
        library().twh_text_start(self._state, flags, format_version)
        self._unread = bytearray()  # All that follows the last token reported.
        self._unread_offset = 0  # In the tokeniser's bytes.
        self._characters = 0  # Before the unread bytes.
        self._parts: list[str] = []
        self._tokens: list[str] = []
        self._starts: list[int] = []
        self._offset = 0

    def feed(self, text: str) -> Iterator[Passage]:
        data = text.encode("utf-8", "surrogatepass")
        self._unread += data
        yield from self._collect(data)
        if len(self._unread) > MAX_LINE_CHARACTERS:
            # A token or a gap with no end. Break it here, with a space that is not in the text.
            yield from self._collect(b" ")
            if self._tokens and self._unread:
                yield from self._collect(b"\n")
                self._unread_offset += 1
            self._characters += len(self._unread.decode("utf-8", "surrogatepass"))
            self._unread_offset += len(self._unread) + 1
            self._unread.clear()

    def _collect(self, data: bytes) -> Iterator[Passage]:
        out = (ctypes.c_uint32 * (4 * (len(data) + ctypes.sizeof(self._state))))()
        events = out[: library().twh_text_feed(self._state, data, len(data), out)]
        unread, done = self._unread, 0
        for offset, length in zip(events[::2], events[1::2], strict=True):
            if not length:
                yield self._take(continues=False)
                continue
            if len(self._tokens) >= MAX_SENTENCE_TOKENS or (
                self._tokens and self._characters - self._offset > MAX_LINE_CHARACTERS
            ):
                yield self._take(continues=True)
            start = (offset - self._unread_offset) & _OFFSET_MASK
            gap = unread[done:start].decode("utf-8", "surrogatepass")
            done = start + length
            token = unread[start:done].decode("utf-8", "surrogatepass")
            self._characters += len(gap)
            if self._tokens:
                self._parts.append(gap)
            else:
                self._offset = self._characters
            self._parts.append(token)
            self._tokens.append(token)
            self._starts.append(self._characters - self._offset)
            self._characters += len(token)
        del unread[:done]
        self._unread_offset += done

    def _take(self, continues: bool) -> Passage:
        passage = Passage(self._tokens, continues, "".join(self._parts), self._starts, self._offset)
        self._parts, self._tokens, self._starts = [], [], []
        return passage
