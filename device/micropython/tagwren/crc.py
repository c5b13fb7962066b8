"""zlib's CRC-32, which not every firmware has."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable


def _bit_by_bit(data: "bytes | memoryview", crc: int) -> int:
    # In two halves, since a board allocates memory for every integer of 31 bits or more.
    high, low = crc >> 16 ^ 0xFFFF, crc & 0xFFFF ^ 0xFFFF
    for byte in data:
        low ^= byte
        for _ in range(8):
            carry = low & 1
            high, low = high >> 1, low >> 1 | (high & 1) << 15
            if carry:
                high, low = high ^ 0xEDB8, low ^ 0x8320
    return (high ^ 0xFFFF) << 16 | low ^ 0xFFFF


crc32: "Callable[[bytes | memoryview, int], int]"
try:
    import binascii

    crc32 = binascii.crc32
except (ImportError, AttributeError):
    crc32 = _bit_by_bit
