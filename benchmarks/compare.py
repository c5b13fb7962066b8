"""`make bench`: Tagwren against python-crfsuite, NLTK and emlearn. Writes docs/benchmarks.md."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
from comparison import on_host, on_xscale, page, peers, plot, training
from comparison.results import Result

import tagwren
from tagwren.io import TagwrenError, write_bytes
from tagwren.io.plotting import save_plot
from tagwren.tagging.manifest import read_models
from tagwren.tagging.scoring import score

DOCS = Path(__file__).resolve().parents[1] / "docs"
LEARNERS = ("cascade", "maxent", "crf", "nb")
ON_EACH_CORE = {
    "penn/cascade-64KB": "ewt:test",
    "penn/maxent-64KB": "ewt:test",
    "snips/cascade-32KB": "snips:test",
    "snips/crf-32KB": "snips:test",
}
PEERS = {
    "python-crfsuite": (peers.train_crfsuite, peers.load_crfsuite),
    "NLTK": (peers.train_nltk, peers.load_nltk),
}


def compare(models: str, out: Path, fresh: bool, growth: bool) -> None:
    entries = sorted(read_models(models).models, key=lambda e: LEARNERS.index(e.learner))
    train, test = training.ewt("train"), training.ewt("test")
    tokens, gold = [list(s.tokens) for s in test], [s.labels for s in test]
    results, costs = [], {}
    systems: dict[str, peers.TagMany] = {}

    click.echo("Training Tagwren.", err=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "model.twm")
        cascade = partial(training.train_tagwren, learner="cascade")
        costs["Tagwren `cascade`, 64 KB"] = training.train_apart(cascade, scratch)
        once = costs["Tagwren `maxent`, 64 KB"] = training.train_apart(
            training.train_tagwren, scratch
        )
        growth_section = page.kept_growth_section(out / "benchmarks.md")
        if growth:
            click.echo("Training Tagwren on ten times the corpus.", err=True)
            tenfold = training.train_apart(training.train_tagwren, scratch, copies=10)
            growth_section = page.growth_section(once, tenfold)

    for name, (trainer, loader) in PEERS.items():
        click.echo(f"Training {name}, unless it is cached.", err=True)
        path, costs[name] = training.cached_peer(name.lower(), trainer, fresh=fresh)
        systems[name] = loader(path)
        accuracy = score(gold, systems[name](tokens)).accuracy
        results.append(Result(name, "host", accuracy, path.stat().st_size))

    click.echo("Simulating the XScale.", err=True)
    for entry in entries:
        tagger, family = (
            tagwren.load(entry.path),
            "dense" if entry.layout == "dense" else entry.learner,
        )
        results.append(on_xscale.measure_tagger(entry.name, family, tagger, test))
        systems[entry.name] = tagger.tag_many
    kernels = on_xscale.compare_kernels(train, test)

    click.echo("Timing the host.", err=True)
    speeds = on_host.tokens_per_second(systems, tokens)
    results = [replace(result, tokens_per_second=speeds[result.name]) for result in results]

    emlearn = [result for result in kernels if result.family == "emlearn"]
    save_plot(plot.frontier(results + emlearn), out / "images" / "frontier.png")
    text = page.render(
        peers=results[: len(PEERS)],
        models=results[len(PEERS) :],
        training=costs,
        kernels=kernels,
        cores={name: on_xscale.on_each_core(name, text) for name, text in ON_EACH_CORE.items()},
        growth=growth_section,
    )
    write_bytes(out / "benchmarks.md", text.encode())
    click.echo(text)


@click.command(help=__doc__)
@click.option("--models", default="penn", show_default=True, help="A folder of XPOS models.")
@click.option(
    "-o", "--out", type=click.Path(path_type=Path), default=DOCS, help="In place of docs/."
)
@click.option("--fresh", is_flag=True, help="Train the peers again, though they are cached.")
@click.option("--growth", is_flag=True, help="Also train on ten times the corpus, which is slow.")
def main(models: str, out: Path, fresh: bool, growth: bool) -> None:
    try:
        compare(models, out, fresh, growth)
    except TagwrenError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    main()
