"""Adds the host's compiled C, the device sources and the ready models to the wheel."""

import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleHook(BuildHookInterface):  # type: ignore[type-arg,unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # A checkout uses its own files, and compiles on first use.
        root = Path(self.root)
        sys.path.insert(0, str(root / "host"))
        from tagwren.toolchain import native

        bundle = {native.build_library(): native.LIBRARY_NAME}
        for folder in ("device", "firmware_models"):
            for path in sorted((root / folder).rglob("*")):
                if path.is_file() and "__pycache__" not in path.parts:
                    bundle[path] = path.relative_to(root).as_posix()
        for path, name in bundle.items():
            build_data["force_include"][str(path)] = f"tagwren/_bundled/{name}"
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"  # ctypes needs no particular Python.
