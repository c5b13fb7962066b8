"""The tokeniser's token F1 on EWT, and its cycles on the simulated cores.

Usage: python benchmarks/tokeniser.py [dev]. Tune on dev; the default is the test part.
"""

import itertools
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

from tagwren.corpus.passages import read_passages
from tagwren.power.profile import Profile
from tagwren.power.profile_file import load_profile
from tagwren.sim.counting import count
from tagwren.sim.job import read_job_text
from tagwren.tagging.loading import load
from tagwren.text.tokeniser import tokenise

_TEXT_COMMENT = "# text = "
_MISS_PENALTY = 100


def labelled_lines(path: str | Path) -> list[tuple[str, list[str]]]:
    """Each sentence's raw text, with the treebank's words."""
    return [
        (line.removeprefix(_TEXT_COMMENT), passage.tokens)
        for passage in read_passages(path)
        for line in passage.conllu or []
        if line.startswith(_TEXT_COMMENT)
    ]


def _ranges(tokens: Iterable[str]) -> set[tuple[int, int]]:
    ends = itertools.accumulate(len("".join(token.split())) for token in tokens)
    return set(itertools.pairwise([0, *ends]))


def token_f1(lines: Iterable[tuple[str, list[str]]]) -> float:
    """A token is right if both of its ends are."""
    correct = total = 0
    for text, words in lines:
        gold = _ranges(words)
        found = _ranges(token.text for sentence in tokenise(text) for token in sentence)
        correct, total = correct + len(gold & found), total + len(gold) + len(found)
    return 2 * correct / total


def cycles_per_token(path: str, profile: Profile) -> float:
    """From cold caches, over 20 passages of 200 tokens spread through the file's raw text."""
    tagger = load("penn/maxent-8KB")  # For its English rules. It tags nothing here.
    passages = read_job_text(path, words=200, passages=20, raw=True).passages(tagger)
    [passes] = count(tagger, passages, [profile.simulated_core()], split_only=True)
    return fmean(one.counters.cycles / len(one.tags) for one in passes)


def main(part: str = "test") -> None:
    path = f"ewt:{part}"
    print(f"Token F1 on EWT {part}: {token_f1(labelled_lines(path)):.2%} (measured)")
    xscale = load_profile("pxa270").what_if(miss_penalty=_MISS_PENALTY)
    for profile in (xscale, load_profile("cortex-m4"), load_profile("microbit")):
        cycles = cycles_per_token(path, profile)
        print(f"Cycles a token on {profile.name}: {cycles:,.0f} (simulated)")


if __name__ == "__main__":
    main(*sys.argv[1:])
