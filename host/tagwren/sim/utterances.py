"""The text of jobs for models with intents. A job is one utterance, never cut or joined."""

import copy
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

from tagwren.corpus.passages import read_passages, read_raw_text
from tagwren.io import StrPath, TagwrenError
from tagwren.sim.job import JobText, Passage, Sentences, check_sizes, read_job_text, spread
from tagwren.sim.limits import JOB_WORDS, MAX_WORDS, PASSAGES
from tagwren.tagging.passages import rules_of
from tagwren.tagging.tagger import Tagger
from tagwren.text.command import Answer
from tagwren.text.passage import Passage as Line
from tagwren.text.raw import RawJob
from tagwren.text.tokeniser import COMMAND_RULES, split_text
from tagwren.text.tokens import composed

_log = logging.getLogger(__name__)

_HARDEST_INTENTS = 24


def _answers(tagger: Tagger, jobs: Iterable[Passage]) -> Iterator[Answer]:
    stream = tagger.stream()
    for job in jobs:
        stream.feed(list(job), finish=True)
        yield stream.answer()


def _jobs(lines: Iterable[Line], raw: bool) -> Iterator[Passage | None]:
    """None for a line that is so long that it came in parts."""
    continued, total = False, 0
    for line in lines:
        tokens = list(map(composed, line.tokens))
        if continued or line.continues:
            yield from () if continued else [None]
        elif tokens and raw:
            yield RawJob(composed(line.text or "").encode("utf-8", "surrogatepass"), [tokens])
        elif tokens:
            yield [tokens]
        continued, total = line.continues, total + len(tokens)
        if total >= MAX_WORDS:
            return


def _letters(job: Passage) -> int:
    return sum(map(len, job[0]))


class Utterances(JobText):
    """Those that every model accepts, since a rejected one skips the slots and would look cheap.

    With `words`, jobs are the utterances nearest to that length. Without, they have any length,
    and `words` is their mean.
    """

    def __init__(
        self,
        lines: Iterable[Line],
        taggers: Sequence[Tagger],
        words: int | None = None,
        passages: int | None = None,
        name: StrPath = "The text",
        *,
        raw: bool = False,
    ) -> None:
        check_sizes(1 if words is None else words, passages)
        read = list(_jobs(lines, raw))
        if not read:
            raise TagwrenError(f"{name} has no words to tag. Give a file with a command a line.")
        self._accepted = [job for job in read if job]
        for number, tagger in enumerate(one for one in taggers if one.info.intents):
            pairs = zip(self._accepted, _answers(tagger, self._accepted), strict=True)
            self._accepted = [job for job, answer in pairs if answer.intent is not None]
            if not self._accepted:
                raise TagwrenError(
                    f"{name} has no utterance that {tagger.name or 'the model'} accepts"
                    f"{' and the other models do too' * bool(number)}, and a rejected one costs "
                    "less than a command. Give a file of its commands, one a line, each of at "
                    f"most {tagger.info.most_words} words."
                )
        super().__init__((job[0] for job in self._accepted), 1, None, name)
        self._by_length: dict[int, list[Passage]] = defaultdict(list)
        for job in self._accepted:
            self._by_length[len(job[0])].append(job)
        self.raw, self.counts = raw, {"utterances": len(read)}
        self.counts["rejected"] = rejected = len(read) - len(self._accepted)
        self._choose(words, passages)
        if rejected:
            _log.warning(
                f"{name} has {len(read):,} utterances. Left out as rejected: {rejected:,}, since "
                "those skip the slots and would look cheap."
            )
        if words and words != self.words:
            _log.warning(
                f"{name} has no command of {words:,} words, counting punctuation, and none is cut "
                f"or joined. The jobs are those of {self.words:,}."
            )

    def _choose(self, words: int | None, passages: int | None) -> None:
        self._asked = passages
        self._chosen = self.nearest(words) if words else self._accepted
        self.words = round(fmean(len(job[0]) for job in self._spread(self._chosen)))

    def _spread(self, jobs: list[Passage]) -> list[Passage]:
        return spread(jobs, min(self._asked or PASSAGES, len(jobs)))

    def _of_length(self, words: int | None) -> list[Passage]:
        return self.nearest(words) if words and words != self.words else self._chosen

    @property
    def lengths(self) -> list[int]:
        return sorted(self._by_length)

    def nearest(self, words: int) -> list[Passage]:
        """All of the length that is nearest to `words`, and of the longer one in a tie."""
        return self._by_length[min(self._by_length, key=lambda n: (abs(n - words), -n))]

    def resized(self, words: int | None, passages: int | None) -> "Utterances":
        other = copy.copy(self)
        other._choose(words, passages)
        return other

    @property
    def first(self) -> Sentences:
        return [list(self._chosen[0][0])]

    def passages(self, tagger: Tagger, words: int | None = None) -> list[Passage]:
        return self._spread(self._of_length(words))

    def hardest(self, tagger: Tagger, words: int | None = None) -> list[Passage]:
        """Those with the most letters and the most slots, and the longest of several intents.

        A word's cost depends on how many slots its intent allows.
        """
        jobs, even = self._of_length(words), self.passages(tagger, words)
        if len(even) in (1, len(jobs)):
            return []
        ranked = sorted(jobs, key=lambda job: (len(job[0]), _letters(job)), reverse=True)
        found = [max(jobs, key=_letters), ranked[0]]
        if tagger.info.intents:
            pairs = list(zip(ranked, _answers(tagger, ranked), strict=True))
            found.append(max(pairs, key=lambda pair: len(pair[1].values))[0])
            longest: dict[str | None, Passage] = {}
            for job, answer in pairs:
                longest.setdefault(answer.intent, job)
            found += list(longest.values())[:_HARDEST_INTENTS]
        return [job for n, job in enumerate(found) if job not in (*even, *found[:n])]


def read_jobs(
    taggers: Sequence[Tagger],
    path: StrPath | None,
    words: int | None,
    passages: int | None,
    *,
    raw: bool = False,
    **reading: Any,
) -> JobText:
    """Utterances if a model has intents, and otherwise passages of `words`, or of the default."""
    tagger = next((one for one in taggers if one.info.intents), taggers[0])
    reading |= rules_of(tagger)
    if not tagger.info.intents:
        words = JOB_WORDS if words is None else words
        return read_job_text(path, words, passages, raw=raw, **reading)
    if path is None:
        raise TagwrenError(
            f"{tagger.name or 'The model'} has intents, and would reject the bundled sample's "
            "prose at less than a command's cost. Give a text of its commands, one a line."
        )
    if raw:
        lines = split_text(read_raw_text(path, **reading), *COMMAND_RULES)
    else:
        lines = read_passages(path, **reading)
    return Utterances(lines, taggers, words, passages, path, raw=raw)
