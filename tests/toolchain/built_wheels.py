"""`make test-wheels`: the wheels that `make wheels` wrote. It installs their dependencies."""

import io
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from support import ROOT, program
from support.commands import RASA, UTTERANCES
from tagwren import __version__
from tagwren.toolchain.native import SIGNATURES

AARCH64 = ROOT / ".emulators/aarch64"
RESULTS = Path(__file__).with_name("results.py")
# Each wheel's library, and zig's target for a program that uses it.
WHEELS = {
    "manylinux_2_17_x86_64": ("libtagwren.so", "x86_64-linux-gnu"),
    "manylinux_2_17_aarch64": ("libtagwren.so", "aarch64-linux-gnu"),
    "macosx_11_0_x86_64": ("libtagwren.dylib", "x86_64-macos"),
    "macosx_11_0_arm64": ("libtagwren.dylib", "aarch64-macos"),
    "win_amd64": ("libtagwren.dll", "x86_64-windows-gnu"),
}
ALONE = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def wheel(platform):
    return ROOT / f"dist/tagwren-{__version__}-py3-none-{platform}.whl"


def library_in(platform):
    with zipfile.ZipFile(wheel(platform)) as archive:
        return archive.read(f"tagwren/_bundled/{WHEELS[platform][0]}")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **{"env": ALONE} | options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_wheel_is_checked_here():
    assert sorted(ROOT.glob("dist/*.whl")) == sorted(map(wheel, WHEELS))


@pytest.mark.parametrize("platform", WHEELS)
def test_the_library_exports_every_function_that_python_calls(platform, tmp_path):
    """The linker reads the library's exports, and refuses one for another processor."""
    name, target = WHEELS[platform]
    (tmp_path / name).write_bytes(library_in(platform))

    def link(functions):
        declarations = "".join(f"void {function}(void);" for function in functions)
        calls = "".join(f"{function}();" for function in functions)
        (tmp_path / "main.c").write_text(f"{declarations} int main(void) {{ {calls} }}")
        command = [sys.executable, "-m", "ziglang", "cc", "-O2", "-target", target, "main.c", name]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    linked = link([*SIGNATURES, "timing_step"])
    assert linked.returncode == 0, linked.stderr
    assert "tw_absent" in link(["tw_absent"]).stderr


@pytest.mark.parametrize("platform", [name for name in WHEELS if "linux" in name])
def test_linux_needs_only_glibc_2_17(platform):
    needed = ELFFile(io.BytesIO(library_in(platform))).get_section_by_name(".gnu.version_r")
    [(library, versions)] = [(one.name, list(each)) for one, each in needed.iter_versions()]
    assert library == "libc.so.6"
    assert max(int(version.name.split(".")[1]) for version in versions) <= 17


def test_no_module_starts_by_importing_what_windows_lacks():
    unix = re.compile(rb"^(import|from) (fcntl|grp|pty|pwd|resource|termios|tty)\b", re.MULTILINE)
    with zipfile.ZipFile(wheel("win_amd64")) as archive:
        modules = [name for name in archive.namelist() if name.endswith(".py")]
        assert modules and [name for name in modules if unix.search(archive.read(name))] == []


@pytest.mark.timeout(3600)
def test_aarch64_trains_tags_and_simulates_as_this_computer_does(tmp_path):
    site, here, there = (tmp_path / name for name in ("site", "here", "there"))
    platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", "_2_17", "_2_28")]
    pip = [sys.executable, "-m", "pip", "install", "--only-binary=:all:", "--python-version=3.11"]
    run(*pip, *platforms, "--target", site, wheel("manylinux_2_17_aarch64"))
    for folder in (here, there):
        folder.mkdir()
        (folder / "commands.yml").write_text(RASA, encoding="utf-8")
        (folder / "said.txt").write_text("\n".join(UTTERANCES), encoding="utf-8")

    # QEMU cannot start the compiler, so this computer goes first and leaves its builds cached.
    run(sys.executable, RESULTS, cwd=here, env=os.environ)
    qemu = [program("qemu-aarch64"), "-L", AARCH64 / "aarch64-conda-linux-gnu/sysroot"]
    run(*qemu, AARCH64 / "bin/python", RESULTS, cwd=there, env=ALONE | {"PYTHONPATH": str(site)})
    assert len(list(here.glob("*.twm"))) == 6
    for path in here.iterdir():
        assert (there / path.name).read_bytes() == path.read_bytes(), path.name


@pytest.mark.parametrize(
    "source", [wheel("manylinux_2_17_x86_64"), f"git+{ROOT.as_uri()}"], ids=["wheel", "git"]
)
def test_the_demo_runs_in_a_new_environment(source, tmp_path):
    """From git, it is the last commit that is installed."""
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", source)
    said = run(tmp_path / "venv/bin/tagwren", "demo", "--offline", "-o", "demo", cwd=tmp_path)
    assert "report.html" in said
