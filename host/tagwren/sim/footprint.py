"""The flash and RAM that exported C needs, found by cross-compiling and running it."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tagwren.export.contents import (
    Contents,
    c_files,
    command_functions,
    functions_in,
    public_headers,
)
from tagwren.export.flags import GOALS, Goal, level, recommended_flags
from tagwren.io import TagwrenError, bundled
from tagwren.power.core import Core
from tagwren.sim.program import boot, build_program, code_bytes
from tagwren.toolchain.elf import read_program
from tagwren.toolchain.targets import Cpu, target_flags

_STORE_SIZE = '#include "tw_store.h"\nsize_t store_size(void) { return sizeof(tw_store); }\n'
_PAINT = b"\xa5"
_PAINTED_BYTES = 8192
_MAX_INSTRUCTIONS = 10**11


@dataclass(frozen=True)
class ExportSize:
    cpu: str
    optimise: Goal
    compiler_flags: tuple[str, ...]
    """What `code_bytes` and `stack_bytes` hold for."""
    simulated_optimise: Goal
    """The build whose cycles `simulate` and `plan` count on this core."""
    model_bytes: int
    code_bytes: int
    """The whole API with its tables, the tokeniser and the compiler's helpers."""
    code_bytes_by_optimise: dict[Goal, int]
    workspace_bytes: int
    stack_bytes: int
    """The peak during the simulated self-test, including the tokeniser's state."""

    @property
    def flash_bytes(self) -> int:
        return self.model_bytes + self.code_bytes

    @property
    def ram_bytes(self) -> int:
        return self.workspace_bytes + self.stack_bytes


def simulated_goal(cpu: Cpu) -> Goal:
    return next(goal for goal in GOALS if level(goal) in target_flags(cpu))


def public_functions(kernels: Sequence[str] = ()) -> list[str]:
    """Those for commands count only with their kernel."""
    unused = () if "COMMANDS" in kernels else command_functions()
    return [name for name in functions_in(public_headers("runtime")) if name not in unused]


def zig_flags(goal: Goal, kernels: Sequence[str]) -> list[str]:
    """zig turns -Oz into -Os, unless it is passed straight to Clang."""
    return [*recommended_flags(goal, kernels), *(["-Xclang", "-Oz"] if goal == "size" else [])]


def measure_footprint(contents: Contents, core: Core) -> ExportSize:
    """Raises if the self-test fails on the simulated core. The models share one workspace.

    A policy's call and the store are not in `code_bytes`.
    """
    runtime, api = c_files("runtime"), public_functions(contents.kernels)
    models, kernels, optimise = contents.models, contents.kernels, contents.optimise
    builds = {g: build_program(runtime, core.cpu, api, flags=zig_flags(g, kernels)) for g in GOALS}
    code = {goal: code_bytes(read_program(path)) for goal, path in builds.items()}

    self_test, flags = f"{contents.symbol}_self_test", zig_flags(optimise, kernels)
    is_policy = contents.extra == "policy"
    with tempfile.TemporaryDirectory() as folder:
        for file, text in contents.sources.items():
            Path(folder, file).write_text(text, encoding="utf-8")
        sources = [*runtime, *(c_files("policy") if is_policy else [])]
        sources += [Path(folder, file) for file in contents.c_sources]
        built = build_program(sources, core.cpu, [self_test], [bundled("device")], flags)
    machine, program = boot(built, core)
    workspace_bytes = max(info.ram_bytes for info in models)
    workspace = machine.sp = (machine.sp - workspace_bytes) & ~7
    machine.write(workspace - _PAINTED_BYTES, _PAINT * _PAINTED_BYTES)
    if machine.call(program.symbols[self_test], workspace, limit=_MAX_INSTRUCTIONS):
        what, advice = ("policy", "Run `plan --policy`") if is_policy else ("model", "Train it")
        raise TagwrenError(
            f"The {what} fails its self-test on a simulated {core.cpu}. {advice} again."
        )
    stack_bytes = len(machine.read(workspace - _PAINTED_BYTES, _PAINTED_BYTES).lstrip(_PAINT))
    return ExportSize(
        cpu=core.cpu,
        optimise=optimise,
        compiler_flags=recommended_flags(optimise, kernels),
        simulated_optimise=simulated_goal(core.cpu),
        model_bytes=sum(info.bytes for info in models),
        code_bytes=code[optimise],
        code_bytes_by_optimise=code,
        workspace_bytes=workspace_bytes,
        stack_bytes=stack_bytes,
    )


def measure_store(contents: Contents, core: Core) -> tuple[int, int]:
    """The bytes of the store's code with the runtime's, and those of a `tw_store`."""
    api = [
        "store_size",
        *public_functions(contents.kernels),
        *functions_in(public_headers("store")),
    ]
    with tempfile.TemporaryDirectory() as folder:
        probe = Path(folder, "store_size.c")
        probe.write_text(_STORE_SIZE, encoding="utf-8")
        flags = zig_flags(contents.optimise, contents.kernels)
        built = build_program([*c_files("runtime", "store"), probe], core.cpu, api, flags=flags)
    machine, program = boot(built, core)
    return code_bytes(program), machine.call(program.symbols["store_size"], limit=100)
