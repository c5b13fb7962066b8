"""A run's results, as `measure` and `report` both show them."""

from dataclasses import asdict

import click

from tagwren_cli.output import notice, print_facts, print_json, print_table
from tagwren_lab.report import sections, wording
from tagwren_lab.runs.results import Results


def print_results(results: Results, as_json: bool) -> None:
    setup, best = results.setup, results.recommendation
    if results.failed:
        notice(
            f"Warning: {len(results.failed)} of {len(setup.points)} points were flagged and have "
            "no figures. Measuring into the same folder tries them again."
        )
    if results.missing:
        notice(f"Warning: the run is unfinished: {results.missing} points are still to measure.")
    files = {"results": results.table, "profile": results.profile, "report": results.report}
    if as_json:
        about = {"source": setup.source, "rail": setup.wiring.rail, "board": setup.board}
        about |= {"meter": setup.meter} | {name: str(path) for name, path in files.items()}
        print_json(about | {"recommendation": best and asdict(best), "points": results.records()})
        return
    click.echo(
        f"The best choice for {setup.words} words on {setup.board} "
        f"({wording.provenance(setup)}; 95% intervals):\n"
    )
    print_table(*sections.choices(results))
    if best is None:
        row = results.nearest
        click.echo(
            f"\nThe nearest is {row.model} at {row.mhz:g} MHz: {wording.seconds(row.latency_s)}."
        )
    click.echo()
    print_facts((name.capitalize(), path) for name, path in files.items())
