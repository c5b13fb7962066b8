"""Rests on the simulated bench, against the profile that it draws its power from."""

from dataclasses import replace

import numpy as np
import pytest

from support import cli, cli_json
from support.bench import QUICK, intercept, quick_run, true_energies, unlike_the_profile
from tagwren import TagwrenError
from tagwren.power.figure import Figure
from tagwren.power.profile import Rest, StepChange
from tagwren.power.profile_file import load_profile, write_profile
from tagwren_lab.bench.circuit import Circuit
from tagwren_lab.bench.server import MeterServer
from tagwren_lab.bench.session import simulated_bench, simulated_run
from tagwren_lab.meters.connect import simulated_meter
from tagwren_lab.meters.drivers import SCPI_METERS
from tagwren_lab.report.page import write_report
from tagwren_lab.runs.attempts.wiring_checks import WiringError
from tagwren_lab.runs.harness import take_points
from tagwren_lab.runs.run import COLD_METHOD

pytestmark = pytest.mark.usefixtures("blank_plots")

FLOOR = "rest below the meter's floor"
COLD = replace(QUICK, caches="cold")
TRUTH = replace(
    unlike_the_profile().what_if(miss_penalty=60),
    rests=(
        Rest("deep idle", Figure(0.006), Figure(0.002), Figure(90e-6)),
        Rest("Standby", Figure(0.0023), Figure(0.008), Figure(0.6e-3)),
    ),
    step_change=StepChange(Figure(200e-6), Figure(15e-6)),
)
# Time to wake from each rest in turn, after a job of under 1 ms.
DEADLINES = (0.0015, 0.005, 0.5)


def resting_run(model, rests="all", **changes):
    return quick_run(
        model, **{"deadlines": DEADLINES, "period": 0.5, "method": COLD} | changes, rests=rests
    )


def measured(run, folder, truth=TRUTH, meter="34465A"):
    """Each row, with its period energy's error in joules."""
    with simulated_bench(replace(run, profile=truth), truth, meter) as bench:
        rows = take_points(bench.run, folder, bench.clock).rows
        return [(row, row.period_energy_j - true_energies(bench, row)[1]) for row in rows]


@pytest.mark.parametrize(
    "meter",
    [
        SCPI_METERS.names[0],
        *(pytest.param(name, marks=pytest.mark.long) for name in SCPI_METERS.names[1:]),
    ],
)
def test_every_meter_recovers_the_period_energy_with_each_rest(meter, packed, tmp_path):
    run = resting_run(packed, steps=[520], method=replace(COLD, windows=5, window_s=2))
    found = measured(run, tmp_path, meter=meter)
    print(meter, [f"{row.rest}: {error / row.period_energy_j:+.2%}" for row, error in found])
    assert [row.rest for row, _ in found] == ["idle at 104 MHz", "deep idle", "standby"]
    for row, error in found:
        assert row.met and abs(error) < max(0.01 * row.period_energy_j, row.period_uncertainty_j)


@pytest.mark.long
def test_intervals_with_a_rest_hold_the_truth_95_times_in_100(packed, tmp_path):
    (tmp_path / "text.txt").write_text("The owls hunt at night. " * 10)
    run = resting_run(packed, ("standby",), steps=[312], deadlines=[0.05], period=0.1)
    run = replace(run, text=tmp_path / "text.txt", profile=replace(run.profile, core=None))
    ratios = []
    with simulated_bench(run, TRUTH) as bench:
        for seed in range(100):
            circuit = Circuit(bench.board, TRUTH, run.wiring, seed)
            with MeterServer(simulated_meter("34461A", circuit, bench.clock, seed)) as server:
                address = replace(bench.run.meter, resource=server.resource)
                seeded = replace(bench.run, meter=address, method=replace(COLD, seed=seed))
                [row] = take_points(seeded, tmp_path / str(seed), bench.clock).rows
            assert row.rest == "standby"
            error = row.period_energy_j - true_energies(bench, row)[1]
            ratios.append(error / row.period_uncertainty_j)
    held = (np.abs(ratios) <= 1).sum()
    print(f"{held} held; ratios {np.mean(ratios):.2f} ± {np.std(ratios):.2f}")
    assert held >= 95
    assert np.std(ratios) > 0.2, "the intervals are needlessly wide"


