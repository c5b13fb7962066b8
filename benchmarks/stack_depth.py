"""The worst-case stack of a linked ARM program, from its call graph.

Build with `FLAGS`. Frames are then the compiler's own figures; calls are read from the code, where
a constant that looks like one can only err on the safe side.
"""

import functools
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from elftools.common.utils import struct_parse
from elftools.elf.elffile import ELFFile

FLAGS = ("-fstack-size-section",)


@dataclass(frozen=True, eq=False)
class Symbol:
    name: str
    start: int
    contents: bytes
    thumb: bool

    def units(self, layout: str) -> list[int]:
        whole = len(self.contents) - len(self.contents) % struct.calcsize(layout)
        return [unit for (unit,) in struct.iter_unpack(layout, self.contents[:whole])]


def _signed(value: int, bits: int) -> int:
    return (value & (1 << bits) - 1) - (value << 1 & 1 << bits)


class CallGraph:
    def __init__(self, path: Path) -> None:
        self.functions: dict[int, Symbol] = {}
        self.tables: dict[str, Symbol] = {}
        self._frames: dict[int, int] = {}
        with path.open("rb") as file:
            elf = ELFFile(file)
            self._wide = elf.elfclass == 64
            self._read_symbols(elf)
            self._read_frames(elf)
        self.compiled_here = {f for f in self.functions.values() if f.start in self._frames}

    def _read_symbols(self, elf: Any) -> None:
        for entry in elf.get_section_by_name(".symtab").iter_symbols():
            kind, size, value = entry["st_info"]["type"], entry["st_size"], entry["st_value"]
            if kind not in ("STT_FUNC", "STT_OBJECT") or not isinstance(entry["st_shndx"], int):
                continue
            section, thumb = elf.get_section(entry["st_shndx"]), kind == "STT_FUNC" and value & 1
            if size and section["sh_type"] == "SHT_PROGBITS":
                elf.stream.seek(section["sh_offset"] + value - thumb - section["sh_addr"])
                symbol = Symbol(entry.name, value - thumb, elf.stream.read(size), bool(thumb))
                if kind == "STT_FUNC":
                    self.functions[symbol.start] = symbol
                else:
                    self.tables[symbol.name] = symbol

    def _read_frames(self, elf: Any) -> None:
        section = elf.get_section_by_name(".stack_sizes")
        elf.stream.seek(section["sh_offset"])
        while elf.stream.tell() < section["sh_offset"] + section["sh_size"]:
            address = struct_parse(elf.structs.Elf_addr(""), elf.stream)
            self._frames[address & ~1] = struct_parse(elf.structs.Elf_uleb128(""), elf.stream)

    def _branches(self, function: Symbol) -> Iterator[int]:
        if function.thumb:
            units = function.units("<H")
            for index, (high, low) in enumerate(pairwise(units)):
                if high & 0xF800 == 0xF000 and low & 0xB800 == 0xB800:  # bl, b.w
                    yield 2 * (index + 2 + _signed(high << 11 | low & 0x7FF, 22))
            return
        for index, unit in enumerate(function.units("<I")):
            if self._wide and unit & 0x7C000000 == 0x14000000:  # b, bl
                yield 4 * (index + _signed(unit, 26))
            elif not self._wide and unit & 0x0E000000 == 0x0A000000:  # b, bl
                yield 4 * (index + 2 + _signed(unit, 24))

    def calls(self, function: Symbol) -> set[Symbol]:
        targets = {function.start + offset for offset in self._branches(function)}
        return {self.functions[target] for target in targets if target in self.functions}

    def pointers_in(self, symbol: Symbol | None) -> set[Symbol]:
        """The functions whose addresses are in a table, or among a function's constants."""
        words = symbol.units("<Q" if self._wide else "<I") if symbol else []
        found = ((word, self.functions.get(word & ~1)) for word in words)
        return {f for word, f in found if f and word == f.start + f.thumb}

    def calls_a_pointer(self, function: Symbol) -> bool:
        if function.thumb:  # blx Rn, and bx Rn for a tail call
            return any(unit & 0xFF07 == 0x4700 and unit != 0x4770 for unit in function.units("<H"))
        units = function.units("<I")
        if self._wide:  # br, blr
            return any(unit & 0xFFDFFC1F == 0xD61F0000 for unit in units)
        return any(unit & 0x0FFFFFD0 == 0x012FFF10 and unit & 15 != 14 for unit in units)

    def frame(self, function: Symbol) -> int:
        """The compiler's helpers come without a figure, so count all that they ever push."""
        if function.start in self._frames:
            return self._frames[function.start]
        total = 0
        for unit in function.units("<H" if function.thumb else "<I"):
            if function.thumb and unit & 0xFE00 == 0xB400:  # push
                total += 4 * (unit & 0x1FF).bit_count()
            elif function.thumb and unit == 0xE92D:  # push.w, of at most 14 registers
                total += 4 * 14
            elif function.thumb and unit & 0xFF80 == 0xB080:  # sub sp, #n
                total += 4 * (unit & 0x7F)
            elif unit & 0x0FFF0000 == 0x092D0000:  # push
                total += 4 * (unit & 0xFFFF).bit_count()
            elif unit & 0x0FFFF000 == 0x024DD000:  # sub sp, sp, #n
                total += (unit & 0xFF) * 0x100000001 >> 2 * (unit >> 8 & 15) & 0xFFFFFFFF
        return total

    def deepest(
        self, entry: Symbol, callees: Callable[[Symbol], Iterable[Symbol]]
    ) -> tuple[int, list[str]]:
        """The bytes, and the path with each frame's. No function is in it twice: none recurses."""

        @functools.cache
        def reachable(function: Symbol) -> set[Symbol]:
            found, frontier = set[Symbol](), {function}
            while frontier:
                found |= frontier
                frontier = {callee for each in frontier for callee in callees(each)} - found
            return found

        @functools.cache
        def below(function: Symbol, path: frozenset[Symbol]) -> tuple[int, list[str]]:
            """`path` has only callers that could be called again, so that results are reused."""
            path |= {function}
            unseen = (callee for callee in callees(function) if callee not in path)
            depths = [below(callee, path & reachable(callee)) for callee in unseen]
            depth, names = max(depths, default=(0, []))
            return self.frame(function) + depth, [
                f"{function.name} ({self.frame(function)})",
                *names,
            ]

        return below(entry, frozenset())
