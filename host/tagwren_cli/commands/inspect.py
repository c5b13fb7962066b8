from pathlib import Path

import click

from tagwren.tagging.loading import load
from tagwren_cli.model_facts import facts_of, json_of, templates_of
from tagwren_cli.options import PATH, json_option
from tagwren_cli.output import print_facts, print_json


@click.command("inspect")
@click.argument("model", type=PATH)
@json_option
def command(model: Path, as_json: bool) -> None:
    """Check a model file, and show what it holds.

    \b
    Example:
      tagwren inspect penn/maxent-64KB
    """
    tagger = load(model)
    if as_json:
        print_json(json_of(tagger))
        return
    info = tagger.info
    print_facts(
        [
            *facts_of(tagger),
            ("Text", f"normalise {info.normalise}, contractions {info.contractions}"),
            ("Format", f"version {info.format_version}"),
            ("Intents", " ".join(info.intents))
            if info.intents
            else ("Templates", " ".join(templates_of(tagger))),
            ("Tag names", " ".join(info.tags)),
        ]
    )
