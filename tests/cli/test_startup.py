"""The public names, the ready models, and a quick, quiet command line."""

import os
import subprocess
import sys

import pytest

import tagwren
from support import ROOT, TAGWREN, cli
from tagwren.tagging.manifest import read_models

HEAVY = {"numpy", "scipy", "matplotlib", "unicorn", "pyvisa"}


def test_every_public_name_is_documented():
    page = (ROOT / "docs/python.md").read_text()
    members = [name for name in dir(tagwren.load("penn/maxent-8KB")) if not name.startswith("_")]
    assert all(callable(getattr(tagwren, name)) for name in tagwren.__all__)
    assert [name for name in (*tagwren.__all__, *members) if f"`{name}" not in page] == []


@pytest.mark.parametrize("folder", ["penn", "upos", "snips", "home-assistant"])
def test_ready_models_are_those_of_their_manifest(folder):
    manifest = read_models(folder)
    assert manifest.data["licence"]
    assert sum(entry.bytes for entry in manifest.models) <= 1 << 20
    for entry in manifest.models:
        assert entry.test_score is not None
        assert entry.bytes <= entry.settings.get("budget", entry.bytes)
        assert tagwren.load(f"{folder}/{entry.name}").info.crc32 == entry.crc32


@pytest.mark.parametrize("arguments", [["--help"], ["tag", "penn/maxent-8KB"], ["train", "--help"]])
def test_starting_imports_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", *TAGWREN[1:], *arguments]
    result = subprocess.run(command, input="Owls hunt.", capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & HEAVY


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["inspect", "penn/maxent-8KB"], ["data", "list"], ["doctor", "--json"]],
)
def test_a_closed_pipe_is_no_traceback(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([*TAGWREN, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, b"")


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "sample:pos"],
        ["sweep", "sample:pos", "--features", "10"],
        ["export", "penn/maxent-8KB", "--to", "c"],
        ["firmware", "microbit"],
        ["measure", "--sim", "--models", "upos"],
        ["reproduce", "windows", "--quick"],
        ["demo", "--offline"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_an_output_that_cannot_be_written_is_one_error(arguments, tmp_path):
    (tmp_path / "a file").write_text("")
    result = cli(*arguments, "-o", tmp_path / "a file" / "out", status=1)
    assert "a file" in result.stderr.splitlines()[-1]
