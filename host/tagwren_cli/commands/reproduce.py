import importlib
import textwrap

import click

from tagwren.io import Output
from tagwren_cli import output
from tagwren_cli.options import json_option
from tagwren_cli.output_options import out_dir_option, writes


@click.command()
@click.argument(
    "name", type=click.Choice(["sizes", "deadlines", "windows", "labelling"], case_sensitive=False)
)
@click.option("--quick", is_flag=True, help="Fewer points, in under two minutes.")
@out_dir_option
@json_option
@writes
def command(name: str, quick: bool, out: Output, as_json: bool) -> None:
    """Redraw an experiment on open data, as a page with our figures beside the paper's.

    \b
    sizes      Accuracy and workload against features (Lin et al.)
    deadlines  The least clock and its power for each deadline (Lin et al.)
    windows    Cache misses over the word and feature windows (Lin et al.)
    labelling  The cost of labelling under active learning (Tomanek and Hahn)

    \b
    Example:
      tagwren reproduce windows --quick -o pages
    """
    from tagwren_lab.experiments.page import files_of

    out.check_files(files_of(name))
    experiment = importlib.import_module(f"tagwren_lab.experiments.{name}")
    with output.progress_bar() as progress:
        result = experiment.run(out, quick=quick, progress=progress)
    page = out / f"{name}.html"
    if as_json:
        output.print_json({"page": str(page), **result})
        return
    for finding in result["findings"]:
        click.echo(finding["what"])
        for line in (
            f"Ours:  {finding['ours']} ({finding['source']})",
            f"Paper: {finding['paper']}",
        ):
            click.echo(textwrap.fill(line, 100, initial_indent="  ", subsequent_indent=" " * 9))
    click.echo(f"\nThe page is {page}")
