"""How firm a plan is: each assumed figure is varied in turn, and the choice is made again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tagwren.planning.options import Limits, Option, all_options, option
from tagwren.planning.reasons import waiting
from tagwren.planning.times import Times
from tagwren.power.figure import Figure
from tagwren.power.profile import Profile
from tagwren.tagging.manifest import Entry

NOTHING = "nothing"
"""The choice that would be made instead, where none would fit."""

_FACTOR = 2
"""With no uncertainty of its own, a figure goes from half to double."""
_ZERO_UP_TO = {"W": 1e-5, "s": 1e-3, "J": 1e-4}
"""How large a figure that is assumed to be zero, or left out, may really be."""

_Board = tuple[Profile, Mapping[str, Times]]


@dataclass(frozen=True)
class Doubt:
    """What one assumed figure can do to the choice, at the worse end of its range."""

    figure: str
    unit: str
    low: float
    high: float
    breaks_a_limit: bool
    """Whether the plan's choice would then be late, or use too much."""
    instead: str | None
    """The choice that would then be made, if it is another."""
    wasted_j: float
    """What a period of the plan's choice would then cost beyond that one's."""
    swing_j: float
    """How far the plan's period energy moves from one end of the range to the other."""


class _Assumed(NamedTuple):
    name: str
    unit: str
    figure: Figure
    board_with: Callable[[float], _Board]


def doubts(
    entries: Sequence[Entry],
    times: Mapping[str, Times],
    profile: Profile,
    limits: Limits,
    choice: Option,
) -> list[Doubt]:
    """The figure that is most worth measuring comes first."""
    entry = next(entry for entry in entries if entry.name == choice.model)
    crcs = {entry.crc32 for entry in entries}
    profile = replace(profile, latencies=tuple(r for r in profile.latencies if r.crc32 in crcs))
    found = []
    for name, unit, figure, board_with in (*_powers(profile, times), *_timings(profile, times)):
        if figure.source not in ("assumed", "simulated"):
            continue
        low, high = _range(figure, unit)
        ends, energies = [], []
        for board, own in map(board_with, (low, high)):
            rest = next(r for r in board.rests_at(board.step(choice.mhz)) if r.name == choice.rest)
            kept = option(entry, choice.mhz, own[entry.name][choice.mhz], board, limits, rest)
            better = limits.choose(all_options(entries, own, board, limits))
            wasted = max(kept.period_energy_j - (better or kept).period_energy_j, 0.0)
            instead = None if _name(better) == _name(choice) else _name(better)
            other_model = better is None or better.model != choice.model
            ends.append((not kept.fits, other_model, instead is not None, wasted, instead))
            energies.append(kept.period_energy_j)
        worse = max(ends, key=lambda end: end[:-1])
        swing = abs(energies[1] - energies[0])
        doubt = Doubt(name, unit, low, high, worse[0], worse[-1], worse[-2], swing)
        found.append(((*worse[:-1], swing), doubt))
    return [doubt for _, doubt in sorted(found, key=lambda pair: pair[0], reverse=True)]


def _name(choice: Option | None) -> str:
    return f"{choice.model} at {choice.mhz:g} MHz, {waiting(choice.rest)}" if choice else NOTHING


def _range(figure: Figure, unit: str) -> tuple[float, float]:
    # A simulated bench draws the assumed power, so its meter's uncertainty is not the figure's.
    spread = figure.uncertainty if figure.source == "assumed" else None
    if spread is None:
        return figure.value / _FACTOR, figure.value * _FACTOR or _ZERO_UP_TO[unit]
    return max(figure.value - spread, figure.value / 100), figure.value + spread


def _powers(profile: Profile, times: Mapping[str, Times]) -> Iterator[_Assumed]:
    """The figures of the profile's steps and rests."""

    def field(name: str, table: str, part: Any, key: str) -> _Assumed:
        def board_with(value: float) -> _Board:
            new, old = replace(part, **{key: Figure(value)}), getattr(profile, table)
            parts: Any = new if old is part else tuple(new if p is part else p for p in old)
            return replace(profile, **{table: parts}), times

        unit = {"_w": "W", "_j": "J"}.get(key[-2:], "s")
        return _Assumed(name, unit, getattr(part, key), board_with)

    for step in profile.steps:
        yield field(f"the busy power at {step.mhz:g} MHz", "steps", step, "busy_power_w")
        yield field(f"the idle power at {step.mhz:g} MHz", "steps", step, "idle_power_w")
    for row in profile.latencies:
        if row.busy_power_w:
            name = f"the power of {row.model} at {row.mhz:g} MHz"
            yield field(name, "latencies", row, "busy_power_w")
    for rest in profile.rests:
        yield field(f"the power in {rest.name}", "rests", rest, "power_w")
        yield field(f"the time to wake from {rest.name}", "rests", rest, "wake_time")
        yield field(f"the energy to wake from {rest.name}", "rests", rest, "wake_energy_j")
    if change := profile.step_change:
        yield field("the time to change step", "step_change", change, "time")
        yield field("the energy to change step", "step_change", change, "energy_j")


def _timings(profile: Profile, times: Mapping[str, Times]) -> Iterator[_Assumed]:
    """The figures behind the jobs' times."""

    def stretched(name: str, unit: str, figure: Figure, share: Callable[..., float]) -> _Assumed:
        """`share(model, time)` is how much of that time is in proportion to the figure."""

        def board_with(value: float) -> _Board:
            growth = value / figure.value - 1
            return profile, {
                model: {mhz: t.times(1 + growth * share(model, t)) for mhz, t in own.items()}
                for model, own in times.items()
            }

        return _Assumed(name, unit, figure, board_with)

    if (core := profile.core) and any(t.miss_share for own in times.values() for t in own.values()):
        time = profile.steps[-1].miss_time or core.miss_time
        unit, miss = ("s", time) if time else ("cycles", Figure(core.miss_penalty, core.source))
        if miss.value:
            yield stretched("the cost of a cache miss", unit, miss, lambda _, t: t.miss_share)
    for name, own in times.items():
        if guesses := [time.seconds for time in own.values() if time.source == "assumed"]:
            yield stretched(
                f"the time of {name}",
                "s",
                Figure(guesses[0]),
                lambda model, t, name=name: model == name and t.source == "assumed",
            )
