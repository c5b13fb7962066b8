import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwren.export.c import check_name, generate, write_export
from tagwren.export.flags import GOALS, Goal, level
from tagwren.io import Output, check_writable, format_size
from tagwren.power.profile import board_names
from tagwren.tagging.loading import load
from tagwren_cli.options import PATH, Parsed, json_option
from tagwren_cli.output import notice, print_facts, print_json
from tagwren_cli.output_options import out_dir_option, writes
from tagwren_cli.policy_options import Chosen, chosen_policy, policy_option, was_given

if TYPE_CHECKING:
    from tagwren.sim.footprint import ExportSize

_DEFAULT_BOARD = "microbit"


@click.command()
@click.argument("model", type=PATH)
@click.option(
    "--to",
    type=click.Choice(["c"], case_sensitive=False),
    default="c",
    expose_value=False,
    help="The language.",
)
@policy_option("Write this policy, with its models from the folder MODEL.")
@out_dir_option
@click.option(
    "--name",
    type=Parsed("name", check_name),
    default="model",
    help="The model or policy is tagwren_NAME in C and CMake. A policy's default is tagger.",
)
@click.option(
    "--board",
    default=_DEFAULT_BOARD,
    help=f"Whose core the sizes are for: {', '.join(board_names())} or a profile's file. A "
    "policy's default is its own board.",
)
@click.option(
    "--optimise",
    type=click.Choice(GOALS, case_sensitive=False),
    help="Build the runtime for size (-Os, the default) or speed (-O2). A policy's default is the "
    "build that its times are for.",
)
@json_option
@writes
def command(
    model: Path,
    policy: Path | None,
    out: Output,
    name: str,
    board: str,
    optimise: Goal | None,
    as_json: bool,
) -> None:
    """Write a model and the runtime as C for your own firmware, and say what they take.

    MODEL may also be a policy, which is written with all its models.

    \b
    Examples:
      tagwren export penn/maxent-32KB --to c -o tagger
      tagwren export policy.json -o tagger
    """
    from tagwren.power.profile_file import load_profile
    from tagwren.sim.footprint import measure_footprint

    if chosen := chosen_policy(model, policy):
        named, sized_for = was_given("name") and name, was_given("board") and board
        _export_policy(chosen, out, named or None, sized_for or None, optimise, as_json)
        return
    tagger, core = load(model), load_profile(board).simulated_core()
    check_writable(out)
    optimise = optimise or "size"
    generated = generate(tagger, name, optimise)
    size = measure_footprint(generated, name, [tagger.info], core, optimise)  # Runs the self-test.
    files = write_export(generated, out)
    if as_json:
        totals = {"flash_bytes": size.flash_bytes, "ram_bytes": size.ram_bytes}
        print_json(totals | dataclasses.asdict(size) | {"files": list(map(str, files))})
        return
    flash = f"model {size.model_bytes:,} + runtime and tokeniser {size.code_bytes:,}"
    print_facts(_facts(size, files, out, size.flash_bytes, flash))


def _export_policy(
    chosen: Chosen,
    out: Output,
    name: str | None,
    board: str | None,
    optimise: Goal | None,
    as_json: bool,
) -> None:
    from tagwren.export.policy import DEFAULT_NAME, generate_policy, policy_files
    from tagwren.power.profile_file import load_profile
    from tagwren.sim.footprint import measure_footprint, simulated_goal
    from tagwren.sim.policy_call import PolicyCall

    policy, taggers, name = chosen.policy, chosen.taggers, name or DEFAULT_NAME
    profile = load_profile(board) if board else chosen.profile("--board")
    known = bool(board or profile.core)
    core = (profile if known else load_profile(_DEFAULT_BOARD)).simulated_core()
    check_writable(out)
    # A board that is not simulated runs Linux, and its agent is built for speed.
    timed = simulated_goal(core.cpu) if known else "speed"
    optimise = optimise or timed
    generated = generate_policy(policy, taggers, name, optimise)
    models = [tagger.info for tagger in taggers]
    size = measure_footprint(generated, name, models, core, optimise, policy_files())
    if (optimise, timed) == ("size", "speed"):
        notice(
            "Warning: the policy's times are for the faster build, so this one may miss "
            "deadlines. Export it with --optimise speed."
        )
    policy_bytes = PolicyCall(policy, core).flash_bytes
    flash_bytes = size.flash_bytes + policy_bytes
    if known and size.model_bytes > core.flash_bytes:
        notice(
            f"Warning: the models take {format_size(size.model_bytes)} together, and "
            f"{profile.name} has {format_size(core.flash_bytes)} of flash for a model. Unless "
            "your firmware has more, make the policy from a folder with fewer of them."
        )
    files = write_export(generated, out, policy_files())
    names = [model.name for model in policy.models]
    if as_json:
        totals = {"flash_bytes": flash_bytes, "ram_bytes": size.ram_bytes}
        own = {"policy_bytes": policy_bytes, "models": names, "files": list(map(str, files))}
        print_json(totals | dataclasses.asdict(size) | own)
        return
    flash = (
        f"models {size.model_bytes:,} + runtime and tokeniser {size.code_bytes:,} + policy's "
        f"call and table {policy_bytes:,}"
    )
    print_facts([("Models", ", ".join(names)), *_facts(size, files, out, flash_bytes, flash)])


def _facts(
    size: "ExportSize", files: tuple[Path, ...], out: Output, flash_bytes: int, flash: str
) -> list[tuple[str, str]]:
    ram = f"workspace {size.workspace_bytes:,} + stack in the self-test {size.stack_bytes:,}"
    other = next(goal for goal in GOALS if goal != size.optimise)
    other_bytes = size.code_bytes_by_optimise[other]
    counted = "this build" if size.simulated_optimise == size.optimise else f"--optimise {other}"
    return [
        ("Wrote", f"{len(files)} files in {out}; start from CMakeLists.txt"),
        ("Core", f"{size.cpu}, cross-compiled; the self-test passed there (simulated)"),
        ("Flags", " ".join(size.compiler_flags)),
        ("Flash", f"{flash_bytes:,} bytes: {flash}"),
        ("RAM", f"{size.ram_bytes:,} bytes: {ram}"),
        (f"For {other}", f"{other_bytes:,} bytes of code with --optimise {other} ({level(other)})"),
        ("Cycles", f"`simulate` and `plan` count those of {counted}"),
    ]
