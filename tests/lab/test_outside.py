"""A run with an outside recorder, and its recording as recorders really save it."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from support import cli, cli_json
from support.bench import QUICK, quick_run, read_csv, true_energies, unlike_the_profile
from tagwren.io import Output
from tagwren.power.profile_file import load_profile
from tagwren_lab.bench.session import recorded_bench, simulated_bench
from tagwren_lab.meters.connect import MeterAddress
from tagwren_lab.runs.harness import take_points
from tagwren_lab.runs.results.collect import read_results

pytestmark = pytest.mark.usefixtures("blank_plots")

TRUTH = unlike_the_profile()


def outside(run):
    wiring = replace(run.wiring, shunt_ohms=None, shunt_tolerance=0.0)
    return replace(run, meter=MeterAddress("external"), wiring=wiring)


def record(run, folder, file):
    with recorded_bench(run, TRUTH, Output(file)) as (wired, clock, _):
        return take_points(wired, folder, clock)


@pytest.fixture(scope="module")
def recorded(packed, tmp_path_factory):
    """A run of two points, and the rows of its recording."""
    home = tmp_path_factory.mktemp("outside")
    assert record(outside(quick_run(packed)), home / "run", home / "all.csv").awaiting == 2
    return home / "run", np.loadtxt(home / "all.csv", delimiter=",", skiprows=2)


@pytest.fixture
def folder(recorded, tmp_path):
    return shutil.copytree(recorded[0], tmp_path / "run")


@pytest.fixture
def rows(recorded):
    return recorded[1].copy()


def trace(folder, rows, *options, header="Time (s),Current (A),Marker", status=0):
    path = folder.parent / "recording.csv"
    formats = ["%.6f", *["%.7g"] * (rows.shape[1] - 1)]
    np.savetxt(path, rows, formats, ",", header=header, comments="")
    return cli("trace", path, "--run", folder, *options, status=status)


def energies(folder):
    return {row.mhz: row.job_energy_j for row in read_results(folder).rows}


def in_a_window(rows):
    """Rows in the second of a point's three windows, which show with its check as one pulse."""
    rises, falls = np.flatnonzero(np.diff(rows[:, 2])).reshape(-1, 2).T
    start = rises[np.argmax(falls - rises)]
    return slice(start + 1500, start + 1800)


@pytest.mark.parametrize("layout", ["packed", "dense"])
def test_it_gives_the_results_profile_and_report_that_a_meter_does(layout, request, tmp_path):
    rests = ("standby",) * (layout == "packed")
    run = quick_run(request.getfixturevalue(layout), deadlines=[0.7], rests=rests)
    run = replace(run, method=replace(QUICK, caches="cold"), profile=TRUTH)
    with simulated_bench(run, TRUTH) as bench:
        metered = take_points(bench.run, tmp_path / "meter", bench.clock).rows
        truths = [true_energies(bench, row) for row in metered]
    record(outside(run), tmp_path / "run", tmp_path / "recording.csv")
    found = cli_json("trace", tmp_path / "recording.csv", "--run", tmp_path / "run")
    assert found.keys() == cli_json("report", tmp_path / "meter").keys()
    assert found["source"] == "simulated"
    for row, other, (job, period) in zip(found["points"], metered, truths, strict=True):
        assert (row["rest"], row["met"], row["flags"]) == (other.rest, other.met, "")
        assert row["job_energy_j"] == pytest.approx(job, rel=0.005)
        assert abs(row["period_energy_j"] - period) < row["period_uncertainty_j"] < 0.03 * period
    assert found["points"][0]["method"] == {"packed": "batch", "dense": "periodic"}[layout]
    files = [
        {path.relative_to(home) for path in home.glob("[!rs]*/*")}
        for home in (tmp_path / "run", tmp_path / "meter")
    ]
    assert files[0] >= {path for path in files[1] if path.parts[0] != "points"}
    assert load_profile(tmp_path / "run").steps[0].busy_power_w.source == "simulated"


def test_a_power_profilers_export_on_a_clock_of_its_own_gives_the_same(folder, rows):
    trace(folder, rows)
    clean = energies(folder)
    shutil.rmtree(folder / "points")
    other = np.column_stack([1e3 * (77 + 1.004 * rows[:, 0]), 1e6 * rows[:, 1], 0 * rows[:, 2]])
    other = np.column_stack([other, rows[:, 2]])
    trace(folder, other, "--marker", "D1", header="Timestamp(ms),Current(uA),D0,D1")
    assert energies(folder) == pytest.approx(clean, rel=1e-4)
    assert "Power Profiler Kit II" in (folder / "report.html").read_text()
    assert {row["source"] for row in read_csv(folder / "results.csv")} == {"simulated"}


