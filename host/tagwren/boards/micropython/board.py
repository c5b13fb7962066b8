"""A board that runs the MicroPython port."""

import base64
import errno
import struct
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from tagwren.boards.board import Board, BoardError, BoardRestarted, Flashed, Status
from tagwren.boards.micropython.install import install
from tagwren.boards.micropython.link import REINSTALL, NotInstalled, ReplLink
from tagwren.boards.protocol import batches
from tagwren.io import Progress, silent
from tagwren.tagging.tagger import Tagger

# Timeouts for slow work, sized for plain bytecode on a small core. Excess only delays an error.
_READ_S = 10.0
_OPEN_S_PER_BYTE = 2e-4
_USUAL_MODEL_BYTES = 1 << 18
_TOKEN_S = {"cascade": 0.2, "packed": 0.2, "dense": 2.0}
_TOKENS_PER_REQUEST = 128
_CONTINUES, _CONFIDENCE = 1, 2
_MAX_MHZ = 4000


class MicroPythonBoard(Board):
    def __init__(self, device: str, timeout_s: float) -> None:
        super().__init__(f"mpy:{device}")
        if not device:
            raise BoardError("Name the device after mpy:, as in mpy:/dev/ttyACM0.")
        self._link = ReplLink(device, timeout_s)
        try:
            self._link.clear()
        except BaseException:
            self._link.close()
            raise

    def close(self) -> None:
        self._link.close()

    def _call(self, command: str, payload: bytes = b"", extra_s: float = 0.0) -> Any:
        outcome, value = self._link.call(command, payload, extra_s)
        if outcome == "done":
            return value
        if outcome == "forgotten":
            raise BoardRestarted(f"The board at {self.port} has restarted. Check its power supply.")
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

    def status(self) -> Status:
        state = self._call("S", extra_s=_READ_S)
        model, previous = [*state["models"], None, None][:2]
        return Status(
            board=f"micropython-{state['platform']}{'' if state['viper'] else '-plain'}",
            mhz=state["hertz"] / 1e6 if state["hertz"] else None,
            steps_mhz=(),
            slot_bytes=state["slot_bytes"],
            workspace_bytes=state["workspace_bytes"],
            model_crc32=model,
            rollback_crc32=previous,
        )

    def set_clock(self, mhz: float) -> float:
        """MicroPython lists no steps, so any clock is passed on to `machine.freq`."""
        if not 0 < mhz <= _MAX_MHZ:
            raise BoardError(f"A clock of {mhz:g} MHz is not possible. Give one such as 125.")
        reached, refusal = self._call("C", struct.pack("<I", round(mhz * 1e6)))
        if refusal:
            raise BoardError(f"The board at {self.port} cannot run at {mhz:g} MHz: {refusal}.")
        return reached / 1e6

    def check_fit(self, tagger: Tagger) -> None:
        state, info = self._call("S", extra_s=_READ_S), tagger.info
        if info.format_version > state["format"]:
            raise BoardError(
                f"Tagwren at {self.port} reads models up to format {state['format']}, and this "
                f"one has format {info.format_version}. {REINSTALL}"
            )
        if info.crc32 not in state["models"]:
            super().check_fit(tagger)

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
        return self._newest_format > 1

    @cached_property
    def _newest_format(self) -> int:
        return int(self._call("S", extra_s=_READ_S)["format"])

    def _tag(self, tagger: Tagger, items: Sequence[bytes], confidence: bool) -> Iterator[bytes]:
        info = tagger.info
        requests = batches(items, _TOKENS_PER_REQUEST, lambda: self._link.chunk_bytes)
        for number, batch in enumerate(requests):
            flags = _CONTINUES * (number > 0) | _CONFIDENCE * confidence
            payload = struct.pack("<IB", int(info.crc32, 16), flags) + b"".join(batch)
            work_s = info.bytes * _OPEN_S_PER_BYTE + len(batch) * _TOKEN_S[info.layout]
            yield base64.b64decode(self._call("T", payload, work_s))
