"""What every board can do, whatever runs on it and however it is reached."""

import logging
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Literal, TypeVar

from tagwren.boards.answers import Answers
from tagwren.boards.protocol import text_items
from tagwren.boards.received import Received
from tagwren.io import Progress, TagwrenError, format_size, silent
from tagwren.tagging.stream import Percents
from tagwren.tagging.tagger import Tagger
from tagwren.text.tokens import encode_token

log = logging.getLogger(__name__)
T = TypeVar("T")

REBUILD = "Build its firmware again with `tagwren firmware`, and put that on the board."

_MAX_RESTARTS = 5
# An upload goes back only after a power cut, or if the flash does not keep what is written.
_MAX_REWINDS = 3
_UTTERANCES_PER_TEXT = 256  # A full reply ends a text, and the rest is encoded again.
# Short, since it is sent at every flash, but it exercises most kinds of feature.
CHECK_TEXT = (
    ("Dr.", "Wren", "didn't", "book", "2", "flights", "to", "Zürich", ",", "did", "she", "?"),
    ("play", "the", "well-known", "BBC", "Ωμέγα", "東京", "at", "7:30"),
)


class BoardError(TagwrenError):
    """A board cannot be reached, or cannot do what was asked."""


class BoardRestarted(BoardError):
    """The board has lost its job and its clock step, but not its models. It can be used again."""


class PortUnavailable(BoardError):
    """The port cannot be opened, so nothing is known of the board."""


class ClockRefused(BoardError):
    """A board that lists no steps does not have this clock."""


class UploadDamaged(BoardError):
    """The uploaded model failed its checksum on the board."""


def invalid_reply(port: str) -> BoardError:
    return BoardError(f"The board at {port} gave a reply that makes no sense. {REBUILD}")


@dataclass(frozen=True)
class Status:
    board: str
    mhz: float | None
    """None if the board cannot tell."""
    steps_mhz: tuple[float, ...]
    slot_bytes: int
    """The largest model that fits."""
    workspace_bytes: int
    """The most RAM that a model may need."""
    model_crc32: str | None
    rollback_crc32: str | None
    boot_id: int = 0
    """Changes whenever the board restarts."""
    job_bytes: int = 0
    temperature_c: float | None = None
    throttled: bool | None = None
    rests: tuple[str, ...] = ()
    """What `start_repeat` can rest in, beside idling at the job's own step."""
    usb: bool = False
    """Whether the host is on the chip's own USB port, which rules out slow steps and rests."""
    rough_timer: bool = False
    """Whether its clocks come from an RC oscillator, and not from a crystal."""


@dataclass(frozen=True)
class Flashed:
    action: Literal["uploaded", "resumed", "skipped", "reactivated"]
    sent_bytes: int = 0
    """How much of the model was sent."""


@dataclass(frozen=True)
class RepeatCounts:
    """A repeated job so far, by the board's own timer."""

    jobs: int
    periods: int
    """Periods started, including the current one."""
    overruns: int
    """Periods whose jobs took longer than the period."""
    busy_s: float
    elapsed_s: float
    running: bool
    wakes: int = 0
    """Periods that began in the rest. The first does not, nor one after an overrun."""
    waking_s: float = 0.0
    """The total over those periods, from the alarm until the board was ready."""


