"""A board that runs the MicroPython port."""

import base64
import contextlib
import errno
import re
import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from tagwren.boards.board import (
    Board,
    BoardError,
    BoardRestarted,
    ClockRefused,
    Flashed,
    PortUnavailable,
    RepeatCounts,
    Status,
    invalid_reply,
)
from tagwren.boards.jobs import job_items, read_job_tags, repeat_ticks
from tagwren.boards.micropython.install import install
from tagwren.boards.micropython.link import REINSTALL, NotInstalled, ReplLink
from tagwren.boards.protocol import batches
from tagwren.io import Progress, silent
from tagwren.power.profile import IDLE, rest_key
from tagwren.tagging.tagger import Tagger
from tagwren.text.raw import RawJob

# Timeouts for slow work, sized for plain bytecode on a small core. Excess only delays an error.
_READ_S = 10.0
_OPEN_S_PER_BYTE = 2e-4
_USUAL_MODEL_BYTES = 1 << 18
_TOKEN_S = {"cascade": 0.2, "packed": 0.2, "commands": 0.5, "dense": 2.0}
_TOKENS_PER_REQUEST = 128
_CONTINUES, _CONFIDENCE, _ANSWERS = 1, 2, 4
_MAX_MHZ = 4000
_CLOCK_TRIES = 2  # Noise can make a working line seem lost.
_TIMER_HZ = 1e6
_TAGS_PER_REPLY = 256
_GOES_ON = "KR"
_LEAVES_A_REPEAT_RUNNING = "HSKQGN"
_ADDRESS = re.compile(r"(?P<device>[^,]*)(,\s*marker\s*=\s*(?P<marker>\w{1,32}))?", re.I | re.A)


def _device_and_marker(address: str) -> tuple[str, str]:
    found = _ADDRESS.fullmatch(address)
    if not found or not found["device"]:
        raise PortUnavailable(
            "Name the device after mpy:, as in mpy:/dev/ttyACM0. To choose a marker pin too, write "
            "it like mpy:/dev/ttyACM0,marker=15."
        )
    return found["device"], found["marker"] or ""


