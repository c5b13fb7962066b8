"""A src/ folder for Arduino and PlatformIO, which compile every file of every library.

They have no way for two libraries to agree on one runtime, so the linker does it: see
device/export/linking/tw_forward.h.in.
"""

from collections.abc import Iterable

from tagwren.export.contents import (
    Contents,
    command_functions,
    device_files,
    functions_in,
    public_headers,
)
from tagwren.export.examples import inside
from tagwren.export.templates import fill, part
from tagwren.io import bundled
from tagwren.modelfile.header import KERNELS

# The calls whose code depends on the kernels that are built.
_FORWARDED = (
    "tw_model_open",
    "tw_tag_count",
    "tw_tag_name",
    "tw_workspace_size",
    "tw_start",
    "tw_push",
    "tw_end_sentence",
    "tw_finish",
    "tw_word_confidence",
    "tw_span_confidence",
)
# Headers that define public functions, by the file that includes them.
_INCLUDED = {"runtime/tw_tagger.c": ("runtime/commands/tw_calls.h",)}
_WRITTEN = "/* Written by `tagwren export`. */\n"


def _for_commands() -> list[str]:
    return [*command_functions(), "tw_text_feed", "tw_text_finish"]


def _each(names: Iterable[str]) -> str:
    return "".join(f"\\\n    DO({name}) " for name in names).rstrip()


def _prelude(symbol: str, file: str) -> str:
    """Renames each function that the file defines, or makes it weak."""
    forwarded = {*_FORWARDED, *_for_commands()}
    names = (
        f"#define {name} {symbol}_{name}\n" if name in forwarded else f"#pragma weak {name}\n"
        for name in functions_in(bundled("device", one) for one in (file, *_INCLUDED.get(file, ())))
    )
    return (
        "/* Added by `tagwren export`, for the reasons in runtime/tw_forward.h. */\n"
        f'#include "../runtime/tw_build.h"\n{"".join(names)}\n'
    )


def source_folder(contents: Contents) -> dict[str, str]:
    files = contents.sources | {
        name: _prelude(contents.symbol, name) + text if name.endswith(".c") else text
        for name, text in contents.copies().items()
    }
    # Only src/ itself is on the include path.
    extra = [path for path in device_files(*contents.folders[1:]) if path.suffix == ".h"]
    for header in (*public_headers("runtime"), *extra):
        files[header.name] = f'{_WRITTEN}#include "{header.parent.name}/{header.name}"\n'
    values = contents.values(
        left_out="\n".join(f"#define TW_NO_{k}" for k in KERNELS if k not in contents.kernels),
        speed=part("linking/speed.h", {}) if contents.optimise == "speed" else "",
        each_call=_each(_FORWARDED),
        each_command_call=_each(_for_commands()),
    )
    for name in ("tw_build.h", "tw_forward.h"):
        files[f"runtime/{name}"] = fill(f"linking/{name}", values)
    files[f"{contents.symbol}.c"] += '\n#include "runtime/tw_forward.h"\n'
    return inside("src", files)
