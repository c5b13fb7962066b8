"""Sending a model to the agent's spare slot, through restarts and from where it last stopped."""

from tagwren.boards.agent.session import Refused, Session
from tagwren.boards.board import Flashed, invalid_reply
from tagwren.boards.protocol import WORD, Command, Outcome, words
from tagwren.io import Progress

# The board goes back only after a power cut, or for flash that will not hold its data.
_MOST_REWINDS = 3
_VERIFY_S_PER_BYTE = 1e-5


class Upload:
    def __init__(self, session: Session, model: bytes, crc32: int, progress: Progress) -> None:
        self._session = session
        self._announcement = words(len(model), crc32)
        self._size = len(model)
        self._padded = model + b"\xff" * (-len(model) % WORD)
        self._progress = progress
        self._resumed: bool | None = None
        self._sent = 0
        self.reached = 0

    def result(self) -> Flashed:
        return Flashed("resumed" if self._resumed else "uploaded", self._sent)

    def run(self) -> None:
        """Sends what is missing and activates it. Call it again after a restart."""
        start = self._next(Command.BEGIN, self._announcement)
        if self._resumed is None:
            self._resumed = start > 0
        try:
            self._finish_from(start)
        except Refused as refusal:
            if refusal.outcome != Outcome.BAD_MODEL or start == 0:
                raise
            self._finish_from(0)  # What an earlier attempt left was not what it seemed.

    def _next(self, command: Command, payload: bytes) -> int:
        (offset,) = self._session.unpack("<I", self._session.call(command, payload))
        if offset > len(self._padded):
            raise invalid_reply(self._session.port)
        return offset

    def _finish_from(self, offset: int) -> None:
        session, rewinds, self.reached = self._session, 0, offset
        most = (session.identity.payload_bytes - WORD) // WORD * WORD
        while offset < len(self._padded):
            self._progress("Flashing", offset, self._size)
            chunk = self._padded[offset : offset + session.link.chunk_bytes(most) // WORD * WORD]
            following = self._next(Command.WRITE, words(offset) + chunk)
            self._sent += max(min(following, self._size) - offset, 0)
            rewinds += following <= offset
            if rewinds > _MOST_REWINDS:
                raise invalid_reply(session.port)
            self.reached = offset = following
        session.call(Command.ACTIVATE, extra_s=self._size * _VERIFY_S_PER_BYTE)
        self._progress("Flashing", self._size, self._size)
