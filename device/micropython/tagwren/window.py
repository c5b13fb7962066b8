"""Moves one sentence's tokens through a window of score rows, in bounded memory."""

from micropython import const

from . import chars
from .linear import LEXICON, LinearModel, kernel
from .model import SPEECH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator

_WORD = const(0)
_SHAPE = const(1)
_CAPITAL = const(2)
_FIRST = const(3)
_CLASS = const(4)
_TAG = const(5)
_ABSENT = const(0)
_BOUNDARY = const(1)
_NUMBER = const(2)
_OUTSIDE = const(-1)
_BEST_SCORE = const(0x8000)  # The best path's score, which keeps all the others above 0.


class ScoreWindow:
    """Serves one sentence. Its rows are the window, the transitions' row and the biases."""

    def __init__(self, model: LinearModel) -> None:
        self._model = model
        self._letters = chars.zeros(chars.MAX_TOKEN_BYTES)
        self._values = chars.zeros(model.transition_slot + 1)
        self._bias_row = model.transition_row + model.stride
        self._scores = chars.zeros(self._bias_row + model.stride)
        for tag, bias in enumerate(model.bias):
            self._scores[self._bias_row + tag] = bias
        for row in range(0, model.transition_row, model.stride):
            kernel.copy_scores(self._scores, row, self._bias_row, model.stride)
        self._steps_to_first = model.reach + 1
        self._last_tag = 0
        self._paths = [(_BEST_SCORE, b"")]  # Each a score and its latest tags, best first.
        self._held = 0
        self._candidates = chars.zeros(model.tag_count)
        self._first = 1
        self._unread = [0]  # Tokens that a speech model skipped, around each pending one.
        self._step_outside(_BOUNDARY)

    def push(self, token: "str | bytes") -> "Iterator[int]":
        """Takes the next token, and yields the numbers of the tags that are now settled."""
        count = self._read(token)
        if not count and self._model.flags & SPEECH:
            self._unread[-1] += 1
            return
        self._unread.append(0)
        self._values[_FIRST], self._first = _NUMBER + self._first, 0
        yield from self._report(self._step(count))

    def finish(self) -> "Iterator[int]":
        """Ends the sentence, and yields the rest of its tags."""
        for after in range(self._model.reach):
            yield from self._report(self._step_outside(_ABSENT if after else _BOUNDARY))
        for back in range(-self._held, 0):
            yield from self._report(self._paths[0][1][back])
        for _ in range(self._unread[0]):
            yield self._model.filler_tag

    def _report(self, tag: "int | None") -> "Iterator[int]":
        if tag is not None:
            for _ in range(self._unread.pop(0)):
                yield tag if tag >= self._model.first_inside else self._model.filler_tag
            yield tag

    def _read(self, token: "str | bytes") -> int:
        """Fills the slots that need no look-up, and returns how many characters count."""
        count = chars.read(token, self._letters)
        return int(kernel.hash_word(self._letters, count, self._model.flags & SPEECH, self._values))

    def _step_outside(self, word: int) -> "int | None":
        values = self._values
        values[_WORD] = word
        values[_SHAPE] = values[_CAPITAL] = values[_FIRST] = _ABSENT
        return self._step(_OUTSIDE)

    def _add(self, first: int, end: int) -> int:
        model = self._model
        groups, scores = model.groups, self._scores
        kernel.identify(groups, first, end, self._values)
        word_class = 0
        if not model.dense_offset:
            word_class = kernel.add_packed(model.data, groups, first, end, scores)
        elif model.dense_end > model.dense_offset:
            kernel.add_dense(
                model.data,
                model.dense_offset,
                model.dense_end,
                model.tag_count,
                groups,
                end,
                scores,
            )
        return word_class

    def _step(self, letter_count: int) -> "int | None":
        """Scores the newest token and slides the window. Returns a tag if one was settled."""
        model, values, scores = self._model, self._values, self._scores
        first_group = 1 if model.flags & LEXICON else 0
        word_class = self._add(0, 1) if first_group else 0
        values[_CLASS] = values[_WORD] if letter_count == _OUTSIDE else _NUMBER + word_class
        rare = letter_count != _OUTSIDE and word_class < model.affix_below
        kernel.hash_affixes(self._letters, letter_count if rare else 0, values)
        self._add(first_group, model.group_count if rare else model.common_groups)
        kernel.remember(values, model.sources, len(model.sources))

        tag = None
        if self._steps_to_first:
            self._steps_to_first -= 1
            values[_TAG] = _ABSENT if self._steps_to_first else _BOUNDARY
        elif model.beam_width:
            tag = self._viterbi()
        else:
            inside = model.continuation(self._last_tag)
            tag = self._last_tag = kernel.best_tag(scores, model.first_inside, inside)
            if not model.dense_offset:
                values[_TAG] = _NUMBER + tag
        last_row = model.transition_row - model.stride
        kernel.copy_scores(scores, 0, model.stride, last_row)
        kernel.copy_scores(scores, last_row, self._bias_row, model.stride)
        return tag

    def _viterbi(self) -> "int | None":
        model, candidates, row = self._model, self._candidates, self._model.transition_row
        for tag in range(model.tag_count):
            candidates[tag] = 0
        for place, (score, tags) in enumerate(self._paths):
            self._values[model.transition_slot] = _NUMBER + tags[-1] if tags else _BOUNDARY
            kernel.copy_scores(self._scores, row, 0, model.stride)
            self._add(model.group_count, model.group_count + 1)
            inside = model.continuation(tags[-1]) if tags else 0
            rank = score << 8 | 255 - place
            kernel.extend(self._scores, row, model.first_inside, inside, rank, candidates)

        paths: "list[tuple[int, bytes]]" = []
        best = 0
        while len(paths) < model.beam_width:
            tag = kernel.best_candidate(candidates, model.tag_count)
            score, place = candidates[tag] >> 8, 255 - (candidates[tag] & 255)
            best = best or score
            if not score or best - score > model.beam_margin:
                break
            candidates[tag] = 0
            paths.append((_BEST_SCORE - best + score, self._paths[place][1][-7:] + bytes((tag,))))
        if self._held < model.lookahead:
            self._paths = paths
            self._held += 1
            return None
        back = -1 - model.lookahead
        settled = paths[0][1][back]
        self._paths = [path for path in paths if path[1][back] == settled]
        return settled
