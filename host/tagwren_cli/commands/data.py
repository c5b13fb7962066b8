import click

from tagwren.corpus import catalog
from tagwren_cli import output
from tagwren_cli.options import json_option


@click.group("data")
def command() -> None:
    """List and download public corpora.

    Any command that reads a corpus takes a name like ewt:train in place of a file.

    \b
    Example:
      tagwren data get ewt
    """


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
