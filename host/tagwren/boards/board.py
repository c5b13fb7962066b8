"""What every board can do, whatever runs on it and however it is reached."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal

from tagwren.boards.tagging import Tagging
from tagwren.io import Progress, TagwrenError, format_size, silent
from tagwren.tagging.tagger import Tagger
from tagwren.text.tokens import encode_token

REBUILD = "Build its firmware again with `tagwren firmware`, and put that on the board."

# Short, since it is sent at every flash, but it reaches most kinds of feature.
_CHECK_TEXT = (
    ("Dr.", "Wren", "didn't", "book", "2", "flights", "to", "Zürich", ",", "did", "she", "?"),
    ("play", "the", "well-known", "BBC", "Ωμέγα", "東京", "at", "7:30"),
)


class BoardError(TagwrenError):
    """A board cannot be reached, or cannot do what was asked."""


class BoardRestarted(BoardError):
    """The board has lost its job and its clock step, but not its models. It can be used again."""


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
    """Those begun, the present one included."""
    overruns: int
    """Periods whose jobs outlasted them."""
    busy_s: float
    elapsed_s: float
    running: bool


class Board(AbstractContextManager["Board"]):
    """A connected board. `open_board` makes one; use it in a `with` block."""

    def __init__(self, port: str) -> None:
        self.port = port

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def set_clock(self, mhz: float) -> float:
        """Asks for one of the board's steps, and returns the clock that it then reads back."""

    @abstractmethod
    def _activate(self, crc32: str) -> None:
        """Makes a model that the board holds the active one."""

    @abstractmethod
    def _upload(self, tagger: Tagger, progress: Progress) -> Flashed:
        """Sends the model and makes it active, keeping the one before it for `rollback`."""

    @abstractmethod
    def _tag(self, tagger: Tagger, tagging: Tagging) -> None:
        """Sends what `tagging` has left, and gives it each token's index in `tagger.tags`."""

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
        status, info = self.status(), tagger.info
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
        self.check_fit(tagger)
        flashed = self._install(tagger, progress)
        if self.tag_many(tagger, _CHECK_TEXT) != tagger.tag_many(_CHECK_TEXT):
            undone = flashed.action != "skipped" and self.status().rollback_crc32
            if undone:
                self.rollback()
            raise BoardError(
                f"The board at {self.port} tags differently from this computer with that model"
                f"{', so its previous model is active again' if undone else ''}. {REBUILD}"
            )
        return flashed

    def _install(self, tagger: Tagger, progress: Progress) -> Flashed:
        crc32, status = tagger.info.crc32, self.status()
        if status.model_crc32 == crc32:
            return Flashed("skipped")
        if status.rollback_crc32 == crc32:
            self._activate(crc32)
            return Flashed("reactivated")
        return self._upload(tagger, progress)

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
        self.require_model(tagger)
        tagging = Tagging(encode_sentences(sentences), progress)
        self._tag(tagger, tagging)
        if not tagging.complete:
            raise invalid_reply(self.port)
        return [self._names(tagger, indices) for indices in tagging.finished]

    def _names(self, tagger: Tagger, indices: Sequence[int]) -> list[str]:
        names = tagger.tags
        if any(index >= len(names) for index in indices):
            raise BoardError(f"The board at {self.port} gave a tag that the model lacks.")
        return [names[index] for index in indices]

    def load_job(self, sentences: Iterable[Sequence[str]]) -> None:
        """Keeps a text in the board's RAM. One job is tagging all of it."""
        raise self._no_jobs()

    def time_job(self, *, cold: bool = False) -> float:
        """Runs the job once and returns its seconds. `cold` empties the caches first."""
        raise self._no_jobs()

    def job_tags(self, tagger: Tagger) -> list[str]:
        """What the last job gave, timed or repeated, as one flat list."""
        raise self._no_jobs()

    def start_repeat(
        self, period_s: float, *, batch: int = 1, dither: float = 0.0, cold: bool = False
    ) -> None:
        """Has the board run `batch` jobs at the start of every period, and idle for the rest.

        Each period is drawn from `period_s` × (1 ± `dither`), and a period of 0 means no idling.
        `cold` empties the caches before each batch. The marker pin is high while jobs run. Any
        call that uses a model or the job ends the repeat.
        """
        raise self._no_jobs()

    def repeat_counts(self) -> RepeatCounts:
        """The board answers between two jobs, and goes on."""
        raise self._no_jobs()

    def stop_repeat(self) -> RepeatCounts:
        """The board finishes the job that it is in, and stops."""
        raise self._no_jobs()

    def _no_jobs(self) -> BoardError:
        return BoardError(
            f"The board at {self.port} cannot time or repeat a job. That needs the C agent: see "
            "`tagwren firmware`."
        )


def encode_sentences(sentences: Iterable[Sequence[str]]) -> list[list[bytes]]:
    return [[encode_token(token) for token in sentence] for sentence in sentences]
