"""What can be wrong with a recording. A fault that would bias the figures is refused."""

import math

import numpy as np

from tagwren.io import TagwrenError, format_si
from tagwren_lab.traces.figures import Figures
from tagwren_lab.traces.finding.stretches import Stretches
from tagwren_lab.traces.finding.tidying import FEWEST_SAMPLES
from tagwren_lab.traces.formats.source import Floats
from tagwren_lab.traces.jobs import Jobs
from tagwren_lab.traces.marker import NONE, option_for
from tagwren_lab.traces.samples import Recording
from tagwren_lab.traces.survey import Survey
from tagwren_lab.traces.totals import Totals

_CLIPPED_SHARE = 0.001
_SURELY_FLAT = 0.1
_FEW_SAMPLES = 10
_OR_A_RUN = "If it records a whole `tagwren measure`, give --run and that run's folder."


def check_direction(recording: Recording, seen: Survey) -> None:
    is_negative = seen.mean_a < -5 * seen.noise_a / math.sqrt(seen.samples)
    if is_negative and -seen.lowest_a > seen.highest_a:
        raise TagwrenError(
            f"{recording.name}: the current is negative, {format_si(seen.mean_a, 'A')} on average, "
            "so the recorder is wired in reverse. Swap its leads, or change the column's sign."
        )


def no_jobs(recording: Recording, seen: Survey, found: Stretches | None) -> TagwrenError:
    if found is not None and found.spikes:
        cause = (
            f"only spikes or flicker, too short to be jobs. A job and a rest need {FEWEST_SAMPLES} "
            f"samples each, and these are {format_si(seen.interval_s, 's')} apart. Record faster, "
            "or record the marker pin"
        )
    elif found is not None and len(found):
        what = "marker" if recording.has_marker else "current"
        cause = (
            f"the {what} is high only at its start or its end. Start recording before a job, and "
            "stop after it"
        )
    else:
        cause = (
            f"nothing stands out from a current of about {format_si(seen.mean_a, 'A')}. Check that "
            "the board ran and that the recorder is in its supply, or record the marker pin"
        )
    return TagwrenError(f"{recording.name} has no jobs: {cause}.")


def about_gaps(recording: Recording, jobs: Jobs, totals: Totals, lost_s: float) -> list[str]:
    if not totals.gaps:
        return []
    count, spoilt = len(jobs.gapped), int(jobs.gapped.sum())
    text = (
        f"{recording.name} has {_counted(totals.gaps, 'gap')} where samples were lost, "
        f"{format_si(lost_s, 's')} in all, the first after {totals.first_gap_s:.9g} s."
    )
    # Gaps strike long jobs most, so the few that are left would be the short ones.
    if 2 * spoilt > count:
        raise TagwrenError(
            f"{text} That spoils {spoilt:,} of its {_counted(count, 'job')}. Record again at a "
            "lower rate, or without a USB hub."
        )
    if spoilt:
        text += f" Left out for that: {spoilt:,} of {_counted(count, 'job')}."
    if lost_s > jobs.latency_s.min():
        text += " A job that lies wholly in a gap is not counted."
    return [text]


def about_clipping(recording: Recording, seen: Survey, jobs: Jobs) -> list[str]:
    if seen.ceiling is None:
        return _about_flat_jobs(recording, jobs)
    text = f"{recording.name}: the current is clipped at {format_si(seen.ceiling, 'A')}"
    if not (clipped := jobs.clipped_share > 0).any():
        return [f"{text}, but not in a job. The resting power may be too low."]
    text += (
        f" in {clipped.sum():,} of {_counted(len(clipped), 'job')}, first in that at "
        f"{jobs.start_s[clipped.argmax()]:.6g} s"
    )
    # Leaving those jobs out would leave out the costliest.
    if jobs.clipped_share.mean() > _CLIPPED_SHARE:
        raise TagwrenError(f"{text}, so their energy is unknown. Record again on a higher range.")
    return [f"{text}, though for under {_CLIPPED_SHARE:.1%} of their time."]


