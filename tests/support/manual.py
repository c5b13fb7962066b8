"""Running and checking the examples in a manual: today's, or an earlier release's."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click
import pytest

from support import EWT_TEST, ROOT, data_path, program
from tagwren_cli.main import main

PROGRAMS = ("cmake", "cc", "micropython")


def pages(root=ROOT):
    return [root / "README.md", *sorted((root / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language, root=ROOT):
    return pytest.mark.parametrize(
        "page", [page for page in pages(root) if blocks(page, language)], ids=lambda page: page.name
    )


def run(command, folder):
    """Also ends whatever the command leaves running in the background."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    log = folder / "output.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            status = process.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert status == 0, log.read_text()
    return log.read_text()


def run_shell_blocks(page, tmp_path):
    script = "".join(blocks(page, "sh"))
    if re.search(r"\b(ewt|uner|snips|wnut17)(:|$)", script, re.MULTILINE):
        data_path(EWT_TEST)
    for name in PROGRAMS:
        if re.search(rf"(^|[ :]){name} ", script, re.MULTILINE):
            program(name)
    output = run([program("bash"), "-e", "-o", "pipefail", "-c", script], tmp_path)
    for shown in blocks(page, "text"):
        if re.match(r"\S+\t\S+\n", shown):
            assert shown in output


def check_usage(line):
    """Fails if a `tagwren` command in the line has an unknown option or a wrong value."""
    for words in re.findall(r"(?:^|\| |&& )tagwren ([^|>&#]*)", line):
        command, arguments = main, shlex.split(words)
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), arguments.pop(0))
            assert command, line
        command.make_context(command.name, arguments)


def check_console_blocks(page):
    text = "".join(blocks(page, "console")).replace("\\\n", " ")
    lines = re.findall(r"^\$ (.*)", text, re.MULTILINE)
    assert lines
    for line in lines:
        check_usage(line.replace("myboard", "microbit"))  # The board that a reader is adding.
        for target in re.findall(r"^make (\w+)", line):
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()
