"""What goes wrong at a bench, and that no bad reading is used and no good one is lost."""

import os
import random
import signal
import subprocess
import time
from dataclasses import replace

import numpy as np
import pytest

from support import TAGWREN, cli
from support.bench import QUICK, intercept, quick_run, read_csv, true_energies, unlike_the_profile
from tagwren.boards.agent.board import AgentBoard
from tagwren.boards.ports import open_board
from tagwren.io import Output, TagwrenError, locked
from tagwren.power.battery import Battery
from tagwren_lab.bench.session import simulated_bench
from tagwren_lab.measuring import measure_run
from tagwren_lab.meters.meter import MeterError
from tagwren_lab.report.page import write_report
from tagwren_lab.runs.attempts.wiring_checks import WiringError
from tagwren_lab.runs.harness import take_points
from tagwren_lab.runs.results.folder import RunFolder

pytestmark = pytest.mark.usefixtures("blank_plots")

ALL_STEPS = (104, 156, 208, 312, 416, 520)
# The wiring check, the ranging pilot, the second pilot and idle come before the first window.
BURSTS_BEFORE_THE_SECOND_WINDOW = 5


@pytest.fixture
def bench(packed):
    with simulated_bench(quick_run(packed), unlike_the_profile(), "34461A") as bench:
        yield bench


def take(bench, folder, /, progress=lambda *_: None, **changes):
    return take_points(replace(bench.run, **changes), folder, bench.clock, progress)


def in_the_second_window(bench, action, trigger="INIT", times=1):
    def act(reply):
        action()
        return reply

    intercept(bench.meter, trigger, act, times, skip=BURSTS_BEFORE_THE_SECOND_WINDOW)


def assert_flagged_once_and_measured_again(bench, results, flag):
    assert sorted(row["flags"] for row in read_csv(results.table)) == ["", flag]
    assert len(results.rows) == 2
    for row in results.rows:
        found = (row.job_energy_j, row.period_energy_j)
        assert found == pytest.approx(true_energies(bench, row), rel=0.005)


def test_an_overload_is_flagged_and_measured_again_on_the_next_range(bench, tmp_path):
    circuit = bench.meter.signal

    def spike(function, span, starts, aperture_s):
        bench.meter.signal = circuit
        return circuit(function, span, starts, aperture_s) + 0.2 * (starts == starts[0])

    in_the_second_window(bench, lambda: setattr(bench.meter, "signal", spike))
    results = take(bench, tmp_path)
    assert_flagged_once_and_measured_again(bench, results, "overload")
    assert {one.range.full_scale for one in results.measurements.values()} == {0.1, 1}


def test_a_wrapped_memory_is_flagged(bench, tmp_path):
    bench.meter.memory_size = 1000
    in_the_second_window(bench, lambda: bench.clock.sleep(1.5))
    results = take(bench, tmp_path, method=replace(QUICK, window_s=2))
    assert_flagged_once_and_measured_again(bench, results, "memory wrapped")


def test_a_coerced_rate_is_flagged(bench, tmp_path):
    intercept(bench.meter, "NPLC?", lambda _: "10", skip=BURSTS_BEFORE_THE_SECOND_WINDOW)
    assert_flagged_once_and_measured_again(bench, take(bench, tmp_path), "rate coerced")


def test_a_reboot_is_flagged(bench, tmp_path):
    in_the_second_window(bench, bench.board.reboot)
    assert_flagged_once_and_measured_again(bench, take(bench, tmp_path), "board rebooted")


def test_a_late_reply_is_flagged_and_never_becomes_a_reading(bench, tmp_path):
    take(bench, tmp_path / "emulated beforehand")
    intercept(bench.meter, "R? ", lambda _: time.sleep(4) or "#15+0.09", skip=20)
    results = take(bench, tmp_path / "run", meter=replace(bench.run.meter, timeout_s=3))
    assert_flagged_once_and_measured_again(bench, results, "late reply")


def test_a_clock_that_did_not_take_leaves_no_figures_until_it_does(bench, tmp_path):
    with open_board(bench.run.port) as board:
        board.set_clock(520)
    bench.board.stuck_clock = True
    take(bench, tmp_path)
    results = write_report(tmp_path)
    stuck, valid = read_csv(results.table)
    assert (stuck["mhz"], stuck["flags"], stuck["job_energy_j"]) == ("104", "clock not taken", "")
    assert (valid["mhz"], valid["flags"]) == ("520", "")
    assert "mhz = 104" not in results.profile.read_text()
    assert "clock not taken" in results.report.read_text()

    bench.board.stuck_clock = False
    assert_flagged_once_and_measured_again(bench, take(bench, tmp_path), "clock not taken")


