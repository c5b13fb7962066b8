"""A board that runs the C agent."""

import secrets
import struct
from collections.abc import Iterable, Iterator, Sequence

from tagwren.boards import protocol
from tagwren.boards.agent.link import FrameLink
from tagwren.boards.agent.replies import Identity, payload_of, read_identity, unpack, unpack_added
from tagwren.boards.board import (
    REBUILD,
    Board,
    BoardError,
    BoardRestarted,
    RepeatCounts,
    Status,
    invalid_reply,
)
from tagwren.boards.jobs import job_items, read_job_tags, repeat_ticks
from tagwren.boards.protocol import WORD, Command, Outcome, batches, words
from tagwren.boards.wire import Wire
from tagwren.modelfile.header import kernel_of
from tagwren.power.profile import IDLE, idle_at, rest_key
from tagwren.tagging.tagger import Tagger
from tagwren.text.raw import RawJob

# A reply also carries the tags of tokens held back from the request before. The dense kernel
# is thousands of times slower per token, so it gets fewer at once.
_TOKENS_PER_REQUEST, _DENSE_TOKENS_PER_REQUEST = protocol.REPLY_PAYLOAD // 2, 32
_REPLY_BYTES_WITH_CONFIDENCE = 4  # For a token that is a span by itself.
_COMMAND_TOKENS_PER_REQUEST = 48  # So that the answers seldom fill a reply.
_KERNEL_BITS = {
    "PACKED": protocol.FEATURE_NO_PACKED,
    "DENSE": protocol.FEATURE_DENSE,
    "CASCADE": protocol.FEATURE_CASCADE,
    "SPAN_CASCADE": protocol.FEATURE_SPAN_CASCADE,
    "COMMANDS": protocol.FEATURE_COMMANDS,
}
_DENSE_TOKENS_PER_TIMEOUT = 20
_VERIFY_S_PER_BYTE = 1e-5


def _mhz(khz: int) -> float:
    return khz // 1000 if khz % 1000 == 0 else khz / 1000


def _crc(size: int, crc32: int) -> str | None:
    return f"{crc32:08x}" if size else None


