from functools import partial
from pathlib import Path
from typing import Any

import click

from tagwren import Sentence, Tagger, evaluate, load, read_corpus
from tagwren.io import Output
from tagwren.tagging.command_scores import CommandScores, trade_off
from tagwren.tagging.evaluation import Evaluation, evaluate_commands
from tagwren_cli import output
from tagwren_cli.board_options import port_option
from tagwren_cli.command_options import list_option, reject_option
from tagwren_cli.command_output import command_facts, draw_trade_off
from tagwren_cli.corpus_options import corpus_options
from tagwren_cli.options import json_option
from tagwren_cli.output_options import OUT_PLOT, writes

_CONFUSIONS_SHOWN = 10


@click.command("eval")
@click.argument("model")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@corpus_options
@reject_option
@list_option
@click.option("--plot", type=OUT_PLOT, help="With intents: draw what each threshold rejects.")
@port_option(required=False)
@json_option
@writes
def command(
    model: str,
    files: tuple[str, ...],
    reject: str | None,
    lists: tuple[tuple[str, Path], ...],
    plot: Output | None,
    port: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Score MODEL on labelled text, by default against the label that it was trained on.

    \b
    Examples:
      tagwren eval my.twm ewt:test
      tagwren eval my.twm commands.csv --label slot --json
    """
    tagger = load(model)
    info = tagger.info
    if (reject or plot or lists) and not info.intents:
        raise click.UsageError(f"--reject, --list and --plot are for intents: {model} has none.")
    if plot:
        from tagwren.io.plotting import PLOT_FILE

        plot.check(PLOT_FILE)
    reading |= {
        "format_version": info.format_version,
        "intents": bool(info.intents),
        "lists": dict(lists),
    }
    corpus = read_corpus(files, usual_label=info.label, tags=tagger.tags, part="test", **reading)
    if port:
        result = _evaluate_on_board(tagger, corpus.sentences, reject, port)
    else:
        result = evaluate(tagger, corpus.sentences, reject=reject)
    if plot:
        curve = trade_off(tagger, corpus.sentences, reject or info.reject)
        draw_trade_off(curve, tagger, Path(files[0]).name, plot)
    if as_json:
        output.print_json({"label": corpus.label, "dropped": corpus.dropped} | result.to_json())
        return
    if result.commands:
        _show_commands(result.commands)
    if result.spans or not result.commands:
        _show(result)


def _evaluate_on_board(
    tagger: Tagger, sentences: list[Sentence], reject: str | None, port: str
) -> Evaluation:
    from tagwren.boards.ports import open_board

    with open_board(port) as board, output.progress_bar() as progress:
        if tagger.info.intents:
            found = board.tag_with_percents(tagger, [s.tokens for s in sentences], progress)
            return evaluate_commands(tagger, sentences, found, reject)
        on_board = partial(board.tag_many, tagger, progress=progress)
        return evaluate(tagger, sentences, tag_many=on_board)


def _show_commands(scores: CommandScores) -> None:
    counts = f"{scores.in_scope:,} in scope, {scores.out_of_scope:,} out of scope"
    output.print_facts([("Utterances", counts), *command_facts(vars(scores))])
    if scores.intent_confusions:
        click.echo()
        rows = [
            (gold or "(out of scope)", predicted or "(rejected)", count)
            for gold, predicted, count in scores.intent_confusions[:_CONFUSIONS_SHOWN]
        ]
        output.print_table(["Intent", "Mistaken for", "Utterances"], rows, left=2)
    click.echo()


def _show(result: Evaluation) -> None:
    facts = [
        ("Tokens", f"{result.tokens:,} in {result.sentences:,} sentences"),
        ("Accuracy", f"{result.accuracy:.2%}"),
    ]
    if result.unseen_accuracy is not None:
        unseen = f"{result.unseen_accuracy:.2%} of {result.unseen_tokens:,} tokens"
        facts.append(("On unseen words", unseen))
    if result.spans:
        facts += [
            ("Span precision", f"{result.precision:.2%}"),
            ("Span recall", f"{result.recall:.2%}"),
            ("Span F1", f"{result.f1:.2%}"),
        ]
    output.print_facts(facts)
    if result.by_type:
        click.echo()
        output.print_table(
            ["Type", "Spans", "Precision", "Recall", "F1"],
            [
                (kind, f"{c.gold:,}", f"{c.precision:.1%}", f"{c.recall:.1%}", f"{c.f1:.1%}")
                for kind, c in result.by_type.items()
            ],
        )
    if result.confusions:
        click.echo()
        rows = result.confusions[:_CONFUSIONS_SHOWN]
        output.print_table(["Label", "Mistaken for", "Tokens"], rows, left=2)
