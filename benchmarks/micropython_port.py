"""The MicroPython port's heap and speed, under the `micropython` on the PATH."""

import resource
import subprocess
import tempfile
from pathlib import Path

import click

import tagwren
from tagwren.boards.micropython.install import write_package
from tagwren.corpus.passages import read_tokens
from tagwren.io import format_size
from tagwren.sim.job import first_words

WORDS, PASSES = 2000, 10
MODELS = ("penn/maxent-32KB", "penn/cascade-32KB", "snips/crf-32KB", "snips/cascade-32KB")
COMMAND_MODEL = "home-assistant/commands-32KB"
COMMAND, COMMANDS = "set the brightness of the kitchen lights to fifty percent", 500
_HEAP = """
import gc
def taken(before):
    gc.collect()
    return gc.mem_alloc() - before
start = taken(0)
import tagwren
tagger = tagwren.load("model.twm")
print(taken(start))
import tagwren.text
print(taken(start))
"""
_TAG = """
import sys, tagwren
tagger = tagwren.load("model.twm")
for _ in range(int(sys.argv[1])):
    for line in open("text"):
        tagger.tag(line[:-1].split("\\t"))
"""
_UNDERSTAND = f"""
import gc, sys
gc.collect()
start = gc.mem_alloc()
import tagwren
tagger = tagwren.load("model.twm")
for _ in range(1 + int(sys.argv[1])):
    assert tagger.understand({COMMAND!r}).slots
gc.collect()
print(gc.mem_alloc() - start)
"""


def _run(folder: Path, script: str, *arguments: object) -> tuple[str, float]:
    """Its output and its CPU time."""
    (folder / "script.py").write_text(script)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = ["micropython", "script.py", *map(str, arguments)]
    output = subprocess.check_output(command, cwd=folder, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _words_per_second(folder: Path) -> float:
    return WORDS * PASSES / (_run(folder, _TAG, PASSES)[1] - _run(folder, _TAG, 0)[1])


def _make_plain(folder: Path) -> None:
    for kernel in folder.glob("tagwren/*kernel.py"):
        kernel.write_text(kernel.read_text().replace("@micropython.viper\n", ""))


def _commands_per_second(folder: Path) -> float:
    return COMMANDS / (_run(folder, _UNDERSTAND, COMMANDS)[1] - _run(folder, _UNDERSTAND, 0)[1])


def _command_row(folder: Path) -> str:
    write_package(folder)
    data = tagwren.load(COMMAND_MODEL).data
    (folder / "model.twm").write_bytes(data)
    heap = format_size(int(_run(folder, _UNDERSTAND, 0)[0]) - len(data))
    viper = _commands_per_second(folder)
    _make_plain(folder)
    return f"| `{COMMAND_MODEL}` | {heap} | {viper:,.0f} | {_commands_per_second(folder):,.0f} |"


def _row(model: str, folder: Path) -> str:
    write_package(folder)
    data = tagwren.load(model).data
    (folder / "model.twm").write_bytes(data)
    lines = ("\t".join(tokens) + "\n" for tokens in first_words(read_tokens("ewt:test"), WORDS))
    (folder / "text").write_text("".join(lines), encoding="utf-8")
    heaps = [format_size(int(size) - len(data)) for size in _run(folder, _HEAP)[0].split()]
    viper = _words_per_second(folder)
    _make_plain(folder)
    plain = _words_per_second(folder)
    return f"| `{model}` | {heaps[0]} | {heaps[1]} | {viper:,.0f} | {plain:,.0f} |"


@click.command(help=__doc__)
@click.argument("models", nargs=-1)
def main(models: tuple[str, ...]) -> None:
    click.echo("| Model | Heap beside the file | With the tokeniser | Words/s, viper | Plain |")
    for model in models or MODELS:
        with tempfile.TemporaryDirectory() as name:
            click.echo(_row(model, Path(name)))
    if not models:
        click.echo("\n| Model | Heap beside the file | Commands/s, viper | Plain |")
        with tempfile.TemporaryDirectory() as name:
            click.echo(_command_row(Path(name)))


if __name__ == "__main__":
    main()
