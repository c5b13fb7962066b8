"""Making a policy: which models to keep, and their times against a job's length."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from tagwren.io import Progress, TagwrenError, format_time, silent
from tagwren.planning import ranking
from tagwren.planning.times import Times, job_times, recorded_times
from tagwren.power import policy as table
from tagwren.power.battery import Battery
from tagwren.power.figure import weakest
from tagwren.power.policy import Policy, PolicyChange, PolicyModel, PolicyRest, PolicyStep, Row
from tagwren.power.profile import Profile
from tagwren.sim.counting import in_parallel
from tagwren.sim.harness import DoesNotFit, pack_text
from tagwren.sim.job import JobText, spread
from tagwren.sim.utterances import Utterances
from tagwren.tagging.loading import load
from tagwren.tagging.manifest import Entry, Manifest

_log = logging.getLogger(__name__)

# The passages for each length, beside the hardest. Short jobs vary most, and cost least to try.
_PASSAGES = {1: 20, 4: 40, 10: 30, 24: 24, 64: 16, 200: 8, 640: 4, 2000: 2}
_COMMANDS = 40  # For each length, with intents.
_DENSE_WORDS = 200  # For each length. A dense model is slow, and its time hardly varies.
_SHORT, _LONG = 8, 256  # The jobs on which models are compared.
# The call allows for long words by a job's bytes, so a few URLs need not slow every job's bound.
_LONGEST_WORD = 12
# For text that is slower than any passage tried: a share of the worst time.
_ALLOWANCE = 0.08

Curve = list[Times]
"""A model's times at each of some lengths."""


def make_policy(
    manifest: Manifest,
    profile: Profile,
    board: str,
    text: JobText,
    *,
    margin: float = 0.0,
    min_score: float | None = None,
    max_labelling: float | None = None,
    battery: Battery | None = None,
    progress: Progress = silent,
) -> tuple[Policy, dict[str, str]]:
    """The policy, and why each other model is left out. `board` is where `profile` came from."""
    if refusal := ranking.refusal(manifest.models):
        raise TagwrenError(refusal)
    profile = profile.for_jobs(raw=False)
    models = sorted(manifest.models, key=lambda entry: -_score(entry))
    left_out = {
        entry.name: f"It has no dev score of {min_score:g} or more."
        for entry in models
        if min_score and _score(entry) < min_score
    }
    left_out |= {
        entry.name: f"It is not known to have been labelled within {format_time(max_labelling)}."
        for entry in models
        if max_labelling and not (entry.labelling and entry.labelling.seconds <= max_labelling)
    }
    models = [entry for entry in models if entry.name not in left_out]
    sentences = text.cut(0, text.total)
    if profile.core and isinstance(text, Utterances):
        lengths, curves = _simulated(models, profile, text, left_out, progress)
    elif profile.core:
        usual = JobText(([token[:_LONGEST_WORD] for token in tokens] for tokens in sentences), 1)
        lengths, curves = _simulated(models, profile, usual, left_out, progress)
    else:
        lengths, curves = _recorded(models, profile, left_out)
    kept = [entry for entry in models if entry.name not in left_out]
    if not kept:
        name, reason = next(reversed(left_out.items()))
        raise TagwrenError(f"No model is left for a policy on {profile.name}. {name}: {reason}")
    if max(len(kept), len(profile.steps), len(profile.rests)) > table.MAX_ITEMS:
        raise TagwrenError(f"A policy holds at most {table.MAX_ITEMS} models, steps and rests.")
    sources = (t.source for e in kept for times in curves[e.name] for t in times.values())
    change = profile.step_change
    policy = Policy(
        kind="policy",
        board=board,
        metric=kept[0].metric,
        time_source=weakest(*sources),
        margin=margin,
        battery_j=(battery or Battery()).joules,
        word_bytes=max(1, math.ceil(word_bytes(sentences) / text.total)),
        lengths=tuple(lengths),
        steps=tuple(PolicyStep(step.mhz, step.idle_power_w.value) for step in profile.steps),
        rests=tuple(
            PolicyRest(
                rest.name, rest.power_w.value, rest.wake_time.value, rest.wake_energy_j.value
            )
            for rest in profile.rests
        ),
        step_change=PolicyChange(change.time.value, change.energy_j.value) if change else None,
        models=tuple(_model(entry, curves[entry.name], profile, margin) for entry in kept),
    )
    return policy, left_out


def word_bytes(sentences: Sequence[Sequence[str]]) -> int:
    """The bytes of the tokens, as far as the runtime reads them."""
    return len(pack_text(sentences)) - sum(len(tokens) + 1 for tokens in sentences)


def _score(entry: Entry) -> float:
    return -1.0 if entry.dev_score is None else entry.dev_score


