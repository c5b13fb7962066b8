import dataclasses
from pathlib import Path

import click

from tagwren.export.c_source import check_name
from tagwren.modelfile.loading import load
from tagwren_cli.options import PATH, Parsed, json_option, out_dir_option
from tagwren_cli.output import print_facts, print_json


@click.command()
@click.argument("model", type=PATH)
@click.option(
    "--to",
    type=click.Choice(["c"], case_sensitive=False),
    default="c",
    show_default=True,
    expose_value=False,
    help="The language.",
)
@out_dir_option
@click.option(
    "--name",
    type=Parsed("name", check_name),
    default="model",
    show_default=True,
    help="The model is tagwren_NAME in C and CMake.",
)
@click.option(
    "--board",
    default="microbit",
    show_default=True,
    help="Whose core the sizes are for: microbit, cortex-m4, pxa270 or a profile's file.",
)
@json_option
def command(model: Path, out: Path, name: str, board: str, as_json: bool) -> None:
    """Write a model and the runtime as C for your own firmware, and say what they take.

    \b
    Example:
      tagwren export penn/maxent-32KB --to c -o tagger
    """
    from tagwren.export.c import export_c

    exported = export_c(load(model), out, name=name, board=board)
    size = exported.footprint
    if as_json:
        totals = {"flash_bytes": size.flash_bytes, "ram_bytes": size.ram_bytes}
        print_json(totals | dataclasses.asdict(size) | {"files": list(map(str, exported.files))})
        return
    flash = f"model {size.model_bytes:,} + runtime and tokeniser {size.code_bytes:,}"
    ram = f"workspace {size.workspace_bytes:,} + stack in the self-test {size.stack_bytes:,}"
    print_facts(
        [
            ("Wrote", f"{len(exported.files)} files in {out}; start from CMakeLists.txt"),
            ("Core", f"{size.cpu}, cross-compiled; the self-test passed there (simulated)"),
            ("Flash", f"{size.flash_bytes:,} bytes: {flash}"),
            ("RAM", f"{size.ram_bytes:,} bytes: {ram}"),
        ]
    )
