"""One request and its reply at a time, over a line that may lose, damage or delay either."""

import secrets
import time

from tagwren.boards.board import BoardError
from tagwren.boards.protocol import WORD, Command, Frame, Outcome, decode_frame, encode_frame
from tagwren.boards.wire import BAUD, QUOTED_BYTES, Wire, no_answer, too_noisy

_SHORTEST_WAIT_S, _LONGEST_WAIT_S = 0.5, 4.0
_BYTE_S = 10 / BAUD
_LONGEST_FRAME = 4096
_NOISY_REFUSALS = 3

_SMALLEST_CHUNK = 128
_FIRST_CHUNK = 512
_CLEAN_TO_GROW, _CLEAN_TO_GROW_AFTER_NOISE = 2, 16


class FrameLink:
    def __init__(self, wire: Wire, port: str, timeout_s: float) -> None:
        self.wire = wire
        self.timeout_s = timeout_s
        self._port = port
        # Replies meant for an earlier connection must not pass for ours.
        self._serial = secrets.randbits(16)
        self._unframed = b""
        self._round_trip_s = 0.0
        self._wait_s = _SHORTEST_WAIT_S
        self._chunk = _FIRST_CHUNK
        self._clean_needed = _CLEAN_TO_GROW
        self._clean_streak = 0

    def chunk_bytes(self, most: int) -> int:
        """How much data to put in a request: long frames waste less, until the line is noisy."""
        self._chunk = min(self._chunk, max(most, _SMALLEST_CHUNK))
        return min(self._chunk, most)

    def exchange(self, command: Command, payload: bytes, extra_s: float = 0.0) -> Frame:
        """Sends a request until it is answered. The board carries it out only once."""
        request = self._new_request(command, payload)
        started = sent = resend = time.monotonic()
        sendings, refusals, damaged, heard = 0, 0, False, b""
        while (now := time.monotonic()) < started + self.timeout_s + extra_s:
            if now >= resend:
                if sendings:
                    self._learn_from_failure(len(payload), damaged)
                # Any part of a WRITE will do, since its reply says where to go on from.
                if command == Command.WRITE and len(payload) > WORD + self._chunk:
                    payload = payload[: WORD + self._chunk]
                    request = self._new_request(command, payload)
                self.wire.write(request)
                line_s = len(request) * _BYTE_S
                sent, resend = now, now + line_s + self._wait_s
                sendings, damaged = sendings + 1, False
            data = self.wire.read()
            heard = (heard + data)[-QUOTED_BYTES:]
            for frame in self._frames(data):
                if frame is None or frame.code == Outcome.AGAIN:
                    # The damage may have been to something else, and the reply still to come.
                    resend = min(resend, sent + line_s + 2 * self._round_trip_s)
                    refusals, damaged = refusals + (frame is not None), True
                elif frame.code >= Outcome.DONE and frame.serial == self._serial:
                    if sendings == 1:
                        self._learn_from_success(len(payload), time.monotonic() - sent)
                    return frame
        raise self._no_answer(time.monotonic() - started, refusals >= _NOISY_REFUSALS, heard)

    def _new_request(self, command: Command, payload: bytes) -> bytes:
        self._serial = (self._serial + 1) & 0xFFFF
        return encode_frame(Frame(command, self._serial, payload))

    def _frames(self, data: bytes) -> list[Frame | None]:
        *whole, rest = (self._unframed + data).split(b"\0")
        self._unframed = rest[-_LONGEST_FRAME:]
        return [decode_frame(stuffed) for stuffed in whole if stuffed]

    def _fills_a_chunk(self, payload_bytes: int) -> bool:
        return 2 * payload_bytes > self._chunk

    def _learn_from_failure(self, payload_bytes: int, damaged: bool) -> None:
        if not damaged:
            # It stays longer until a first sending is answered: the board may just be slow.
            self._wait_s = min(2 * self._wait_s, _LONGEST_WAIT_S)
        # Long silence may be an adapter that loses long frames whole.
        if (damaged or self._wait_s == _LONGEST_WAIT_S) and self._fills_a_chunk(payload_bytes):
            self._chunk = max(self._chunk // (2 * WORD) * WORD, _SMALLEST_CHUNK)
            self._clean_needed, self._clean_streak = _CLEAN_TO_GROW_AFTER_NOISE, 0

    def _learn_from_success(self, payload_bytes: int, round_trip_s: float) -> None:
        self._round_trip_s = min(round_trip_s, _SHORTEST_WAIT_S)
        self._wait_s = min(max(2 * round_trip_s, _SHORTEST_WAIT_S), _LONGEST_WAIT_S)
        self._clean_streak += self._fills_a_chunk(payload_bytes)
        if self._clean_streak >= self._clean_needed:
            self._chunk, self._clean_streak = 2 * self._chunk, 0

    def _no_answer(self, seconds: float, noisy: bool, heard: bytes) -> BoardError:
        if noisy:
            return too_noisy(self._port, seconds)
        if b">>>" in heard:
            return BoardError(f"{self._port} runs MicroPython: use --port mpy:{self._port}.")
        program = f"the agent from `tagwren firmware` at {BAUD} baud"
        return no_answer(self._port, seconds, b"" if b"\0" in heard else heard, program)
