"""Adds the host's compiled C, the device sources and the ready models to the wheel.

The wheel is for this machine, unless TAGWREN_WHEEL names one of `PLATFORMS`.
"""

import os
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Each wheel's platform tag, with zig's target and that platform's `sys.platform`.
PLATFORMS = {
    "manylinux_2_17_x86_64": ("x86_64-linux-gnu.2.17", "linux"),
    "manylinux_2_17_aarch64": ("aarch64-linux-gnu.2.17", "linux"),
    "macosx_11_0_x86_64": ("x86_64-macos.11.0", "darwin"),
    "macosx_11_0_arm64": ("aarch64-macos.11.0", "darwin"),
    "win_amd64": ("x86_64-windows-gnu", "win32"),
}


class BundleHook(BuildHookInterface):  # type: ignore[type-arg,unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # A checkout uses its own files, and compiles on first use.
        root = Path(self.root)
        sys.path.insert(0, str(root / "host"))
        from tagwren.toolchain import native

        platform, target, system = _platform()
        bundle = {native.build_library(target, system): native.library_name(system)}
        for folder in ("device", "firmware_models"):
            for path in sorted((root / folder).rglob("*")):
                if path.is_file() and "__pycache__" not in path.parts:
                    bundle[path] = path.relative_to(root).as_posix()
        for path, name in bundle.items():
            build_data["force_include"][str(path)] = f"tagwren/_bundled/{name}"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"  # ctypes needs no particular Python.


def _platform() -> tuple[str, str | None, str]:
    if not (asked := os.environ.get("TAGWREN_WHEEL")):
        return sysconfig.get_platform().replace("-", "_").replace(".", "_"), None, sys.platform
    if asked not in PLATFORMS:
        raise ValueError(f"TAGWREN_WHEEL is {asked}. Unset it, or give {', '.join(PLATFORMS)}.")
    return asked, *PLATFORMS[asked]