def test_points_that_a_recording_missed_are_run_again_and_the_others_kept(folder, rows, packed):
    said = trace(folder, rows[len(rows) // 4 :]).stderr
    assert "starts late or ends early" in said and "Still to measure: 1 of 2 points." in said
    first = energies(folder)
    again = folder.parent / "again.csv"
    assert record(outside(quick_run(packed)), folder, again).awaiting == 1
    assert len(again.read_text().splitlines()) < 0.6 * len(rows)
    cli("trace", again, "--run", folder)
    assert energies(folder).keys() == {104, 520} and energies(folder).items() > first.items()


def lose_samples(rows):
    return np.delete(rows, in_a_window(rows), axis=0)


def clip(rows):
    return np.column_stack([rows[:, 0], np.minimum(rows[:, 1], 0.25), rows[:, 2]])


def clip_under_a_spike(rows):
    rows = clip(rows)
    rows[3, 1] = 0.5
    return rows


def lose_the_marker(rows):
    rows[in_a_window(rows), 2] = 0
    return rows


@pytest.mark.parametrize(
    ("harm", "flag"),
    [
        (lose_samples, "gap in the recording"),
        (clip, "overload"),
        (clip_under_a_spike, "overload"),
        (lose_the_marker, "marker differs"),
    ],
)
def test_a_fault_costs_only_its_own_point_until_a_better_export(folder, rows, harm, flag):
    assert flag in trace(folder, harm(rows.copy())).stderr
    assert list(read_results(folder).failed.values()) == [flag] and len(energies(folder)) == 1
    trace(folder, rows)
    trace(folder, harm(rows))
    assert len(energies(folder)) == 2


@pytest.mark.parametrize(
    ("change", "header", "said"),
    [
        (lambda rows: rows[:, :2], "Time (s),Current (A)", "no marker channel"),
        (lambda rows: rows[::10], None, "Record at least 500 a second"),
        (lambda rows: rows * [1.2, 1, 1], None, "Check the unit of its times"),
        (lambda rows: rows * [1, -1, 1], None, "Swap the recorder's leads"),
        (lambda rows: rows * [1, 0, 1] + [0, 0.1, 0], None, "not seeing the board"),
        (lambda rows: rows * [1, 1, -1] + [0, 0, 1], None, "no whole point"),
        (
            lambda rows: np.column_stack([rows, np.full(len(rows), 3.3)]),
            "Time (s),Current (A),Marker,Voltage (V)",
            "shows 3.3 V",
        ),
    ],
    ids=["unmarked", "slow", "wrong times", "reversed", "another load", "inverted", "wrong volts"],
)
def test_a_recording_that_cannot_be_used_is_refused(folder, rows, change, header, said):
    options = {"header": header} if header else {}
    assert said in trace(folder, change(rows), status=1, **options).stderr
    assert not energies(folder)


def test_glitches_on_the_marker_lose_no_point(folder, rows):
    rows[::97, 2] = 0
    trace(folder, rows)
    assert len(energies(folder)) == 2


def test_a_recorded_voltage_corrects_the_runs(packed, tmp_path):
    run = outside(quick_run(packed, steps=[104]))
    record(
        replace(run, wiring=replace(run.wiring, volts=1.0)), tmp_path / "run", tmp_path / "a.csv"
    )
    rows = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=2)
    rows = np.column_stack([rows, np.full(len(rows), 0.97)])
    said = trace(tmp_path / "run", rows, header="Time (s),Current (A),Marker,Voltage (V)").stderr
    [row] = read_results(tmp_path / "run").rows
    assert "recorded 0.97 V is used" in said
    assert row.busy_power_w == pytest.approx(0.97 * TRUTH.step(104).busy_power_w.value, rel=0.003)


def test_a_voltage_that_is_not_the_runs_is_refused(folder, rows):
    assert "has its own rail.volts" in trace(folder, rows, "--volts", 3.3, status=1).stderr


def test_another_runs_recording_is_refused(rows, packed, tmp_path):
    record(outside(replace(quick_run(packed), words=50)), tmp_path / "run", tmp_path / "own.csv")
    assert "holds no whole point of the run" in trace(tmp_path / "run", rows, status=1).stderr


def test_each_step_of_a_rehearsal_names_the_next(packed, tmp_path):
    shutil.copy(packed, tmp_path / "m.twm")
    (tmp_path / "run.toml").write_text(
        'models = "m.twm"\nwords = 20\nsteps = [104]\n[board]\nport = "COM3"\n'
        '[meter]\nresource = "External"\n[shunt]\nohms = 0.5\ntolerance = "0.1%"\n'
        '[rail]\nname = "core"\nvolts = 0.9\ntolerance = "0.1%"\n[method]\nwindow = 0.1\n'
    )
    out = tmp_path / "out"
    assert (
        "tagwren trace FILE --run"
        in cli("measure", tmp_path / "run.toml", "--sim", "-o", out).stdout
    )
    assert "until its recording is read" in cli("report", out, status=1).stderr
    point = cli_json("trace", out / "recording.csv", "--run", out)["points"][0]
    truth = load_profile("pxa270").step(104).busy_power_w.value
    assert point["busy_power_w"] == pytest.approx(truth, rel=0.005), "less the shunt's drop"
    assert cli_json("measure", tmp_path / "run.toml", "--sim", "-o", out)["points"][0] == point
    assert (
        "no run for an outside"
        in cli("trace", out / "recording.csv", "--run", tmp_path, status=1).stderr
    )