def test_the_fitted_profile_has_the_rests_and_plans_as_the_run_chose(packed, tmp_path):
    measured(resting_run(packed), tmp_path)
    results = write_report(tmp_path)
    fitted = load_profile(results.profile)
    found = [(r.power_w, r.wake_time, r.wake_energy_j) for r in fitted.rests_at(fitted.steps[-1])]
    true = [
        r
        for r in TRUTH.rests_at(TRUTH.steps[-1])
        if r.name[-7:] not in ("156 MHz", "208 MHz", "312 MHz", "416 MHz")
    ]
    for (power, time, energy), rest in zip(found[1:], true[1:], strict=True):
        assert {power.source, time.source, energy.source} == {"simulated"}
        assert abs(power.value - rest.power_w.value) <= power.uncertainty
        assert time.value == pytest.approx(rest.wake_time.value, rel=0.02)
        assert energy.value == pytest.approx(rest.wake_energy_j.value, rel=0.05)
    for deadline in DEADLINES:
        options = ["--deadline", deadline, "--period", 0.5, "--words", 60, "--passages", 1]
        plan, row = (
            cli_json("plan", packed, *options, "--profile", results.profile),
            results.best(deadline),
        )
        assert (plan["mhz"], plan["rest"]) == (row.mhz, row.rest)
        # A simulated bench only reads back the assumed power, so that is still in doubt.
        assert "the power in standby" in [doubt["figure"] for doubt in plan["doubts"]]
        assert plan["seconds"] == pytest.approx(row.latency_s, rel=1e-5)
        assert plan["period_energy_j"] == pytest.approx(row.period_energy_j, rel=0.01)
        assert plan["added_energy_j"] == pytest.approx(row.added_energy_j, rel=0.02)


def test_a_rest_gets_its_own_range(packed, tmp_path):
    run = resting_run(packed, ("standby",), steps=[520], deadlines=[0.5])
    [(row, error)] = measured(replace(run, wiring=replace(run.wiring, shunt_ohms=None)), tmp_path)
    results = write_report(tmp_path)
    assert results.rests["standby"].range.full_scale < results.measurement(row).range.full_scale
    assert abs(error) < row.period_uncertainty_j and not row.flags


def test_a_sleep_current_below_the_meters_floor_is_flagged(packed, tmp_path):
    board = load_profile("microbit")
    [sleep] = board.rests
    board = replace(board, rests=(replace(sleep, power_w=Figure(3e-6)),))
    run = simulated_run(packed, board=board, words=20, deadlines=[1], period=600)
    [(row, error)] = measured(replace(run, method=COLD), tmp_path, board)
    assert (row.rest, row.flags) == ("sleep", FLOOR) and abs(error) < row.period_uncertainty_j
    result = cli("report", tmp_path)
    assert "below the meter's floor" in result.stderr
    assert load_profile(tmp_path).rests[0].power_w.note == FLOOR


def test_a_lead_that_falls_off_in_a_rest_is_not_taken_for_deep_sleep(packed, tmp_path):
    run = resting_run(packed, ("standby",), steps=[104], deadlines=[0.5])
    with simulated_bench(run, TRUTH, "34461A") as bench:
        circuit = bench.meter.signal

        def fall_off(reply):
            if list(tmp_path.glob("points/*")):
                bench.meter.signal = lambda function, span, starts, _: np.zeros(len(starts))
            return reply

        intercept(bench.meter, "INIT", fall_off, times=1000)
        with pytest.raises(WiringError):
            take_points(bench.run, tmp_path, bench.clock)
        assert write_report(tmp_path).missing_rests == ["standby"]

        del bench.meter.execute
        bench.meter.signal = circuit
        [row] = take_points(bench.run, tmp_path, bench.clock).rows
    assert row.rest == "standby" and len(list(tmp_path.glob("points/*"))) == 1


def test_a_rest_that_the_firmware_lacks_is_named(packed, tmp_path):
    write_profile(replace(TRUTH, rests=(Rest("nap", Figure(0.001)),)), tmp_path / "p.toml")
    options = ["--sim", "--models", packed, "--steps", 104, "--words", 20, "--passages", 1]
    result = cli("measure", *options, "--profile", tmp_path / "p.toml", "-o", tmp_path / "out")
    assert "no rest called nap" in result.stderr
    assert [rest.name for rest in load_profile(tmp_path / "out").rests] == ["nap"]
    with pytest.raises(TagwrenError, match=r"no rest called 'nap'. It has .*standby"):
        measured(resting_run(packed, ("nap",), method=COLD_METHOD), tmp_path / "named")
