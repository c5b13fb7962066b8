"""A run's results, as `measure` and `report` both show them."""

import shlex
from dataclasses import asdict

import click

from tagwren_cli.output import notice, print_facts, print_json, print_result, print_table
from tagwren_lab.report import sections, wording
from tagwren_lab.runs.results.collect import Results


def print_awaiting(results: Results, as_json: bool) -> None:
    """For a run with an outside recorder, whose recording has not been read."""
    print_result(
        as_json,
        {"run": str(results.folder), "awaiting": results.awaiting},
        "The board has finished. Stop the recorder, export its current and marker channels, then:"
        f"\n  tagwren trace FILE --run {shlex.quote(str(results.folder))}",
    )


def print_results(results: Results, as_json: bool) -> None:
    setup, best = results.setup, results.recommendation
    if results.failed:
        notice(
            f"Warning: {len(results.failed)} of {len(setup.points)} points were flagged and have "
            "no figures. Measuring into the same folder tries them again."
        )
    for name, flags in results.failed_rests.items():
        notice(f"Warning: the rest {name} was flagged ({flags}), so no figure uses it.")
    if results.missing or results.missing_rests:
        left = [f"{results.missing} of {len(setup.points)} points"] * bool(results.missing)
        left += [f"the rest {name}" for name in results.missing_rests]
        notice(f"Warning: the run is unfinished. Still to measure: {', '.join(left)}.")
    files = {"results": results.table, "profile": results.profile, "report": results.report}
    if as_json:
        about = {"source": setup.source, "rail": setup.wiring.rail, "board": setup.board}
        about |= {"meter": setup.instrument} | {name: str(path) for name, path in files.items()}
        chosen = filter(None, map(results.best, setup.deadlines))
        found = {
            "raw": setup.raw,
            "recommendation": best and asdict(best),
            "choices": [asdict(row) | {"why": results.why(row)} for row in chosen],
            "caveats": results.caveats,
            "points": results.records(),
        }
        print_json(about | found)
        return
    click.echo(
        f"The best choice for {setup.job} on {setup.board} "
        f"({wording.provenance(setup)}; {setup.method.caches} caches; 95% intervals):\n"
    )
    print_table(*sections.choices(results))
    if best is None:
        row = results.nearest
        worst = wording.seconds(row.worst_latency_s)
        click.echo(f"\nThe nearest is {row.model} at {row.mhz:g} MHz: {worst}.")
    click.echo()
    print_facts((name.capitalize(), path) for name, path in files.items())
