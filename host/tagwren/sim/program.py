"""Running a small freestanding C program under the timing model."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tagwren.io import bundled
from tagwren.power.profile import Core
from tagwren.sim.core.counters import Counters
from tagwren.sim.core.machine import Machine
from tagwren.toolchain.compiler import compile_c
from tagwren.toolchain.elf import Program, function_names
from tagwren.toolchain.targets import Cpu, target_flags

# As in device/simulator/link.ld.
_CODE, _RAM, _REGION_BYTES = 0x0001_0000, 0x2000_0000, 64 << 20
SPARE_RAM = _RAM + (32 << 20) + 0x8000
"""Free for 30 MB. Its offset keeps it from sharing unicorn's TLB entries with the code."""
_MAX_INSTRUCTIONS = 10**10


@dataclass(frozen=True)
class ProgramResult:
    result: int
    """What the entry function returned, as an unsigned word."""
    counters: Counters
    functions: dict[str, Counters]
    code_bytes: int
    """Code and constants."""


def build_program(
    sources: Sequence[Path],
    cpu: Cpu,
    entries: Sequence[str],
    include: Sequence[Path] = (),
    flags: Sequence[str] = (),
) -> Path:
    """Links the functions `entries` and all that they need. There is no start-up code."""
    kept = [f"-Wl,-e,{entries[0]}", *(f"-Wl,-u,{name}" for name in entries[1:])]
    return compile_c(
        f"program-{cpu}.elf",
        sources,
        [*target_flags(cpu), "-g", *kept, *flags],
        include=include,
        linker_script=bundled("device", "simulator", "link.ld"),
    )


def boot(path: Path, core: Core) -> tuple[Machine, Program]:
    """A machine that holds a program from `build_program`, with its stack ready."""
    machine = Machine(core)
    machine.map_ram(_CODE, _REGION_BYTES)
    machine.map_ram(_RAM, _REGION_BYTES, executable=False)
    machine.sp = _RAM + _REGION_BYTES
    return machine, machine.load_elf(path)


@contextmanager
def counting_by_function(machine: Machine, program: Program) -> Iterator[dict[str, Counters]]:
    """Yields a dict that, after the block, holds each function's own share, dearest first."""
    functions: dict[str, Counters] = {}
    with machine.counting_by_address(program.code) as table:
        yield functions
    rows = defaultdict(list)
    for row, name in enumerate(function_names(program)):
        rows[name].append(row)
    totals = {name: Counters(*table[own].sum(axis=0).tolist()) for name, own in rows.items()}
    ranked = sorted(totals.items(), key=lambda item: -item[1].cycles)
    functions.update((name, counters) for name, counters in ranked if counters.instructions)


def run_program(
    sources: Sequence[Path],
    core: Core,
    entry: str = "main",
    *,
    include: Sequence[Path] = (),
    flags: Sequence[str] = (),
    setup: str | None = None,
    warm: bool = False,
) -> ProgramResult:
    """Compiles C or assembly for `core`, and counts one call of `entry`, which takes nothing.

    The function `setup` runs first and is not counted. Caches then start cold, unless `warm`
    asks for one uncounted call of `entry`.
    """
    entries = [entry, setup] if setup else [entry]
    machine, program = boot(build_program(sources, core.cpu, entries, include, flags), core)
    if setup:
        machine.call(program.symbols[setup], limit=_MAX_INSTRUCTIONS)
        machine.make_cold()
    if warm:
        machine.call(program.symbols[entry], limit=_MAX_INSTRUCTIONS)
    before = machine.counters
    with counting_by_function(machine, program) as functions:
        result = machine.call(program.symbols[entry], limit=_MAX_INSTRUCTIONS)
    code_bytes = program.symbols["constants_end"] - _CODE
    return ProgramResult(result, machine.counters - before, functions, code_bytes)
