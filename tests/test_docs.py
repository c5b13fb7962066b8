"""The manual's commands run, its links lead somewhere, and each command's help has an example."""

import re
import sys

import click
import pytest

import tagwren
from support import ROOT
from support.manual import (
    blocks,
    check_console_blocks,
    check_usage,
    pages,
    pages_with,
    run,
    run_shell_blocks,
)
from tagwren_cli.main import main

PAGES = pages()


@pages_with("sh")
def test_shell_blocks_run(page, tmp_path):
    run_shell_blocks(page, tmp_path)


def test_the_python_examples_run(tmp_path):
    tagging, commands, selecting, lab = blocks(ROOT / "docs/python.md", "python")
    assert "['O', 'O', 'B-city']" in run([sys.executable, "-c", tagging], tmp_path)

    assert "HassTurnOn {'area': 'Boot room'}" in run([sys.executable, "-c", commands], tmp_path)

    (tmp_path / "slots.twm").unlink()
    run([sys.executable, "-c", selecting], tmp_path)
    assert "B-city" in tagwren.load(tmp_path / "slots.twm").tags

    output = run([sys.executable, "-c", lab], tmp_path)
    assert "mean_seconds" in output and "standby" in output


@pages_with("console")
def test_console_blocks_are_valid_usage(page):
    check_console_blocks(page)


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


def test_the_worked_example_is_of_todays_model():
    tagger = tagwren.load("upos/maxent-8KB")
    assert f"(CRC {tagger.info.crc32})" in (ROOT / "docs/architecture.md").read_text()
    assert tagger.tag(["She", "hunted", "the", "mice"])[:2] == ["PRON", "VERB"]
