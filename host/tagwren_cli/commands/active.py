"""`tagwren active`: label less, by choosing sentences for what they teach and what they cost."""

import contextlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import click

from tagwren.io import Output, format_time
from tagwren.learn.learners import LEARNERS
from tagwren_cli import options
from tagwren_cli.active_options import STRATEGY, cost_option, files_argument, learner_option
from tagwren_cli.commands.active_experiments import compare, study
from tagwren_cli.corpus_options import corpus_options, token_options
from tagwren_cli.options import PATH, json_option, seed_option
from tagwren_cli.output import notice, print_facts, print_json, print_result, progress_bar
from tagwren_cli.output_options import OUT_FILE, OUT_PATH, OUT_PLOT, writes

_project = click.argument("project", type=PATH)
_other_strategy = click.option(
    "--strategy", type=STRATEGY, help="Use this in place of the project's strategy."
)
_out_file = options.together(
    click.option(
        "-o", "--out", type=OUT_FILE, required=True, metavar="FILE", help="The file to write."
    ),
    click.option(
        "--output",
        type=click.Choice(["columns", "conllu", "label-studio", "xlsx"]),
        help="The file's format.  [default: by its suffix, .conllu, .json or .xlsx; else columns]",
    ),
)


@click.group()
def command() -> None:
    """Choose the sentences worth labelling, and label them.

    \b
    Example:
      tagwren active init names.db news.txt --spans PER,LOC,ORG --time-budget 2h
      tagwren active annotate names.db
      tagwren train names.db -o names.twm --learner crf
    """


@command.command()
@click.argument("project", type=OUT_PATH)
@files_argument
@click.option("--tags", metavar="NAMES", help="A tag for every token: NOUN,VERB or 'NN , .'")
@click.option("--spans", metavar="NAMES", help="The types of span to mark, such as PER,LOC.")
@click.option(
    "--intents",
    metavar="NAMES",
    help="An intent for every line, such as lights_on,lights_off,none. --spans gives their slots.",
)
@click.option("--time-budget", type=options.DURATION, help="The labelling time you have, as 2h.")
@click.option("--strategy", type=STRATEGY, default="recommended")
@learner_option
@cost_option
@click.option(
    "--held-out",
    type=options.SHARE,
    default=0.1,
    help="The share of sentences labelled without suggestions, to score on. At most half.",
)
@click.option(
    "--contractions",
    type=click.Choice(["english", "none"], case_sensitive=False),
    help="Whether don't and Port-Arle are split, here and by the model.  "
    "[default: english for raw text, else as in FILE]",
)
@token_options
@seed_option
@json_option
@writes
def init(
    project: Output,
    files: tuple[Path, ...],
    tags: str | None,
    spans: str | None,
    intents: str | None,
    time_budget: float | None,
    strategy: str,
    learner: str,
    cost: str,
    held_out: float,
    contractions: Literal["english", "none"] | None,
    seed: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """Start a project on raw or tokenised text.

    \b
    Example:
      tagwren active init names.db news.txt --spans PER,LOC,ORG --time-budget 2h
      tagwren active init home.db heard.txt --intents lights_on,lights_off,none --spans room
    """
    if intents is None and (tags is None) == (spans is None):
        raise click.UsageError("Give the labels with either --tags or --spans, or give --intents.")
    if intents is not None and (tags is not None or contractions):
        raise click.UsageError(
            "--intents goes with neither --tags nor --contractions: a command's slots are --spans, "
            "and its text is split by rules of its own."
        )
    if intents is not None and not intents.replace(",", " ").split():
        raise click.UsageError("--intents needs their names, such as lights_on,lights_off,none.")
    if held_out > 0.5:
        raise click.UsageError("--held-out can be at most 50%: the rest is what trains the model.")
    from tagwren.active.project.project import create_project
    from tagwren.active.project.records import Settings
    from tagwren.active.selection.scheme import Scheme
    from tagwren.corpus.passages import read_sentences
    from tagwren.text.tokeniser import COMMAND_RULES, Rules

    scheme = Scheme.typed(tags or spans or "", spans=tags is None, intents=intents or "")
    rules = Rules(contractions or "english", LEARNERS[learner].format_version)
    reading |= (COMMAND_RULES if intents else rules)._asdict()
    pool = (sentence for file in files for sentence in read_sentences(file, **reading))
    settings = Settings(learner, strategy, cost, time_budget, held_out, seed, contractions)
    budget = f" and {format_time(time_budget)} to label in" if time_budget else ""
    size = create_project(project, pool, scheme, settings)
    print_result(
        as_json,
        {"pool": size, **scheme.as_json()},
        f"Started {project}, with {size:,} sentences in its pool{budget}.",
    )


@command.command()
@_project
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help="The TCP port on 127.0.0.1; 0 takes any free one.  [default: 8642, if it is free]",
)
@_other_strategy
def annotate(project: Path, port: int | None, strategy: str | None) -> None:
    """Serve the labelling page until stopped. The first line is its address.

    \b
    Example:
      tagwren active annotate names.db
    """
    from tagwren.active.web.server import serving

    with contextlib.ExitStack() as stack, contextlib.suppress(KeyboardInterrupt):
        with progress_bar() as progress:
            starting = serving(project, port=port, strategy=strategy, progress=progress)
            server = stack.enter_context(starting)
        click.echo(server.url)
        notice("Open that in a browser. Each answer is saved at once; Ctrl+C stops the server.")
        server.serve_forever()


