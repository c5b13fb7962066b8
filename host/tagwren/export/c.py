"""A model and the runtime as C, from the templates in device/export.

Only numbers are taken from the model, so a tag's name can never be read as C or CMake.
"""

import ctypes
import re
import struct
import textwrap
from collections.abc import Iterable, Mapping
from pathlib import Path

from tagwren.export.flags import Goal, kernels_for
from tagwren.io import FileKind, Output, StrPath, TagwrenError, bundled, format_size
from tagwren.tagging.passages import rules_of
from tagwren.tagging.tagger import Tagger
from tagwren.text.tokeniser import tokenise
from tagwren.toolchain.native import library

_GENERATED_FILE = FileKind("from an earlier export", rb"\A.{,53}Written by `tagwren export`")
_RUNTIME_FILE = FileKind("from an earlier export", rb"\b(tw|TW)_")
_MAX_MODEL_BYTES = 32 << 20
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
    return sorted(bundled("device", "runtime").rglob("*.[ch]"))


def runtime_sources() -> str:
    """As CMakeLists.txt lists them."""
    return "\n        ".join(f"runtime/{p.name}" for p in runtime_files() if p.suffix == ".c")


def fill(template: Path, values: Mapping[str, object]) -> str:
    text = template.read_text(encoding="utf-8")
    return re.sub(r"@(\w+)@", lambda match: str(values[match[1]]), text)


def _listed(items: Iterable[object]) -> str:
    return "\n    ".join(textwrap.wrap(", ".join(map(str, items)), 96))


def _words(data: bytes) -> str:
    words = [f"0x{word:08x}" for (word,) in struct.iter_unpack("<I", data + bytes(-len(data) % 4))]
    return ",\n    ".join(", ".join(words[at : at + 8]) for at in range(0, len(words), 8))


def _self_test_tags(tagger: Tagger) -> list[int]:
    sentences = tokenise(_SELF_TEST_TEXT, **rules_of(tagger))
    tagged = tagger.tag_many([token.text for token in tokens] for tokens in sentences)
    return [tagger.tags.index(tag) for tags in tagged for tag in tags]


def generate(tagger: Tagger, name: str, optimise: Goal = "size") -> dict[str, str]:
    """The text of each file but the runtime's, by its name."""
    info, symbol = tagger.info, f"tagwren_{check_name(name)}"
    if info.bytes > _MAX_MODEL_BYTES:
        raise TagwrenError(
            f"The model takes {format_size(info.bytes)}, and C source holds at most "
            f"{format_size(_MAX_MODEL_BYTES)}. Train a smaller one with --budget."
        )
    values = {
        "name": symbol,
        "NAME": symbol.upper(),
        "crc32": info.crc32,
        "tag_count": len(info.tags),
        "model_bytes": info.bytes,
        "model_words": -(-info.bytes // 4),
        "workspace_32": info.ram_bytes,
        "workspace_64": library().tw_workspace_size(ctypes.create_string_buffer(tagger.data), None),
        "spans": int(info.spans),
        "kernels": " ".join(kernels_for([info])),
        "format_version": info.format_version,
        "optimise": optimise,
        "runtime_sources": runtime_sources(),
        "words": _words(tagger.data),
        "text": _listed(_SELF_TEST_TEXT.encode()),
        "expected": _listed(_self_test_tags(tagger)),
    }
    return {
        template.stem.replace("model", symbol): fill(template, values)
        for template in sorted(bundled("device", "export").glob("*.in"))
    }


def write_export(
    generated: dict[str, str], out_dir: StrPath, more: Iterable[Path] = ()
) -> tuple[Path, ...]:
    """Writes the runtime, `more` of device/, and the files from `generate`.

    They suit any little-endian core.
    """
    device, copied = bundled("device"), [*runtime_files(), *more]
    runtime = {p.relative_to(device).as_posix(): (p.read_bytes(), _RUNTIME_FILE) for p in copied}
    own = {name: (text.encode(), _GENERATED_FILE) for name, text in generated.items()}
    return Output.of(out_dir).write_files(runtime | own)
