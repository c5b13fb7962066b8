"""A model as C, from the templates in device/export/model.

Tags' names are left out, and those of intents and slots are escaped, so none can be read as code.
"""

import ctypes
import struct

from tagwren.export.commands import enums, slot_for_names
from tagwren.export.contents import Contents, Extra, check_name
from tagwren.export.flags import Goal
from tagwren.export.self_test import commands_test, tags_test
from tagwren.export.templates import fill
from tagwren.io import TagwrenError, format_size
from tagwren.tagging.tagger import Tagger
from tagwren.toolchain.native import library

_MAX_MODEL_BYTES = 32 << 20


def _words(data: bytes) -> str:
    words = [f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", data + bytes(-len(data) % 4))]
    return ",\n    ".join(", ".join(words[at : at + 8]) for at in range(0, len(words), 8))


def model_contents(
    tagger: Tagger, name: str, optimise: Goal = "size", *, store: bool = False
) -> Contents:
    info, symbol = tagger.info, f"tagwren_{check_name(name)}"
    if info.bytes > _MAX_MODEL_BYTES:
        raise TagwrenError(
            f"The model takes {format_size(info.bytes)}, and C source holds at most "
            f"{format_size(_MAX_MODEL_BYTES)}. Train a smaller one with --budget."
        )
    # A model named `commands` has a header of the same name as the runtime's.
    folder = "runtime/" if name == "commands" else ""
    headers = [f"{folder}tagwren_commands.h"] * bool(info.intents) + ["tagwren_text.h"]
    values = {
        "name": symbol,
        "NAME": symbol.upper(),
        "crc32": info.crc32,
        "tag_count": len(info.tags),
        "model_bytes": info.bytes,
        "model_words": -(-info.bytes // 4),
        "workspace_32": info.ram_bytes,
        "workspace_64": library().tw_workspace_size(ctypes.create_string_buffer(tagger.data), None),
        "format_version": info.format_version,
        "words": _words(tagger.data),
        "includes": "\n".join(f'#include "{header}"' for header in headers),
        "enums": enums(symbol, info),
        **(commands_test(tagger) if info.intents else tags_test(tagger)),
    }
    sources = {f"{symbol}{end}": fill(f"model/model{end}", values) for end in (".c", ".h")}
    self_test = "model/commands_self_test.c" if info.intents else "model/model_self_test.c"
    sources[f"{symbol}_self_test.c"] = fill(self_test, values)
    extra: Extra | None = "store" if store else None
    return Contents(symbol, sources, (info,), optimise, extra, slot_for_names(tagger))
