"""What an export holds, before it is laid out for a build system."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tagwren.export.flags import Goal, kernels_for
from tagwren.io import TagwrenError, bundled
from tagwren.io.resources import VERSION
from tagwren.modelfile.header import KERNELS, ModelInfo

Extra = Literal["policy", "store"]
"""A folder of device/ that goes with the runtime."""

_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")
_FUNCTION = re.compile(r"^(?!typedef|static)\w[\w *]*?\b(tw_\w+)\(", re.MULTILINE)


def check_name(name: str) -> str:
    # A model named `text` would make a second tagwren_text.h.
    if not _NAME.fullmatch(name) or name == "text":
        raise TagwrenError(
            f"Cannot name a model {name!r} in C. Use up to 32 lower-case letters, digits and "
            "underscores, such as voice_slots; `text` is taken."
        )
    return name


def device_files(*folders: str) -> list[Path]:
    return [path for name in folders for path in sorted(bundled("device", name).rglob("*.[ch]"))]


def c_files(*folders: str) -> list[Path]:
    return [path for path in device_files(*folders) if path.suffix == ".c"]


def public_headers(*folders: str) -> list[Path]:
    return [p for p in device_files(*folders) if p.match("tagwren*.h") or p.match("tw_store.h")]


def functions_in(paths: Iterable[Path]) -> list[str]:
    """Those that other files can call."""
    return sorted(name for path in paths for name in _FUNCTION.findall(path.read_text("utf-8")))


def command_functions() -> list[str]:
    return functions_in([bundled("device", "runtime", "tagwren_commands.h")])


@dataclass(frozen=True)
class Contents:
    symbol: str
    """tagwren_NAME"""
    sources: dict[str, str]
    """The text of each .c and .h file that holds the models, by its name."""
    models: tuple[ModelInfo, ...]
    optimise: Goal
    extra: Extra | None = None
    named_slot: int | None = None
    """With intents: the slot to which the example adds names."""

    @property
    def kernels(self) -> list[str]:
        return kernels_for(self.models)

    @property
    def folders(self) -> list[str]:
        return ["runtime", self.extra] if self.extra else ["runtime"]

    @property
    def c_sources(self) -> list[str]:
        return sorted(name for name in self.sources if name.endswith(".c"))

    def copies(self) -> dict[str, str]:
        """The text of each file that comes from device/, by its path there."""
        device = bundled("device")
        return {
            path.relative_to(device).as_posix(): path.read_text("utf-8")
            for path in device_files(*self.folders)
        }

    def values(self, **more: object) -> dict[str, object]:
        """For a template. None is a user's text but the name, which `check_name` has passed."""
        what = "a policy's models" if self.extra == "policy" else f"model {self.models[0].crc32}"
        return {
            "name": self.symbol,
            "NAME": self.symbol.upper(),
            "version": VERSION,
            "description": f"Tags text with Tagwren and {what}.",
            "kernels": " ".join(self.kernels),
            "all_kernels": " ".join(KERNELS),
            "optimise": self.optimise,
            "extra": self.extra,
            "runtime_sources": "\n        ".join(f"runtime/{p.name}" for p in c_files("runtime")),
            **more,
        }
