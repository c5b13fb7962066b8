"""What `tagwren --port mpy:DEVICE` calls through the raw REPL. See docs/micropython.md."""

import binascii
import gc
import json
import os
import struct
import sys

from micropython import const

from . import store
from .crc import crc32
from .emitter import VIPER
from .model import END_OF_SPAN, FORMAT_VERSION, ModelError
from .opening import open_model

PROTOCOL = const(1)
_RESERVE_BYTES = const(16384)  # Heap that a model must leave, for its window and for requests.
_CODE_BYTES = const(16384)  # Heap for the code that opening a model imports.
_SYNC_BYTES = const(8192)  # A power cut loses at most this much of an upload.
_END_OF_SENTENCE = const(255)
_CONTINUES = const(1)
_CONFIDENCE = const(2)
_NO_CONFIDENCE = const(255)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


class _StateLost(Exception):
    """The request continues an earlier one, whose state a restart or an interruption lost."""


def _hertz() -> "int | None":
    try:
        import machine

        hertz: "Any" = machine.freq()
    except (ImportError, AttributeError):
        return None
    return int(hertz[0] if isinstance(hertz, tuple) else hertz)


class _Agent:
    def __init__(self) -> None:
        self._model: "Any" = None
        self._decoder: "Any" = None
        self._window: "Any" = None  # The decoder of an unfinished sentence.
        self._upload: "Any" = None
        self._last = (b"", "")
        self._commands: "dict[str, Callable[[bytes], object]]" = {
            "H": lambda _: PROTOCOL,
            "S": self._status,
            "P": self._prepare,
            "W": self._write,
            "A": self._activate,
            "T": self._tag,
            "C": self._set_clock,
        }

    def serve(self, whitened: bytes) -> None:
        """Prints one line in reply. A request that comes again is answered, but not done again."""
        request = bytes(byte ^ whitened[0] for byte in memoryview(whitened)[1:])
        body, check = request[:-4], request[-4:]
        if len(body) < 3 or struct.pack("<I", crc32(body, 0)) != check:
            print("again")
            return
        if self._last[0] != body[:2] + check:
            reply = json.dumps([body[0] | body[1] << 8, self._outcome(chr(body[2]), body[3:])])
            self._last = body[:2] + check, "%08x%s" % (crc32(reply.encode(), 0), reply)
        print(self._last[1])

    def _outcome(self, command: str, payload: bytes) -> "tuple[str, object]":
        try:
            return "done", self._commands[command](payload)
        except _StateLost:
            return "forgotten", None
        except MemoryError:
            self._model = self._window = None
            return "memory", None
        except OSError as error:
            self._upload = None
            return "storage", error.args[0]
        except ModelError as error:
            return "model", str(error)

    def _status(self, _: bytes) -> object:
        gc.collect()
        heap = gc.mem_free() + (len(self._model.data) if self._model else -_CODE_BYTES)
        block, _size, _blocks, _free, available = os.statvfs(os.getcwd())[:5]
        # The file system needs a few blocks for the folder and the records.
        flash = block * (available - 4) + store.file_size(store.both()[1].path)
        return {
            "platform": sys.platform,
            "viper": VIPER,
            "format": FORMAT_VERSION,
            "hertz": _hertz(),
            "slot_bytes": max(0, min(flash, heap - _RESERVE_BYTES)),
            "workspace_bytes": _RESERVE_BYTES,
            "models": ["%08x" % slot.crc32 for slot in store.slots()],
        }

    def _close_upload(self) -> None:
        upload, self._upload = self._upload, None
        if upload:
            upload.close()

    def _prepare(self, payload: bytes) -> object:
        """Opens the spare slot, emptied if payload[0]. Returns the size and CRC of its file."""
        self._close_upload()
        spare = store.both()[1]
        spare.retire()
        size = 0 if payload[0] else store.file_size(spare.path)
        crc = store.file_crc32(spare.path) if size else 0
        self._upload = open(spare.path, "ab" if size else "wb")
        self._upload.seek(size)
        return size, "%08x" % crc

    def _write(self, payload: bytes) -> object:
        (offset,) = struct.unpack_from("<I", payload)
        if not self._upload or self._upload.tell() != offset:
            raise _StateLost
        self._upload.write(payload[4:])
        if self._upload.tell() // _SYNC_BYTES != offset // _SYNC_BYTES:
            self._upload.flush()
        return None

    def _open(self, slot: store.Slot) -> "Any":
        self._model = self._window = None
        gc.collect()
        self._model, self._decoder = open_model(store.read_whole(slot.path))
        return self._model

    def _activate(self, payload: bytes) -> object:
        """Makes the model with this CRC active, once it has been read back whole and opened."""
        self._close_upload()
        (crc,) = struct.unpack("<I", payload)
        active, spare = store.both()
        if not (active.generation and active.crc32 == crc):
            if self._open(spare).crc32 != crc or not spare.holds(crc):
                raise ModelError("The spare slot holds another model.")
            spare.activate(crc)
        return None

    def _tag(self, payload: bytes) -> object:
        """The model's CRC, flags, and then length-prefixed tokens."""
        crc, flags = struct.unpack_from("<IB", payload)
        continues = flags & _CONTINUES
        window, self._window = self._window, None
        if continues and not window:
            raise _StateLost
        model = self._model
        if not model or model.crc32 != crc:
            model = window = None
            slots = store.slots()
            if not slots or slots[0].crc32 != crc:
                raise ModelError("It is no longer the active one.")
            model = self._open(slots[0])
        window = window if window and continues else self._decoder(model)
        reply = bytearray()
        at = 5
        while at < len(payload):
            length, at = payload[at], at + 1
            if length == _END_OF_SENTENCE:
                events, window = window.finish(), self._decoder(model)
            else:
                events = window.push(payload[at : at + length])
                at += length
            for event in events:
                if flags & _CONFIDENCE:
                    reply.append(event & 255)
                    reply.append(event >> 8 if model.data[4] > 1 else _NO_CONFIDENCE)
                elif event & 255 != END_OF_SPAN:
                    reply.append(event & 255)
        self._window = window
        return binascii.b2a_base64(bytes(reply)).decode().strip()

    def _set_clock(self, payload: bytes) -> object:
        """Returns the clock in Hz, and why the board refused the change, if it did."""
        try:
            import machine

            machine.freq(struct.unpack("<I", payload)[0])
        except ValueError as error:
            return _hertz(), "machine.freq() says: %s" % error
        except (ImportError, AttributeError, NotImplementedError, TypeError):
            return _hertz(), "its firmware cannot set the clock"
        return _hertz(), None


serve = _Agent().serve
