"""Run files, results and fitted profiles of version 2, as Tagwren 0.2 wrote them, still open."""

import shutil

import numpy as np
import pytest

from support import ROOT, cli_json
from support.bench import read_csv
from tagwren.power.profile_file import load_profile
from tagwren_lab.runs.results.folder import RunFolder
from tagwren_lab.runs.runfile import read_run

pytestmark = pytest.mark.usefixtures("blank_plots")

STORED = ROOT / "tests/stored"
RUN_FILE, RUN = STORED / "run-v2.toml", STORED / "run-v2"


def test_the_run_file_asks_for_what_it_did():
    run = read_run(RUN_FILE)
    assert (run.period, run.margin, run.rests) == (10, pytest.approx(0.1), ("standby",))
    assert (run.method.caches, run.method.passages) == ("cold", 2)
    assert run.raw and run.trigger and run.deadlines == (0.005, 0.02)


def test_the_run_resumes_with_nothing_to_measure_and_gives_the_same_table(tmp_path):
    folder = shutil.copytree(RUN, tmp_path / "run")
    found = cli_json("measure", RUN_FILE, "--sim", "--meter", "34461A", "-o", folder)
    assert [path.name for path in folder.glob("raw/*")] == ["0001-window1.npz"]
    for new, old in zip(
        read_csv(folder / "results.csv"), read_csv(RUN / "results.csv"), strict=True
    ):
        for key, value in old.items():
            assert new[key] == value or float(new[key]) == pytest.approx(float(value), rel=1e-6)
    assert [(row["mhz"], row["rest"]) for row in found["choices"]] == [
        (104, "idle"),
        (520, "standby"),
    ]
    # The simulated board drew 1.7 mW for 10 s, 180 µJ to wake, and 400 mW for 343 µs.
    assert found["choices"][1]["period_energy_j"] == pytest.approx(17.3e-3, rel=0.01)


def test_its_readings_give_the_level_that_it_stored():
    folder = RunFolder(RUN)
    window = folder.measurements[0].windows[0]
    assert np.mean(folder.read_raw(window.raw)) == pytest.approx(window.level.mean, rel=1e-6)


def test_its_fitted_profile_has_the_raw_times_and_the_measured_rest():
    profile = load_profile(RUN)
    fast = profile.for_jobs(raw=True).latencies[-1]
    assert (fast.mhz, fast.caches) == (520, "cold")
    assert (fast.seconds.value, fast.worst_seconds.value) == (0.000342699, 0.000360615)
    rests = [(rest.name, rest.power_w.value, rest.power_w.source) for rest in profile.rests]
    assert rests == [("deep idle", 0.01, "assumed"), ("standby", 0.00171348, "simulated")]


def test_a_run_that_awaits_its_recording_is_finished_from_it(tmp_path):
    folder = shutil.copytree(STORED / "outside-run-v2", tmp_path / "run")
    [point] = cli_json("trace", folder / "recording.csv.gz", "--run", folder)["points"]
    assert point["job_energy_j"] == pytest.approx(242.39e-6, rel=1e-4)
    assert point["idle_power_w"] == pytest.approx(36.537e-3, rel=1e-4)
