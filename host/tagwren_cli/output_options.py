"""The options of every command that writes: where to, and `--force`."""

import functools
import os
import sys
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tagwren.io import Output, TagwrenError
from tagwren_cli.options import Parsed


def output_file(text: str) -> Output:
    is_stdout = text == "-"
    with suppress(OSError, ValueError):  # As with /dev/stdout.
        is_stdout = is_stdout or os.path.samestat(Path(text).stat(), os.fstat(sys.stdout.fileno()))
    return Output(Path(text), stdout=sys.stdout.buffer if is_stdout else None)


def plot_file(text: str) -> Output:
    plot = output_file(text)
    if plot.path.suffix.lower() not in (".png", ".svg", ".pdf") and not plot.is_stream:
        raise TagwrenError(f"A plot's name must end in .png, .svg or .pdf, and {text!r} does not.")
    return plot


def _not_stdout(text: str) -> Output:
    if text == "-":
        raise TagwrenError("This cannot go to standard output. For that very name, write ./-")
    return Output(Path(text))


OUT_FILE = Parsed("file", output_file)
OUT_PLOT = Parsed("file", plot_file)
OUT_PATH = Parsed("path", _not_stdout)
"""For a folder, or a file that is opened again."""

out_dir_option = click.option(
    "-o", "--out", type=OUT_PATH, required=True, metavar="DIR", help="The folder to write."
)


def guarded(out: Output) -> Output:
    """`out` with the running command's `--force`, and its other paths as inputs."""
    given = click.get_current_context().params
    values = [
        item for value in given.values() for item in (value if type(value) is tuple else [value])
    ]
    inputs = tuple(value for value in values if isinstance(value, Path))
    return replace(out, force=given["force"], inputs=inputs)


def writes(function: Callable[..., None]) -> Callable[..., None]:
    """Adds `--force`. When an output is standard output, the report goes to standard error."""

    @click.option("--force", is_flag=True, help="Replace even an input, or a file of another kind.")
    @functools.wraps(function)
    def command(force: bool, **given: Any) -> None:
        outputs = {name: guarded(v) for name, v in given.items() if isinstance(v, Output)}
        to_stdout = any(output.stdout for output in outputs.values())
        with redirect_stdout(sys.stderr) if to_stdout else nullcontext():
            function(**given | outputs)

    return command
