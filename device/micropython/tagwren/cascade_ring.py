"""Moves one sentence's tokens through a ring of records, for both of version 2's decoders."""

from micropython import const

from . import chars
from .cascade import CascadeModel, kernel
from .model import SPEECH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

_CERTAIN = const(100 << 8)


class RingDecoder:
    """A token's place is its number modulo 8, and its record starts at word 4 * place."""

    def __init__(self, model: CascadeModel) -> None:
        self._model = model
        self._letters = chars.zeros(chars.MAX_TOKEN_BYTES)
        self._ring = chars.zeros(33)
        self._rows = chars.zeros(16)
        self._cells = [0] * 8
        self._newest = 0
        self._opens = 1
        self._lead = model.reach  # Tokens to come before the first can be decided.
        self._unread = [0]  # Tokens that a speech model skipped, around each pending one.

    def push(self, token: "str | bytes") -> "Iterator[int]":
        """Takes the next token, and yields the words and spans that are now settled."""
        model, ring, place = self._model, self._ring, self._newest
        speech, count = model.flags & SPEECH, chars.read(token, self._letters)
        if not kernel.spell(self._letters, count, speech, ring, 4 * place) and speech:
            self._unread[-1] += 1
            return
        self._unread.append(0)
        self._cells[place] = kernel.look_up(model.data, model.layout, ring, 4 * place, self._opens)
        self._opens = 0
        yield from self._advance()

    def finish(self) -> "Iterator[int]":
        """Ends the sentence, and yields the rest."""
        for _ in range(self._model.reach):
            for word in range(4):
                self._ring[4 * self._newest + word] = 0
            yield from self._advance()
        yield from self._settle_all()
        for _ in range(self._unread[0]):
            yield _CERTAIN | self._model.filler_tag

    def _advance(self) -> "Iterator[int]":
        """Once the newest record is filled, decides the token that can now see all it needs."""
        place = self._newest - self._model.reach & 7
        self._newest = self._newest + 1 & 7
        if self._lead:
            self._lead -= 1
            return iter(())
        return self._decide(place, self._cells[place])

    def _report(self, tag: int, percent: int) -> "Iterator[int]":
        for _ in range(self._unread.pop(0)):
            yield _CERTAIN | (tag if tag >= self._model.first_inside else self._model.filler_tag)
        yield percent << 8 | tag

    def _find_rows(self, place: int, first_plan: int, last_plan: int) -> int:
        model = self._model
        first, end = model.plans[first_plan], model.plans[last_plan + 1]
        return int(kernel.find_rows(model.layout, self._ring, 4 * place, first, end, self._rows))

    def _decide(self, place: int, cell: int) -> "Iterator[int]":
        raise NotImplementedError

    def _settle_all(self) -> "Iterator[int]":
        return iter(())
