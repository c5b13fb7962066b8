"""Readings that cannot be the board's never become figures."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from support import ROOT, cli
from support.bench import quick_run, read_csv, true_energies, unlike_the_profile
from tagwren.power.figure import Figure
from tagwren_lab.bench.session import simulated_bench
from tagwren_lab.runs.attempts.wiring_checks import WiringError
from tagwren_lab.runs.harness import take_points
from tagwren_lab.runs.results.collect import read_results
from tagwren_lab.runs.results.folder import RunFolder
from tagwren_lab.runs.results.rows import faults_of

pytestmark = pytest.mark.usefixtures("blank_plots")


@pytest.fixture
def bench(packed):
    with simulated_bench(quick_run(packed, steps=[104]), unlike_the_profile(), "34461A") as bench:
        yield bench


def rewire(bench, change):
    circuit = bench.meter.signal
    bench.meter.signal = lambda *reading: change(circuit(*reading))


@pytest.mark.parametrize(
    "other_load",
    [
        lambda true: np.full_like(true, 0.05),
        lambda true: np.random.default_rng(len(true)).normal(0.05, 0.01, len(true)),
        lambda true: 0.09 - true,
    ],
    ids=["steady", "noisy", "lower when busy"],
)
def test_a_meter_on_something_else_stops_the_run(bench, other_load, tmp_path):
    rewire(bench, other_load)
    with pytest.raises(WiringError, match="not seeing the board: busy and idle cannot be told"):
        take_points(bench.run, tmp_path, bench.clock)
    assert not RunFolder(tmp_path).done


def test_a_noisy_board_that_draws_little_more_when_busy_is_measured(packed, tmp_path):
    truth, dice = unlike_the_profile(), np.random.default_rng(0)
    steps = [replace(s, idle_power_w=Figure(0.97 * s.busy_power_w.value)) for s in truth.steps]
    run = quick_run(packed, steps=[104])
    run = replace(run, method=replace(run.method, window_s=8, readings=8000))
    with simulated_bench(run, replace(truth, steps=tuple(steps)), "34461A") as bench:
        rewire(bench, lambda true: true * dice.normal(1, 0.25, len(true)))
        [row] = take_points(bench.run, tmp_path, bench.clock).rows
        assert row.job_energy_j == pytest.approx(true_energies(bench, row)[0], rel=0.01)
    assert list(tmp_path.glob("raw/*-longer.npz")), "the short pilot alone could not tell"


def test_a_current_range_that_starves_the_board_is_warned_of(packed, tmp_path):
    run = quick_run(packed, steps=[104])
    run = replace(run, wiring=replace(run.wiring, shunt_ohms=None, volts=1.8))
    with simulated_bench(run, unlike_the_profile(), "DM3068") as bench:
        take_points(bench.run, tmp_path, bench.clock)
    assert "current range dropped about 17% of the supply" in cli("report", tmp_path).stderr


def test_a_board_that_gives_power_back_while_idle_is_flagged(bench, tmp_path):
    rewire(bench, lambda true: true - 0.01)
    results = take_points(bench.run, tmp_path, bench.clock)
    assert not results.rows and set(results.failed.values()) == {"negative power"}
    assert read_csv(results.table)[0]["job_energy_j"] == ""


def test_idling_just_under_zero_keeps_its_figures_with_a_flag(bench, tmp_path):
    rewire(bench, lambda true: np.where(true < 0.01, 0, true))
    span = bench.meter.driver.voltage_ranges[0]
    bench.meter._calibration[span] = np.array([0, -span.offset_limit / 2])
    [row] = take_points(bench.run, tmp_path, bench.clock).rows
    assert -row.idle_uncertainty_w < row.idle_power_w < 0
    assert "negative power within the meter's error" in row.flags and not faults_of(row)


@pytest.mark.parametrize(
    ("level", "flag"),
    [
        ({"mean": 2.5e7, "mean_square": 2.5e16}, "overload"),
        ({"mean": -0.04, "mean_square": 0.0016}, "negative power"),
    ],
)
def test_such_a_point_in_a_stored_folder_loses_its_figures(level, flag, tmp_path):
    folder = shutil.copytree(ROOT / "tests/stored/run-v1", tmp_path / "run")
    point = json.loads((folder / "points/0001.json").read_text())
    point["windows"][0]["level"] = level
    (folder / "points/0001.json").write_text(json.dumps(point))
    assert "were flagged and have no figures" in cli("report", folder).stderr
    results = read_results(folder)
    assert set(results.failed.values()) == {flag}
    assert {row.mhz for row in results.rows} == {104, 520} - {point["mhz"]}
