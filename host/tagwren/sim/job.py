"""The text that jobs tag, and the passages that are cut from it."""

import bisect
import copy
import functools
import itertools
import logging
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from tagwren.corpus.passages import read_raw_text, read_tokens
from tagwren.io import StrPath, TagwrenError
from tagwren.sim.limits import JOB_WORDS, MAX_PASSAGES, MAX_WORDS, PASSAGES
from tagwren.tagging.tagger import Tagger
from tagwren.text.raw import RawJob
from tagwren.text.tokeniser import Rules, split_text
from tagwren.text.tokens import composed

_log = logging.getLogger(__name__)
_T = TypeVar("_T")

Sentences = list[list[str]]
Passage = Sequence[Sequence[str]]
"""A job's sentences, or a `RawJob`."""

# The words, over all passages, that each kernel gets through in a few seconds of emulating.
_QUICK_WORDS = {"cascade": 20_000, "packed": 20_000, "dense": 400, "commands": 20_000}


def first_words(sentences: Iterable[Sequence[str]], words: int) -> Sentences:
    """The sentences that hold the first `words` tokens, with the last one cut short."""
    taken = []
    for sentence in filter(None, sentences):
        taken.append(list(sentence[:words]))
        words -= len(taken[-1])
        if not words:
            break
    return taken


def check_sizes(words: int, passages: int | None) -> None:
    if not 1 <= words <= MAX_WORDS:
        raise TagwrenError(f"A job can have from 1 to {MAX_WORDS:,} words, not {words:,}.")
    if passages is not None and not 1 <= passages <= MAX_PASSAGES:
        raise TagwrenError(f"Give from 1 to {MAX_PASSAGES:,} passages, not {passages:,}.")


