"""Running the real runtime on a simulated core, through device/simulator/harness.c."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tagwren.boards.board import encode_sentences
from tagwren.boards.protocol import text_items
from tagwren.io import TagwrenError, bundled, format_size
from tagwren.modelfile.header import has_intents
from tagwren.power.core import Core
from tagwren.sim.core.machine import SimulationFault
from tagwren.sim.core.timing import Counters
from tagwren.sim.program import SPARE_RAM, boot, build_program, sum_by_function
from tagwren.text.raw import RawJob
from tagwren.toolchain.targets import Cpu

_MODEL, _TEXT = 0x1000_0000, 0x4000_4000
# Writable data shares the stack's region, where unicorn's stores are fastest.
_JOB, _TAGS, _WORKSPACE = SPARE_RAM, SPARE_RAM + 64, SPARE_RAM + (2 << 20) + 0x4000
_STACK_RESERVE = 1024
_PAGE = 4096
# harness.c's job: the model and its size, wwin, fwin, the workspace, the text and its end, the
# tags, the opened model, and where the next tag goes.
_JOB_LAYOUT = struct.Struct("<10I")
_TEXT_END_AT = 24
_SETTING_UP = ("harness_open", "harness_workspace_size", "harness_start_commands")

Entry = Literal["harness_tag", "harness_tag_raw", "harness_split"]


class DoesNotFit(TagwrenError):
    """The model is too big for the board's flash or RAM."""


@dataclass(frozen=True)
class TaggedPass:
    """One pass over the text."""

    tags: list[int]
    counters: Counters
    functions: dict[str, Counters]
    workspace_bytes: int


def build_harness(cpu: Cpu, entry: Entry = "harness_tag") -> Path:
    """Each entry has its own build, so that a job of tokens links no tokeniser."""
    runtime = bundled("device", "runtime")
    sources = [bundled("device", "simulator", "harness.c"), *sorted(runtime.glob("*.c"))]
    return build_program(sources, cpu, [entry, *_SETTING_UP])


def pack_text(sentences: Sequence[Sequence[str]]) -> bytes:
    if isinstance(sentences, RawJob):
        return sentences.data
    return b"".join(text_items(encode_sentences(sentences)))


def check_fit(what: str, needed: int, memory: str, available: int) -> None:
    if needed > available:
        raise DoesNotFit(
            f"{what} needs {format_size(needed)} of {memory}, and the board has "
            f"{format_size(available)} for it. Use a smaller one, or another board."
        )


def _whole_pages(size: int) -> int:
    return (size // _PAGE + 1) * _PAGE


def _check(status: int) -> None:
    if status:
        raise SimulationFault(f"The runtime refused the job, with tw_status {status}.")


class Harness:
    """A core with a model opened, and room for a text of `text_bytes`."""

    def __init__(
        self,
        core: Core,
        model: bytes,
        text_bytes: int,
        wwin: int,
        fwin: int,
        entry: Entry = "harness_tag",
    ) -> None:
        self._machine, self._program = boot(build_harness(core.cpu, entry), core)
        self._entry = entry
        self._machine.map_flash(_MODEL, _whole_pages(len(model)))[: len(model)] = model
        self._text = self._machine.map_ram(_TEXT, _whole_pages(text_bytes), executable=False)
        job = _MODEL, len(model), wwin, fwin, _WORKSPACE, _TEXT, _TEXT, _TAGS, 0, 0
        self._machine.write(_JOB, _JOB_LAYOUT.pack(*job))

        _check(self._machine.call(self._program.symbols["harness_open"], _JOB))
        self._workspace = self._machine.call(self._program.symbols["harness_workspace_size"], _JOB)
        what = f"The model at a word window of {wwin}" if wwin else "The model"
        check_fit(what, self._workspace + _STACK_RESERVE, "RAM", core.ram_bytes)
        if has_intents(model):
            start = self._program.symbols["harness_start_commands"]
            _check(self._machine.call(start, _JOB, self._workspace))

    def tag(
        self,
        text: bytes,
        core: Core,
        warm: bool = False,
        by_function: bool = False,
        report: Callable[[int], None] = lambda tagged: None,
    ) -> TaggedPass:
        """A long pass calls `report` now and then with the number of words tagged."""
        machine, program = self._machine, self._program
        self._text[: len(text)] = text
        machine.write(_JOB + _TEXT_END_AT, struct.pack("<I", _TEXT + len(text)))
        machine.retime(core)
        machine.make_cold()
        call = program.symbols[self._entry], _JOB, self._workspace
        if warm:
            _check(machine.call(*call, tick=lambda: report(0)))
        before = machine.counters
        table = machine.count_by_address(program.code) if by_function else None
        _check(machine.call(*call, tick=lambda: report(self._tagged())))
        tags = list(machine.read(_TAGS, self._tagged()))
        functions = {} if table is None else sum_by_function(program, table)
        return TaggedPass(tags, machine.counters - before, functions, self._workspace)

    def _tagged(self) -> int:
        return _JOB_LAYOUT.unpack(self._machine.read(_JOB, _JOB_LAYOUT.size))[-1] - _TAGS
