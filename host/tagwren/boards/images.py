"""The forms in which a linked program goes to a board."""

import struct
from pathlib import Path

from elftools.elf.elffile import ELFFile

from tagwren.sim.elf import read_program

_HEX_LINE_BYTES = 16
_HEX_DATA, _HEX_END, _HEX_UPPER_ADDRESS = 0, 1, 4


def _lowest_address(elf: Path) -> int:
    return min(address for address, _ in read_program(elf).segments)


def flash_image(elf: Path) -> bytes:
    """What it puts in flash, from its lowest address on."""
    image = bytearray()
    for address, data in read_program(elf).segments:
        start = address - _lowest_address(elf)
        image += b"\xff" * (start + len(data) - len(image))
        image[start : start + len(data)] = data
    return bytes(image)


def stripped(elf: Path) -> bytes:
    """Only what Linux loads. Linking with -s would have zig build its whole libc a second time."""
    with elf.open("rb") as file:
        parsed = ELFFile(file)
        end = max(segment["p_offset"] + segment["p_filesz"] for segment in parsed.iter_segments())
    parsed.header.update({"e_shoff": 0, "e_shnum": 0, "e_shstrndx": 0})
    header = parsed.structs.Elf_Ehdr.build(parsed.header)
    return header + elf.read_bytes()[len(header) : end]


def intel_hex(elf: Path) -> bytes:
    def line(kind: int, address: int, data: bytes) -> str:
        record = struct.pack(">BHB", len(data), address & 0xFFFF, kind) + data
        return f":{record.hex().upper()}{-sum(record) & 0xFF:02X}\n"

    image, lines = flash_image(elf), []
    for start in range(0, len(image), _HEX_LINE_BYTES):
        address = _lowest_address(elf) + start
        if start == 0 or address & 0xFFFF == 0:
            lines.append(line(_HEX_UPPER_ADDRESS, 0, struct.pack(">H", address >> 16)))
        lines.append(line(_HEX_DATA, address, image[start : start + _HEX_LINE_BYTES]))
    return "".join([*lines, line(_HEX_END, 0, b"")]).encode()
