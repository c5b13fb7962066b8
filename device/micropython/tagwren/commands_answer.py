"""An utterance's answer, in the form that a program takes it."""

from collections import namedtuple

from . import chars
from .commands import CommandModel
from .commands_utterance import NAME, NUMBER, TEXT, Utterance

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Iterator

Command = namedtuple("Command", ("intent", "confidence", "slots"))
Slot = namedtuple("Slot", ("type", "value", "text", "confidence"))


def _decoded(data: bytes) -> str:
    """MicroPython's own `decode` cannot replace a bad byte."""
    at, found = 0, []
    while at < len(data):
        char, at = chars.decode(data, at, len(data))
        found.append(chr(char))
    return "".join(found)


def _tokens(said: "Any") -> "Iterator[tuple[str | bytes, int, int]]":
    """Each token, with its bounds in the bytes or the list."""
    if isinstance(said, bytes):
        from .commands_text import split_commands

        for start, end, _ in split_commands(said):
            yield said[start : min(end, start + chars.MAX_TOKEN_BYTES)], start, end
    else:
        for index, token in enumerate(said):
            yield token, index, index + 1


def _text_of(part: "Any") -> str:
    if isinstance(part, bytes):
        return _decoded(part)
    return part if isinstance(part, str) else " ".join([_text_of(token) for token in part])


def understand(model: CommandModel, said: "Any") -> Command:
    if isinstance(said, str):
        said = said.encode()
    elif isinstance(said, (bytearray, memoryview)):
        said = bytes(said)
    elif not isinstance(said, (bytes, list, tuple)):
        raise TypeError("An utterance is a str, bytes, or a list of tokens.")
    utterance = Utterance(model)
    bounds: "list[tuple[int, int]]" = []  # Of each word.
    for token, start, end in _tokens(said):
        for _ in utterance.push(token):
            return Command(None, 0, [])  # It is too long.
        if utterance.count > len(bounds):
            bounds.append((start, end))
    for _ in utterance.finish():
        pass
    slots = []
    for slot, first, last, sure, kind, value in utterance.slots:
        text = _text_of(said[bounds[first][0] : bounds[last][1]])
        if kind == NUMBER:
            value = value[0] / 10 ** value[1] if value[1] else value[0]
        elif kind in (TEXT, NAME):
            value = text if kind == TEXT else _decoded(value)
        slots.append(Slot(model.tags[slot + 1][2:], value, text, sure))
    intent = None if utterance.intent is None else model.intents[utterance.intent]
    return Command(intent, utterance.confidence, slots)
