"""The host's one shared library: the runtime, the timing model and training's hot loops."""

import ctypes
import functools
import platform
import sys
from pathlib import Path

from tagwren.resources import bundled

LIBRARY_NAME = "libtagwren" + {"darwin": ".dylib", "win32": ".dll"}.get(sys.platform, ".so")


def build_library() -> Path:
    from tagwren.toolchain import compile_c

    runtime = bundled("device", "runtime")
    sources = sorted(runtime.glob("*.c")) + sorted(bundled("host", "native").rglob("*.c"))
    # No fused multiply-add and no tuning for this CPU: training gives the same bytes anywhere.
    flags = ["-shared", "-fPIC", "-O3", "-s", "-DTW_HOST", "-ffp-contract=off", "-fno-math-errno"]
    flags += ["-mcpu=baseline"] if platform.machine() in ("x86_64", "AMD64") else []
    return compile_c(LIBRARY_NAME, sources, flags, include=[runtime])


@functools.cache
def library() -> ctypes.CDLL:
    """Calls into it release the GIL. A checkout compiles it again when its C has changed."""
    prebuilt = bundled(LIBRARY_NAME)
    return ctypes.CDLL(str(prebuilt if prebuilt.exists() else build_library()))


def function(name: str, result: type | None, *arguments: type) -> "ctypes._NamedFuncPointer":
    """One of the library's functions, with its C types set."""
    bound = library()[name]
    bound.restype, bound.argtypes = result, arguments
    return bound
