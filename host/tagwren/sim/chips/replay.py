"""Emulating the agent's job once cold and once warm, so that repeats need no emulating."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tagwren.power.core import Core
from tagwren.sim.core.machine import Machine
from tagwren.sim.core.timing import Counters, at_other_penalty
from tagwren.toolchain.elf import Program

# The start of tw_job, in device/agent/tw_job.h.
_JOB = struct.Struct("<6I")
_TAG_COUNT_AT = 16
_CALLER_SAVED = (0, 1, 2, 3, 12, 14, 15)
_MAX_RECORDINGS = 4096


@dataclass(frozen=True)
class Recording:
    cycles: Mapping[Core, tuple[int, int]]
    """Cold and warm, on the core at each step."""
    tags: bytes

    def seconds(self, core: Core, mhz: float, cold: bool) -> float:
        return self.cycles[core][not cold] / (mhz * 1e6)


_recordings: dict[tuple[object, ...], Recording] = {}


def replay(machine: Machine, program: Program, cores: Sequence[Core], job: int) -> Recording:
    """Leaves the `tw_job` at address `job` as a call of `tw_job_once` would."""
    model_crc32, text_at, text_size, tags_at, _, raw_for = _JOB.unpack(machine.read(job, _JOB.size))
    key = (program.path, *cores, model_crc32, bool(raw_for), machine.read(text_at, text_size))
    recording = _recordings.get(key)
    if recording is None:
        cycles = _cycles(machine, program.symbols["tw_job_once"], cores, job)
        tag_count = _JOB.unpack(machine.read(job, _JOB.size))[4]
        if len(_recordings) >= _MAX_RECORDINGS:
            _recordings.clear()
        recording = _recordings[key] = Recording(cycles, machine.read(tags_at, tag_count))
    machine.write(tags_at, recording.tags)
    machine.write(job + _TAG_COUNT_AT, struct.pack("<I", len(recording.tags)))
    return recording


def _cycles(
    machine: Machine, job_once: int, cores: Sequence[Core], job: int
) -> dict[Core, tuple[int, int]]:
    """Emulates again only for a core whose cycles do not follow from the last run's."""
    cycles = {}
    runs: list[Counters] = []
    for core in cores:
        known = [each for run in runs if (each := at_other_penalty(run, machine.core, core))]
        if len(known) < 2:
            machine.retime(core)
            machine.make_cold()
            known = runs = [call_nested(machine, job_once, job) for _ in range(2)]
        cycles[core] = (known[0].cycles, known[1].cycles)
    return cycles


def call_nested(machine: Machine, function: int, *arguments: int) -> Counters:
    """Calls a function between two of the program's instructions, and counts its work."""
    saved, before = [machine.register(number) for number in _CALLER_SAVED], machine.counters
    machine.call(function, *arguments)
    for number, value in zip(_CALLER_SAVED, saved, strict=True):
        machine.set_register(number, value)
    return machine.counters - before
