"""Tagging speed on this computer, from lists of tokens to lists of tags."""

import time
from collections.abc import Mapping, Sequence

from comparison.peers import TagMany

ROUNDS = 15  # On a shared machine, the best of five still varies by a quarter.
_LEAST_SECONDS = 0.2


def tokens_per_second(
    systems: Mapping[str, TagMany], sentences: Sequence[Sequence[str]]
) -> dict[str, float]:
    """Each system's best round. They take turns, so that a busy spell slows them all alike."""
    tokens, best = sum(map(len, sentences)), dict.fromkeys(systems, 0.0)
    for _ in range(ROUNDS):
        for name, tag_many in systems.items():
            start, passes = time.process_time(), 0
            while (seconds := time.process_time() - start) < _LEAST_SECONDS:
                tag_many(sentences)
                passes += 1
            best[name] = max(best[name], passes * tokens / seconds)
    return best
