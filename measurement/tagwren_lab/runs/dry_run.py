"""How long a run will take, worked out with no hardware."""

from dataclasses import dataclass

from tagwren.boards.ports import is_micropython
from tagwren.io import TagwrenError
from tagwren.power.profile_file import load_profile
from tagwren.sim.harness import pack_text
from tagwren.sim.limits import DEFAULT_BOARD
from tagwren.sim.simulate import simulate
from tagwren_lab.runs.attempts import windows
from tagwren_lab.runs.attempts.ranging import PILOT_S
from tagwren_lab.runs.inputs import load_inputs
from tagwren_lab.runs.outside.code import CODE_S
from tagwren_lab.runs.run import Method, Run
from tagwren_lab.runs.set_up import auto_deadlines

_SAMPLE_WORDS = 40
_SENT_BYTES_PER_S = 9000
_SET_UP_PER_BURST_S = 0.3


@dataclass(frozen=True)
class Forecast:
    models: tuple[str, ...]
    words: int
    steps: tuple[float, ...]
    deadlines: tuple[float, ...]
    points: int
    seconds: float
    assumes: str
    raw: bool
    commands: bool
    """Whether each job is one utterance."""


def forecast(run: Run) -> Forecast:
    """Latencies come from the simulator, and the meter is taken to be a fast one."""
    inputs = load_inputs(run)
    profile = run.profile if run.profile and run.profile.core else load_profile(DEFAULT_BOARD)
    by_step = run.wiring.volts if isinstance(run.wiring.volts, tuple) else ()
    own_steps = (run.profile or profile).steps
    steps = run.steps or tuple(mhz for mhz, _ in by_step) or tuple(s.mhz for s in own_steps)
    short = inputs.text.resized(min(_SAMPLE_WORDS, inputs.words), 1)
    warm, latencies = run.method.caches == "warm", []
    for name, tagger in inputs.taggers.items():
        [sample] = short.passages(tagger)
        try:
            rows = simulate(tagger, sample, profile, warm=warm).rows
        except TagwrenError as error:
            raise TagwrenError(f"Cannot estimate the run on {profile.name}: {error}") from error
        for mhz in steps:
            cycles = min(rows, key=lambda row: abs(row.mhz - mhz)).cycles
            latency = cycles * inputs.words / sum(map(len, sample)) / (mhz * 1e6)
            latencies.append((latency, inputs.passages[name]))
    timed = [latency for latency, _ in latencies]
    deadlines = auto_deadlines(timed) if run.deadlines == "auto" else run.deadlines

    seconds = sum(model.bytes for model in inputs.models) / _SENT_BYTES_PER_S
    codes_s = 2 * CODE_S * run.external
    for latency, passages in latencies:
        schedules = [windows.schedule(latency, d, run.method, None) for d in deadlines]
        # One batch serves all the deadlines that need one.
        tries = [s for s in schedules if s.periodic] + [s for s in schedules if not s.periodic][:1]
        loads = len(passages) + min(len(passages), run.method.windows) if passages[1:] else 0
        rotating = loads * (latency + len(pack_text(passages[0])) / _SENT_BYTES_PER_S)
        seconds += sum(rotating + codes_s + _try_seconds(latency, one, run.method) for one in tries)
    rests = len(profile.rests) + bool(profile.step_change) if run.rests == "all" else len(run.rests)
    rests *= not is_micropython(run.port)
    burst = run.method.window_s + _SET_UP_PER_BURST_S
    seconds += rests * (len(steps) * (run.method.windows + 0.5) + 2) * burst
    assumes = f"the simulated {profile.name}'s latencies"
    assumes += "" if run.external else ", and a meter on LAN or USB"
    if is_micropython(run.port):
        assumes += "; MicroPython's jobs take far longer"
    return Forecast(
        models=tuple(inputs.taggers),
        words=inputs.words,
        steps=steps,
        deadlines=deadlines,
        points=len(latencies) * len(deadlines),
        seconds=round(seconds),
        assumes=assumes,
        raw=run.raw,
        commands=bool(inputs.text.counts),
    )


def _try_seconds(latency: float, schedule: windows.Schedule, method: Method) -> float:
    bursts = method.windows + 4
    recording = method.windows * schedule.seconds + method.window_s + 3 * PILOT_S
    # Two timed jobs, a pilot over a whole one, and half a job's wait at every stop.
    waiting = (3 + bursts / 2) * latency
    return method.warm_up_s + recording + waiting + bursts * _SET_UP_PER_BURST_S
