"""A board that runs the C agent."""

import logging
import math
import struct
from collections.abc import Iterable, Iterator, Sequence

from tagwren.boards import protocol
from tagwren.boards.agent.session import Session
from tagwren.boards.agent.upload import Upload
from tagwren.boards.board import (
    REBUILD,
    Board,
    BoardError,
    Flashed,
    RepeatCounts,
    Status,
    encode_sentences,
)
from tagwren.boards.protocol import END_OF_SENTENCE, Command, text_items, words
from tagwren.boards.tagging import Tagging
from tagwren.boards.wire import Wire
from tagwren.io import Progress, format_size
from tagwren.tagging.tagger import Tagger

log = logging.getLogger(__name__)

_LARGEST_WORD = 2**32 - 1
_RUNS_DENSE = 1
# A reply also carries the tags of tokens held back from the request before. The dense kernel
# takes thousands of times as long over a token, so it gets fewer at once.
_TOKENS_PER_REQUEST = {"packed": protocol.REPLY_PAYLOAD // 2, "dense": 32}
_DENSE_TOKENS_PER_TIMEOUT = 20


def _mhz(khz: int) -> float:
    return khz // 1000 if khz % 1000 == 0 else khz / 1000


def _crc(size: int, crc32: int) -> str | None:
    return f"{crc32:08x}" if size else None


class AgentBoard(Board):
    def __init__(self, wire: Wire, port: str, timeout_s: float) -> None:
        super().__init__(port)
        self._session = Session(wire, port, timeout_s)
        self._job_tokens = 0
        self._repeating = False
        self._warned_of_store = False

    def close(self) -> None:
        self._session.link.wire.close()

    def _time_for(self, tokens: int) -> float:
        """Long enough for the dense kernel on a slow board."""
        return self._session.link.timeout_s * tokens / _DENSE_TOKENS_PER_TIMEOUT

    def _call(self, command: Command, payload: bytes = b"", tokens: int = 0) -> bytes:
        """`tokens` is the slow work that the request asks for."""
        tokens += self._job_tokens if self._repeating else 0
        return self._session.call(command, payload, self._time_for(tokens))

    def _stop_any_repeat(self) -> None:
        """A board in the middle of a job has no room for a long request."""
        if self._repeating:
            self._session.retry(self.stop_repeat)

    def status(self) -> Status:
        reply = self._session.retry(lambda: self._call(Command.STATUS))
        khz, *slots, millicelsius, throttled, too_new = self._session.unpack("<5I2iI", reply)
        identity = self._session.identity
        if too_new and not slots[0] and not self._warned_of_store:
            self._warned_of_store = True
            log.warning(
                "The board at %s holds a model that newer firmware stored, and cannot read it. "
                "Put that firmware back, or flash a model to replace it.",
                self.port,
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
        )

    def check_fit(self, tagger: Tagger) -> None:
        identity, info = self._session.identity, tagger.info
        if info.format_version > identity.format_version:
            raise BoardError(
                f"The board at {self.port} reads models up to format {identity.format_version}, "
                f"and this one has format {info.format_version}. {REBUILD}"
            )
        if info.layout == "dense" and not identity.features & _RUNS_DENSE:
            raise BoardError(
                f"The firmware at {self.port} was built without the dense kernel. Train the "
                "model with --layout packed."
            )
        super().check_fit(tagger)

    def _activate(self, crc32: str) -> None:
        self._stop_any_repeat()
        self._session.retry(lambda: self._call(Command.ROLLBACK, words(int(crc32, 16))))

    def _upload(self, tagger: Tagger, progress: Progress) -> Flashed:
        self._stop_any_repeat()
        crc32 = tagger.info.crc32
        upload = Upload(self._session, tagger.data, int(crc32, 16), progress)

        def attempt() -> None:
            # A restart may have come just after the model became active.
            if not upload.reached or self.status().model_crc32 != crc32:
                upload.run()

        self._session.retry(attempt, lambda: upload.reached)
        return upload.result()

    def _batches(self, items: Sequence[bytes], most_items: int) -> Iterator[Sequence[bytes]]:
        """As many items as suit one request, judged anew for each."""
        start = 0
        while start < len(items):
            room = self._session.link.chunk_bytes(
                self._session.identity.payload_bytes - protocol.WORD
            )
            end = start
            while end < min(len(items), start + most_items) and len(items[end]) <= room:
                room -= len(items[end])
                end += 1
            yield items[start:end]
            start = end

    def _tag(self, tagger: Tagger, tagging: Tagging) -> None:
        self._stop_any_repeat()
        layout = tagger.info.layout

        def attempt() -> None:
            items, sent = tagging.resume(), 0
            for batch in self._batches(items, _TOKENS_PER_REQUEST[layout]):
                flags = protocol.TAG_FIRST * (sent == 0)
                sent += len(batch)
                flags |= protocol.TAG_LAST * (sent == len(items))
                work = len(batch) if layout == "dense" else 0
                tagging.receive(self._call(Command.TAG, words(flags) + b"".join(batch), work))

        boot_id = self._session.identity.boot_id
        self._session.retry(attempt, lambda: len(tagging.finished))
        if self._session.identity.boot_id != boot_id:
            self.require_model(tagger)

    def _step_index(self, mhz: float) -> int:
        steps_mhz = list(map(_mhz, self._session.identity.steps_khz))
        for index, step in enumerate(steps_mhz):
            if abs(step - mhz) < 0.001:
                return index
        steps = ", ".join(f"{step:g}" for step in steps_mhz)
        advice = f"Its steps are {steps} MHz" if steps else "Its clock cannot be set"
        raise BoardError(f"The board at {self.port} has no step of {mhz:g} MHz. {advice}.")

    def set_clock(self, mhz: float) -> float:
        step = self._step_index(mhz)
        reply = self._session.retry(lambda: self._call(Command.SET_CLOCK, words(step)))
        return _mhz(*self._session.unpack("<I", reply))

    def load_job(self, sentences: Iterable[Sequence[str]]) -> None:
        self._stop_any_repeat()
        items = text_items(encode_sentences(sentences))
        tokens = len(items) - items.count(END_OF_SENTENCE)
        needed, room = sum(map(len, items)) + tokens, self._session.identity.job_bytes
        if not tokens:
            raise BoardError("A job needs at least one word.")
        if needed > room:
            raise BoardError(
                f"A job of {tokens} words takes {format_size(needed)}, but the board at "
                f"{self.port} has {format_size(room)} for one. Use fewer words."
            )

        def attempt() -> None:
            offset = 0
            for batch in self._batches(items, len(items)):
                text = b"".join(batch)
                self._call(Command.LOAD_JOB, words(offset) + text)
                offset += len(text)

        self._session.retry(attempt)
        self._job_tokens = tokens

    def time_job(self, *, cold: bool = False) -> float:
        reply = self._call(Command.TIME_JOB, words(cold), self._job_tokens)
        self._repeating = False
        return self._session.unpack("<Q", reply)[0] / self._session.identity.ticks_hz

    def job_tags(self, tagger: Tagger) -> list[str]:
        tags = b""
        while len(tags) < self._job_tokens:
            more = self._call(Command.JOB_TAGS, words(len(tags)))
            if not more:
                raise BoardError(f"The board at {self.port} has not run its job yet.")
            tags += more
        return self._names(tagger, tags)

    def start_repeat(
        self, period_s: float, *, batch: int = 1, dither: float = 0.0, cold: bool = False
    ) -> None:
        ticks = period_s * self._session.identity.ticks_hz
        spread = 2 * dither * ticks
        if not (0 <= ticks < 2**63 and 0 <= dither <= 1 and 1 <= batch <= _LARGEST_WORD):
            raise BoardError(
                "A repeat needs a period of 0 s or more, a dither from 0 to 1, and a batch of at "
                "least one job."
            )
        if not ticks and not cold:
            batch = _LARGEST_WORD  # With no pause between them, batches are all one.
        spread_ticks = min(math.ceil(spread), _LARGEST_WORD)
        shortest = max(round(ticks - spread_ticks / 2), 0)
        self._call(Command.REPEAT, struct.pack("<Q3I", shortest, spread_ticks, batch, cold))
        self._repeating = True

    def _counts(self, stop: bool) -> RepeatCounts:
        reply = self._call(Command.COUNTS, words(stop))
        jobs, busy, elapsed, periods, overruns, running = self._session.unpack("<3Q3I", reply)
        self._repeating, hz = bool(running), self._session.identity.ticks_hz
        return RepeatCounts(jobs, periods, overruns, busy / hz, elapsed / hz, self._repeating)

    def repeat_counts(self) -> RepeatCounts:
        return self._counts(stop=False)

    def stop_repeat(self) -> RepeatCounts:
        return self._counts(stop=True)
