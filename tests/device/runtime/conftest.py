import functools

import pytest

from support import micropython, runtimes

C_BUILDS = {"c": "-O2", "c-small": "-Os"}  # Built for size, the runtime has other loops.


@pytest.fixture(scope="session")
def c_builds(tmp_path_factory):
    return {
        name: functools.partial(runtimes.run_c, tmp_path_factory.mktemp(name), flags=[flag])
        for name, flag in C_BUILDS.items()
    }


@pytest.fixture(params=C_BUILDS)
def c_api(request, c_builds):
    """Runs cases through the C API under ASan and UBSan."""
    return c_builds[request.param]


BOARDS = [  # One of each core.
    pytest.param(name, marks=pytest.mark.long)
    for name in ("pico", "microbit", "cortex-m4", "pxa270")
]


@pytest.fixture(params=[*C_BUILDS, *BOARDS])
def any_c(request, c_builds):
    """Runs cases through the C API under ASan and UBSan, and on emulated ARM."""
    return c_builds.get(request.param, functools.partial(runtimes.run_arm, request.param))


@pytest.fixture(params=[*C_BUILDS, *micropython.VARIANTS])
def runtime(request, c_builds, tmp_path):
    """Runs cases through each runtime that takes raw bytes."""
    in_micropython = functools.partial(runtimes.run_micropython, tmp_path, variant=request.param)
    return c_builds.get(request.param, in_micropython)
