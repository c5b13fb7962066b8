"""What `tagwren --port mpy:DEVICE` calls through the raw REPL. See docs/micropython.md."""

import binascii
import gc
import json
import os
import struct
import sys

from micropython import const

from . import store
from .clock import Clock, hertz
from .crc import crc32
from .emitter import VIPER
from .job import Job, tokens_of
from .model import END_OF_SPAN, FORMAT_VERSION, INTENTS, ModelError
from .opening import open_model
from .tagger import split_for

PROTOCOL = const(1)
_RESERVE_BYTES = const(16384)  # Heap that a model must leave, for its window and for requests.
_CODE_BYTES = const(16384)  # Heap for the code that opening a model imports.
_INTENTS_CODE_BYTES = const(16384)  # What a model with intents imports beyond that.
_SYNC_BYTES = const(8192)  # A power cut loses at most this much of an upload.
_JOB_BYTES = const(8192)
_TAGS_PER_REPLY = const(256)
_CONTINUES = const(1)
_CONFIDENCE = const(2)
_ANSWERS = const(4)
_NO_CONFIDENCE = const(255)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable


class _StateLost(Exception):
    """The request continues an earlier one, whose state a restart or an interruption lost."""


class _Refused(Exception):
    """Its argument says why, in words that follow "The board"."""


def _base64(data: bytearray) -> str:
    return binascii.b2a_base64(bytes(data)).decode().strip()


