"""Converting an ELF file to the image that goes on a board."""

from pathlib import Path

import bincopy
from elftools.elf.elffile import ELFFile

from tagwren.toolchain.elf import read_program


def _loaded(elf: Path) -> bincopy.BinFile:
    image = bincopy.BinFile()
    for address, data in read_program(elf).segments:
        image.add_binary(data, address)
    return image


def flash_image(elf: Path) -> bytes:
    """The contents of flash, from the program's lowest load address."""
    return bytes(_loaded(elf).as_binary())


def intel_hex(elf: Path) -> bytes:
    return _loaded(elf).as_ihex(number_of_data_bytes=16).encode()


def stripped(elf: Path) -> bytes:
    """Only what Linux loads. Linking with -s would have zig build its whole libc a second time."""
    with elf.open("rb") as file:
        parsed = ELFFile(file)
        end = max(segment["p_offset"] + segment["p_filesz"] for segment in parsed.iter_segments())
    parsed.header.update({"e_shoff": 0, "e_shnum": 0, "e_shstrndx": 0})
    header = parsed.structs.Elf_Ehdr.build(parsed.header)
    return header + elf.read_bytes()[len(header) : end]