def test_temperature_is_logged_and_throttling_is_flagged(bench, tmp_path, monkeypatch):
    status, hot = AgentBoard.status, []

    def linux_status(board):
        return replace(status(board), temperature_c=61.5, throttled=bool(hot and hot.pop()))

    monkeypatch.setattr(AgentBoard, "status", linux_status)
    in_the_second_window(bench, lambda: hot.append(True))
    results = take(bench, tmp_path)
    assert_flagged_once_and_measured_again(bench, results, "throttled")
    assert {row["temperature_c"] for row in read_csv(results.table)} == {"61.5"}


def test_wrong_tags_give_no_figures_and_no_report(bench, tmp_path, monkeypatch):
    monkeypatch.setattr(AgentBoard, "job_tags", lambda board, tagger: ["X"] * 60)
    assert set(take(bench, tmp_path).failed.values()) == {"tags differ"}
    assert "every one was flagged (tags differ)" in cli("report", tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("miswire", "named"),
    [
        (lambda true: -true, "shunt is reversed"),
        (lambda true: np.full_like(true, 0.9), "shunt is open"),
        (np.zeros_like, "shunt's leads are open"),
        (lambda true: np.full_like(true, -3e-4), "shunt's leads are open"),
    ],
    ids=["reversed", "burnt out", "shorted", "floating"],
)
def test_bad_wiring_is_named_and_can_be_fixed_in_the_same_folder(bench, miswire, named, tmp_path):
    circuit = bench.meter.signal
    bench.meter.signal = lambda *reading: miswire(circuit(*reading))
    with pytest.raises(WiringError, match=named):
        take(bench, tmp_path)
    assert not RunFolder(tmp_path).done
    bench.meter.signal = circuit
    assert len(take(bench, tmp_path, words=50).rows) == 2


def test_a_lead_that_falls_off_in_a_window_is_not_taken_for_a_saving(bench, tmp_path):
    def loose(function, span, starts, aperture_s):
        return np.zeros(len(starts))

    in_the_second_window(bench, lambda: setattr(bench.meter, "signal", loose))
    with pytest.raises(WiringError, match="leads are open"):
        take(bench, tmp_path)
    assert not RunFolder(tmp_path).done


@pytest.mark.parametrize("death", ["closes", pytest.param("falls silent", marks=pytest.mark.long)])
def test_a_meter_that_dies_at_step_four_leaves_three_steps_saved(
    packed, death, tmp_path, monkeypatch
):
    run = quick_run(packed, steps=ALL_STEPS)
    with simulated_bench(run, unlike_the_profile(), "34461A") as bench:
        take(bench, tmp_path / "emulated beforehand", steps=(104,))

        def die(stage, done, total):
            if done == 3 and death == "closes":
                bench.server.close()
            elif done == 3:
                bench.meter.execute = lambda message: None

        with pytest.raises(MeterError, match=r"stopped answering.* 3 of 6 points are saved"):
            take(bench, tmp_path / "run", die, meter=replace(bench.run.meter, timeout_s=3))
    saved = read_csv(tmp_path / "run/results.csv")
    assert len(saved) == 3
    if death == "closes":
        monkeypatch.undo()  # The plots of an unfinished run must draw too.
    assert (
        "3 of 6 points have not been measured" in write_report(tmp_path / "run").report.read_text()
    )

    with simulated_bench(run, unlike_the_profile(), "34461A") as bench:
        finished = read_csv(take(bench, tmp_path / "run").table)
    assert len(finished) == 6
    for row in (*saved, *finished):
        del row["added_energy_j"]  # It is counted from the lowest power found so far.
    assert all(row in finished for row in saved)


def test_an_absent_meter_stops_the_run_before_the_board_is_touched(bench, tmp_path):
    bench.server.close()
    with pytest.raises(MeterError, match="No meter answers"):
        take(bench, tmp_path / "run")
    assert not (tmp_path / "run").exists()
    with open_board(bench.run.port) as board:
        assert board.status().model_crc32 is None


