"""Version 2's decoder for spans: Viterbi with a beam, in bounded memory."""

from micropython import const

from .cascade import SURE, CascadeModel, kernel
from .cascade_ring import RingDecoder
from .model import END_OF_SPAN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

    # A rank, which is score << 8 | 255 - the last tag; and a tag and a margin for each place.
    Path = tuple[int, bytearray]

_WORD_CURVE = const(0)
_SPAN_CURVE = const(1)
_ABOVE_EVERY_RANK = const(1 << 16)


def _extended(path: bytearray, place: int, tag: int, margin: int) -> bytearray:
    path = bytearray(path)
    path[place], path[place + 8] = tag, margin
    return path


class SpanDecoder(RingDecoder):
    def __init__(self, model: CascadeModel) -> None:
        super().__init__(model)
        self._scores = bytearray(model.tag_count + 7 & ~7)
        self._paths: "list[Path]" = [(255, bytearray(16))]  # Best first.
        self._oldest = self._held = 0
        self._in_span = False
        self._span_margin = 0

    def _winner(self) -> bytearray:
        best, winner = self._paths[0][0] >> 8, bytearray(self._paths[0][1])
        for rank, path in self._paths[1:]:
            kernel.beat(winner, path, best - (rank >> 8))
        return winner

    def _decide(self, place: int, cell: int) -> "Iterator[int]":
        model, data, winner = self._model, self._model.data, self._winner()
        if self._held == model.most_held:
            oldest = self._oldest
            self._paths = [path for path in self._paths if path[1][oldest] == winner[oldest]]
            yield from self._settle(winner)
        self._held += 1
        plan = data[cell + 1] & 7
        if plan == SURE:
            self._paths = [(255 - data[cell], _extended(winner, place, data[cell], data[cell + 2]))]
            return
        count, scores = self._find_rows(place, plan, plan), self._scores
        kernel.score_tags(data, model.layout, cell, self._rows, count, model.tag_count, scores)
        self._paths = self._prune(self._continued(place), winner, place)

    def _continued(self, place: int) -> "list[Path]":
        """The best path to each I- tag, best first."""
        model, best = self._model, self._paths[0][0] >> 8
        found: "dict[int, Path]" = {}
        for rank, path in self._paths:
            last = 255 - (rank & 255)
            tag = last + model.first_inside - 1 if last < model.first_inside else last
            if not last or tag >= model.tag_count:
                continue
            # The rank keeps the last tag for now, so that the path from B- wins a tie.
            gain = (model.data[model.continuing + last] ^ 128) - 128 + self._scores[tag]
            kept = rank + (gain - best) * 256, _extended(path, place, tag, 255)
            if tag in found:
                kept, beaten = max(kept, found[tag]), min(kept, found[tag])
                kernel.beat(kept[1], beaten[1], (kept[0] >> 8) - (beaten[0] >> 8))
            found[tag] = kept
        return sorted([((r | 255) - tag, path) for tag, (r, path) in found.items()], reverse=True)

    def _prune(self, continued: "list[Path]", winner: bytearray, place: int) -> "list[Path]":
        """Merges those with the winner under each tag that may come anywhere, to fill the beam."""
        model = self._model
        paths: "list[Path]" = []
        opening = kernel.next_best(self._scores, model.first_inside, _ABOVE_EVERY_RANK)
        while len(paths) < model.beam_width and (continued or opening >= 0):
            goes_on = continued and (opening < 0 or continued[0][0] > opening)
            rank = continued[0][0] if goes_on else opening
            if paths and (paths[0][0] >> 8) - (rank >> 8) > model.beam_margin:
                break
            if goes_on:
                paths.append(continued.pop(0))
            else:
                paths.append((rank, _extended(winner, place, 255 - (rank & 255), 255)))
                opening = kernel.next_best(self._scores, model.first_inside, rank)
        return paths

    def _settle(self, winner: bytearray) -> "Iterator[int]":
        """Reports the oldest token held."""
        tag, margin = winner[self._oldest], winner[self._oldest + 8]
        self._oldest, self._held = self._oldest + 1 & 7, self._held - 1
        # A span is only as sure as the token after it, which might have gone on with it.
        self._span_margin = min(self._span_margin, margin)
        if tag < self._model.first_inside:
            yield from self._close_span()
            self._in_span, self._span_margin = tag != 0, margin
        yield from self._report(tag, self._model.percent(_WORD_CURVE, margin))

    def _close_span(self) -> "Iterator[int]":
        if self._in_span:
            yield self._model.percent(_SPAN_CURVE, self._span_margin) << 8 | END_OF_SPAN

    def _settle_all(self) -> "Iterator[int]":
        winner = self._winner()
        while self._held:
            yield from self._settle(winner)
        yield from self._close_span()
