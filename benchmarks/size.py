"""`make size`: the code, RAM and worst-case stack of each board's firmware and of the tagger alone.

Exits 1 if the tagger is over its limits. Name boards as arguments to weigh only those.
"""

import functools
import sys
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from stack_depth import FLAGS, CallGraph, Symbol

from tagwren.boards.firmware.build import build_elf
from tagwren.boards.table import BOARDS
from tagwren.io import bundled
from tagwren.modelfile.header import kernel_of
from tagwren.sim.footprint import zig_flags
from tagwren.sim.program import build_program
from tagwren.tagging.loading import load, ready_names

LIMITS = {
    "PACKED": (8192, 2048),
    "CASCADE": (6144, 1024),
    "SPAN_CASCADE": (7680, 1536),
    "COMMANDS": (12288, 2048),
}
"""For each kernel: the bytes of code, and of RAM with any of its ready models."""
_ENTRIES = ("pxa_main", "reset", "main")
_DISPATCHERS = ("tw_agent_step", "answer", "execute")  # whichever of them is not inlined
_FEEDERS = ("tag_token", "push_token")
_EXCEPTION_FRAME = 36  # What a Cortex-M pushes for an interrupt, with its alignment.


@dataclass(frozen=True)
class Footprint:
    code: int
    """With constants."""
    data: int
    stack: int
    deepest: list[str]


def _stack(graph: CallGraph, entry: Symbol) -> tuple[int, list[str]]:
    """A call through a pointer may reach any callback, and the agent's dispatch any command."""
    ours = graph.compiled_here
    commands, vectors = (graph.pointers_in(graph.tables.get(n)) for n in ("commands", "vectors"))
    # What the linker kept and nothing calls by name can only be a callback.
    callbacks = ours - {callee for function in ours for callee in graph.calls(function)}
    holders = (table for name, table in graph.tables.items() if name.endswith(("board", "flash")))
    for holder in (*ours, *holders):
        callbacks |= graph.pointers_in(holder) & ours
    callbacks -= commands | vectors | {entry}

    # The tokeniser's callback feeds the tagger, which never calls it back.
    in_tagger = {function for function in ours if function.name in ("tw_push", "tw_finish")}
    while more := {callee for each in in_tagger for callee in graph.calls(each)} - in_tagger:
        in_tagger |= more
    from_tagger = {function for function in callbacks if function.name not in _FEEDERS}

    @functools.cache
    def callees(function: Symbol) -> set[Symbol]:
        found = graph.calls(function)
        if function in ours and graph.calls_a_pointer(function):
            found |= from_tagger if function in in_tagger else callbacks
            found |= commands if function.name in _DISPATCHERS else set()
        if function.name == "end_sentence":  # It passes no token, so push_token() does nothing.
            found = {callee for callee in found if callee.name != "push_token"}
        return found & ours if entry.name == "main" else found

    depth, path = graph.deepest(entry, callees)
    if handlers := vectors - {entry}:
        depth += _EXCEPTION_FRAME + max(graph.deepest(each, callees)[0] for each in handlers)
    return depth, path


def weigh(elf: Path, entries: tuple[str, ...]) -> Footprint:
    with elf.open("rb") as file:
        loaded = [s for s in ELFFile(file).iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC]
    code = sum(s["sh_size"] for s in loaded if s["sh_type"] != "SHT_NOBITS")
    writable = [s for s in loaded if s["sh_flags"] & SH_FLAGS.SHF_WRITE]
    data = sum(s["sh_size"] for s in writable if s.name not in (".stack", ".text"))
    graph = CallGraph(elf)
    entry = next(function for function in graph.compiled_here if function.name in entries)
    return Footprint(code, data, *_stack(graph, entry))


def weigh_board(board: str) -> Footprint:
    return weigh(build_elf(board, flags=FLAGS), _ENTRIES)


def build_tagger(kernel: str) -> Path:
    """One kernel on a Cortex-M0, with its loader, the tokeniser and the compiler's helpers."""
    runtime = bundled("device", "runtime")
    main = "size_commands.c" if kernel == "COMMANDS" else "size_tagger.c"
    sources = [Path(__file__).with_name(main), *sorted(runtime.glob("*.c"))]
    flags = [*FLAGS, *zig_flags("size", [kernel])]
    return build_program(sources, "cortex-m0", ["tag_text"], [runtime], flags)


def weigh_tagger(kernel: str) -> Footprint:
    return weigh(build_tagger(kernel), ("tag_text",))


def print_table(headers: list[str], rows: list[tuple[str, ...]]) -> None:
    for name, *figures in (headers, *rows):
        print(f"{name:26}" + "".join(f"{figure:>15}" for figure in figures))


def main(boards: list[str]) -> int:
    print("One kernel on a Cortex-M0, with its loader, the tokeniser and the compiler's helpers")
    fits, rows = True, []
    for kernel, (code_limit, ram_limit) in LIMITS.items():
        tagger = weigh_tagger(kernel)
        print(f"{kernel}: {tagger.code:,} bytes of code, of {code_limit:,} allowed")
        print(f"  Deepest calls: {' > '.join(tagger.deepest)}")
        fits &= tagger.code <= code_limit
        for name in ready_names():
            if kernel_of(info := load(name).info) == kernel:
                total = tagger.data + info.ram_bytes + tagger.stack
                fits &= total <= ram_limit
                figures = (len(info.tags), info.ram_bytes, tagger.stack, total, ram_limit)
                rows.append((name, *(f"{figure:,}" for figure in figures)))
    print()
    print_table(["Model", "Tags", "Workspace", "Stack", "RAM", "Allowed"], rows)

    print("\nWhole firmware, in bytes. RAM includes the buffers; Linux stacks leave out libc.")
    rows = []
    for board in boards:
        found = weigh_board(board)
        rows.append((board, *(f"{figure:,}" for figure in (found.code, found.data, found.stack))))
    print_table(["Board", "Code", "RAM", "Stack"], rows)
    if not fits:
        print("\nThe tagger is over its limits.")
    return 0 if fits else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(BOARDS)))