def test_ctrl_c_restores_the_clock_and_frees_the_meter(bench, tmp_path):
    with open_board(bench.run.port) as board:
        board.set_clock(208)
    bench.meter.remote = True
    in_the_second_window(bench, lambda: os.kill(os.getpid(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            take(bench, tmp_path)
    finally:
        signal.signal(signal.SIGINT, before)
    with open_board(bench.run.port) as board:
        assert board.status().mhz == 208
        assert not board.repeat_counts().running
    # The closing commands get no reply, so the meter may not have run them yet.
    deadline = time.monotonic() + 30
    while bench.meter.remote and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not bench.meter.measuring
    assert not bench.meter.remote
    assert len(take(bench, tmp_path).rows) == 2


@pytest.mark.long
def test_a_run_killed_at_random_moments_ends_with_every_point_once(models, tmp_path):
    arguments = ["measure", "--sim", "--models", models, "--words", "60", "-o", tmp_path]
    dice, kept = random.Random(4), {}
    for _ in range(2):
        goal = len(list(tmp_path.glob("raw/*"))) + dice.randint(12, 35)
        process = subprocess.Popen([*TAGWREN, *map(str, arguments)], stderr=subprocess.DEVNULL)
        while len(list(tmp_path.glob("raw/*"))) < goal and process.poll() is None:
            time.sleep(dice.uniform(0, 0.01))
        process.kill()
        assert process.wait() == -signal.SIGKILL
        kept |= {path: path.read_bytes() for path in tmp_path.glob("points/*.json")}
    assert "Resuming" in cli(*arguments).stderr

    rows = read_csv(tmp_path / "results.csv")
    assert len({(r["model"], r["mhz"], r["deadline_s"]) for r in rows}) == len(rows) == 2 * 6 * 4
    assert all(row["job_energy_j"] and not row["flags"] for row in rows)
    assert sum(len(one.points) for one in RunFolder(tmp_path).measurements) == len(rows)
    assert kept and all(path.read_bytes() == before for path, before in kept.items())


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_different_run_never_overwrites_results(bench, dense, tmp_path):
    take(bench, tmp_path)
    before = snapshot(tmp_path)
    changes = {
        "shunt_ohms": {"wiring": replace(bench.run.wiring, shunt_ohms=0.1)},
        "models": {"models": (dense,)},
        "text": {"words": 61},
        "deadlines": {"deadlines": (2.0,)},
        "bench": {"bench": ""},
    }
    for named, change in changes.items():
        with pytest.raises(TagwrenError, match=rf"different run \({named}:"):
            take(bench, tmp_path, **change)
    assert snapshot(tmp_path) == before


def test_another_meter_cannot_finish_a_run_but_can_be_forced_to_start_again(bench, tmp_path):
    take(bench, tmp_path)
    max(tmp_path.glob("points/*")).unlink()
    intercept(bench.meter, "*IDN?", lambda reply: reply.replace("SIMULATED", "MY123"))
    with pytest.raises(TagwrenError, match=r"different run \(meter:"):
        take(bench, tmp_path)
    intercept(bench.meter, "*IDN?", lambda reply: reply.replace("SIMULATED", "MY123"))
    assert "MY123" in take(bench, Output(tmp_path, force=True)).setup.meter


def test_a_finished_run_needs_no_hardware_and_takes_a_new_battery(bench, tmp_path):
    first = take(bench, tmp_path)
    bench.server.close()
    again = take(bench, tmp_path, battery=Battery(220, 3.0, 0.1))
    assert [replace(row, battery_days=0) for row in again.rows] == [
        replace(row, battery_days=0) for row in first.rows
    ]
    assert again.rows[0].battery_days < first.rows[0].battery_days / 4
    assert again.setup.battery.capacity_mah == 220


def test_someone_elses_results_are_left_alone(bench, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(TagwrenError, match=r"already holds results\.csv"):
        take(bench, tmp_path)
    assert snapshot(tmp_path) == {tmp_path / "results.csv": b"mine"}


def test_two_runs_cannot_share_a_folder(bench, tmp_path):
    with locked(tmp_path, wait=False), pytest.raises(TagwrenError, match="Another command"):
        measure_run(bench.run, tmp_path)


def test_a_step_that_the_board_lacks_is_refused_before_anything_is_flashed(bench, tmp_path):
    with pytest.raises(TagwrenError, match=r"no step of 600 MHz\. Choose from 104, 156"):
        take(bench, tmp_path, steps=(600.0,))
    with open_board(bench.run.port) as board:
        assert board.status().model_crc32 is None
