"""The signs that a file's spans miss its words, and what the user is told of them."""

import logging
import re

from tagwren.corpus.tables.table import Block, Cut, shorten
from tagwren.io import TagwrenError

_PAST_THE_WORD = re.compile(r"\w[\s.,;:!?]")
_ADVICE = (
    "Correct the offsets: they count characters from 0, and the end is one past the last. If they "
    "are meant, name the file's --format."
)

_log = logging.getLogger(__name__)


class SpanCheck:
    def __init__(self, file: str) -> None:
        self._file, self._offset_spans = file, 0
        self._widened: list[tuple[str, Cut]] = []
        self._split: list[tuple[str, Cut]] = []
        self._with_space = 0
        self._with_stop: list[tuple[str, str]] = []

    def add(self, block: Block, place: str) -> None:
        self._offset_spans += len(block.offset_spans)
        for cut in block.cuts:
            (self._widened if cut.widened else self._split).append((place, cut))
        for marked in (m for m in block.offset_spans if _PAST_THE_WORD.fullmatch(m[-2:])):
            if marked[-1].isspace():
                self._with_space += 1
            else:
                self._with_stop.append((place, marked))

    def report(self, may_refuse: bool) -> None:
        """Refuses the file if most of its offsets seem to be one out, and otherwise warns."""
        if may_refuse and 2 * len(self._widened) > self._offset_spans:
            place, cut = self._widened[0]
            raise TagwrenError(
                f"{place}: the offsets {cut.start} to {cut.start + len(cut.marked)} give "
                f"{shorten(cut.marked)}, which cuts {shorten(cut.word)}. Spans that cut a word: "
                f"{len(self._widened):,} of {self._offset_spans:,}. {_ADVICE}"
            )
        # A space alone does no harm, and a stop alone may end a name or a quoted sentence.
        too_long = self._with_space + len(self._with_stop)
        if self._with_stop and 2 * too_long > self._offset_spans:
            place, marked = self._with_stop[0]
            problem = (
                f"{place}: the offsets give {shorten(marked)}. Spans that end in a space or in "
                f"punctuation: {too_long:,} of {self._offset_spans:,}. Each end may be one too far."
            )
            if may_refuse and self._with_space:
                raise TagwrenError(f"{problem} {_ADVICE}")
            _log.warning(problem)
        self._warn(self._widened, "Such a span takes the whole word.")
        self._warn(self._split, "The word is split there, but tagging raw text will not split it.")

    def _warn(self, cuts: list[tuple[str, Cut]], result: str) -> None:
        if cuts:
            place, cut = cuts[0]
            _log.warning(
                f"{self._file}: {len(cuts):,} {'span cuts' if len(cuts) == 1 else 'spans cut'} a "
                f"word, as {shorten(cut.marked)} does in {shorten(cut.word)} "
                f"({place.removeprefix(f'{self._file}, ')}). {result}"
            )
