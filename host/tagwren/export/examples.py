"""The examples that read a serial port. A build system adds only its port and its flash."""

from tagwren.export.commands import example_values
from tagwren.export.contents import Contents
from tagwren.export.templates import fill, part

_LARGEST_SECTOR = 4096  # Of the chips in device/export/examples/flash.


def _body(contents: Contents, template: str, *, updates: bool = False) -> str:
    """The template around the code that answers a line, with tags or as a command."""
    info, lines = contents.models[0], part("examples/tag_lines.c", {})
    if info.intents:
        own = example_values(contents.symbol, info, contents.named_slot, updates=updates)
        lines = part("examples/command_lines.c", own)
    return part(template, contents.values(lines=lines))


def tag_example(contents: Contents, main: str) -> str:
    """The template `main` around the code that tags each line."""
    body = "examples/policy.c" if contents.extra == "policy" else "examples/tag.c"
    return fill(main, contents.values(body=_body(contents, body), more_includes=""))


def update_example(contents: Contents, main: str) -> str:
    # Apart from the body, since Arduino declares every function ahead of the first one.
    includes = part("examples/update_includes.h", {})
    body = _body(contents, "examples/update.c", updates=True)
    return fill(main, contents.values(body=body, more_includes=includes))


def slot_bytes(contents: Contents) -> int:
    """The example's room for a model: a quarter more than the built-in one, in whole sectors."""
    return -(-contents.models[0].bytes * 5 // 4 // _LARGEST_SECTOR) * _LARGEST_SECTOR


def equal_sectors(contents: Contents, chip: str) -> str:
    """A board_flash.c for the chip of that name in device/export/examples/flash."""
    values = contents.values(slot_bytes=slot_bytes(contents))
    chip_part = part(f"examples/flash/{chip}.c", values)
    return fill("examples/flash/equal_sectors.c", values | {"chip": chip_part})


def update_helpers(board_flash: str, sources: str = "") -> dict[str, str]:
    """What goes with `update_example`. `sources` is the folder of its C, with a slash."""
    return {
        f"{sources}board_flash.c": board_flash,
        f"{sources}board_flash.h": fill("examples/flash/board_flash.h", {}),
        "send_model.py": fill("examples/send_model.py", {}),
    }


def inside(folder: str, files: dict[str, str]) -> dict[str, str]:
    return {f"{folder}/{name}": text for name, text in files.items()}