class JobText:
    """A text, with the length of a job and the number of passages that were asked for."""

    raw = False

    def __init__(
        self,
        sentences: Iterable[Sequence[str]],
        words: int = JOB_WORDS,
        passages: int | None = None,
        name: StrPath = "The text",
    ) -> None:
        check_sizes(words, passages)
        self._sentences: Sentences = []
        self._starts = [0]
        self.counts: dict[str, int] = {}
        """For a report. With intents: the text's `utterances`, and how many were `rejected`."""
        self._read(sentences, words, words if passages == 1 else MAX_WORDS)
        self.total = self._starts[-1]
        self.words, self._asked = min(words, self.total), passages
        if not self.total:
            raise TagwrenError(f"{name} has no words to tag. Give a file with some text.")
        if self.total < words:
            _log.warning(
                "%s has only %d words, so the job has that many and not %d.",
                *(name, self.total, words),
            )
        elif passages and self.total // words < passages:
            _log.warning(
                "%s has room for only %d passages of %d words, not %d.",
                *(name, self.total // words, words, passages),
            )

    def _read(self, sentences: Iterable[Sequence[str]], needed: int, most: int) -> None:
        try:
            for sentence in sentences:
                if isinstance(sentence, str):
                    raise TypeError("Give each sentence as a list of tokens, not as one string.")
                if tokens := list(sentence):
                    self._sentences.append(tokens)
                    self._starts.append(self._starts[-1] + len(tokens))
                if self._starts[-1] >= most:
                    break
        except TagwrenError as error:
            if self._starts[-1] < needed:
                raise
            _log.warning("%s The passages come from the text before that.", error)

    def resized(self, words: int | None, passages: int | None) -> "JobText":
        """The same text, for jobs of another length, or of the usual one."""
        other = copy.copy(self)
        other.words, other._asked = min(words or JOB_WORDS, self.total), passages
        return other

    @property
    def first(self) -> Sentences:
        return self.cut(0, self.words)

    def cut(self, start: int, words: int) -> Sentences:
        """`words` tokens from the one numbered `start`, in their sentences."""
        index = bisect.bisect_right(self._starts, start) - 1
        opening = self._sentences[index][start - self._starts[index] :]
        rest = itertools.islice(self._sentences, index + 1, None)
        return first_words(itertools.chain([opening], rest), words)

    def _passage(self, start: int, words: int) -> Passage:
        return self.cut(start, words)

    def passages(self, tagger: Tagger, words: int | None = None) -> list[Passage]:
        """Spread evenly from the text's start to its end. No two overlap."""
        words, count = self._sample(tagger, words)
        return [
            self._passage(start, words) for start in spread(range(self.total - words + 1), count)
        ]

    def hardest(self, tagger: Tagger, words: int | None = None) -> list[Passage]:
        """The passage with the most letters, and the one with the most words new to the model.

        A few passages seldom hold the worst, and one of these nearly always is. There are none
        where `passages` covers the text or is just its start, or for the dense kernel, whose time
        hardly depends on the words.
        """
        words, count = self._sample(tagger, words)
        starts = range(0, self.total - words + 1, words)
        if count in (1, len(starts)) or tagger.info.layout == "dense":
            return []
        tokens = list(itertools.chain.from_iterable(self._sentences))
        found = {}
        for cost in (len, functools.cache(lambda token: not tagger.knows(token))):
            costs = [sum(map(cost, tokens[start : start + words])) for start in starts]
            start = starts[costs.index(max(costs))]
            found[start] = self._passage(start, words)
        return list(found.values())

    def _sample(self, tagger: Tagger, words: int | None) -> tuple[int, int]:
        """The length of the passages, and their number."""
        words = min(words or self.words, self.total)
        quick = min(PASSAGES, max(1, _QUICK_WORDS[tagger.info.layout] // words))
        return words, min(self._asked or quick, self.total // words)


class RawJobText(JobText):
    """Its passages are bytes as they were typed, in NFC. Its words are the tokeniser's tokens."""

    raw = True

    def __init__(
        self,
        pieces: Iterable[str],
        words: int = JOB_WORDS,
        passages: int | None = None,
        name: StrPath = "The text",
        *,
        rules: Rules,
    ) -> None:
        self._bounds = array("q")  # Each token's start and end, in characters.
        read: list[str] = []

        def kept() -> Iterator[str]:
            for piece in pieces:
                read.append(piece)
                yield piece

        super().__init__(self._split(kept(), rules), words, passages, name)
        self._typed = "".join(read)

    def _split(self, pieces: Iterable[str], rules: Rules) -> Iterator[list[str]]:
        for sentence in split_text(pieces, *rules):
            for token, within in zip(sentence.tokens, sentence.starts, strict=True):
                start = (sentence.offset or 0) + within
                self._bounds.extend((start, start + len(token)))
            yield list(map(composed, sentence.tokens))

    def _passage(self, start: int, words: int) -> RawJob:
        bounds = self._bounds[2 * start : 2 * (start + words)]
        text = "".join(composed(self._typed[a:b]) for a, b in itertools.pairwise(bounds))
        if self._typed.startswith(" ", bounds[-1]):
            text += " "  # An initial or an ordinal keeps its stop only before a space.
        return RawJob(text.encode("utf-8", "surrogatepass"), self.cut(start, words))


def describe_job(words: int, raw: bool, commands: bool = False) -> str:
    if commands:
        return f"a command of about {words:,} words" + " of raw text" * raw
    return f"{words:,} words" + " of raw text" * raw


def spread(items: Sequence[_T], count: int) -> list[_T]:
    """`count` of the items at even distances, from the first to the last."""
    return [items[n * (len(items) - 1) // max(count - 1, 1)] for n in range(count)]


def read_job_text(
    path: StrPath | None = None,
    words: int = JOB_WORDS,
    passages: int | None = None,
    *,
    raw: bool = False,
    **reading: Any,
) -> JobText:
    """From a file, or the bundled sample. `reading` holds the options of `read_tokens`."""
    source, name = path or "sample:pos", path or "The bundled sample"
    if not raw:
        return JobText(read_tokens(source, **reading), words, passages, name)
    rules = Rules(reading.get("contractions", "english"), reading.get("format_version", 1))
    return RawJobText(read_raw_text(source, **reading), words, passages, name, rules=rules)


def job_text(path: StrPath | None = None, words: int = JOB_WORDS, **reading: Any) -> Sentences:
    """The first passage alone."""
    return read_job_text(path, words, 1, **reading).first
