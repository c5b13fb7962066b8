import dataclasses
from pathlib import Path

import click

from tagwren.export.c import check_name, generate, write_export
from tagwren.io import Output, check_writable
from tagwren.power.profile import board_names
from tagwren.tagging.loading import load
from tagwren_cli.options import PATH, Parsed, json_option
from tagwren_cli.output import print_facts, print_json
from tagwren_cli.output_options import out_dir_option, writes


@click.command()
@click.argument("model", type=PATH)
@click.option(
    "--to",
    type=click.Choice(["c"], case_sensitive=False),
    default="c",
    expose_value=False,
    help="The language.",
)
@out_dir_option
@click.option(
    "--name",
    type=Parsed("name", check_name),
    default="model",
    help="The model is tagwren_NAME in C and CMake.",
)
@click.option(
    "--board",
    default="microbit",
    help=f"Whose core the sizes are for: {', '.join(board_names())} or a profile's file.",
)
@json_option
@writes
def command(model: Path, out: Output, name: str, board: str, as_json: bool) -> None:
    """Write a model and the runtime as C for your own firmware, and say what they take.

    \b
    Example:
      tagwren export penn/maxent-32KB --to c -o tagger
    """
    from tagwren.power.profile_file import load_profile
    from tagwren.sim.footprint import measure_footprint

    tagger, core = load(model), load_profile(board).simulated_core()
    check_writable(out)
    generated = generate(tagger, name)
    size = measure_footprint(generated, name, tagger.info, core)  # It runs the self-test too.
    files = write_export(generated, out)
    if as_json:
        totals = {"flash_bytes": size.flash_bytes, "ram_bytes": size.ram_bytes}
        print_json(totals | dataclasses.asdict(size) | {"files": list(map(str, files))})
        return
    flash = f"model {size.model_bytes:,} + runtime and tokeniser {size.code_bytes:,}"
    ram = f"workspace {size.workspace_bytes:,} + stack in the self-test {size.stack_bytes:,}"
    print_facts(
        [
            ("Wrote", f"{len(files)} files in {out}; start from CMakeLists.txt"),
            ("Core", f"{size.cpu}, cross-compiled; the self-test passed there (simulated)"),
            ("Flash", f"{size.flash_bytes:,} bytes: {flash}"),
            ("RAM", f"{size.ram_bytes:,} bytes: {ram}"),
        ]
    )