class Board(AbstractContextManager["Board"]):
    """A connected board. `open_board` makes one; use it in a `with` block."""

    takes_any_clock = False
    """Whether `set_clock` can be asked for a clock although `Status.steps_mhz` is empty."""

    def __init__(self, port: str) -> None:
        self.port = port
        self.faults: dict[Literal["store", "ram"], str] = {}
        """What `status` has warned of."""
        self.firmware = "the C agent"

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @property
    @abstractmethod
    def damaged_frames(self) -> int:
        """How many requests or replies the line has damaged since the port was opened."""

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def set_clock(self, mhz: float) -> float:
        """Asks for one of the board's steps, and returns the clock that it then reads back."""

    @abstractmethod
    def _activate(self, crc32: str) -> None:
        """Makes a model that the board holds the active one."""

    @abstractmethod
    def _begin_upload(self, tagger: Tagger) -> int:
        """Opens the spare slot, and returns how many of the model's bytes it already holds."""

    @abstractmethod
    def _write_chunk(self, model: bytes, offset: int) -> int:
        """Sends part of the model from `offset`, and returns the offset to send next."""

    @abstractmethod
    def _finish_upload(self, tagger: Tagger) -> None:
        """Makes the upload the active model, and keeps the previous one for `rollback`."""

    @abstractmethod
    def _tag(self, tagger: Tagger, items: Sequence[bytes], confidence: bool) -> Iterator[bytes]:
        """Sends `text_items` in batches, and yields each reply, as `Received.add` takes it."""

    @abstractmethod
    def _answer(self, tagger: Tagger, items: Sequence[bytes], skip: int) -> Iterator[bytes]:
        """The same for `Answers.add`, less the first `skip` bytes. It may stop early."""

    @abstractmethod
    def _gives_confidence(self) -> bool:
        """Whether the firmware can be asked for confidences."""

    def _retry(self, attempt: Callable[[], T], reached: Callable[[], int] = lambda: 0) -> T:
        """Tries again after each restart, for as long as `reached()` keeps growing."""
        furthest, restarts = reached(), 0
        while True:
            try:
                return attempt()
            except BoardRestarted as error:
                restarts = 1 if reached() > furthest else restarts + 1
                furthest = max(furthest, reached())
                if restarts == _MAX_RESTARTS:
                    raise BoardError(
                        f"The board at {self.port} keeps restarting. Check its power supply."
                    ) from error
                log.warning("The board at %s restarted; carrying on.", self.port)

    def _warn_once(self, part: Literal["store", "ram"], message: str) -> None:
        if part not in self.faults:
            self.faults[part] = message
            log.warning("%s", message)

    def restore(self, before: Status) -> float | None:
        """Ends any repeat. If the clock was one that can be set, puts it back and returns it."""
        with suppress(BoardRestarted):
            self.stop_repeat()
        if before.mhz and (self.takes_any_clock or before.mhz in before.steps_mhz):
            self.set_clock(before.mhz)
            return before.mhz
        return None

    def rollback(self) -> Status:
        """Swaps the active model with the previous one."""
        previous = self.status().rollback_crc32
        if not previous:
            raise BoardError(
                f"The board at {self.port} has no previous model: it keeps one only until the "
                "next upload starts. Put the model that you want there with `tagwren flash`."
            )
        self._activate(previous)
        return self.status()

    def check_fit(self, tagger: Tagger) -> None:
        """Refuses a model that this board cannot hold or run."""
        self._check_room(tagger, self.status())

    def _check_room(self, tagger: Tagger, status: Status) -> None:
        info = tagger.info
        if info.bytes > status.slot_bytes:
            raise BoardError(
                f"The model takes {format_size(info.bytes)} of flash, but a slot on the "
                f"{status.board} at {self.port} holds {format_size(status.slot_bytes)}. "
                f"Train one with --budget {status.slot_bytes // 1024}KB."
            )
        if info.ram_bytes > status.workspace_bytes:
            raise BoardError(
                f"The model needs {format_size(info.ram_bytes)} of RAM, but the {status.board} at "
                f"{self.port} has {format_size(status.workspace_bytes)} for it. Train one with "
                "fewer tags, or with --layout packed."
            )

    def flash(self, tagger: Tagger, progress: Progress = silent) -> Flashed:
        """Puts a model on the board, and checks that it tags there as it does here."""
        flashed = self.install(tagger, progress)
        if not self.agrees_with_host(tagger):
            undone = flashed.action != "skipped" and self.status().rollback_crc32
            if undone:
                self.rollback()
            raise BoardError(
                f"The board at {self.port} tags differently from this computer with that model"
                f"{', so its previous model is active again' if undone else ''}. {REBUILD}"
            )
        return flashed

    def agrees_with_host(self, tagger: Tagger) -> bool:
        """Whether `CHECK_TEXT` gets this computer's tags there, and any intents and values."""
        if not tagger.info.intents:
            return self.tag_many(tagger, CHECK_TEXT) == tagger.tag_many(CHECK_TEXT)
        expected = [tagger.stream().feed_with_percents(tokens) for tokens in CHECK_TEXT]
        return self.tag_with_percents(tagger, CHECK_TEXT) == expected

    def install(self, tagger: Tagger, progress: Progress = silent) -> Flashed:
        """`flash`, without its check of the tags."""
        self.check_fit(tagger)
        crc32, status = tagger.info.crc32, self.status()
        if status.model_crc32 == crc32:
            return Flashed("skipped")
        if status.rollback_crc32 == crc32:
            self._activate(crc32)
            return Flashed("reactivated")
        return self._upload(tagger, progress)

    def _upload(self, tagger: Tagger, progress: Progress) -> Flashed:
        size, offset, sent = len(tagger.data), 0, 0
        starts: list[int] = []

        def send_from(start: int) -> None:
            nonlocal offset, sent
            offset, rewinds = start, 0
            while offset < size:
                progress("Flashing", offset, size)
                following = self._write_chunk(tagger.data, offset)
                sent += max(min(following, size) - offset, 0)
                rewinds += following <= offset
                if rewinds > _MAX_REWINDS:
                    raise invalid_reply(self.port)
                offset = following
            self._finish_upload(tagger)
            progress("Flashing", size, size)

        def attempt() -> None:
            if offset and self.status().model_crc32 == tagger.info.crc32:
                return  # The restart came just after the model became active.
            starts.append(self._begin_upload(tagger))
            try:
                send_from(starts[-1])
            except UploadDamaged:
                if starts[-1] == 0:
                    raise
                send_from(0)  # The damage may be in the part that an earlier upload left.

        self._retry(attempt, lambda: offset)
        return Flashed("resumed" if starts[0] else "uploaded", sent)

    def require_model(self, tagger: Tagger) -> None:
        held = self.status().model_crc32
        if held != tagger.info.crc32:
            name = tagger.name or "the model"
            raise BoardError(
                f"The board at {self.port} holds {f'model {held}' if held else 'no model'}, not "
                f"{name} ({tagger.info.crc32}). Put that there first with `tagwren flash`."
            )

    def tag_many(
        self, tagger: Tagger, sentences: Iterable[Sequence[str]], progress: Progress = silent
    ) -> list[list[str]]:
        """Tags on the board, which must hold this model."""
        if tagger.info.intents:
            return [found.tags for found in self._understand(tagger, sentences, progress)]
        received = self._receive(tagger, sentences, progress, confidence=False)
        return [self._names(tagger, tags) for tags, _, _ in received.sentences()]

    def tag_with_percents(
        self,
        tagger: Tagger,
        sentences: Iterable[Sequence[str]],
        progress: Progress = silent,
        *,
        wanted: bool = True,
    ) -> list[Percents]:
        """The same, with confidences if they are wanted and the model and firmware give them.

        A model with intents always gives them, and its answers.
        """
        if tagger.info.intents:
            return self._understand(tagger, sentences, progress)
        if not wanted or tagger.info.format_version == 1 or not self._gives_confidence():
            tagged = self.tag_many(tagger, sentences, progress)
            return [Percents(tags, None, None) for tags in tagged]
        received = self._receive(tagger, sentences, progress, confidence=True).sentences()
        return [
            Percents(self._names(tagger, tags), words, spans) for tags, words, spans in received
        ]

    def _receive(
        self,
        tagger: Tagger,
        sentences: Iterable[Sequence[str]],
        progress: Progress,
        confidence: bool,
    ) -> Received:
        encoded = encode_sentences(sentences)
        received = Received(map(len, encoded), confidence)

        def attempt() -> None:
            self.require_model(tagger)
            # A board that restarts forgets the unfinished sentence, so all of it is sent again.
            received.drop_unfinished()
            items = text_items(encoded[received.sentences_done() :])
            for reply in self._tag(tagger, items, confidence):
                if confidence and len(reply) % 2:
                    raise invalid_reply(self.port)
                received.add(reply)
                progress("Tagging", min(len(received.tags), received.total), received.total)

        self._retry(attempt, received.sentences_done)
        if len(received.tags) != received.total:
            raise invalid_reply(self.port)
        return received

    def _understand(
        self, tagger: Tagger, sentences: Iterable[Sequence[str]], progress: Progress
    ) -> list[Percents]:
        encoded = encode_sentences(sentences)
        answers = Answers(tagger.info, list(map(len, encoded)))

        def attempt() -> None:
            self.require_model(tagger)
            answers.unfinished.clear()
            while (done := len(answers.found)) < len(encoded):
                skip = len(answers.unfinished)
                items = text_items(encoded[done : done + _UTTERANCES_PER_TEXT])
                for reply in self._answer(tagger, items, skip):
                    if not answers.add(reply):
                        raise invalid_reply(self.port)
                    progress("Tagging", len(answers.found), len(encoded))
                if (len(answers.found), len(answers.unfinished)) == (done, skip):
                    raise invalid_reply(self.port)

        self._retry(attempt, lambda: len(answers.found))
        return answers.found

    def _names(self, tagger: Tagger, indices: Sequence[int]) -> list[str]:
        names = tagger.tags
        if any(index >= len(names) for index in indices):
            raise BoardError(f"The board at {self.port} gave a tag that the model lacks.")
        return [names[index] for index in indices]

    @abstractmethod
    def load_job(self, sentences: Iterable[Sequence[str]]) -> None:
        """Keeps a text in the board's RAM. One job is tagging all of it.

        The board tokenises a `RawJob` as part of each job.
        """

    def check_jobs(self) -> None:
        """Refuses a board that cannot time and repeat a job."""

    @abstractmethod
    def check_raw_jobs(self) -> None:
        """Refuses a board that cannot run a `RawJob`."""

    @abstractmethod
    def time_job(self, *, cold: bool = False) -> float:
        """Runs the job once and returns its seconds. `cold` empties the caches first."""

    @abstractmethod
    def job_tags(self, tagger: Tagger) -> list[str]:
        """The tags from the last job, timed or repeated, as one flat list."""

    @abstractmethod
    def start_repeat(
        self,
        period_s: float,
        *,
        batch: int = 1,
        dither: float = 0.0,
        cold: bool = False,
        rest: str | None = None,
    ) -> None:
        """Has the board run `batch` jobs at the start of every period, and idle for the rest.

        Each period is drawn from `period_s` × (1 ± `dither`), and a period of 0 means no idling.
        `cold` empties the caches before each batch. The marker pin is high while jobs run. Any
        call that uses a model or the job ends the repeat.

        With a `rest` from `Status.rests`, the board waits in that, and starts to wake when the
        period starts. `batch` may then be 0, which needs no model or job.
        """

    @abstractmethod
    def _counts(self, stop: bool) -> RepeatCounts: ...

    def repeat_counts(self) -> RepeatCounts:
        """The board answers between two jobs, and keeps repeating."""
        return self._counts(stop=False)

    def stop_repeat(self) -> RepeatCounts:
        """The board finishes its current job, and stops."""
        return self._counts(stop=True)


def encode_sentences(sentences: Iterable[Sequence[str]]) -> list[list[bytes]]:
    return [[encode_token(token) for token in sentence] for sentence in sentences]
