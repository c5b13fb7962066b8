"""The arguments that `train` and `sweep` share, and reading the text that they name."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from tagwren.corpus.sentence import Sentence
from tagwren.io import TagwrenError
from tagwren.learn.learners import LEARNERS
from tagwren.modelfile import header
from tagwren_cli.corpus_options import corpus_options, pop_reading
from tagwren_cli.job_options import chosen_profile
from tagwren_cli.options import COUNT, PATH, SIZE, Decorator, seed_option, together

_FOR_INTENTS = ("reject", "threshold", "lists", "values", "numbers")
_FOR_TAGGERS = ("learner", "templates", "layout", "contractions", "unlabelled", "teacher")


def _choice(name: str, choices: Sequence[str], help: str) -> Decorator:
    kind = click.Choice(choices, case_sensitive=False)
    return click.option(name, type=kind, default=choices[0], help=help)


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
        metavar="SET",
        help="paper, rich, your own such as 'word,word[-1],suffix3', or a file of those.",
    ),
    click.option(
        "--cycles",
        type=COUNT,
        metavar="N",
        help="For a cascade or --intents: the most cycles a word, simulated on --board.",
    ),
    click.option("--ram", type=SIZE, help="The most RAM that the model's workspace may take."),
    _choice("--layout", header.LAYOUTS, "The kernel: dense is the paper's, and far slower."),
    _choice("--normalise", header.NORMALISATIONS, "speech ignores case and punctuation."),
    click.option(
        "--contractions",
        type=click.Choice(header.CONTRACTIONS, case_sensitive=False),
        help="Whether raw text has don't split as do, n't.  [default: as in FILE]",
    ),
    click.option(
        "--unlabelled",
        type=PATH,
        multiple=True,
        metavar="FILE",
        help="More text, which a stronger helper labels for the model to learn from.",
    ),
    click.option(
        "--teacher",
        metavar="NAME",
        help="A Hugging Face encoder, or its folder, to tune as that helper. It needs the "
        "teacher extra.",
    ),
    click.option(
        "--no-pool", is_flag=True, help="Do not learn from a project's unlabelled sentences."
    ),
    corpus_options,
    seed_option,
)


def read_request(
    files: Sequence[Path],
    dev: Path | None,
    unlabelled: Sequence[Path],
    no_pool: bool,
    cycles: int | None,
    ram: int | None,
    board: str | None = None,
    profile: Path | None = None,
    **given: Any,
) -> tuple[list[Sentence], dict[str, Any]]:
    """The sentences to learn from, and the keywords for `train` or `sweep`."""
    from tagwren.active.project.training import own_pools, read_training_data, read_unlabelled
    from tagwren.learn.pool.labelling import MAX_SENTENCES
    from tagwren.learn.training import contractions_of

    limits: dict[str, Any] = {"ram": ram} if ram else {}
    if cycles:
        limits |= {"cycles": cycles, "board": chosen_profile(board, profile)}
    elif board or profile:
        raise click.UsageError(
            "The board matters only to --cycles. Give that too, or leave it out."
        )
    for_intents = {key: given.pop(key, None) for key in _FOR_INTENTS}
    if given.pop("intents", False):
        sentences, options = _read_commands(files, dev, given, **for_intents)
        return sentences, options | limits
    _refuse(_FOR_INTENTS, "is for a model with intents. Give --intents too.")
    reading = pop_reading(given) | {"format_version": LEARNERS[given["learner"]].format_version}
    data = read_training_data(files, dev, given["contractions"], **reading)
    rules = data.contractions or contractions_of(data.sentences)
    # The labelled files' columns and format say nothing of the unlabelled ones'.
    shared = {key: reading[key] for key in ("encoding", "skip_bad", "format_version")}
    pool = list(islice(read_unlabelled(unlabelled, rules, **shared), MAX_SENTENCES + 1))
    if unlabelled and not pool:
        raise TagwrenError(f"{unlabelled[0]} has no sentences. Give a file with text to label.")
    pool += [] if no_pool else own_pools(files, data.sentences, data.dev or [])
    found = {"dev": data.dev, "label": data.label, "contractions": rules}
    return data.sentences, given | limits | found | {"unlabelled": pool or None}


def _refuse(names: Sequence[str], reason: str) -> None:
    """A usage error for the first of these options that was given."""
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name in names and source == ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[-1]} {reason}")


def _read_commands(
    files: Sequence[Path], dev: Path | None, given: dict[str, Any], **chosen: Any
) -> tuple[list[Sentence], dict[str, Any]]:
    from tagwren.active.project.training import read_training_data

    _refuse(_FOR_TAGGERS, "does not go with --intents, which has a learner of its own.")
    lists, values = chosen.pop("lists"), dict(chosen.pop("values"))
    if len(dict(lists)) < len(lists):
        raise click.UsageError("Two --list options name one type. Put its names in one file.")
    reading = pop_reading(given) | {"intents": True, "lists": dict(lists), "seed": given["seed"]}
    data = read_training_data(files, dev, "commands", format_version=2, **reading)
    options = {key: given[key] for key in ("normalise", "seed")}
    options |= {key: value for key, value in chosen.items() if value is not None}
    found = {"dev": data.dev, "label": data.label, "slots": data.slots, "values": values}
    return data.sentences, options | found | {"intents": True}