class AgentBoard(Board):
    def __init__(self, wire: Wire, port: str, timeout_s: float) -> None:
        super().__init__(port)
        self._link = FrameLink(wire, port, timeout_s)
        self._identity = self._handshake(wire.greeting_s)
        self._job_tokens = self._job_flags = 0
        self._repeating = False

    def close(self) -> None:
        self._link.wire.close()

    @property
    def damaged_frames(self) -> int:
        return self._link.damaged_frames

    def _handshake(self, extra_s: float = 0.0) -> Identity:
        greeting = words(secrets.randbits(32))
        reply = self._link.exchange(Command.HELLO, greeting, extra_s, may_rest=True)
        return read_identity(payload_of(reply, self.port), self.port)

    def _call(self, command: Command, payload: bytes = b"", extra_s: float = 0.0) -> bytes:
        """`extra_s` extends the timeout. A repeating board first finishes its current job."""
        extra_s += self._time_for(self._job_tokens) if self._repeating else 0
        reply = self._link.exchange(command, payload, extra_s, may_rest=self._repeating)
        if reply.code == Outcome.RESTARTED:
            self._identity = self._handshake()
            raise BoardRestarted(f"The board at {self.port} has restarted. Check its power supply.")
        return payload_of(reply, self.port)

    def _time_for(self, tokens: int) -> float:
        """Long enough for the dense kernel on a slow board."""
        return self._link.timeout_s * tokens / _DENSE_TOKENS_PER_TIMEOUT

    def _chunk_bytes(self) -> int:
        """How much data to put in a request, after its leading offset or flags."""
        return self._link.chunk_bytes(self._identity.payload_bytes - WORD)

    def _stop_any_repeat(self) -> None:
        """A board buffers only short requests while it runs a job."""
        if self._repeating:
            self._retry(self.stop_repeat)

    def status(self) -> Status:
        reply = self._retry(lambda: self._call(Command.STATUS))
        khz, *slots, millicelsius, throttled, too_new = unpack("<5I2iI", reply, self.port)
        identity = self._identity
        if too_new and not slots[0]:
            self._warn_once(
                "store",
                f"The board at {self.port} holds a model that newer firmware stored, and cannot "
                "read it. Put that firmware back, or flash a model to replace it.",
            )
        if unpack_added("<32xI", reply)[0]:
            self._warn_once(
                "ram",
                f"The RAM for models at {self.port} failed its check, so the board runs them from "
                "flash, more slowly than its profile says. On a PXA270, build the firmware with "
                "your board's -D SDRAM_CONFIG.",
            )
        return Status(
            board=identity.name,
            mhz=_mhz(khz) if khz else None,
            steps_mhz=tuple(map(_mhz, identity.steps_khz)),
            slot_bytes=identity.slot_bytes,
            workspace_bytes=identity.workspace_bytes,
            model_crc32=_crc(*slots[:2]),
            rollback_crc32=_crc(*slots[2:]),
            boot_id=identity.boot_id,
            job_bytes=identity.job_bytes,
            temperature_c=None if millicelsius == protocol.UNKNOWN else millicelsius / 1000,
            throttled=None if throttled == protocol.UNKNOWN else bool(throttled),
            rests=tuple(self._rests()),
            usb=bool(identity.features & protocol.FEATURE_USB),
            rough_timer=bool(identity.features & protocol.FEATURE_ROUGH_TIMER),
        )

    def _rests(self) -> dict[str, int]:
        """Each rest's number in the protocol, by its name."""
        identity, rests = self._identity, {}
        if identity.features & protocol.FEATURE_LOWEST_STEP and identity.steps_khz:
            rests[idle_at(_mhz(identity.steps_khz[0]))] = protocol.REST_LOWEST_STEP
        return rests | {name: n for n, name in enumerate(identity.named_rests, protocol.REST_NAMED)}

    def _rest_number(self, rest: str | None) -> int:
        offered = {IDLE: 0} | self._rests()
        for name, number in offered.items():
            if rest is None or rest_key(name) == rest_key(rest):
                return number
        raise BoardError(
            f"The board at {self.port} has no rest called {rest!r}. Its firmware offers "
            f"{', '.join(offered)}."
        )

    def check_fit(self, tagger: Tagger) -> None:
        identity, info = self._identity, tagger.info
        if info.format_version > identity.format_version:
            raise BoardError(
                f"The board at {self.port} reads models up to format {identity.format_version}, "
                f"and this one has format {info.format_version}. {REBUILD}"
            )
        kernel = kernel_of(info)
        # The first firmware had no bit for the packed kernel, so its bit says that it is absent.
        if not (identity.features ^ protocol.FEATURE_NO_PACKED) & _KERNEL_BITS[kernel]:
            advice = (
                "Train the model with --layout packed, or build" if kernel == "DENSE" else "Build"
            )
            how = ", with this version's `tagwren firmware`" if kernel == "COMMANDS" else ""
            raise BoardError(
                f"The firmware at {self.port} was built without the "
                f"{kernel.lower().replace('_', ' ')} kernel. {advice} it without "
                f"TW_NO_{kernel}{how}."
            )
        super().check_fit(tagger)

    def _activate(self, crc32: str) -> None:
        self._stop_any_repeat()
        self._retry(lambda: self._call(Command.ROLLBACK, words(int(crc32, 16))))

    def _begin_upload(self, tagger: Tagger) -> int:
        self._stop_any_repeat()
        reply = self._call(Command.BEGIN, words(len(tagger.data), int(tagger.info.crc32, 16)))
        return self._next_offset(reply, tagger.data)

    def _write_chunk(self, model: bytes, offset: int) -> int:
        chunk = model[offset : offset + self._chunk_bytes() // WORD * WORD]
        padding = b"\xff" * (-len(chunk) % WORD)
        return self._next_offset(self._call(Command.WRITE, words(offset) + chunk + padding), model)

    def _next_offset(self, reply: bytes, model: bytes) -> int:
        (offset,) = unpack("<I", reply, self.port)
        if offset > len(model) + -len(model) % WORD:
            raise invalid_reply(self.port)
        return offset

    def _finish_upload(self, tagger: Tagger) -> None:
        self._call(Command.ACTIVATE, extra_s=len(tagger.data) * _VERIFY_S_PER_BYTE)

    def _gives_confidence(self) -> bool:
        return bool(self._identity.features & protocol.FEATURE_CONFIDENCE)

    def _tag(self, tagger: Tagger, items: Sequence[bytes], confidence: bool) -> Iterator[bytes]:
        is_dense = tagger.info.layout == "dense"
        most = _DENSE_TOKENS_PER_REQUEST if is_dense else _TOKENS_PER_REQUEST
        if confidence:
            most //= _REPLY_BYTES_WITH_CONFIDENCE
        return self._send_text(items, most, protocol.TAG_CONFIDENCE * confidence, is_dense)

    def _answer(self, tagger: Tagger, items: Sequence[bytes], skip: int) -> Iterator[bytes]:
        if skip >> 32 - protocol.TAG_SKIP_SHIFT:
            raise BoardError(
                f"An utterance's answer is over 16 MB, which the board at {self.port} cannot "
                "send. Split the text into lines."
            )
        flags = protocol.TAG_ANSWERS | skip << protocol.TAG_SKIP_SHIFT
        for reply in self._send_text(items, _COMMAND_TOKENS_PER_REQUEST, flags):
            yield reply
            if len(reply) == protocol.REPLY_PAYLOAD:
                return  # The board may have dropped what came next.

    def _send_text(
        self, items: Sequence[bytes], most: int, options: int, is_slow: bool = False
    ) -> Iterator[bytes]:
        self._stop_any_repeat()
        sent = 0
        for batch in batches(items, most, self._chunk_bytes):
            flags = protocol.TAG_FIRST * (sent == 0) | options
            sent += len(batch)
            flags |= protocol.TAG_LAST * (sent == len(items))
            extra_s = self._time_for(len(batch)) if is_slow else 0
            yield self._call(Command.TAG, words(flags) + b"".join(batch), extra_s)

    def set_clock(self, mhz: float) -> float:
        steps_mhz = list(map(_mhz, self._identity.steps_khz))
        matches = [index for index, step in enumerate(steps_mhz) if abs(step - mhz) < 0.001]
        if not matches:
            steps = ", ".join(f"{step:g}" for step in steps_mhz)
            advice = f"Its steps are {steps} MHz" if steps else "Its clock cannot be set"
            if self._identity.features & protocol.FEATURE_USB:
                advice += " over USB, and the slower ones need its UART"
            raise BoardError(f"The board at {self.port} has no step of {mhz:g} MHz. {advice}.")
        reply = self._retry(lambda: self._call(Command.SET_CLOCK, words(matches[0])))
        return _mhz(*unpack("<I", reply, self.port))

    def check_raw_jobs(self) -> None:
        if not self._identity.features & protocol.FEATURE_RAW_JOBS:
            raise BoardError(
                f"The firmware at {self.port} cannot time a job of raw text. {REBUILD}"
            )

    def load_job(self, sentences: Iterable[Sequence[str]]) -> None:
        self._stop_any_repeat()
        flags = protocol.JOB_RAW * isinstance(sentences, RawJob)
        if flags:
            self.check_raw_jobs()
        items, tokens = job_items(sentences, self._identity.job_bytes, self.port)

        def attempt() -> None:
            offset = 0
            for batch in batches(items, len(items), self._chunk_bytes):
                text = b"".join(batch)
                self._call(Command.LOAD_JOB, words(offset) + text)
                offset += len(text)

        self._retry(attempt)
        self._job_tokens, self._job_flags = tokens, flags

    def time_job(self, *, cold: bool = False) -> float:
        flags = cold | self._job_flags
        reply = self._call(Command.TIME_JOB, words(flags), self._time_for(self._job_tokens))
        self._repeating = False
        return unpack("<Q", reply, self.port)[0] / self._identity.ticks_hz

    def job_tags(self, tagger: Tagger) -> list[str]:
        def read_from(first: int) -> bytes:
            return self._call(Command.JOB_TAGS, words(first))

        return self._names(tagger, read_job_tags(read_from, protocol.REPLY_PAYLOAD, self.port))

    def start_repeat(
        self,
        period_s: float,
        *,
        batch: int = 1,
        dither: float = 0.0,
        cold: bool = False,
        rest: str | None = None,
    ) -> None:
        rest_number = self._rest_number(rest)
        ticks = period_s * self._identity.ticks_hz
        timing = repeat_ticks(ticks, batch, dither, cold=cold, rests=bool(rest_number))
        flags = cold | self._job_flags | rest_number << 8
        self._call(Command.REPEAT, struct.pack("<Q3I", *timing, flags))
        self._repeating = True

    def _counts(self, stop: bool) -> RepeatCounts:
        reply = self._call(Command.COUNTS, words(stop))
        jobs, busy, elapsed, periods, overruns, running = unpack("<3Q3I", reply, self.port)
        self._repeating, hz = bool(running), self._identity.ticks_hz
        wakes, waking = unpack_added("<36xIQ", reply)
        return RepeatCounts(
            jobs, periods, overruns, busy / hz, elapsed / hz, self._repeating, wakes, waking / hz
        )
