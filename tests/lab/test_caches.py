"""Cold and warm caches, many passages, and the runs that began before either."""

import shutil

import pandas as pd
import pytest

import tagwren
import tagwren_lab
from support import ROOT, cli, cli_json
from support.bench import read_csv
from tagwren_lab.runs.results.collect import read_results

STORED = ROOT / "tests/stored"
MODEL = "penn/maxent-8KB"
ONE_STEP = {"sim": True, "models": MODEL, "steps": [520], "meter": "34401A", "words": 50}


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "text.txt"
    easy, hard = "It is in the box .\n\n", "Zxqwv unheardofly Qqq77 antidisestablishing xylem\n\n"
    path.write_text(easy * 40 + hard * 20 + easy * 60 + (easy + hard) * 10)
    return path


@pytest.fixture(scope="module")
def cold(tmp_path_factory, text):
    out = tmp_path_factory.mktemp("cold")
    return tagwren_lab.measure(out=out, text=text, passages=3, deadlines=["20ms"], **ONE_STEP)


def test_by_default_every_passage_runs_from_cold_caches(cold, text):
    [row] = pd.DataFrame(cold.rows).itertuples()
    expected = tagwren.simulate(MODEL, text, words=50, passages=3).rows[-1]
    assert (row.caches, row.passages) == ("cold", 3)
    # The firmware's code lies otherwise than the simulator's, which shows in so short a job.
    assert row.latency_s == pytest.approx(expected.mean_seconds, rel=0.05)
    assert row.worst_latency_s == pytest.approx(expected.worst_seconds, rel=0.05)
    assert row.job_energy_j == pytest.approx(0.4 * row.latency_s, rel=0.005)
    windows = read_results(cold.table.parent).measurement(cold.rows[0]).windows
    assert {window.passage for window in windows} == {0, 1, 2}


def test_the_spread_between_texts_is_kept_out_of_the_meters_interval(cold):
    [row] = cold.rows
    assert row.text_spread > 0.05 > 0.005 > row.job_uncertainty_j / row.job_energy_j
    assert f"±{row.text_spread:.1%}" in cold.report.read_text(encoding="utf-8")
    assert (
        rf"$\pm${100 * row.text_spread:.1f}\%"
        in (cold.table.parent / "tables/spread.tex").read_text()
    )


def test_a_warm_run_is_in_time_only_if_its_cold_worst_and_the_margin_are(cold, text, tmp_path):
    deadlines = [share * cold.rows[0].worst_latency_s for share in (1.08, 1.12)]
    options = {"text": text, "passages": 3, "deadlines": deadlines, "caches": "warm"}
    tight, loose = tagwren_lab.measure(out=tmp_path, margin="10%", **options, **ONE_STEP).rows
    assert tight.caches == "warm" and tight.latency_s < 0.85 * cold.rows[0].latency_s
    assert (tight.met, loose.met) == (False, True)


def test_a_finished_run_takes_a_new_period_and_margin_without_measuring(cold, text, tmp_path):
    out = shutil.copytree(cold.table.parent, tmp_path / "run")
    options = {"text": text, "deadlines": ["20ms"], "period": "1min", "margin": "10%"}
    [row] = tagwren_lab.measure(out=out, **options, **ONE_STEP).rows
    assert (row.period_s, row.job_energy_j) == (60, cold.rows[0].job_energy_j)
    assert row.period_energy_j == pytest.approx(60 * row.rest_power_w, rel=0.02)
    with pytest.raises(tagwren.TagwrenError, match=r"period of 10 ms is shorter"):
        tagwren_lab.measure(out=out, **options | {"period": "10ms"}, **ONE_STEP)


def test_python_gets_only_what_the_manual_lists_and_a_choice_by_its_deadline(cold):
    public = {name for name in dir(cold) if not name.startswith("_")}
    assert public == {"rows", "recommendation", "best", "caveats", "table", "profile", "report"}
    assert cold.best("20ms") == cold.best(0.02) == cold.recommendation == cold.rows[0]
    with pytest.raises(tagwren.TagwrenError, match=r"no deadline of 1 s. Give one of 0.02"):
        cold.best(1)


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"seed": -1}, "seed must be from 0"),
        ({"words": 2.5}, "words must be a whole number"),
        ({"steps": 100}, "no step of 100 MHz"),
        ({"steps": "100"}, "no step of 100 MHz"),
    ],
)
def test_a_wrong_argument_is_named(wrong, said, tmp_path):
    with pytest.raises(tagwren.TagwrenError, match=said):
        tagwren_lab.measure(out=tmp_path, **ONE_STEP | wrong)


def test_a_short_job_is_visible_in_its_trace(packed, tmp_path):
    options = ["--sim", "--models", packed, "--steps", 104, "--passages", 1, "--words", 60]
    [row, *_] = cli_json("measure", *options, "-o", tmp_path)["points"]
    watts = [float(cells["power_w"]) for cells in read_csv(tmp_path / "plots/trace.csv")]
    busy = [value > (row["busy_power_w"] + row["idle_power_w"]) / 2 for value in watts]
    assert row["latency_s"] < 0.001 and sum(busy) > 20 and 0.25 < sum(busy) / len(busy) < 0.45


def test_a_folder_that_the_first_release_began_is_finished_as_it_was_begun(tmp_path):
    out = shutil.copytree(STORED / "half-run-v1", tmp_path / "run")
    kept = (out / "points/0001.json").read_bytes()
    options = ["--sim", "--models", STORED / "models-v1/maxent-3KB.twm", "--steps", "104,520"]
    options += ["--deadlines", "1.5s", "-o", out]
    assert (
        "caches: warm then, cold now"
        in cli("measure", *options, "--caches", "cold", status=1).stderr
    )
    slow, fast = cli_json("measure", *options)["points"]
    assert {(row["caches"], row["rest"], row["passages"]) for row in (slow, fast)} == {
        ("warm", "idle", 1)
    }
    assert slow["latency_s"] == pytest.approx(5 * fast["latency_s"], rel=0.005)
    assert (out / "points/0001.json").read_bytes() == kept


def test_only_boards_that_can_be_simulated_are_offered():
    assert "[pxa270|microbit|pico|nucleo-f411re]" in cli("measure", "--help").stdout
    result = cli("measure", "--sim", "--models", MODEL, "--board", "avr", "--dry-run", status=2)
    assert "'avr' is not one of pxa270, microbit, pico" in result.stderr


def test_a_run_of_ready_models_resumes_after_their_folder_has_grown(tmp_path):
    options = ONE_STEP | {"out": tmp_path, "passages": 1, "deadlines": ["20ms"]}
    begun = tagwren_lab.measure(**options | {"models": "upos/maxent-8KB"})
    assert tagwren_lab.measure(**options | {"models": "upos"}).rows == begun.rows
