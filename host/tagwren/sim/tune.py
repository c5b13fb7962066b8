"""Searching the dense kernel's word and feature windows."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from tagwren.errors import TagwrenError
from tagwren.modelfile.tagger import Tagger
from tagwren.power.profile import Profile
from tagwren.progress import Progress, silent
from tagwren.sim.harness import DoesNotFit
from tagwren.sim.limits import FWINS, WWINS
from tagwren.sim.simulate import in_parallel, simulate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_CELLS = 400


@dataclass(frozen=True)
class Cell:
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
        """Past the first WWIN that holds the whole job, a wider one shows nothing new."""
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
    """Simulates a dense model at every pair of windows."""
    if tagger.info.layout != "dense":
        raise TagwrenError(
            f"{tagger.name or 'This'} is a packed model, whose kernel has no windows to tune. "
            "Give a dense one, from `tagwren train --layout dense`."
        )
    pairs = [(wwin, fwin) for wwin in sorted(set(wwins)) for fwin in sorted(set(fwins))]
    if not 0 < len(pairs) <= _MAX_CELLS:
        raise TagwrenError(f"Can try from 1 to {_MAX_CELLS} pairs of windows, not {len(pairs)}.")

    def run(pair: tuple[int, int], watch: Progress) -> Cell | DoesNotFit:
        try:
            result = simulate(
                tagger, sentences, profile, wwin=pair[0], fwin=pair[1], warm=warm, progress=watch
            )
        except DoesNotFit as error:
            return error
        count = result.counters
        return Cell(
            *pair, count.instructions, count.cycles, count.dcache_misses, result.workspace_bytes
        )

    results = in_parallel(run, pairs, profile, "Trying windows", progress)
    if isinstance(results[0], DoesNotFit):
        raise results[0]
    return Tuning(sum(map(len, sentences)), [cell for cell in results if isinstance(cell, Cell)])


def heat_map(tuning: Tuning, panels: dict[str, Callable[[Cell], float]] | None = None) -> "Figure":
    """A panel for each title in `panels`, with the candidate of least value outlined."""
    import numpy as np
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    from tagwren import plotting

    if panels is None:
        panels = {"Thousands of cycles a word": lambda cell: cell.cycles / tuning.words / 1000}
        if tuning.best.dcache_misses:
            panels["Data-cache misses a word"] = lambda cell: cell.dcache_misses / tuning.words
    wwins = sorted({cell.wwin for cell in tuning.cells})
    fwins = sorted({cell.fwin for cell in tuning.cells})
    size = (len(panels) * max(4.4, 1.2 + 0.7 * len(fwins)), max(2.6, 1.3 + 0.45 * len(wwins)))
    figure = Figure(figsize=size, dpi=130, layout="constrained")
    for number, (title, value_of) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), number)
        plotting.style(axes, f"{title} (simulated)", "Feature window, FWIN", "Word window, WWIN")
        axes.grid(False)
        grid = np.full((len(wwins), len(fwins)), np.nan)
        for cell in tuning.cells:
            grid[wwins.index(cell.wwin), fwins.index(cell.fwin)] = value_of(cell)
        dark = 0.4 * np.nanmin(grid) + 0.6 * np.nanmax(grid)
        axes.imshow(grid, cmap="YlOrRd", origin="lower", aspect="auto")
        for row, column in np.argwhere(~np.isnan(grid)):
            value = grid[row, column]
            text = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
            colour = "white" if value > dark else "black"
            axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
        least = min(tuning.candidates(), key=value_of)
        row, column = wwins.index(least.wwin), fwins.index(least.fwin)
        corner = (column - 0.48, row - 0.48)
        axes.add_patch(Rectangle(corner, 0.96, 0.96, fill=False, lw=2, ec=plotting.COLOURS[0]))
        axes.set_xticks(range(len(fwins)), map(str, fwins))
        axes.set_yticks(range(len(wwins)), map(str, wwins))
    return figure
