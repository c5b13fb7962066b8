"""Filling in the templates of device/export.

Nothing from the model reaches them but numbers, so no tag's name can be read as C or CMake.
"""

import ctypes
import re
import struct
import textwrap
from collections.abc import Iterable
from pathlib import Path

from tagwren import native
from tagwren.corpus.tokeniser import tokenise
from tagwren.errors import TagwrenError
from tagwren.modelfile.tagger import Tagger
from tagwren.resources import bundled

MARK = "Written by `tagwren export`"
_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")
_SELF_TEST_TEXT = (
    "Dr. Wren didn't book 2 well-known flights to Zürich at 7:30, did she? Play some jazz by the "
    "BBC in the kitchen!\nΩμέγα Жук हिन्दी 東京 🦉 will it rain in Oslo tomorrow"
)


def check_name(name: str) -> str:
    # A model named `text` would make a second tagwren_text.h.
    if not _NAME.fullmatch(name) or name == "text":
        raise TagwrenError(
            f"Cannot name a model {name!r} in C. Use up to 32 lower-case letters, digits and "
            "underscores, such as voice_slots; `text` is taken."
        )
    return name


def runtime_files() -> list[Path]:
    return sorted(bundled("device", "runtime").glob("*.[ch]"))


def _listed(items: Iterable[object]) -> str:
    return "\n    ".join(textwrap.wrap(", ".join(map(str, items)), 96))


def _words(data: bytes) -> str:
    words = [f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", data + bytes(-len(data) % 4))]
    return ",\n    ".join(", ".join(words[at : at + 8]) for at in range(0, len(words), 8))


def _self_test_tags(tagger: Tagger) -> list[int]:
    sentences = tokenise(_SELF_TEST_TEXT, tagger.info.contractions)
    tagged = tagger.tag_many([token.text for token in tokens] for tokens in sentences)
    return [tagger.tags.index(tag) for tags in tagged for tag in tags]


def _host_workspace_bytes(tagger: Tagger) -> int:
    size = native.function("tw_workspace_size", ctypes.c_size_t, ctypes.c_void_p, ctypes.c_void_p)
    return size(ctypes.create_string_buffer(tagger.data), None)


def generate(tagger: Tagger, name: str) -> dict[str, str]:
    """The text of each file but the runtime's, by its name."""
    info, symbol = tagger.info, f"tagwren_{check_name(name)}"
    sources = (f"runtime/{path.name}" for path in runtime_files() if path.suffix == ".c")
    values = {
        "name": symbol,
        "NAME": symbol.upper(),
        "crc32": info.crc32,
        "tag_count": len(info.tags),
        "model_bytes": info.bytes,
        "model_words": -(-info.bytes // 4),
        "workspace_32": info.ram_bytes,
        "workspace_64": _host_workspace_bytes(tagger),
        "spans": int(info.spans),
        "dense": "ON" if info.layout == "dense" else "OFF",
        "runtime_sources": "\n        ".join(sources),
        "words": _words(tagger.data),
        "text": _listed(_SELF_TEST_TEXT.encode()),
        "expected": _listed(_self_test_tags(tagger)),
    }
    return {
        template.stem.replace("model", symbol): re.sub(
            r"@(\w+)@", lambda match: str(values[match[1]]), template.read_text(encoding="utf-8")
        )
        for template in sorted(bundled("device", "export").glob("*.in"))
    }
