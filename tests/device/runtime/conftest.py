import functools

import pytest

from support import micropython, runtimes


@pytest.fixture(scope="session")
def c_api(tmp_path_factory):
    """Runs cases through the C API under ASan and UBSan."""
    return functools.partial(runtimes.run_c, tmp_path_factory.mktemp("c"))


@pytest.fixture(params=["c", *micropython.VARIANTS])
def runtime(request, tmp_path):
    """Runs cases through each runtime that takes raw bytes."""
    if request.param == "c":
        return request.getfixturevalue("c_api")
    return functools.partial(runtimes.run_micropython, tmp_path, variant=request.param)
