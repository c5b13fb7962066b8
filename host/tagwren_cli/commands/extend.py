from pathlib import Path

import click

from tagwren.io import Output, format_size
from tagwren.tagging.loading import MODEL_FILE, load
from tagwren_cli.command_options import list_option, threshold_option
from tagwren_cli.corpus_options import encoding_option
from tagwren_cli.model_facts import facts_of, json_of
from tagwren_cli.options import json_option
from tagwren_cli.output import print_facts, print_json
from tagwren_cli.output_options import OUT_FILE, writes


@click.command("extend")
@click.argument("model")
@click.option(
    "-o", "--out", type=OUT_FILE, required=True, metavar="M2.twm", help="The model to write."
)
@list_option
@threshold_option("The confidence below which to reject.  [default: as in MODEL]")
@encoding_option
@json_option
@writes
def command(
    model: str,
    out: Output,
    lists: tuple[tuple[str, Path], ...],
    threshold: float | None,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Add names to a model with intents, or move its threshold, with no retraining.

    \b
    Example:
      tagwren extend home.twm --list room=rooms.txt -o mine.twm
    """
    from tagwren.corpus.slots import read_names

    if not lists and threshold is None:
        raise click.UsageError("Give the names as --list TYPE=FILE, or a --threshold.")
    out.check(MODEL_FILE)
    before = after = load(model)
    for name, file in lists:
        after = after.with_names(name, read_names(file, encoding))
    after = after if threshold is None else after.with_threshold(threshold)
    out.write(after.data, MODEL_FILE)
    added = after.info.bytes - before.info.bytes
    if as_json:
        print_json({"model": str(out)} | json_of(after) | {"added_bytes": added})
    else:
        print_facts([("Model", str(out)), *facts_of(after), ("Added", format_size(max(added, 0)))])
