"""Tagging on the host, with the same C that runs on the boards."""

import ctypes
import unicodedata
from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, islice, pairwise
from typing import Any

from tagwren.errors import TagwrenError
from tagwren.modelfile import header
from tagwren.modelfile.header import MAX_TOKEN_BYTES, ModelInfo
from tagwren.modelfile.runtime import KNOWN, UNREAD, aligned_buffer, runtime

_SENTENCES_A_CALL = 2048
# Normalising a long run of marks takes quadratic time, and no more can reach the bytes that count.
_MOST_CHARACTERS = 4 * MAX_TOKEN_BYTES
_NOT_UTF8 = b"\xff"
_REFUSALS = {
    1: "is not a Tagwren model. Give a .twm file, as `tagwren train` writes",
    2: "is in a format version that this Tagwren cannot read. It is damaged, or Tagwren needs "
    "upgrading",
    3: "is cut short. Copy or train it again",
    4: "is damaged: its checksum is wrong. Copy or train it again",
    5: "is malformed: its checksum is right, but its tables are not. Train it again",
}


class ModelError(TagwrenError):
    """A model file that cannot be used."""


def encode_token(token: str) -> bytes:
    """The bytes of a token that decide its tag, in any runtime."""
    token = unicodedata.normalize("NFC", token[:_MOST_CHARACTERS])
    try:
        return token.encode("utf-8", "surrogateescape")[:MAX_TOKEN_BYTES]
    except UnicodeEncodeError:
        return token.encode("utf-8", "surrogatepass")[:MAX_TOKEN_BYTES]


def _join_one(tokens: Sequence[str]) -> str:
    text = "\0".join(tokens)
    if len(text) <= _MOST_CHARACTERS:
        return text
    return "\0".join([token[:_MOST_CHARACTERS] for token in tokens])


def _join(sentences: Sequence[Sequence[str]], count: int) -> tuple[bytes, int]:
    """All the tokens, each ended by a byte that none of them holds, and that byte."""
    text = "\0".join([_join_one(tokens) for tokens in sentences if len(tokens)]) + "\0"
    if text.count("\0") == count:
        try:
            return unicodedata.normalize("NFC", text).encode(), 0
        except UnicodeEncodeError:
            pass
    # The runtime reads FE as it does FF: as one invalid byte.
    tokens = (encode_token(token).replace(_NOT_UTF8, b"\xfe") for token in chain(*sentences))
    return _NOT_UTF8.join(tokens) + _NOT_UTF8, _NOT_UTF8[0]


class Stream:
    """Tags sentences of any length in bounded memory, a token at a time."""

    def __init__(self, model: Any, names: Sequence[str], scores: int | None = None) -> None:
        self._model, self._names, self._waiting = model, names, 0
        self.session = aligned_buffer(runtime().session_bytes(model))
        runtime().start(self.session, model, scores)

    def push(self, token: str) -> list[str]:
        """Adds a token, and gives the tags of those that are now settled."""
        return self.feed([[token]], finish=False)

    def end_sentence(self) -> list[str]:
        """Gives the sentence's remaining tags."""
        return self.feed([], finish=True)

    def feed(self, sentences: Sequence[Sequence[str]], finish: bool) -> list[str]:
        """One flat list of the tags now settled. The last sentence stays open unless `finish`."""
        lengths = array("I", map(len, sentences))
        count = sum(lengths)
        text, separator = _join(sentences, count)
        self._waiting += count
        tags = ctypes.create_string_buffer(self._waiting)
        settled = runtime().feed(
            self.session, text, separator, lengths.buffer_info()[0], len(lengths), finish, tags
        )
        self._waiting -= settled
        names = self._names
        return [names[tag] for tag in tags.raw[:settled]]


class Tagger:
    """An opened model. It may be shared between threads, and releases the GIL while it tags."""

    def __init__(self, data: bytes, name: str = "") -> None:
        self.name = name
        self._model = aligned_buffer(len(data))
        ctypes.memmove(self._model, bytes(data), len(data))
        status = runtime().open_model(ctypes.byref(ctypes.c_void_p()), self._model, len(data))
        if status:
            reason = _REFUSALS[status] if data else "is empty. Copy or train it again"
            raise ModelError(f"{name or 'The model'} {reason}.")
        self.info: ModelInfo = header.describe(data, runtime().board_ram_bytes(self._model))
        self.data = bytes(data[: self.info.bytes])
        self.tags = self.info.tags

    def __reduce__(self) -> tuple[type, tuple[bytes, str]]:
        return Tagger, (self.data, self.name)

    def tag(self, tokens: Sequence[str]) -> list[str]:
        """One tag name for each token of a sentence."""
        return self.tag_many([tokens])[0]

    def tag_many(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """The tags of each sentence. Much quicker than calling `tag` on each."""
        stream, remaining = self.stream(), iter(sentences)
        tagged: list[list[str]] = []
        while batch := list(islice(remaining, _SENTENCES_A_CALL)):
            if str in set(map(type, batch)):
                raise TypeError("A sentence is a list of tokens, not a string: see tokenise().")
            tags = stream.feed(batch, finish=True)
            edges = accumulate(map(len, batch), initial=0)
            tagged += [tags[start:end] for start, end in pairwise(edges)]
        return tagged

    def stream(self) -> Stream:
        return Stream(self._model, self.tags)

    def tag_with_confidence(self, tokens: Sequence[str]) -> tuple[list[str], list[float]]:
        """The tags, and the model's probability for each. Tokens that it does not read get 1."""
        from tagwren.modelfile.confidence import tag_with_confidence

        read = [self._acquaintance(token) != UNREAD for token in tokens] if self._speech else None
        return tag_with_confidence(self._model, self.data, self.tags, tokens, read)

    def knows(self, token: str) -> bool:
        """Whether the model holds anything for this very word."""
        return self._acquaintance(token) == KNOWN

    @property
    def _speech(self) -> bool:
        return self.info.normalise == "speech"

    def _acquaintance(self, token: str) -> int:
        encoded = encode_token(token)
        return runtime().acquaintance(self._model, encoded, len(encoded))
