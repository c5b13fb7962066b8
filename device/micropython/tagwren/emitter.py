"""Loads the kernel as viper where the firmware can compile it, and as plain bytecode elsewhere."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

kernel: "Any"  # Callers hand buffers to pointer arguments, which the stubs cannot express.


class _Plain:
    def __init__(self) -> None:
        with open(__file__.rsplit("/", 1)[0] + "/kernel.py") as source:
            text = "".join([line for line in source if not line.startswith("@micropython.viper")])
        functions: "dict[str, Any]" = {}
        exec(text, functions)
        for name, function in functions.items():
            setattr(self, name, function)


try:
    from . import kernel as _viper

    kernel, VIPER = _viper, True
except SyntaxError:  # "invalid micropython decorator"
    kernel, VIPER = _Plain(), False
