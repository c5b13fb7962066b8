"""The arguments that `train` and `sweep` share, and reading the text that they name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from tagwren.corpus.sentence import Sentence
from tagwren.learn.learners import LEARNERS
from tagwren.modelfile import header
from tagwren_cli.corpus_options import CORPUS_KEYS, corpus_options
from tagwren_cli.options import PATH, seed_option, together


def _choice(name: str, choices: Sequence[str], help: str, default: bool = True) -> Any:
    kind = click.Choice(choices, case_sensitive=False)
    if not default:
        return click.option(name, type=kind, help=help)
    return click.option(name, type=kind, default=choices[0], show_default=True, help=help)


training_options = together(
    click.argument("files", nargs=-1, required=True, type=PATH, metavar="FILE..."),
    click.option(
        "--dev",
        type=PATH,
        metavar="FILE",
        help="Labelled text to choose settings and score on.  [default: a tenth of FILE]",
    ),
    _choice("--learner", LEARNERS.names, f"{LEARNERS.describe()}."),
    click.option(
        "--templates",
        default="rich",
        show_default=True,
        metavar="SET",
        help="paper, rich, your own such as 'word,word[-1],suffix3', or a file of those.",
    ),
    _choice("--layout", header.LAYOUTS, "The kernel: dense is the paper's, and far slower."),
    _choice("--normalise", header.NORMALISATIONS, "speech ignores case and punctuation."),
    _choice(
        "--contractions",
        header.CONTRACTIONS,
        "Whether raw text has don't split as do, n't.  [default: as in FILE]",
        default=False,
    ),
    corpus_options,
    seed_option,
)


def read_request(
    files: Sequence[Path], dev: Path | None, **given: Any
) -> tuple[list[Sentence], dict[str, Any]]:
    """The sentences to learn from, and the keywords for `train` or `sweep`."""
    from tagwren.active.project.training import read_training_data

    reading = {name: given.pop(name) for name in CORPUS_KEYS}
    data = read_training_data(files, dev, **reading)
    return data.sentences, given | {"dev": data.dev, "label": data.label}
