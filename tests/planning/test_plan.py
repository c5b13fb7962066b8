"""The planner's choices, on recorded latencies small enough to check by hand, and end to end."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from pypdf import PdfReader

import tagwren
from support import cli, cli_json
from tagwren.io import TagwrenError
from tagwren.planning.options import Limits
from tagwren.planning.plan import make_plan
from tagwren.power.energy import Deadline
from tagwren.power.figure import Figure
from tagwren.power.profile import Latency, Profile, Step
from tagwren.power.profile_file import load_profile, write_profile
from tagwren.sim.job import JobText
from tagwren.tagging.manifest import Entry, Manifest, read_models

# Each model's dev score, and its seconds for 200 words at 100 MHz.
MODELS = {"tiny": (0.80, 0.1), "middle": (0.90, 0.4), "large": (0.95, 2.0)}
TEXT = [["word"] * 200]


def measured(value):
    return Figure(value, "measured")


def planned(deadline, *, powers=((1.0, 0.5), (3.0, 0.5)), models=MODELS, text=TEXT, **limits):
    """`powers` are the busy and idle watts at 100 and 200 MHz."""
    entries = tuple(
        Entry(name, Path(name), "task", "accuracy", "nb", "packed", 1, 1, name, score)
        for name, (score, _) in models.items()
    )
    steps = [Step(100 * n, *map(measured, watts)) for n, watts in enumerate(powers, 1)]
    latencies = [
        Latency(name, name, step.mhz, 200, measured(seconds * 100 / step.mhz))
        for name, (_, seconds) in MODELS.items()
        for step in steps
    ]
    profile = Profile("bench", "board", tuple(steps), None, tuple(latencies))
    return make_plan(
        Manifest(entries), profile, JobText(text), Limits(Deadline(deadline, deadline), **limits)
    )


@pytest.mark.parametrize(
    ("deadline", "limits", "model", "mhz"),
    [
        (3.0, {}, "large", 100),
        (1.5, {}, "large", 200),
        (1.0, {}, "large", 200),
        (0.99, {}, "middle", 100),
        (1.5, {"max_energy": 0.5}, "middle", 100),
        (0.3, {"max_energy": 0.5}, "tiny", 100),
        (3.0, {"min_score": 0.9}, "middle", 100),
        (3.0, {"min_score": 0.5}, "tiny", 100),
    ],
)
def test_the_choice(deadline, limits, model, mhz):
    choice = planned(deadline, **limits).choice
    assert (choice.model, choice.mhz) == (model, mhz)


def test_the_figures():
    choice = planned(1.5).choice
    assert (choice.seconds, choice.job_energy_j, choice.period_energy_j) == (1.0, 3.0, 3.25)
    assert choice.min_mhz == pytest.approx(200 / 1.5)
    assert choice.period_energy_source == "measured"


def test_running_fast_and_then_sleeping_can_win():
    assert planned(3.0, powers=((1.0, 0.01), (1.5, 0.01))).choice.mhz == 200


def test_idling_can_outweigh_a_cheaper_job():
    assert planned(3.0, powers=((1.0, 0.1), (1.5, 0.5))).choice.mhz == 100


def test_equal_scores_go_to_the_cheaper_model():
    assert planned(3.0, models={"large": (0.9, 0), "tiny": (0.9, 0)}).choice.model == "tiny"


@pytest.mark.parametrize(
    ("deadline", "limits", "message"),
    [
        (0.01, {}, "tiny at 200 MHz, which takes 50 ms against a deadline of 10 ms"),
        (3.0, {"max_energy": 0.05}, "tiny at 100 MHz, which uses 100 mJ a job against"),
        (3.0, {"min_score": 0.99}, "large at 100 MHz, which scores 0.9500 against"),
        (0.9, {"min_score": 0.95}, "large at 200 MHz, which takes 1 s"),
    ],
)
def test_the_nearest_miss(deadline, limits, message):
    result = planned(deadline, **limits)
    assert result.choice is None and message in result.why


def test_a_latency_scaled_to_other_words_is_assumed():
    choice = planned(3.0, text=[["word"] * 50]).choice
    assert (choice.seconds, choice.latency_source) == (0.5, "assumed")


def test_models_without_a_score_or_a_latency():
    models = {"large": (None, 0), "tiny": (0.8, 0), "unmeasured": (0.99, 0)}
    result = planned(3.0, models=models)
    assert result.choice.model == "tiny" and list(result.left_out) == ["unmeasured"]
    assert planned(3.0, models={"large": (None, 0)}, min_score=0.1).choice is None
    with pytest.raises(TagwrenError, match="no latency for unmeasured"):
        planned(3.0, models={"unmeasured": (0.99, 0)})


def test_the_command_agrees_with_simulate(folder, tmp_path):
    result = cli_json("plan", folder, "--deadline", "1.5s", "--plot", tmp_path / "plan.png")
    best = max(read_models(folder).models, key=lambda entry: entry.dev_score)
    [step] = (s for s in cli_json("simulate", best.path)["steps"] if s["mhz"] == result["mhz"])
    assert (result["model"], result["score"], result["rest"]) == (
        best.name,
        best.dev_score,
        "standby",
    )
    assert result["seconds"] == pytest.approx(step["mean_seconds"], rel=1e-12)
    assert result["worst_seconds"] == step["worst_seconds"] > step["mean_seconds"]
    assert result["job_energy_j"] == pytest.approx(step["mean_job_energy_j"], rel=1e-12)
    assert len(result["options"]) == 12 and (tmp_path / "plan.png").exists()
    shown = cli("plan", folder, "--deadline", "1.5s", "--all", "--min-score", "1%").stdout
    assert "Use nb-30 at" in shown and shown.count(" yes") == 12


def test_a_saved_pdf_has_no_title_and_the_table_comes_as_latex(folder, tmp_path):
    named = shutil.copytree(folder, tmp_path / "named")
    (named / "nb-30.twm").rename(named / "a_b & 50% $x$.twm")
    files = ["--plot", tmp_path / "plan.pdf", "--latex", tmp_path / "plan.tex"]
    cli("plan", named, "--deadline", "1.5s", "--passages", 2, *files)
    text = PdfReader(tmp_path / "plan.pdf").pages[0].extract_text()
    assert "words within" not in text and "Clock, MHz" in text and "simulated time" in text
    head, *rows = (line for line in (tmp_path / "plan.tex").read_text().splitlines() if "&" in line)
    assert r"a\_b \& 50\% \$x\$" in rows[1]
    assert [row.count(" & ") for row in rows] == [head.count(" & ")] * 2


def test_from_python_the_rows_go_into_pandas(folder):
    result = tagwren.plan(folder, deadline="20ms", period=10, margin="10%", passages=3)
    typed = ["--deadline", "20ms", "--period", "10s", "--margin", "10%", "--passages", 3]
    assert (
        pd.DataFrame(result.rows).to_dict("records") == cli_json("plan", folder, *typed)["options"]
    )
    assert result.choice in result.rows
    public = {name for name in dir(result) if not name.startswith("_")}
    assert public == {"rows", "choice", "why", "doubts", "caveats"}
    assert tagwren.plan(folder, [["a", "b"]], deadline=1e-9, words=2).choice is None
    with pytest.raises(TagwrenError, match="margin: it can be at most 1"):
        tagwren.plan(folder, deadline=1, margin=10)


def test_a_period_shorter_than_the_deadline_is_refused(folder):
    result = cli("plan", folder, "--deadline", "1s", "--period", "20ms", status=2)
    assert "period of 20 ms is shorter than the deadline of 1 s" in result.stderr


def test_a_plot_is_never_written_under_another_formats_name(folder, tmp_path):
    result = cli("plan", folder, "--deadline", "1s", "--plot", tmp_path / "plan.jpg", status=2)
    assert ".png, .svg or .pdf" in result.stderr


def test_nothing_fits(folder):
    result = cli("plan", folder, "--deadline", "1us", "--json", status=1)
    assert "nearest miss is nb-30 at 520 MHz" in result.stderr
    report = json.loads(result.stdout)
    assert report["model"] is None and report["nearest_miss"]["mhz"] == 520
    assert (
        "write 0.9 or 90%" in cli("plan", folder, "--deadline=1", "--min-score=90", status=2).stderr
    )


def test_a_model_too_big_for_the_board_is_left_out(folder, tmp_path):
    board = load_profile("microbit")
    core = replace(board.core, flash_bytes=read_models(folder).models[0].bytes)
    write_profile(replace(board, core=core), tmp_path / "small.toml")
    result = cli_json("plan", folder, "--deadline", "2s", "--profile", tmp_path / "small.toml")
    assert result["model"] == "nb-30" and "of flash" in result["left_out"]["nb-600"]
