"""What tests of every part need: corpora, outside programs and the command line."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tagwren_cli.main import main

ROOT = Path(__file__).resolve().parents[2]
TAGWREN = [sys.executable, "-m", "tagwren_cli"]
EWT_TRAIN, EWT_DEV, EWT_TEST = (
    f"ud-english-ewt/en_ewt-ud-{part}.conllu.gz" for part in ("train", "dev", "test")
)


def in_ascii_locale(*arguments):
    """Popen's keywords for a command. It skips `site`, which could not read an editable install's
    path there if the checkout's name has an accent."""
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    environment = os.environ | ascii_only | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return {"args": [sys.executable, "-S", *TAGWREN[1:], *arguments], "env": environment}


def data_path(relative):
    """A file or folder under TAGWREN_DATA; skips the test without it."""
    folder = os.environ.get("TAGWREN_DATA")
    if not folder or not (Path(folder) / relative).exists():
        pytest.skip(f"{relative} is not in the folder that TAGWREN_DATA names")
    return Path(folder) / relative


def program(name):
    """An installed program's path; skips the test without it."""
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if not found:
        pytest.skip(f"{name} is not installed")
    return found


def cli(*arguments, stdin=None, status=0):
    """Runs a command in this process. A traceback or another exit status fails the test."""
    result = CliRunner().invoke(main, [str(a) for a in arguments], stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def run_sanitised(sources, folder, *, include=(), flags=(), arguments=(), stdin=b""):
    """Builds a C program under ASan and UBSan, runs it, and returns its standard output."""
    binary = Path(folder) / "sanitised"
    if not binary.exists():
        command = [program("gcc"), "-std=c99", "-Wall", "-Wextra", "-Werror", "-g", "-O1", *flags]
        command += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
        command += [f"-I{path}" for path in (ROOT / "device/runtime", *include)]
        subprocess.run([*command, *sources, "-o", binary, "-lm"], check=True)
    result = subprocess.run([binary, *map(str, arguments)], input=stdin, capture_output=True)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result.stdout
