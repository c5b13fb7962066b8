"""The text that a simulated job tags."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

from tagwren.corpus.passages import read_tokens
from tagwren.io import StrPath, TagwrenError
from tagwren.sim.limits import JOB_WORDS

_log = logging.getLogger(__name__)


def first_words(sentences: Iterable[Sequence[str]], words: int) -> list[list[str]]:
    """The sentences that hold the first `words` tokens, with the last one cut short."""
    taken = []
    for sentence in filter(None, sentences):
        taken.append(list(sentence[:words]))
        words -= len(taken[-1])
        if not words:
            break
    return taken


def job_text(
    path: StrPath | None = None, words: int = JOB_WORDS, **reading: Any
) -> list[list[str]]:
    """The first `words` tokens of a file, or of the bundled sample, in their sentences.

    `reading` holds the options of `read_tokens`.
    """
    sentences = first_words(read_tokens(path or "sample:pos", **reading), words)
    name, found = path or "The bundled sample", sum(map(len, sentences))
    if not found:
        raise TagwrenError(f"{name} has no words to tag. Give a file with some text.")
    if found < words:
        _log.warning(
            "%s has only %d words, so the job has that many and not %d.", name, found, words
        )
    return sentences
