"""Loads a kernel as viper where the firmware can compile it, and as plain bytecode elsewhere."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Plain:
    def __init__(self, name: str) -> None:
        with open("%s/%s.py" % (__file__.rsplit("/", 1)[0], name)) as source:
            text = "".join([line for line in source if not line.startswith("@micropython.viper")])
        functions: "dict[str, Any]" = {}
        exec(text, functions)
        for key, function in functions.items():
            setattr(self, key, function)


def load_kernel(name: str) -> "Any":
    """Untyped, since callers hand buffers to pointer arguments, which the stubs cannot express."""
    try:
        return __import__(name, globals(), None, ("*",), 1)
    except SyntaxError:  # "invalid micropython decorator"
        return _Plain(name)


ascii_kernel = load_kernel("ascii_kernel")
VIPER = not isinstance(ascii_kernel, _Plain)
