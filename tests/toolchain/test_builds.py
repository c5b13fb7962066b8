import os
import re
import subprocess
import sys

import pytest

from support import ROOT
from tagwren.toolchain.compiler import compile_c
from tagwren.toolchain.native import SIGNATURES
from tagwren.toolchain.targets import target_flags

FLAGS = [*target_flags("cortex-m0"), "-c"]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "a.c").write_text("int twice(int x) { return 2 * x; }\n")
    return tmp_path / "a.c"


@pytest.mark.parametrize("damage", [lambda b: b[:50], lambda b: b"", lambda b: b[:-1] + b"x"])
def test_a_damaged_build_is_made_again(source, tmp_path, monkeypatch, damage):
    monkeypatch.setenv("TAGWREN_CACHE", str(tmp_path / "cache"))
    built = compile_c("a.o", [source], FLAGS)
    whole = built.read_bytes()
    built.write_bytes(damage(whole))
    assert len(compile_c("a.o", [source], FLAGS).read_bytes()) == len(whole)
    assert built.read_bytes() != damage(whole)


def test_a_build_needs_no_writable_home(source, tmp_path):
    # Not even root can make a folder inside a file.
    home = {"HOME": str(source), "TMPDIR": str(tmp_path), "PATH": os.environ["PATH"]}
    script = (
        "from pathlib import Path; from tagwren.toolchain.compiler import compile_c\n"
        f"print(compile_c('a.o', [Path('a.c')], {FLAGS}))"
    )
    home |= {"PYTHONPATH": os.pathsep.join(sys.path)}
    built = subprocess.check_output([sys.executable, "-c", script], env=home, cwd=tmp_path)
    assert built.decode().startswith(str(tmp_path / "tagwren-"))


def test_each_signature_has_as_many_arguments_as_its_c_function():
    files = [*(ROOT / "host/native").rglob("*.c"), *(ROOT / "device/runtime").rglob("*.[ch]")]
    code = "".join(path.read_text() for path in files)
    for name, (result, *arguments) in SIGNATURES.items():
        returns, parameters = re.search(
            rf"^(\w[\w *]*?)\b{name}\(([^;{{]*)\) {{", code, re.M
        ).groups()
        assert len(arguments) == (0 if parameters == "void" else parameters.count(",") + 1), name
        assert (result is None) == (returns.strip() == "void"), name