class MicroPythonBoard(Board):
    takes_any_clock = True

    def __init__(self, address: str, timeout_s: float) -> None:
        device, self._marker = _device_and_marker(address)
        super().__init__(f"mpy:{device}")
        self._job_s: float | None = None  # The most that the loaded job may take.
        self._repeating = False
        self._link = ReplLink(device, timeout_s)
        try:
            self._link.clear()
        except BaseException:
            self._link.close()
            raise

    def close(self) -> None:
        self._link.close()

    @property
    def damaged_frames(self) -> int:
        return self._link.damaged_frames

    def _call(self, command: str, payload: bytes = b"", extra_s: float = 0.0) -> Any:
        """The REPL serves one thing at a time, so a repeat pauses for each request."""
        if self._repeating and command not in _LEAVES_A_REPEAT_RUNNING:
            with contextlib.suppress(BoardRestarted):
                self.stop_repeat()
        value = self._exchange(command, payload, extra_s)
        self._resume()
        return value

    def _resume(self) -> None:
        if self._repeating:
            # The board may have restarted, which the repeat's counts will show.
            with contextlib.suppress(BoardRestarted):
                self._exchange("R")

    def _exchange(self, command: str, payload: bytes = b"", extra_s: float = 0.0) -> Any:
        extra_s += (self._job_s or 0.0) * self._repeating
        outcome, value = self._link.call(command, payload, extra_s, goes_on=command in _GOES_ON)
        if outcome == "done":
            return value
        if outcome == "forgotten":
            raise self._restarted()
        if outcome == "refused":
            raise BoardError(f"The board at {self.port} {value}.")
        if outcome == "model":
            raise BoardError(f"The board at {self.port} cannot use the model. {value}")
        if outcome == "memory":
            raise BoardError(
                f"The board at {self.port} ran out of RAM, and keeps the model that it had. Train "
                "a smaller one with --budget."
            )
        cause = "is full" if value == errno.ENOSPC else f"failed with error {value}"
        raise BoardError(
            f"The file system at {self.port} {cause}. The board keeps its model. Free some space "
            "there, and run the command again."
        )

    def _restarted(self) -> BoardRestarted:
        return BoardRestarted(f"The board at {self.port} has restarted. Check its power supply.")

    @cached_property
    def _abilities(self) -> dict[str, Any]:
        """A status, for those of its keys that only another version of the port would change."""
        return self._call("S", extra_s=_READ_S)

    def status(self) -> Status:
        state = self._call("S", extra_s=_READ_S)
        self.firmware = f"MicroPython {state.get('version', '')}".strip()
        model, previous = [*state["models"], None, None][:2]
        return Status(
            board=f"micropython-{state['platform']}{'' if state['viper'] else '-plain'}",
            mhz=state["hertz"] / 1e6 if state["hertz"] else None,
            steps_mhz=(),
            slot_bytes=state["slot_bytes"],
            workspace_bytes=state["workspace_bytes"],
            model_crc32=model,
            rollback_crc32=previous,
            boot_id=state.get("boot_id", 0),
            job_bytes=state.get("job_bytes", 0),
        )

    def set_clock(self, mhz: float) -> float:
        """MicroPython lists no steps, so any clock is passed on to `machine.freq`."""
        if not 0 < mhz <= _MAX_MHZ:
            raise BoardError(f"A clock of {mhz:g} MHz is not possible. Give one such as 125.")
        hertz, state = round(mhz * 1e6), self._call("S", extra_s=_READ_S)
        if hertz == state["hertz"]:
            return hertz / 1e6  # Some firmware can tell its clock, but not set it.
        if "job_bytes" in state:
            reached, refusal = self._try_clock(hertz)
        else:
            reached, refusal = self._call("C", struct.pack("<I", hertz))
        if refusal:
            raise ClockRefused(f"The board at {self.port} cannot run at {mhz:g} MHz: {refusal}.")
        return (reached or 0) / 1e6

    def _try_clock(self, hertz: int) -> tuple[int | None, str | None]:
        """The board undoes the change unless the next request reaches it."""
        for _ in range(_CLOCK_TRIES):
            refusal = self._exchange("K", struct.pack("<I", hertz))
            reached, undone = self._call("Q")
            if not undone:
                return reached, refusal
        raise BoardError(
            f"The line to {self.port} stops working at {hertz / 1e6:g} MHz, so the board has gone "
            f"back to {reached / 1e6:g} MHz. Choose another clock."
        )

    def check_fit(self, tagger: Tagger) -> None:
        state, info = self._call("S", extra_s=_READ_S), tagger.info
        if info.format_version > state["format"]:
            raise BoardError(
                f"Tagwren at {self.port} reads models up to format {state['format']}, and this "
                f"one has format {info.format_version}. {REINSTALL}"
            )
        if info.intents and "intents_bytes" not in state:
            raise BoardError(
                f"Tagwren at {self.port} is too old for a model with intents. {REINSTALL}"
            )
        if info.crc32 not in state["models"]:
            status = self.status()
            if info.intents:
                status = replace(status, slot_bytes=state["intents_bytes"])
            self._check_room(tagger, status)

    def flash(self, tagger: Tagger, progress: Progress = silent) -> Flashed:
        """Installs the port first, if the board lacks it."""
        try:
            self._call("H")
        except NotInstalled:
            install(self._link)
        return super().flash(tagger, progress)

    def _activate(self, crc32: str, size: int = _USUAL_MODEL_BYTES) -> None:
        self._call("A", struct.pack("<I", int(crc32, 16)), _READ_S + size * _OPEN_S_PER_BYTE)

    def _begin_upload(self, tagger: Tagger) -> int:
        size, crc32 = self._call("P", b"\0", _READ_S)
        if size <= len(tagger.data) and int(crc32, 16) == zlib.crc32(tagger.data[:size]):
            return int(size)
        self._call("P", b"\1", _READ_S)  # The slot holds something else, so empty it.
        return 0

    def _write_chunk(self, model: bytes, offset: int) -> int:
        chunk = model[offset : offset + self._link.chunk_bytes]
        self._call("W", struct.pack("<I", offset) + chunk)
        return offset + len(chunk)

    def _finish_upload(self, tagger: Tagger) -> None:
        self._activate(tagger.info.crc32, len(tagger.data))

    def _gives_confidence(self) -> bool:
        return bool(self._abilities["format"] > 1)

    def _tag(self, tagger: Tagger, items: Sequence[bytes], confidence: bool) -> Iterator[bytes]:
        return self._send_text(tagger, items, _CONFIDENCE * confidence)

    def _answer(self, tagger: Tagger, items: Sequence[bytes], skip: int) -> Iterator[bytes]:
        if skip:  # A reply has no limit here, so none should have stopped short.
            raise invalid_reply(self.port)
        return self._send_text(tagger, items, _ANSWERS)

    def _send_text(self, tagger: Tagger, items: Sequence[bytes], options: int) -> Iterator[bytes]:
        info = tagger.info
        requests = batches(items, _TOKENS_PER_REQUEST, lambda: self._link.chunk_bytes)
        for number, batch in enumerate(requests):
            flags = _CONTINUES * (number > 0) | options
            payload = struct.pack("<IB", int(info.crc32, 16), flags) + b"".join(batch)
            work_s = info.bytes * _OPEN_S_PER_BYTE + len(batch) * _TOKEN_S[info.layout]
            yield base64.b64decode(self._call("T", payload, work_s))

    def _job_bytes(self) -> int:
        if "job_bytes" not in self._abilities:
            raise BoardError(f"Tagwren at {self.port} is too old to time a job. {REINSTALL}")
        return int(self._abilities["job_bytes"])

    def check_jobs(self) -> None:
        self._job_bytes()
        self._call("M", self._marker.encode(), _READ_S)

    def check_raw_jobs(self) -> None:
        self.check_jobs()

    def load_job(self, sentences: Iterable[Sequence[str]]) -> None:
        items, tokens = job_items(sentences, self._job_bytes(), self.port)
        text, raw, self._job_s = b"".join(items), isinstance(sentences, RawJob), None

        def attempt() -> None:
            self.check_jobs()  # After a restart, this sets the marker pin up again.
            offset = 0
            while chunk := text[offset : offset + self._link.chunk_bytes]:
                self._call("L", struct.pack("<IB", offset, raw) + chunk)
                offset += len(chunk)

        self._retry(attempt)
        # The board may hold any kind of model, and may first have to open it.
        opening_s = _READ_S + _USUAL_MODEL_BYTES * _OPEN_S_PER_BYTE
        self._job_s = opening_s + tokens * max(_TOKEN_S.values())

    def _call_with_job(self, command: str, payload: bytes = b"") -> Any:
        if self._job_s is None:
            raise BoardError(f"The board at {self.port} has no job's text. Load one first.")
        return self._call(command, payload, self._job_s)

    def time_job(self, *, cold: bool = False) -> float:
        """MicroPython cannot empty the caches, so `cold` changes nothing."""
        return self._call_with_job("J") / _TIMER_HZ

    def job_tags(self, tagger: Tagger) -> list[str]:
        def read_from(first: int) -> bytes:
            return base64.b64decode(self._call_with_job("G", struct.pack("<I", first)))

        return self._names(tagger, read_job_tags(read_from, _TAGS_PER_REPLY, self.port))

    def start_repeat(
        self,
        period_s: float,
        *,
        batch: int = 1,
        dither: float = 0.0,
        cold: bool = False,
        rest: str | None = None,
    ) -> None:
        if rest is not None and rest_key(rest) != rest_key(IDLE):
            raise BoardError(
                f"The board at {self.port} has no rest called {rest!r}. MicroPython only idles."
            )
        timing = repeat_ticks(period_s * _TIMER_HZ, batch, dither)
        self._call_with_job("R", struct.pack("<QII", *timing))
        self._repeating = True

    def _counts(self, stop: bool) -> RepeatCounts:
        was_repeating = self._repeating
        try:
            counts = "job_bytes" in self._abilities and self._exchange("N", bytes([stop]))
        finally:
            self._repeating = False
        if was_repeating and not counts:
            raise self._restarted()
        jobs, periods, overruns, busy, elapsed, running = counts or (0, 0, 0, 0, 0, False)
        self._repeating = running
        self._resume()
        return RepeatCounts(jobs, periods, overruns, busy / _TIMER_HZ, elapsed / _TIMER_HZ, running)
