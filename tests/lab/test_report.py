"""What a run leaves for its reader: the table, the profile, the plots and the page."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader

from support import ROOT, cli, cli_json, program
from support.bench import QUICK, quick_run, read_csv, unlike_the_profile
from tagwren.io import Output
from tagwren.power.battery import Battery
from tagwren.power.profile_file import load_profile
from tagwren_lab.bench.session import simulated_bench
from tagwren_lab.measuring import rehearse
from tagwren_lab.report.page import write_report
from tagwren_lab.runs.harness import take_points
from tagwren_lab.runs.results.collect import read_results
from tagwren_lab.runs.results.folder import RunFolder

AWKWARD = "=1+<b>$x_$ & é"
STORED = ROOT / "tests/stored/run-v1"


@pytest.fixture(scope="module")
def results(tmp_path_factory, models, dense):
    """On a bench unlike the board's profile, with a model whose name could pass for code."""
    folder = tmp_path_factory.mktemp("run")
    shutil.copy(dense, folder / f"{AWKWARD}.twm")
    shutil.copy(dense.with_name("manifest.json"), folder)
    run = quick_run(
        [models, folder / f"{AWKWARD}.twm"], deadlines=(0.1, 1.0), battery=Battery(5000, 3, 0.5)
    )
    with simulated_bench(run, unlike_the_profile()) as bench:
        take_points(bench.run, folder / "first", bench.clock)
    return write_report(folder / "first")


@pytest.fixture(scope="module")
def second(tmp_path_factory, models):
    return rehearse(quick_run(models), tmp_path_factory.mktemp("run") / "second")


def test_the_table_has_a_row_a_point_and_says_where_each_came_from(results):
    rows = read_csv(results.table)
    assert len(rows) == 3 * 2 * 2
    assert {(row["source"], row["rail"]) for row in rows} == {("simulated", "core")}
    assert {row["met"] for row in rows} == {"true", "false"}
    assert f"'{AWKWARD}" in {row["model"] for row in rows}
    for row in rows:
        latency, deadline = float(row["latency_s"]), float(row["deadline_s"])
        busy, idle = float(row["busy_power_w"]), float(row["idle_power_w"])
        job, period = float(row["job_energy_j"]), float(row["period_energy_j"])
        assert row["met"] == str(float(row["cold_latency_s"]) <= deadline).lower()
        assert job == pytest.approx(busy * latency, rel=1e-4)
        assert period == pytest.approx(job + idle * max(0, deadline - latency), rel=1e-4)
        assert 0 < float(row["job_uncertainty_j"]) < 0.01 * job
        assert 0 < float(row["period_uncertainty_j"]) < 0.01 * period


def test_the_raw_readings_give_the_figures_again(results):
    row = next(row for row in results.rows if row.method == "batch")
    watts = []
    for window in results.measurement(row).windows:
        with np.load(results.folder / window.raw) as raw:
            settings, drop = json.loads(raw["settings"].item()), raw["readings"].astype(float)
        watts.append(np.mean((row.volts - drop) * drop / results.setup.wiring.shunt_ohms))
    assert np.mean(watts) == pytest.approx(row.busy_power_w, rel=1e-6)
    assert (settings["meter"], settings["range"]) == (results.setup.meter, 0.1)


def test_the_order_of_points_is_shuffled(results):
    taken = [(one.model, one.mhz) for one in RunFolder(results.folder).measurements]
    listed = [(row.model, row.mhz) for row in results.rows]
    assert list(dict.fromkeys(taken)) != list(dict.fromkeys(listed))


def test_the_profile_holds_the_benchs_power_and_plan_and_simulate_use_it(results, models, packed):
    fitted, truth = load_profile(results.profile), unlike_the_profile()
    for step in fitted.steps:
        for power in ("busy_power_w", "idle_power_w"):
            found, true = getattr(step, power), getattr(truth.step(step.mhz), power)
            assert found.source == "simulated"
            assert abs(found.value - true.value) <= 1.5 * found.uncertainty < 0.01 * true.value
    plan = cli_json("plan", models, "--deadline", "1s", "--profile", results.profile)
    true_watts = truth.step(plan["mhz"]).busy_power_w.value
    assert plan["job_energy_j"] == pytest.approx(true_watts * plan["seconds"], rel=0.01)
    step = cli_json("simulate", packed, "--profile", results.profile)["steps"][-1]
    true_watts = truth.step(520).busy_power_w.value
    assert step["job_energy_j"] == pytest.approx(true_watts * step["seconds"], rel=0.01)


