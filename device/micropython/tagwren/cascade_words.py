"""Version 2's decoder for a tag a word: the best of the word's candidates, if it has any."""

from .cascade import SURE, kernel
from .cascade_ring import RingDecoder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator


class WordDecoder(RingDecoder):
    _last_tag = -1

    def _decide(self, place: int, cell: int) -> "Iterator[int]":
        model, data = self._model, self._model.data
        kernel.note_previous(self._ring, 4 * place, self._last_tag)
        plan = data[cell + 1] & 7
        if plan == SURE:
            found = data[cell + 2] << 8 | data[cell]
        else:
            found = self._best(place, cell, plan, plan)
            in_doubt = not plan & 1 and found >> 8 < model.exit_margin
            if in_doubt and model.plans[plan + 1] != model.plans[plan + 2]:
                found = self._best(place, cell, plan, plan + 1)
                plan += 1
        self._last_tag = found & 255
        return self._report(found & 255, model.percent(plan, found >> 8))

    def _best(self, place: int, cell: int, first_plan: int, last_plan: int) -> int:
        """Margin << 8 | tag."""
        model, count = self._model, self._find_rows(place, first_plan, last_plan)
        return int(kernel.best_candidate(model.data, model.layout, cell, self._rows, count))
