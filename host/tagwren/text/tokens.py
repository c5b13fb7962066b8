"""Tokens as the runtime takes them."""

import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain

MAX_TOKEN_BYTES = 96

# Normalising a long run of marks takes quadratic time, and later characters cannot change a tag.
_MAX_CHARACTERS = 4 * MAX_TOKEN_BYTES
_COMPOSED_CHARACTERS = 1000
_SEQUENCES = (list, tuple)
_NOT_UTF8 = b"\xff"


def as_tokens(sentence: Iterable[str]) -> Sequence[str]:
    """A caller's sentence, which may be an array or a generator, as a list or a tuple."""
    if isinstance(sentence, _SEQUENCES):
        return sentence
    if isinstance(sentence, str | bytes):
        raise TypeError("A sentence is a list of tokens, not a string: see tokenise().")
    if hasattr(sentence, "labels"):
        raise TypeError("A sentence is a list of tokens here: give the Sentence's `tokens`.")
    return list(sentence)


def encode_token(token: str) -> bytes:
    """The bytes of a token that decide its tag, in any runtime."""
    token = unicodedata.normalize("NFC", token[:_MAX_CHARACTERS])
    try:
        return token.encode("utf-8", "surrogateescape")[:MAX_TOKEN_BYTES]
    except UnicodeEncodeError:
        return token.encode("utf-8", "surrogatepass")[:MAX_TOKEN_BYTES]


def _join_one(tokens: Sequence[str]) -> bytes:
    text = "\0".join(tokens)
    if not text.isascii():
        if len(text) > _MAX_CHARACTERS:
            text = "\0".join([token[:_MAX_CHARACTERS] for token in tokens])
        text = unicodedata.normalize("NFC", text)
    return text.encode()


def join_tokens(sentences: Sequence[Sequence[str]], count: int) -> tuple[bytes, int]:
    """All the tokens, each ended by a byte that none of them holds, and that byte."""
    with suppress(UnicodeEncodeError):
        data = b"\0".join([*map(_join_one, filter(len, sentences)), b""])
        if data.count(0) == count:
            return data, 0
    # The runtime reads FE as it does FF: as one invalid byte.
    tokens = (encode_token(token).replace(_NOT_UTF8, b"\xfe") for token in chain(*sentences))
    return _NOT_UTF8.join(tokens) + _NOT_UTF8, _NOT_UTF8[0]


def composed(text: str) -> str:
    """In NFC. Only the start is normalised, since a long run of marks takes quadratic time."""
    return unicodedata.normalize("NFC", text[:_COMPOSED_CHARACTERS]) + text[_COMPOSED_CHARACTERS:]
