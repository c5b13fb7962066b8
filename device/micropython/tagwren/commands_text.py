"""Splitting commands, as device/runtime/text/tw_command_tokens.h does."""

from micropython import const

from .text import Cursor, Splitter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

# What a character is read as, and whether a sentence is open, as in text.py.
_END = const(0)
_DIGIT = const(0x83)
_IN_SENTENCE = const(1)
_HYPHEN = const(0x2D)
_FULL_STOP = const(0x2E)
_IN_NUMBER = tuple(b",./:")
_MINUS_SIGN = b"\xe2\x88\x92"


class _CommandCursor(Cursor):
    def __init__(self, data: bytes) -> None:  # It needs none of the patterns.
        self.data, self._version = data, 2
        self.at = self.end = self.letter = 0

    def token_end(self, start: int) -> int:
        """A token is a run of letters, a number with its sign, or any other one character."""
        self.at = start
        kind, stop = self.take(), self.at
        is_sign = kind == _HYPHEN or self.data[start : min(start + 3, stop)] == _MINUS_SIGN
        if is_sign or kind == _FULL_STOP:
            kind = self.take()
            kind = self.take() if is_sign and kind == _FULL_STOP else kind
            kind = kind if kind == _DIGIT else _END
        while kind >= _DIGIT:
            stop, following = self.at, self.take()
            if following == _HYPHEN or (kind == _DIGIT and following in _IN_NUMBER):
                kind = _DIGIT if self.take() == _DIGIT else _END
            else:
                kind = following if (following == _DIGIT) == (kind == _DIGIT) else _END
        return stop


class _CommandSplitter(Splitter):
    def _opens_sentence(self, start: int, end: int) -> bool:
        """Only a line's end ends an utterance."""
        opens, self._state = self._state != _IN_SENTENCE, _IN_SENTENCE
        return opens


def split_commands(data: bytes) -> "Iterator[tuple[int, int, bool]]":
    """Each token's start and end in `data`, and whether it is the first of its line."""
    return _CommandSplitter(_CommandCursor(data + b"\n")).tokens()