@command.command()
@_project
@_out_file
@click.option("-n", "--size", type=click.IntRange(1, 10_000), default=20, help="Sentences.")
@_other_strategy
@click.option("--reclaim", is_flag=True, help="First take back what is still out in batches.")
@json_option
@writes
def select(project: Path, out: Output, output: str | None, as_json: bool, **choice: Any) -> None:
    """Write the next batch to a file, to label elsewhere.

    \b
    Example:
      tagwren active select names.db -n 50 -o batch.json
    """
    from tagwren.active.exchange.batches import select_batch

    with progress_bar() as progress:
        batch = select_batch(project, out, format=output, progress=progress, **choice)
    if batch.sentences < choice["size"]:
        notice(f"Only {batch.sentences:,} sentences were left to choose from.")
    if as_json:
        print_json(asdict(batch))
        return
    asked = {"tokens": batch.tokens, "intents": batch.intents}
    asking = " and ".join(f"{count:,} {what}" for what, count in asked.items() if count)
    click.echo(f"Wrote {batch.sentences:,} sentences to {out}, asking {asking}.")
    if batch.format != "label-studio":
        answer = "an answer" if batch.intents else "a label"
        notice(f"Put {answer} in place of each ?, then run `tagwren active import`.")


@command.command("import")
@_project
@files_argument
@click.option(
    "--accept",
    is_flag=True,
    help="You checked every ? left in the batch: it stands for its suggestion, or for O.",
)
@click.option(
    "--restore", is_flag=True, help="Take even an old file's answers, over later corrections."
)
@corpus_options
@json_option
def import_(project: Path, files: tuple[Path, ...], as_json: bool, **reading: Any) -> None:
    """Take in answers: a batch, Label Studio's export, or labelled text from the pool.

    \b
    Example:
      tagwren active import names.db batch.tsv
    """
    from tagwren.active.exchange.batches import import_answers

    counts = asdict(import_answers(project, files, **reading))
    if as_json:
        print_json(counts)
    else:
        print_facts(counts.items())


@command.command()
@_project
@_out_file
@click.option(
    "--only", type=click.Choice(["training", "held-out"]), help="Leave out the other sentences."
)
@json_option
@writes
def export(project: Path, out: Output, output: str | None, only: str | None, as_json: bool) -> None:
    """Write the answers. The model's labels stay apart from a person's.

    \b
    Example:
      tagwren active export names.db -o names.conllu --only training
    """
    from tagwren.active.exchange.batches import export_answers

    held_out = None if only is None else only == "held-out"
    count = export_answers(project, out, format=output, held_out=held_out)
    print_result(as_json, {"sentences": count}, f"Wrote {count:,} sentences to {out}.")


@command.command()
@_project
@click.option("--add", multiple=True, metavar="NAME", help="Add a label.")
@click.option("--rename", multiple=True, nargs=2, metavar="OLD NEW", help="Rename one everywhere.")
@click.option("--add-intent", multiple=True, metavar="NAME", help="Add an intent.")
@click.option("--rename-intent", multiple=True, nargs=2, metavar="OLD NEW", help="Rename one.")
@json_option
def labels(project: Path, as_json: bool, **changes: Any) -> None:
    """List, add or rename a project's labels and intents.

    \b
    Example:
      tagwren active labels names.db --add PRODUCT --rename LOC PLACE
    """
    from tagwren.active.project.project import open_project

    with open_project(project) as opened:
        if any(changes.values()):
            opened.change_labels(**changes)
        scheme = opened.scheme()
    lines = [*scheme.names, *(f"intent {name}" for name in scheme.intents)]
    print_result(as_json, scheme.as_json(), "\n".join(lines))


@command.command()
@_project
@click.option("--plot", type=OUT_PLOT, help="Draw the learning curve: PNG, SVG or PDF.")
@json_option
@writes
def status(project: Path, plot: Output | None, as_json: bool) -> None:
    """Show the time spent, the score, and whether more labelling still pays.

    \b
    Example:
      tagwren active status names.db --plot curve.png
    """
    from tagwren.active.project.status import project_status
    from tagwren_cli.active_output import print_status

    result = project_status(project)
    if as_json:
        print_json(asdict(result))
    else:
        print_status(result)
    if plot:
        from tagwren.active.project.plot import plot_status
        from tagwren.io.plotting import save_plot

        save_plot(plot_status(result), plot)


command.add_command(compare)
command.add_command(study)
