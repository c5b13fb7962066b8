"""The host's side of a conversation with the agent: the greeting, refusals and restarts."""

import logging
import secrets
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from tagwren.boards import protocol
from tagwren.boards.agent.link import FrameLink
from tagwren.boards.board import REBUILD, BoardError, BoardRestarted, invalid_reply
from tagwren.boards.protocol import Command, Outcome, words
from tagwren.boards.wire import Wire

log = logging.getLogger(__name__)
T = TypeVar("T")

_RESTARTS_IN_A_ROW = 5
_LEAST_PAYLOAD = 128
_REFUSALS: dict[int, str] = {
    Outcome.UNKNOWN_COMMAND: f"does not know that request. {REBUILD}",
    Outcome.BAD_REQUEST: "did not expect that request. Is another program using the port?",
    Outcome.NO_MODEL: "holds no model. Put one there with `tagwren flash`.",
    Outcome.TOO_BIG: "has no room for that.",
    Outcome.FLASH_FAILED: (
        "could not write its flash, which may be worn, protected or (on Linux) full. Its active "
        "model is unchanged."
    ),
    Outcome.BAD_MODEL: (
        "found the model damaged in its flash, and kept its active one. Flash it again; if that "
        "fails too, the flash may be worn."
    ),
    Outcome.NO_ROOM: "has too little RAM for that model. Train one with fewer tags.",
    Outcome.NO_JOB: "has no job's text. Load one first.",
    Outcome.CLOCK_REFUSED: (
        "could not set its clock. On Linux, run the agent as root, on a kernel with the "
        "`userspace` governor; elsewhere, check the board's voltage hook."
    ),
}


class Refused(BoardError):
    def __init__(self, port: str, outcome: int) -> None:
        reason = _REFUSALS.get(outcome, f"refused, with code {outcome:#x}. Upgrade Tagwren.")
        super().__init__(f"The board at {port} {reason}")
        self.outcome = outcome


@dataclass(frozen=True)
class Identity:
    """What the agent says of itself, in the order of the wire."""

    boot_id: int
    payload_bytes: int
    slot_bytes: int
    workspace_bytes: int
    job_bytes: int
    ticks_hz: int
    format_version: int
    features: int
    steps_khz: tuple[int, ...]
    name: str


class Session:
    def __init__(self, wire: Wire, port: str, timeout_s: float) -> None:
        self.link = FrameLink(wire, port, timeout_s)
        self.port = port
        self.identity = self._handshake(wire.greeting_s)

    def _handshake(self, extra_s: float = 0.0) -> Identity:
        reply = self.link.exchange(Command.HELLO, words(secrets.randbits(32)), extra_s)
        if reply.code != Outcome.DONE:
            raise Refused(self.port, reply.code)
        (version,) = self.unpack("<I", reply.payload)
        if version != protocol.VERSION:
            raise BoardError(
                f"The board at {self.port} speaks version {version} of the protocol, and this "
                f"Tagwren version {protocol.VERSION}. Upgrade Tagwren, or put this version's "
                "`tagwren firmware` on the board."
            )
        *fields, step_count = self.unpack("<4x9I", reply.payload)
        steps = self.unpack(f"<40x{step_count}I", reply.payload)
        name = reply.payload[40 + 4 * step_count :].partition(b"\0")[0]
        identity = Identity(*fields, steps, name.decode("ascii", "replace"))  # type: ignore[call-arg]
        if identity.payload_bytes < _LEAST_PAYLOAD or not identity.ticks_hz:
            raise invalid_reply(self.port)
        return identity

    def unpack(self, layout: str, payload: bytes) -> tuple[Any, ...]:
        """Ignores bytes past the layout, where later agents may add fields."""
        try:
            return struct.unpack_from(layout, payload)
        except struct.error:
            raise invalid_reply(self.port) from None

    def call(self, command: Command, payload: bytes = b"", extra_s: float = 0.0) -> bytes:
        reply = self.link.exchange(command, payload, extra_s)
        if reply.code == Outcome.RESTARTED:
            self.identity = self._handshake()
            raise BoardRestarted(f"The board at {self.port} has restarted. Check its power supply.")
        if reply.code != Outcome.DONE:
            raise Refused(self.port, reply.code)
        return reply.payload

    def retry(self, attempt: Callable[[], T], reached: Callable[[], int] = lambda: 0) -> T:
        """Tries again after each restart, for as long as `reached()` keeps growing."""
        furthest, restarts = reached(), 0
        while True:
            try:
                return attempt()
            except BoardRestarted as error:
                restarts = 1 if reached() > furthest else restarts + 1
                furthest = max(furthest, reached())
                if restarts == _RESTARTS_IN_A_ROW:
                    raise BoardError(
                        f"The board at {self.port} keeps restarting. Check its power supply."
                    ) from error
                log.warning("The board at %s restarted; carrying on.", self.port)
