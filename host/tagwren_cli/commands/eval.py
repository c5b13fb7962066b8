from functools import partial
from typing import Any

import click

from tagwren import evaluate, load, read_corpus
from tagwren.tagging.evaluation import Evaluation
from tagwren_cli import output
from tagwren_cli.board_options import port_option
from tagwren_cli.corpus_options import corpus_options
from tagwren_cli.options import json_option

_CONFUSIONS_SHOWN = 10


@click.command("eval")
@click.argument("model")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@corpus_options
@port_option(required=False)
@json_option
def command(
    model: str, files: tuple[str, ...], port: str | None, as_json: bool, **reading: Any
) -> None:
    """Score MODEL on labelled text, by default against the label that it was trained on.

    \b
    Examples:
      tagwren eval my.twm ewt:test
      tagwren eval my.twm commands.csv --label slot --json
    """
    tagger = load(model)
    reading["format_version"] = tagger.info.format_version
    corpus = read_corpus(files, usual_label=tagger.info.label, tags=tagger.tags, **reading)
    if port:
        from tagwren.boards.ports import open_board

        with open_board(port) as board, output.progress_bar() as progress:
            on_board = partial(board.tag_many, tagger, progress=progress)
            result = evaluate(tagger, corpus.sentences, tag_many=on_board)
    else:
        result = evaluate(tagger, corpus.sentences)
    if as_json:
        output.print_json({"label": corpus.label, "dropped": corpus.dropped} | result.to_json())
    else:
        _show(result)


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
