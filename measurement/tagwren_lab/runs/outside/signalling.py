"""Running a try for an outside recorder, between two sendings of its code."""

import math
from dataclasses import replace

from tagwren.boards.board import BoardRestarted
from tagwren_lab.runs.attempts.attempt import REBOOTED, Attempt, Instruments
from tagwren_lab.runs.attempts.stand_in import StandIn
from tagwren_lab.runs.outside.code import UNIT_S, new_code, pulse_units
from tagwren_lab.runs.results.folder import RunFolder
from tagwren_lab.runs.results.records import Measurement, Signalled, Try

# Any firmware holds the marker high for a batch of jobs, so a pulse is a batch of the shortest job.
_SHORTEST_JOB = [["a"]]
_TIMING_S = 0.1
_ONCE_S = 600.0
_MANY_JOBS = 10**8
_SLACK = 1.25


def signalled(
    instruments: Instruments, folder: RunFolder, model: str, attempt: Attempt[Try]
) -> Try:
    """Keeps the try in the folder: with its flags, or else for a recording to fill in."""
    meter, clock = instruments.meter, instruments.clock
    assert isinstance(meter, StandIn) and folder.setup
    # The time makes it differ from another run's, whose recording must not fit this one.
    code = new_code(f"{folder.setup.request} {attempt.blank.number} {clock.now()}")
    try:
        start = _send(instruments, code)
        instruments.load(model)
        taken = attempt.run(previous=None)
        end = start if taken.flags else _send(instruments, code)
    except BoardRestarted:
        taken = replace(attempt.blank, flags=(REBOOTED,))
    if taken.flags:
        meter.take_stretches(0)
        folder.add(taken)
        return taken
    sent = Signalled(code, end - start, meter.take_stretches(start))
    if isinstance(taken, Measurement):
        folder.add_signalled(replace(sent, point=taken))
    else:
        folder.add_signalled(replace(sent, rest=taken))
    return taken


def _send(instruments: Instruments, code: int) -> float:
    """Returns when the first pulse began."""
    board, clock = instruments.board, instruments.clock
    instruments.load_job(_SHORTEST_JOB)
    board.start_repeat(_ONCE_S, batch=_MANY_JOBS)
    clock.sleep(_TIMING_S)
    counts = board.stop_repeat()
    job_s = max(counts.busy_s / max(counts.jobs, 1), 1e-7)
    jobs = math.ceil(UNIT_S / job_s)
    clock.sleep(UNIT_S)
    times = []
    for units in pulse_units(code):
        board.start_repeat(_ONCE_S, batch=units * jobs)
        times.append(clock.now())  # The board starts as it replies.
        clock.sleep(_SLACK * units * jobs * job_s + UNIT_S)
    board.stop_repeat()
    return times[0]
