"""The hot loop that both versions share. kernel.py gives the rules that a kernel keeps to."""

# ruff: noqa: F821

import micropython


@micropython.viper
def read_ascii(token: ptr8, length: int, table: ptr16, letters: ptr32) -> int:
    """Fills `letters` with character << 3 | kind. Returns 0 if the token is not all ASCII."""
    for at in range(length):
        byte = token[at]
        if byte > 127:
            return 0
        letters[at] = table[byte]
    return 1