def test_for_a_board_that_cannot_be_simulated_plan_uses_the_latencies(results, models, tmp_path):
    folder = shutil.copytree(results.folder, tmp_path / "run")
    (folder / "board.toml").unlink()
    profile = write_report(folder).profile
    plan = cli_json("plan", models, "--deadline", "1s", "--words", "60", "--profile", profile)
    row = next(r for r in results.by_step() if (r.model, r.mhz) == (plan["model"], plan["mhz"]))
    assert plan["seconds"] == pytest.approx(row.latency_s, rel=1e-5)


def test_the_recommendation_is_the_best_model_in_time_at_its_cheapest_step(results):
    best = results.recommendation
    in_time = [row for row in results.rows if row.met and row.deadline_s == 0.1]
    assert best in in_time
    assert best.score == max(row.score for row in in_time)
    assert best.period_energy_j == min(r.period_energy_j for r in in_time if r.score == best.score)


def test_each_plot_is_also_a_pdf_and_a_csv(results):
    names = {
        "power-frequency",
        "energy-deadline",
        "energy-deadline-steps",
        "accuracy-energy",
        "trace",
    }
    assert {path.stem for path in results.folder.glob("plots/*")} == names
    for name in names:
        text = PdfReader(results.folder / f"plots/{name}.pdf").pages[0].extract_text()
        assert "simulated, core rail" in text and "(simulated" not in text, "a note, but no title"
        rows = read_csv(results.folder / f"plots/{name}.csv")
        assert "simulated" in {row["source"] for row in rows}
        assert {row["rail"] for row in rows} == {"core"}


def test_the_pages_read_in_a_browser_at_phone_width(results, second, tmp_path):
    compared = cli_json("report", results.folder, second.folder, "-o", tmp_path)["report"]
    best = results.recommendation
    watts = (best.period_energy_j / best.deadline_s + best.idle_power_w) / 2
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 740})
        fetched, texts = [], []
        page.on("request", lambda request: fetched.append(request.url))
        for path, plots in ((results.report, 5), (compared, 2)):
            page.goto(f"file://{path}", timeout=120_000)
            page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == plots
            assert page.locator("b").count() == 0
            texts.append((page.inner_text(".lead"), page.inner_text("main")))
        browser.close()
    assert all(url.startswith(("file:", "data:")) for url in fetched)
    lead, text = texts[0]
    assert f"{best.model} at {best.mhz:g}" in lead
    assert "simulated, core rail" in lead
    assert f"lasts {5 * 3 * 3600 / watts / 86400:.1f} days" in text
    for expected in (AWKWARD, "Uncertainty budget", "simulator's prediction", "caches were warm"):
        assert expected in text


def test_two_runs_are_compared_point_by_point(results, second, tmp_path):
    found = cli_json("report", second.folder, results.folder, "-o", tmp_path)
    assert found["runs"] == ["second", "first"]
    assert len(found["differences"]) == len(read_csv(tmp_path / "comparison.csv")) == 4
    assert all(one["significant"] and one["difference_j"] > 0 for one in found["differences"])

    twin = shutil.copytree(second.folder, tmp_path / "copy/second")
    found = cli_json("report", second.folder, twin, "-o", tmp_path)
    assert len(set(found["runs"])) == 2
    assert not any(one["significant"] for one in found["differences"])


@pytest.mark.usefixtures("blank_plots")
def test_a_shunt_that_two_runs_share_cancels_in_their_difference(packed, tmp_path):
    def measure(name, more_power, seed=0):
        run = quick_run(packed, steps=[520], method=replace(QUICK, seed=seed))
        run = replace(run, wiring=replace(run.wiring, shunt_tolerance=0.05, volts_tolerance=0.02))
        steps = [
            replace(s, busy_power_w=s.busy_power_w.times(more_power)) for s in run.profile.steps
        ]
        return rehearse(
            replace(run, profile=replace(run.profile, steps=tuple(steps))), tmp_path / name
        )

    def difference(*arguments):
        return cli_json("report", before.folder, *arguments, "-o", tmp_path)["differences"][0]

    before, after = measure("before", 1.0), measure("after", 1.01)
    found = difference(after.folder)
    assert found["significant"] and found["shared"] == "shunt supply meter board"
    assert abs(found["difference_j"] - 0.01 * 0.4 * found["latency_s"]) < found["uncertainty_j"]
    assert found["uncertainty_j"] < 0.002 * found["job_energy_j"]
    assert not difference(after.folder, "--independent")["significant"]
    other_bench = difference(measure("elsewhere", 1.0, seed=1).folder)
    assert not other_bench["shared"] and not other_bench["significant"]