def _about_flat_jobs(recording: Recording, jobs: Jobs) -> list[str]:
    """Clipping need not be at the highest reading: a recorder may change range too late."""
    if not jobs.flat.any():
        return []
    first = jobs.start_s[jobs.flat.argmax()]
    text = (
        f"{recording.name}: the current does not vary at all in {jobs.flat.sum():,} of "
        f"{_counted(len(jobs.flat), 'job')}, first in that at {first:.6g} s"
    )
    if (jobs.flat & jobs.rests_move).mean() > _SURELY_FLAT:
        raise TagwrenError(
            f"{text}, though it does between them. It seems clipped, so their energy is "
            "unknown. Record again on a higher range, or with more digits."
        )
    return [f"{text}. Check that it is not clipped, or recorded in steps that are too coarse."]


def about_unmarked(recording: Recording, marked: Stretches, seen: Stretches | None) -> list[str]:
    """`seen` is what the current alone shows."""
    if seen is None or not recording.marker:
        return []
    following = np.searchsorted(marked.ends, seen.starts, "right")
    apart = np.append(marked.starts, marked.samples)[following] >= seen.ends
    if not (missed := int((apart & seen.whole).sum())):
        return []
    return [
        f"{recording.name}: the current shows {_counted(missed, 'burst')} that the marker "
        f"{recording.marker.channel} does not, which may be in the resting power. If they are "
        f"jobs, check its wire, or give --marker {NONE}."
    ]


def about_levels(recording: Recording, noise: float, jobs: Jobs, figures: Figures) -> list[str]:
    """`noise` is that of the mean power over one second."""
    name, busy, idle = recording.name, figures.busy_power_w, figures.idle_power_w
    step = busy.value - idle.value
    powers = f"{format_si(busy.value, 'W')} in the jobs and {format_si(idle.value, 'W')} between"
    chance = 4 * noise * math.sqrt(1 / jobs.latency_s.sum() + 1 / jobs.rest_s.sum())
    if len(jobs.gapped) > 4:  # With fewer, t is so wide that it would hide a plain difference.
        chance = max(chance, math.hypot(busy.chance, idle.chance))
    if marker := recording.marker:
        if abs(step) <= max(chance, 0.002 * abs(idle.value)):
            raise TagwrenError(
                f"{name} has no jobs to be seen: busy and idle cannot be told apart, with {powers} "
                f"by the marker {marker.channel}. Check that the recorder is in the board's "
                f"supply. If that channel is not the marker, give --marker {NONE}. {_OR_A_RUN}"
            )
        if step < 0:
            raise TagwrenError(
                f"{name}: the marker {marker.channel} seems inverted, with {powers}. If so, give "
                f"{option_for(marker)}."
            )
    if busy.value <= 0 or idle.value < -max(idle.uncertainty, 0.05 * step):
        raise TagwrenError(
            f"{name}: the power is negative, with {powers}. Zero the recorder, check that its "
            "leads are not reversed, and record again."
        )
    found = []
    if idle.value < 0:
        found.append(f"{name}: the resting power is negative, so too small for this recorder.")
    if marker and jobs.after_w - idle.value > step / 2:
        found.append(
            f"{name}: the current stays high after the marker {marker.channel} ends. If it marks "
            f"only a job's start, give --marker {NONE}."
        )
    return found


def about_lengths(
    recording: Recording, seen: Survey, found: Stretches, latencies: Floats
) -> list[str]:
    name, usual, warnings = recording.name, float(np.median(latencies)), []
    if found.is_faint:
        warnings.append(
            f"{name}: the jobs or the rests barely stand out from the noise, so check the count "
            "and the plot. Recording the marker pin removes the doubt."
        )
    if found.spikes:
        warnings.append(
            f"{name}: {_counted(found.spikes, 'spike')}, far shorter than a job, counted as rest. "
            "--shortest-job sets that limit."
        )
    if found.dips:
        warnings.append(
            f"{name}: {_counted(found.dips, 'dip')}, far shorter than a rest, counted as part of "
            "a job. --shortest-rest sets that limit."
        )
    if len(latencies) == 1:
        warnings.append(
            f"{name} has one job, so the intervals do not show how jobs differ. If that is the "
            "board being switched on and off, export only what lies between."
        )
    if latencies.max() > 10 * usual:
        warnings.append(
            f"{name}: one job takes {format_si(latencies.max(), 's')} and most about "
            f"{format_si(usual, 's')}. If that is the board starting, export only what follows. "
            f"{_OR_A_RUN}"
        )
    if usual < _FEW_SAMPLES * seen.interval_s:
        warnings.append(
            f"{name}: a job lasts only about {usual / seen.interval_s:.0f} samples, so its edges "
            "widen the intervals. Record faster if you can."
        )
    return warnings


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
