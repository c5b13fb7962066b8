"""The `tagwren` command: finds the subcommand, and turns failures into one message."""

import importlib
import io
import os
import sys

import click

from tagwren.io import VERSION, TagwrenError

# Each command lives in the module of its name, which is imported only when it runs.
_SECTIONS = {
    "Start here": {
        "demo": "Run the whole main job, with no hardware.",
        "doctor": "Say what is installed and which ports exist.",
    },
    "Models": {
        "data": "Check or convert a file of text, or get a public corpus.",
        "active": "Choose the sentences worth labelling, and label them.",
        "train": "Train one model.",
        "sweep": "Train a model at each of several sizes.",
        "extend": "Add names to a model with intents.",
        "eval": "Score a model on labelled text.",
        "tag": "Tag text, here or on a board.",
        "inspect": "Show what a model file holds.",
        "export": "Write a model and the runtime as C for your own firmware.",
    },
    "Time and energy": {
        "simulate": "Count a model's cycles on a simulated ARM core.",
        "tune": "Search the dense kernel's word and feature windows.",
        "plan": "Choose a model and a clock for a deadline.",
        "measure": "Measure power with a multimeter, real or simulated.",
        "trace": "Find the jobs and their energy in a recording of current.",
        "report": "Write the report of a run, or compare runs.",
        "meter": "Run a simulated multimeter.",
        "reproduce": "Redraw an experiment from one of the two papers.",
    },
    "Boards": {
        "firmware": "Build the agent for a board.",
        "board": "Run a simulated board.",
        "flash": "Put a model on a board.",
        "status": "Show a board's clock and models.",
        "rollback": "Go back to a board's previous model.",
    },
}
_EVERY_COMMAND = {"help_option_names": ["-h", "--help"], "show_default": True}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in _SECTIONS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"tagwren_cli.commands.{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), text) for name, text in section.items()])

    def invoke(self, ctx: click.Context) -> object:
        from tagwren_cli.output import showing_notices

        if not sys.stdout:
            raise click.ClickException("Standard output is closed. Send it to a file or /dev/null.")
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # Any name prints in any locale.
        try:
            with showing_notices():
                result = super().invoke(ctx)
            sys.stdout.flush()
        except TagwrenError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            # The reader has gone, as with `| head`; keep Python from flushing to it at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(1)
        except OSError as error:
            place = f": {error.filename}" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{place}") from error
        return result


@click.group(cls=_LazyGroup, context_settings=_EVERY_COMMAND)
@click.version_option(VERSION, prog_name="tagwren")
def main() -> None:
    """Put a text tagger on a small ARM board, and learn what it costs there.

    \b
    Example:
      tagwren demo -o demo
    """
