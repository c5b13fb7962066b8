"""Searching the dense kernel's word and feature windows."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from tagwren.io import Progress, TagwrenError, silent
from tagwren.power.profile import Profile
from tagwren.sim.counting import count, in_parallel
from tagwren.sim.harness import DoesNotFit
from tagwren.sim.limits import FWINS, WWINS
from tagwren.tagging.tagger import Tagger

_MAX_CELLS = 400


@dataclass(frozen=True)
class Cell:
    """The cost of one pair of word and feature windows."""

    wwin: int
    fwin: int
    instructions: int
    cycles: int
    dcache_misses: int
    workspace_bytes: int


@dataclass(frozen=True)
class Tuning:
    words: int
    cells: list[Cell]
    """Those whose workspace fits the board."""

    def candidates(self) -> list[Cell]:
        """The cells up to the first WWIN that holds the whole job. Wider ones gain nothing."""
        widest = min((c.wwin for c in self.cells if c.wwin >= self.words), default=self.words)
        return [cell for cell in self.cells if cell.wwin <= widest]

    @property
    def best(self) -> Cell:
        """The fewest cycles, and then the least RAM."""
        return min(self.candidates(), key=lambda cell: (cell.cycles, cell.workspace_bytes))

    @property
    def fewest_misses(self) -> Cell:
        return min(self.candidates(), key=lambda cell: (cell.dcache_misses, cell.cycles))

    @property
    def baseline(self) -> Cell:
        """The best cell at the smallest word window: at WWIN 1, a word at a time."""
        return min(self.cells, key=lambda cell: (cell.wwin, cell.cycles))

    def to_json(self) -> dict[str, Any]:
        return {
            "source": "simulated",
            "words": self.words,
            **asdict(self.best),
            "baseline": asdict(self.baseline),
            "fewest_misses": asdict(self.fewest_misses),
            "cells": [asdict(cell) for cell in self.cells],
        }


def check_dense(tagger: Tagger) -> None:
    name, layout = tagger.name or "This", tagger.info.layout
    if tagger.info.intents:
        raise TagwrenError(
            f"{name} is a model with intents, whose kernel has no windows to tune. To count its "
            "cycles, run `tagwren simulate` with a file of commands."
        )
    if layout != "dense":
        raise TagwrenError(
            f"{name} is a {layout} model, whose kernel has no windows to tune. "
            "Give a dense one, from `tagwren train --layout dense`."
        )


def tune(
    tagger: Tagger,
    sentences: Sequence[Sequence[str]],
    profile: Profile,
    *,
    wwins: Sequence[int] = WWINS,
    fwins: Sequence[int] = FWINS,
    warm: bool = False,
    progress: Progress = silent,
) -> Tuning:
    """Simulates a dense model at every pair of windows, at the highest step."""
    check_dense(tagger)
    pairs = [(wwin, fwin) for wwin in sorted(set(wwins)) for fwin in sorted(set(fwins))]
    if not 0 < len(pairs) <= _MAX_CELLS:
        raise TagwrenError(f"Can try from 1 to {_MAX_CELLS} pairs of windows, not {len(pairs)}.")

    core = profile.simulated_core()

    def run(pair: tuple[int, int], watch: Progress) -> Cell | DoesNotFit:
        try:
            [[result]] = count(
                tagger, [sentences], [core], wwin=pair[0], fwin=pair[1], warm=warm, progress=watch
            )
        except DoesNotFit as error:
            return error
        own = result.counters
        return Cell(*pair, own.instructions, own.cycles, own.dcache_misses, result.workspace_bytes)

    results = in_parallel(run, pairs, profile, "Trying windows", progress)
    if isinstance(results[0], DoesNotFit):
        raise results[0]
    return Tuning(sum(map(len, sentences)), [cell for cell in results if isinstance(cell, Cell)])
