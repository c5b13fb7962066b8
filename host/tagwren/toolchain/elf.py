"""Reading a linked ARM program."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.dwarf.ranges import BaseAddressEntry
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile


@dataclass(frozen=True)
class Program:
    path: Path
    entry: int
    symbols: dict[str, int]
    """A Thumb function's address has its lowest bit set."""
    segments: tuple[tuple[int, bytes], ...]
    """Each with its load address."""
    code: range


@functools.lru_cache(maxsize=16)
def read_program(path: Path) -> Program:
    """The file must not change afterwards, as those in the build cache never do."""
    with path.open("rb") as file:
        elf = ELFFile(file)
        code = [s for s in elf.iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR]
        return Program(
            path,
            elf["e_entry"],
            {symbol.name: symbol["st_value"] for symbol in _symbols(elf)},
            tuple((s["p_paddr"], s.data()) for s in elf.iter_segments("PT_LOAD") if s["p_filesz"]),
            range(min(s["sh_addr"] for s in code), max(s["sh_addr"] + s["sh_size"] for s in code)),
        )


def function_names(program: Program) -> list[str]:
    """The function of each halfword of code. Inlined ones read `caller > callee`."""
    names = ["(unnamed)"] * ((len(program.code) + 1) // 2)

    def halfwords(start: int, end: int) -> range:
        if start not in program.code:
            return range(0)  # The linker dropped it.
        return range((start - program.code.start) // 2, (end - program.code.start) // 2)

    with program.path.open("rb") as file:
        elf = ELFFile(file)
        for symbol in _symbols(elf):
            if symbol["st_info"]["type"] == "STT_FUNC":
                start = symbol["st_value"] & ~1
                for index in halfwords(start, start + symbol["st_size"]):
                    names[index] = symbol.name
        for name, start, end in _inlined(elf):
            for index in halfwords(start, end):
                names[index] += f" > {name}"
    return names


def _symbols(elf: Any) -> Iterator[Any]:
    for table in elf.iter_sections("SHT_SYMTAB"):
        yield from table.iter_symbols()


def _inlined(elf: Any) -> Iterator[tuple[str, int, int]]:
    """Each stretch of inlined C, callers before their callees."""
    dwarf = elf.get_dwarf_info()
    for unit in dwarf.iter_CUs():
        top = unit.get_top_DIE().attributes
        if not top["DW_AT_name"].value.endswith(b".c"):
            continue  # The compiler's helpers are many, and slow to read.
        for entry in unit.iter_DIEs():
            if entry.tag != "DW_TAG_inlined_subroutine":
                continue
            origin = entry.get_DIE_from_attribute("DW_AT_abstract_origin")
            name, found = origin.attributes["DW_AT_name"].value.decode(), entry.attributes
            if "DW_AT_ranges" not in found:
                start = found["DW_AT_low_pc"].value
                yield name, start, start + found["DW_AT_high_pc"].value
                continue
            base = top["DW_AT_low_pc"].value
            lists = dwarf.range_lists()
            for part in lists.get_range_list_at_offset(found["DW_AT_ranges"].value, unit):
                if isinstance(part, BaseAddressEntry):
                    base = part.base_address
                else:
                    origin = 0 if part.is_absolute else base
                    yield name, origin + part.begin_offset, origin + part.end_offset