def test_the_same_seed_gives_the_same_bytes(second, models, tmp_path):
    rehearse(quick_run(models), tmp_path)
    files = [path for path in second.folder.rglob("*") if path.is_file()]
    assert len(files) > 40
    for path in files:
        assert (tmp_path / path.relative_to(second.folder)).read_bytes() == path.read_bytes(), path


def test_when_nothing_is_in_time_the_report_names_the_nearest_miss(packed, tmp_path):
    shutil.copy(packed, tmp_path / "unscored.twm")
    run = quick_run(tmp_path / "unscored.twm", deadlines=[1e-6])
    results = rehearse(replace(run, steps=(520.0,)), tmp_path / "out")
    assert results.recommendation is None
    assert "The nearest is unscored at 520" in results.report.read_text(encoding="utf-8")


@pytest.mark.usefixtures("blank_plots")
@pytest.mark.parametrize(("edited", "left"), [(".csv", [".csv", ".pdf"]), (".pdf", [".pdf"])])
def test_a_report_removes_its_own_plots_and_tables_that_no_longer_hold(
    second, tmp_path, edited, left
):
    folder = shutil.copytree(second.folder, tmp_path / "run")
    (folder / f"plots/energy-deadline-steps{edited}").write_text("%PDF-1.5 mine")
    for path in (folder / "run.json", *folder.glob("points/*")):
        record = json.loads(path.read_text(encoding="utf-8"))
        path.write_text(json.dumps(record | {"deadlines": [1e-6]}), encoding="utf-8")
    assert write_report(folder).recommendation is None
    kept = sorted(path.name for path in folder.glob("plots/energy-*"))
    assert kept == [f"energy-deadline-steps{suffix}" for suffix in left]
    assert not (folder / "tables/battery.tex").exists() and (folder / "tables/budget.tex").exists()


def test_a_run_forced_over_another_leaves_none_of_its_figures(second, packed, tmp_path):
    folder = shutil.copytree(second.folder, tmp_path / "run")
    run = quick_run(packed, steps=[104])
    with simulated_bench(run, unlike_the_profile()) as bench:
        results = take_points(bench.run, Output(folder, force=True), bench.clock)
    assert not results.profile.exists() and not results.report.exists()


def test_a_forced_run_keeps_the_profile_that_it_reads(second, tmp_path):
    folder = shutil.copytree(second.folder, tmp_path / "run")
    RunFolder(Output(folder, force=True)).start(second.setup, load_profile(folder / "profile.toml"))
    assert (folder / "profile.toml").exists() and not (folder / "report.html").exists()


def test_the_stored_run_still_reports_even_without_its_raw_readings(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "run")
    expected = read_csv(folder / "results.csv")
    assert len(RunFolder(folder).read_raw(next(folder.glob("raw/*")).name)) > 50
    shutil.rmtree(folder / "raw")
    points = cli_json("report", folder)["points"]
    assert len(points) == len(expected) > 0
    for point, row in zip(points, expected, strict=True):
        assert set(row) <= set(point)
        for key in ("mhz", "job_energy_j", "period_energy_j", "job_uncertainty_j"):
            assert point[key] == pytest.approx(float(row[key]), rel=1e-6)


@pytest.mark.parametrize("file", ["run.json", "points/0001.json"])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace('"version": 1', '"version": 3'), "Upgrade Tagwren"),
        (lambda text: text.replace('"deadlines": [', '"deadlines": ["soon", '), "is damaged"),
        (lambda text: "[]", "is damaged"),
        (lambda text: text[:100], "JSON"),
    ],
)
def test_a_damaged_or_newer_run_is_refused(file, damage, message, tmp_path):
    path = shutil.copytree(STORED, tmp_path / "run") / file
    path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    error = cli("report", tmp_path / "run", status=1).stderr
    assert message in error
    assert path.name in error


def test_a_folder_with_no_run_is_refused(tmp_path):
    assert "holds no run" in cli("report", tmp_path, status=1).stderr
    assert read_results(STORED).rows