class _Agent:
    def __init__(self) -> None:
        self._model: "Any" = None
        self._decoder: "Any" = None
        self._window: "Any" = None  # The decoder of an unfinished sentence.
        self._upload: "Any" = None
        self._is_active = False  # Whether `_model` is the store's active one.
        self._boot_id = 0
        self._clock = Clock()
        self._job: "Job | None" = None
        self._mark: "Any" = None
        self._repeat: "Any" = None
        self._last = (b"", "")
        self._after_reply: "Callable[[], None] | None" = None
        self._commands: "dict[str, Callable[[bytes], object]]" = {
            "H": self._hello,
            "S": self._status,
            "P": self._prepare,
            "W": self._write,
            "A": self._activate,
            "T": self._tag,
            "C": self._set_clock,
            "K": self._try_clock,
            "Q": lambda _: (hertz(), self._clock.was_undone),
            "M": self._set_marker,
            "L": self._load_job,
            "J": self._time_job,
            "G": self._job_tags,
            "R": self._start_repeat,
            "N": lambda stop: self._repeat and self._repeat.counts(stop[0]),
        }

    def serve(self, whitened: bytes) -> None:
        """Prints one line in reply. A request that comes again is answered, but not done again."""
        request = bytes(byte ^ whitened[0] for byte in memoryview(whitened)[1:])
        body, check = request[:-4], request[-4:]
        if len(body) < 3 or struct.pack("<I", crc32(body, 0)) != check:
            print("again")
            return
        if self._last[0] != body[:2] + check:
            self._after_reply = None
            reply = json.dumps([body[0] | body[1] << 8, self._outcome(chr(body[2]), body[3:])])
            self._last = body[:2] + check, "%08x%s" % (crc32(reply.encode(), 0), reply)
        print(self._last[1])
        if self._after_reply:
            self._after_reply()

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
        except _Refused as error:
            return "refused", error.args[0]

    def _hello(self, payload: bytes) -> object:
        """The first number that a host sends becomes the boot id."""
        self._boot_id = self._boot_id or int.from_bytes(payload, "little")
        return PROTOCOL

    def _status(self, _: bytes) -> object:
        gc.collect()
        heap = gc.mem_free() + (len(self._model.data) if self._model else -_CODE_BYTES)
        block, _size, _blocks, _free, available = os.statvfs(os.getcwd())[:5]
        # The file system needs a few blocks for the folder and the records.
        flash = block * (available - 4) + store.file_size(store.both()[1].path)
        return {
            "platform": sys.platform,
            "version": "%d.%d.%d" % sys.implementation.version[:3],
            "viper": VIPER,
            "format": FORMAT_VERSION,
            "hertz": hertz(),
            "boot_id": self._boot_id,
            "job_bytes": _JOB_BYTES,
            "slot_bytes": max(0, min(flash, heap - _RESERVE_BYTES)),
            "intents_bytes": max(0, min(flash, heap - _RESERVE_BYTES - _INTENTS_CODE_BYTES)),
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
        self._is_active = False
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
            self._is_active = True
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
            model, self._is_active = self._open(slots[0]), True
        window = window if window and continues else self._decoder(model)
        reply = bytearray()
        if flags & _ANSWERS and not model.flags & INTENTS:
            raise _Refused("holds a model without intents")
        for token in tokens_of(payload, 5):
            for event in window.finish() if token is None else window.push(token):
                if event & 255 != END_OF_SPAN or flags & _CONFIDENCE:
                    reply.append(event & 255)
                    if flags & (_CONFIDENCE | _ANSWERS):
                        reply.append(event >> 8 if model.data[4] > 1 else _NO_CONFIDENCE)
            if token is None:
                if flags & _ANSWERS:
                    window.pack_answer(reply)
                window = self._decoder(model)
        self._window = window
        return _base64(reply)

    def _set_clock(self, payload: bytes) -> object:
        """Returns the clock in Hz, and why the board refused the change, if it did."""
        refusal = self._clock.change(struct.unpack("<I", payload)[0])
        return hertz(), refusal

    def _try_clock(self, payload: bytes) -> object:
        try:
            refusal = self._clock.try_change(struct.unpack("<I", payload)[0])
        except ImportError:  # Without `select`, it cannot wait for the host.
            return self._clock.change(struct.unpack("<I", payload)[0])
        self._after_reply = self._clock.settle
        return refusal

    def _set_marker(self, name: bytes) -> object:
        try:
            from .timing import marker
        except ImportError as error:
            raise _Refused("cannot time a job, since its firmware has %s" % error)
        try:
            self._mark = marker(name.decode())
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            raise _Refused("cannot use pin %s as the marker: %s" % (name.decode(), error))
        return None

    def _load_job(self, payload: bytes) -> object:
        """An offset, 1 for raw text, and then the next part of the text."""
        offset, raw = struct.unpack_from("<IB", payload)
        if not offset:
            self._job = Job(bool(raw))
        if not self._mark or not self._job or len(self._job.text) != offset:
            raise _StateLost
        self._job.text += payload[5:]
        return None

    def _ready_job(self) -> "Callable[[], None]":
        """What runs the job once, with the active model."""
        job, self._window = self._job, None
        if not job or not self._mark:
            raise _StateLost
        if not self._model or not self._is_active:
            slots = store.slots()
            if not slots:
                raise _Refused("holds no model. Put one there with `tagwren flash`")
            self._open(slots[0])
            self._is_active = True
        if job.raw:
            split_for(self._model, b"")  # Or the first job would compile the splitter.
        gc.collect()
        model, decoder = self._model, self._decoder
        return lambda: job.run(model, decoder)

    def _time_job(self, _: bytes) -> object:
        job = self._ready_job()
        from .timing import time_once

        return time_once(job, self._mark)

    def _job_tags(self, payload: bytes) -> object:
        if not self._job:
            raise _StateLost
        (first,) = struct.unpack("<I", payload)
        return _base64(self._job.tags[first : first + _TAGS_PER_REPLY])

    def _start_repeat(self, payload: bytes) -> object:
        """The period, dither and batch. With none, the repeat that was paused goes on."""
        if payload:
            job = self._ready_job()
            from .timing import Repeat

            self._repeat = Repeat(job, self._mark, *struct.unpack("<QII", payload))
        if not self._repeat:
            raise _StateLost
        self._repeat.listen()
        self._after_reply = self._repeat.run
        return None


serve = _Agent().serve
