"""`tagwren_lab.measure`: the command, with values as people type them."""

import math
import numbers
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from tagwren.io import Output, Progress, StrPath, TagwrenError, silent
from tagwren.io.settings import MEGAHERTZ, SECONDS, SHARE, Unit, argument
from tagwren.io.units import MAX_SEED
from tagwren.power.profile import Caches, board_names
from tagwren.power.profile_file import load_profile
from tagwren.sim.limits import DEFAULT_BOARD
from tagwren_lab.bench.session import simulated_run
from tagwren_lab.measuring import measure_run, rehearse
from tagwren_lab.runs.results.folder import RunFolder
from tagwren_lab.runs.results.rows import Row
from tagwren_lab.runs.run import Run
from tagwren_lab.runs.runfile import read_run


@dataclass(frozen=True)
class Measured:
    """What `measure` gives."""

    rows: list[Row]
    """Those of results.csv that have figures."""
    recommendation: Row | None
    caveats: list[str]
    table: Path
    profile: Path
    report: Path
    _choices: dict[float, Row | None] = field(repr=False)

    def best(self, deadline: float | str) -> Row | None:
        """The choice for one of the run's deadlines. None if nothing meets it."""
        seconds = argument("deadline", deadline, SECONDS)
        for own, row in self._choices.items():
            if math.isclose(own, seconds):
                return row
        known = ", ".join(f"{own:g}" for own in self._choices)
        raise TagwrenError(f"The run has no deadline of {seconds:g} s. Give one of {known}.")


def measure(
    run_file: StrPath | None = None,
    *,
    out: StrPath,
    sim: bool = False,
    caches: Caches | None = None,
    raw: bool = False,
    meter: str | None = None,
    models: StrPath | Sequence[StrPath] | None = None,
    text: StrPath | None = None,
    board: StrPath | None = None,
    words: int | None = None,
    passages: int | None = None,
    deadlines: Sequence[float | str] | str | None = None,
    period: float | str | None = None,
    margin: float | str | None = None,
    steps: Sequence[float] | None = None,
    seed: int | None = None,
    progress: Progress = silent,
) -> Measured:
    """Measures a run file's bench, or with `sim` a simulated one, into the folder `out`.

    The arguments from `models` on take the place of a run file, and need `sim`. Quantities are
    numbers in SI units (steps in MHz), or text such as "20ms". `rows` has a row for each point.
    With `raw`, or the run file's key of that name, a job includes the tokeniser.
    """
    if deadlines is not None and not (isinstance(deadlines, str) and deadlines == "auto"):
        deadlines = _quantities("deadlines", deadlines, SECONDS)
    for name, count in (("words", words), ("passages", passages), ("seed", seed)):
        if not isinstance(count, numbers.Integral | None):
            raise TagwrenError(f"{name} must be a whole number, not {count!r}.")
    if seed is not None and not 0 <= seed <= MAX_SEED:
        raise TagwrenError(f"seed must be from 0 to {MAX_SEED}, not {seed}.")
    options = {
        **dict(models=models, text=text, board=board, words=words, passages=passages, seed=seed),  # noqa: C408
        "deadlines": deadlines,
        "period": None if period is None else argument("period", period, SECONDS),
        "margin": None if margin is None else argument("margin", margin, SHARE, zero=True),
        "steps": None if steps is None else _quantities("steps", steps, MEGAHERTZ),
    }
    given = {name: value for name, value in options.items() if value is not None}
    if caches not in (None, *get_args(Caches)):
        raise TagwrenError(f'caches must be "cold" or "warm", not {caches!r}.')
    if run_file and given:
        raise TagwrenError(f"Set {next(iter(given))} in the run file, not with an argument.")
    if not (run_file or (sim and models)) or (meter and not sim):
        raise TagwrenError("Give a run file, or sim=True and models. `meter` goes with sim=True.")
    run = requested_run(run_file, out, caches, raw, **given)
    if sim:
        results = rehearse(run, out, meter=meter, progress=progress)
    else:
        results = measure_run(run, out, progress=progress)
    return Measured(
        rows=results.rows,
        recommendation=results.recommendation,
        caveats=results.caveats,
        table=results.table,
        profile=results.profile,
        report=results.report,
        _choices={deadline: results.best(deadline) for deadline in results.setup.deadlines},
    )


def _quantities(name: str, given: Iterable[object] | float | str, unit: Unit) -> list[float]:
    """A single value is the short form of a list."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    return [argument(name, one, unit) for one in given]


def requested_run(
    run_file: StrPath | None,
    out: StrPath | None,
    caches: Caches | None,
    raw: bool = False,
    **options: Any,
) -> Run:
    """From a run file, or else from the `options` of `simulated_run`."""
    run = read_run(run_file) if run_file else simulated_run(**options)
    run = replace(run, raw=raw or run.raw)
    if out is not None and not Output.of(out).force:
        with suppress(TagwrenError):  # A folder that cannot be read is refused later.
            run = _as_begun(run, RunFolder(out), bool(run_file), "passages" in options)
    return replace(run, method=replace(run.method, caches=caches or run.method.caches))


def _as_begun(run: Run, folder: RunFolder, from_file: bool, own_passages: bool) -> Run:
    """A run that is resumed keeps the defaults that it began with."""
    if not (folder.setup and folder.begun):
        return run
    if not from_file:
        earlier = folder.setup.method
        passages = run.method.passages if own_passages else earlier.passages
        run = replace(run, method=replace(run.method, caches=earlier.caches, passages=passages))
    if "rests" in folder.setup.request:
        return run
    # The first release had no rests, and its built-in profiles had other figures.
    base, profile = folder.base_profile, run.profile or load_profile(DEFAULT_BOARD)
    if base and base.name in board_names() and profile == load_profile(base.name):
        run = replace(run, profile=base, wiring=run.wiring if from_file else folder.setup.wiring)
    return run if from_file else replace(run, rests=())
