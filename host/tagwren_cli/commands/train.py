from typing import Any

import click

from tagwren.io import Output
from tagwren.io.output import OutputIsInputError
from tagwren.tagging.loading import MODEL_FILE
from tagwren.tagging.scoring import METRIC_NAMES
from tagwren_cli.command_options import command_options
from tagwren_cli.command_output import command_facts, draw_trade_off
from tagwren_cli.job_options import board_options
from tagwren_cli.model_facts import facts_of, json_of
from tagwren_cli.options import COUNT, SIZE, json_option
from tagwren_cli.output import print_facts, print_json, progress_bar
from tagwren_cli.output_options import OUT_FILE, OUT_PLOT, writes
from tagwren_cli.training_options import read_request, training_options


@click.command("train")
@click.option(
    "-o", "--out", type=OUT_FILE, required=True, metavar="M.twm", help="The model to write."
)
@click.option(
    "--features", type=COUNT, metavar="K", help="Keep the best K features.  [default for nb: 11000]"
)
@click.option(
    "--budget",
    type=SIZE,
    help="The most that the whole file may take.  "
    "[default: 64KB for cascade or --intents, else 256KB]",
)
@training_options
@command_options
@click.option("--plot", type=OUT_PLOT, help="With --intents: draw what each threshold rejects.")
@board_options
@json_option
@writes
def command(
    out: Output,
    features: int | None,
    budget: int | None,
    plot: Output | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Train one model on labelled text, or on a labelling project.

    \b
    Example:
      tagwren train ewt:train --dev ewt:dev --label xpos --learner maxent --budget 32KB -o m.twm
      tagwren train ewt:train --label xpos --learner cascade --cycles 900 --ram 1KB -o m.twm
      tagwren train few.conllu --unlabelled mail.txt --budget 32KB -o m.twm
      tagwren train templates/ --intents --list room=rooms.txt --budget 16KB -o m.twm
    """
    if plot and not given["intents"]:
        raise click.UsageError("--plot is for a model with intents. Give --intents too.")
    if features and budget:
        raise click.UsageError("Give --features or --budget, not both.")
    try:
        out.check(MODEL_FILE)
    except OutputIsInputError as error:
        raise click.UsageError(str(error)) from error
    from tagwren.learn.training import train

    if plot:
        from tagwren.io.plotting import PLOT_FILE

        plot.check(PLOT_FILE)
    sentences, options = read_request(**given)
    with progress_bar() as progress:
        trained = train(sentences, features=features, budget=budget, progress=progress, **options)
    out.write(trained.tagger.data, MODEL_FILE)
    if plot:
        draw_trade_off(trained.trade_off, trained.tagger, "the dev data", plot)

    if as_json:
        scores = {"metric": trained.metric, "dev_score": trained.dev_score, "source": "measured"}
        scores |= {
            "float_dev_score": trained.float_score,
            "quantising_cost": trained.quantising_cost,
        }
        extra = {"clipped_weights": trained.clipped, "settings": trained.settings}
        print_json({"model": str(out)} | json_of(trained.tagger) | scores | extra)
        return
    facts = [("Model", str(out)), *facts_of(trained.tagger)]
    if helper := trained.settings.get("helper"):
        count = trained.settings["model_labelled"]
        facts += [("Helper", f"{helper}, which added {count:,} model-labelled sentences")]
    if "dev" in trained.settings:
        dev = command_facts(trained.settings["dev"])
        facts += [(f"Dev {name[0].lower()}{name[1:]}", f"{text} (measured)") for name, text in dev]
    elif trained.dev_score is not None:
        facts += [(f"Dev {METRIC_NAMES[trained.metric]}", f"{trained.dev_score:.2%} (measured)")]
    if trained.quantising_cost is not None:
        cost = 100 * trained.quantising_cost
        change = f"cost {cost:.2f}" if cost >= 0 else f"gained {-cost:.2f}"
        facts += [("Quantising", f"{change} points, and clipped {trained.clipped} weights")]
    if cycles := trained.settings.get("simulated_cycles"):
        facts += [("Cycles", f"{cycles:,} a word on {trained.settings['board']} (simulated)")]
    print_facts(facts)
