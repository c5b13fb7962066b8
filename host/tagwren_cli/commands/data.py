from pathlib import Path
from typing import Any

import click

from tagwren.corpus.parts import PARTS
from tagwren.corpus.public import catalog
from tagwren.io import Output
from tagwren_cli import output
from tagwren_cli.command_options import list_option
from tagwren_cli.corpus_options import corpus_options
from tagwren_cli.options import PATH, json_option, together
from tagwren_cli.output_options import OUT_FILE, writes

_LABELS_SHOWN = 60
_TOKENS_SHOWN = 40

_reading_options = together(
    click.argument("file", type=PATH),
    corpus_options,
    click.option(
        "--intents",
        is_flag=True,
        help="Read it as `train --intents` does.  [default: if it has any]",
    ),
    click.option(
        "--part", type=click.Choice(PARTS), default="train", help="For a file with several parts."
    ),
    list_option,
)


@click.group("data")
def command() -> None:
    """Look into a file of text, convert it, or download a public corpus.

    Any command that reads a corpus takes a name like ewt:train in place of a file.

    \b
    Examples:
      tagwren data show export.json
      tagwren data get ewt
    """


@command.command("show")
@_reading_options
@json_option
def show(file: Path, lists: tuple[tuple[str, Path], ...], as_json: bool, **reading: Any) -> None:
    """Print what is understood of FILE, and what is left out.

    \b
    Example:
      tagwren data show sample:pos --label xpos
    """
    from tagwren.corpus.survey import survey

    found = survey(file, lists=dict(lists), **reading)
    summary = found.to_json()
    if as_json:
        output.print_json(summary)
        return
    facts = [("Format", f"{found.title} (--format {found.format})")]
    if found.columns:
        uses = {found.word: " (words)", found.label: " (labels)"}
        facts += [("Columns", ", ".join(name + uses.get(name, "") for name in found.columns))]
    unlabelled = summary["unlabelled_tokens"]
    facts += [
        ("Sentences", f"{summary['sentences']:,}"),
        (
            "Tokens",
            f"{summary['tokens']:,}" + f", of which {unlabelled:,} unlabelled" * bool(unlabelled),
        ),
        ("Labels", _counts(summary["labels"]) or "none"),
    ]
    facts += [(key.title(), _counts(summary[key])) for key in ("spans", "intents") if summary[key]]
    output.print_facts([*facts, ("Left out", _counts(found.left_out) or "nothing")])
    click.echo()
    for sentence in summary["first_sentences"]:
        click.echo(_shown(**sentence))


def _counts(counts: dict[str, int]) -> str:
    shown = [f"{name} ({count:,})" for name, count in counts.items()]
    more = [f"and {len(shown) - _LABELS_SHOWN:,} more"] * (len(shown) > _LABELS_SHOWN)
    return ", ".join(shown[:_LABELS_SHOWN] + more)


def _shown(tokens: list[str], labels: list[str | None], intent: str | None) -> str:
    items = [t if x in (None, "O") else f"{t}/{x}" for t, x in zip(tokens, labels, strict=True)]
    text = " ".join(items[:_TOKENS_SHOWN] + ["…"] * (len(items) > _TOKENS_SHOWN))
    return f"{intent}: {text}" if intent else text


@command.command("convert")
@_reading_options
@click.option("-o", "--out", type=OUT_FILE, required=True, help="The file to write.")
@click.option(
    "--to",
    type=click.Choice(["conllu", "columns", "jsonl"], case_sensitive=False),
    help="The format to write.  [default: from the name's end, or else columns]",
)
@json_option
@writes
def convert(
    file: Path,
    out: Output,
    to: str | None,
    lists: tuple[tuple[str, Path], ...],
    as_json: bool,
    **reading: Any,
) -> None:
    """Write FILE's sentences as CoNLL-U, columns or JSON Lines.

    \b
    Example:
      tagwren data convert sample:slots -o slots.conllu
    """
    from tagwren.corpus.converting import CONVERTED_FILE, converted, format_named
    from tagwren.corpus.survey import survey

    to = to or format_named(out.path)
    out.check(CONVERTED_FILE)
    found = survey(file, lists=dict(lists), **reading)
    out.write(converted(found, to), CONVERTED_FILE)
    summary = found.to_json() | {"output": str(out), "output_format": to}
    counts = f"sentences: {summary['sentences']:,}, tokens: {summary['tokens']:,}"
    output.print_result(as_json, summary, f"Wrote {out} as {to} ({counts}).")


@command.command("list")
@json_option
def list_corpora(as_json: bool) -> None:
    """Show each corpus, its credit, and whether this machine has it.

    \b
    Example:
      tagwren data list
    """
    corpora = catalog.survey()
    if as_json:
        output.print_json({"corpora": [corpus.to_json() for corpus in corpora]})
        return
    output.print_table(
        ["Name", "Parts", "Here", "Labels"],
        [(c.name, ", ".join(c.paths), "yes" if c.present else "no", c.about) for c in corpora],
        left=4,
    )
    click.echo()
    output.print_facts((c.name, f"{c.credit}; {c.licence}") for c in corpora)


@command.command("get")
@click.argument("name")
@json_option
def get_corpus(name: str, as_json: bool) -> None:
    """Print the paths of a corpus's files or folders, after checking or downloading them.

    The folder that TAGWREN_DATA names comes first, then the cache, then the download.

    \b
    Example:
      tagwren data get ewt
    """
    with output.progress_bar() as progress:
        catalog.get(name, progress)
    corpus = catalog.describe(name)
    if as_json:
        output.print_json(corpus.to_json())
        return
    output.notice(f"{corpus.credit}; {corpus.licence}.")
    for path in dict.fromkeys(corpus.paths.values()):
        click.echo(path)
