"""The manual's commands run, its links lead somewhere, and each command's help has an example."""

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

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROGRAMS = ("cmake", "cc", "micropython")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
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


@pages_with("sh")
def test_shell_blocks_run(page, tmp_path):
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


def test_the_python_example_runs(tmp_path):
    output = run([sys.executable, "-c", blocks(ROOT / "docs/python.md", "python")[0]], tmp_path)
    assert "['O', 'O', 'B-city']" in output


def check_usage(line):
    """Fails if a `tagwren` command in the line has an unknown option or a wrong value."""
    for words in re.findall(r"(?:^|\| |&& )tagwren ([^|>&#]*)", line):
        command, arguments = main, shlex.split(words)
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), arguments.pop(0))
            assert command, line
        command.make_context(command.name, arguments)


@pages_with("console")
def test_console_blocks_are_valid_usage(page):
    text = "".join(blocks(page, "console")).replace("\\\n", " ")
    lines = re.findall(r"^\$ (.*)", text, re.MULTILINE)
    assert lines
    for line in lines:
        check_usage(line.replace("myboard", "microbit"))  # The board that a reader is adding.
        for target in re.findall(r"^make (\w+)", line):
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()


def commands(group=main):
    for name in group.list_commands(click.Context(group)):
        command = group.get_command(click.Context(group), name)
        yield command
        if isinstance(command, click.Group):
            yield from commands(command)


@pytest.mark.parametrize("command", list(commands()), ids=lambda command: command.name)
def test_each_help_has_an_example_that_is_valid_usage(command):
    text = command.get_help(click.Context(command)).replace("\\\n", " ")
    examples = re.findall(r"^ +(.*tagwren .*)", text.partition("Example")[2], re.MULTILINE)
    assert examples
    for example in examples:
        check_usage(example)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
