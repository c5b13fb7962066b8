"""The count of a file's spans that cut a word, and what the user is told of it."""

import logging
from collections import Counter

from tagwren.corpus.tables.table import Block, Cut, shorten
from tagwren.io import TagwrenError

_log = logging.getLogger(__name__)


class CutCount:
    def __init__(self) -> None:
        self._offset_spans = 0
        self._counts: Counter[bool] = Counter()
        self._first: dict[bool, tuple[str, Cut]] = {}

    def add(self, block: Block, place: str) -> None:
        self._offset_spans += block.offset_spans
        for cut in block.cuts:
            self._counts[cut.widened] += 1
            self._first.setdefault(cut.widened, (place, cut))

    def report(self, file: str) -> None:
        """Refuses the file if most of its offsets cut words."""
        if 2 * self._counts[True] > self._offset_spans:
            place, cut = self._first[True]
            raise TagwrenError(
                f"{place}: the offsets {cut.start} to {cut.start + len(cut.marked)} give "
                f"{shorten(cut.marked)}, which cuts {shorten(cut.word)}. Spans that cut a word: "
                f"{self._counts[True]:,} of {self._offset_spans:,}. Correct the offsets: they "
                "count characters from 0, and the end is one past the last."
            )
        for widened, (place, cut) in self._first.items():
            count = self._counts[widened]
            result = (
                "Such a span takes the whole word."
                if widened
                else "The word is split there, but tagging raw text will not split it."
            )
            _log.warning(
                f"{file}: {count:,} {'span cuts' if count == 1 else 'spans cut'} a word, as "
                f"{shorten(cut.marked)} does in {shorten(cut.word)} "
                f"({place.removeprefix(f'{file}, ')}). {result}"
            )