def _simulated(
    models: list[Entry],
    profile: Profile,
    text: JobText,
    left_out: dict[str, str],
    progress: Progress,
) -> tuple[list[int], dict[str, Curve]]:
    def cost(stage: str, passages: dict[int, int]) -> dict[str, Curve]:
        def curve(entry: Entry, watch: Progress) -> Curve | str:
            tagger, found = load(entry.path), []
            for words, count in passages.items():
                words = min(words, text.total)
                room = min(_DENSE_WORDS, text.total) if entry.layout == "dense" else text.total
                own = text.resized(words, max(1, min(count, room // words)))
                try:
                    found.append(job_times(tagger, own, profile, progress=watch))
                except DoesNotFit as error:
                    return str(error)
            return found

        entries = [entry for entry in models if entry.name not in left_out]
        results = in_parallel(curve, entries, profile, stage, progress)
        named = list(zip((entry.name for entry in entries), results, strict=True))
        left_out.update({name: own for name, own in named if isinstance(own, str)})
        return {name: own for name, own in named if not isinstance(own, str)}

    if isinstance(text, Utterances):
        lengths = spread(text.lengths, min(len(_PASSAGES), len(text.lengths)))
        curves = cost("Timing commands of each length", dict.fromkeys(lengths, _COMMANDS))
        _drop_dominated(models, curves, profile, left_out)
        return lengths, curves
    # A model that is far slower on a short job is not worth even one long one.
    short = cost("Trying models on short jobs", {_SHORT: 1})
    _drop_dominated(models, short, profile, left_out, by=4)
    long = cost("Trying models on long jobs", {_LONG: 1})
    _drop_dominated(models, {name: short[name] + long[name] for name in long}, profile, left_out)
    passages = {min(words, text.total): count for words, count in reversed(_PASSAGES.items())}
    if text.total < (longest := max(_PASSAGES)):
        _log.warning(
            "The text has only %d words, so the policy's times for longer jobs are scaled from "
            "that. For jobs of up to %s words, give a text of %s or more.",
            *(text.total, f"{longest:,}", f"{10 * longest:,}"),
        )
    passages = dict(sorted(passages.items()))
    return list(passages), cost("Timing jobs of each length", passages)


def _recorded(
    models: list[Entry], profile: Profile, left_out: dict[str, str]
) -> tuple[list[int], dict[str, Curve]]:
    """A shorter job costs more a word, so it is given the time of the shortest record."""
    crcs = {entry.crc32 for entry in models}
    recorded = {min(row.words, table.MAX_LENGTH) for row in profile.latencies if row.crc32 in crcs}
    lengths = sorted(recorded)[: table.MAX_ITEMS]
    curves = {e.name: [recorded_times(e.crc32, n, profile) for n in lengths] for e in models}
    for name, curve in curves.items():
        if not any(curve):
            left_out[name] = "The profile has no latency for it. Run `tagwren measure` with it."
    _drop_dominated(models, curves, profile, left_out)
    return lengths, curves


def _drop_dominated(
    models: list[Entry],
    curves: dict[str, Curve],
    profile: Profile,
    left_out: dict[str, str],
    by: float = 1,
) -> None:
    """Leaves out each model that takes `by` times the time and energy of one that is no worse."""

    def beats(one: Entry, other: Entry) -> bool:
        def watts(entry: Entry, mhz: float) -> float:
            return profile.busy_power(profile.step(mhz), entry.crc32).value

        return _score(one) >= _score(other) and all(
            mhz in own
            and by * own[mhz].seconds <= time.seconds
            and by * own[mhz].seconds * watts(one, mhz) <= time.seconds * watts(other, mhz)
            for own, others in zip(curves[one.name], curves[other.name], strict=True)
            for mhz, time in others.items()
        )

    for entry in reversed(models):
        rivals = (e for e in models if e is not entry and e.name not in left_out)
        if entry.name not in left_out and (
            rival := next((e for e in rivals if beats(e, entry)), None)
        ):
            left_out[entry.name] = f"{rival.name} is quicker, and scores no less."


def _model(entry: Entry, curve: Curve, profile: Profile, margin: float) -> PolicyModel:
    rows = []
    for mhz in curve[0]:
        means = list(accumulate((times[mhz].seconds for times in curve), max))
        # A shorter job varies at least as much as a longer one, whatever its passages showed.
        ratios = (times[mhz].worst_seconds / times[mhz].seconds for times in reversed(curve))
        spreads = reversed(list(accumulate(ratios, max)))
        factor = (1 + _ALLOWANCE) * (1 + margin)
        worsts = (mean * spread * factor for mean, spread in zip(means, spreads, strict=True))
        busy = profile.busy_power(profile.step(mhz), entry.crc32).value
        rows.append(
            Row(mhz, busy, _in_microseconds(means, round), _in_microseconds(worsts, math.ceil))
        )
    return PolicyModel(entry.name, str(entry.path), entry.crc32, entry.dev_score, tuple(rows))


def _in_microseconds(times: Iterable[float], rounded: Callable[[float], int]) -> tuple[float, ...]:
    """Seconds that the C table holds exactly, and that never fall."""
    return tuple(
        min(rounded(time * 1e6) / 1e6, table.MAX_SECONDS) for time in accumulate(times, max)
    )
