"""The runtime needs no libc and no compiler's helper, and C++ can call it."""

import subprocess

import pytest

from support import ROOT, program

RUNTIME = ROOT / "device/runtime"
STRICT = ("-Wall", "-Wextra", "-Werror", "-pedantic")
COMPILERS = {"arm-none-eabi-gcc": [], "clang": ["--target=arm-none-eabi"]}
CALLER = """\
#include "tagwren_commands.h"
int first_number(tw_tagger *tagger) {
    tw_slot slot;
    tw_on_command(tagger, [](void *) {});
    return tw_understand(tagger, "on", 2) != TW_NO_INTENT && tw_get_slot(tagger, 0, &slot) &&
           slot.kind == TW_VALUE_NUMBER ? slot.number : 0;
}
"""


def symbols(folder, option):
    command = [program("nm"), option, "--format=just-symbols", *folder.glob("*.o")]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())


@pytest.mark.long
@pytest.mark.parametrize("level", ["-Os", "-O2"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_cortex_m0_needs_nothing_else(tmp_path, compiler, level):
    """It has no division, so it would need the most."""
    flags = [*COMPILERS[compiler], "-mcpu=cortex-m0", "-mthumb", "-ffreestanding", level, *STRICT]
    command = [program(compiler), "-std=c99", *flags, "-c", *RUNTIME.glob("*.c")]
    subprocess.run(command, cwd=tmp_path, check=True)
    defined = symbols(tmp_path, "--defined-only")
    assert "tw_add_name" in defined and symbols(tmp_path, "--undefined-only") <= defined


def test_the_header_for_commands_under_cpp(tmp_path):
    (tmp_path / "caller.cpp").write_text(CALLER)
    command = [program("g++"), "-std=c++11", *STRICT, f"-I{RUNTIME}", "-c", "caller.cpp"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert {"tw_on_command", "tw_understand", "tw_get_slot"} <= symbols(
        tmp_path, "--undefined-only"
    )
