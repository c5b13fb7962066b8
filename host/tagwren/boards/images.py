"""What a linked program puts in a flash that starts at address 0."""

import struct
from pathlib import Path

from tagwren.sim.elf import read_program

_HEX_LINE_BYTES = 16
_HEX_DATA, _HEX_END, _HEX_UPPER_ADDRESS = 0, 1, 4


def flash_image(elf: Path) -> bytes:
    image = bytearray()
    for start, data in read_program(elf).segments:
        image += b"\xff" * (start + len(data) - len(image))
        image[start : start + len(data)] = data
    return bytes(image)


def intel_hex(image: bytes) -> bytes:
    def line(kind: int, address: int, data: bytes) -> str:
        record = struct.pack(">BHB", len(data), address & 0xFFFF, kind) + data
        return f":{record.hex().upper()}{-sum(record) & 0xFF:02X}\n"

    lines = []
    for address in range(0, len(image), _HEX_LINE_BYTES):
        if address & 0xFFFF == 0:
            lines.append(line(_HEX_UPPER_ADDRESS, 0, struct.pack(">H", address >> 16)))
        lines.append(line(_HEX_DATA, address, image[address : address + _HEX_LINE_BYTES]))
    return "".join([*lines, line(_HEX_END, 0, b"")]).encode()
