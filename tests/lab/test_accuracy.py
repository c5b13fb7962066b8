"""The harness against the simulated bench's truth, which it can see only through the wires."""

from dataclasses import replace

import numpy as np
import pytest

from support.bench import QUICK, quick_run, true_energies, unlike_the_profile
from support.instruments import MULTIMETERS
from tagwren_lab.bench.circuit import Circuit
from tagwren_lab.bench.server import MeterServer
from tagwren_lab.bench.session import simulated_bench
from tagwren_lab.meters.drivers import SCPI_METERS
from tagwren_lab.runs.attempts import windows
from tagwren_lab.runs.harness import take_points
from tagwren_lab.runs.run import Method


def errors(run, folder, meter="34465A", **options):
    """Each row, with how far its job and period energy are from the truth, in joules."""
    with simulated_bench(run, unlike_the_profile(), meter, **options) as bench:
        rows = take_points(bench.run, folder, bench.clock).rows
        assert len(rows) == len(run.steps) * len(run.deadlines)
        return [
            (row, *np.subtract((row.job_energy_j, row.period_energy_j), true_energies(bench, row)))
            for row in rows
        ]


def assert_within_one_percent(found, sourced=False):
    for row, job_error, period_error in found:
        assert abs(job_error) < 0.01 * row.job_energy_j
        # A source meter reads idling on the range of its limit, where its offset counts for more.
        allowed = row.period_uncertainty_j if sourced else 0.01 * row.period_energy_j
        assert abs(period_error) < allowed


@pytest.mark.parametrize("layout", ["dense", "packed"])
@pytest.mark.parametrize("meter", SCPI_METERS.names)
def test_every_meter_recovers_the_true_energies(meter, layout, request, tmp_path):
    run = quick_run(request.getfixturevalue(layout), deadlines=(0.5, 1.5), method=Method())
    found = errors(run, tmp_path, meter)
    worst = np.abs([(j / row.job_energy_j, p / row.period_energy_j) for row, j, p in found]).max(0)
    print(f"{meter}, {layout}: job {worst[0]:.2%}, period {worst[1]:.2%} from the truth at worst")
    assert_within_one_percent(found, sourced=meter not in MULTIMETERS)
    if layout == "dense" and meter in ("34461A", "34465A", "DMM6500"):
        assert "periodic" in {row.method for row, _, _ in found}


@pytest.mark.parametrize("meter", ["34401A", "2000"])
def test_a_meter_on_a_serial_line_does_too(meter, packed, tmp_path):
    assert_within_one_percent(errors(quick_run(packed, steps=[312]), tmp_path, meter, serial=True))


@pytest.mark.parametrize("meter", ["34461A", "2000", "DMM6500"])
def test_the_meters_own_current_range_does_too(meter, dense, tmp_path):
    run = quick_run(dense)
    run = replace(run, wiring=replace(run.wiring, shunt_ohms=None))
    # Idling is a hundredth of the range here, so offset and burden widen the period's interval.
    for row, job_error, period_error in errors(run, tmp_path, meter):
        assert abs(job_error) < 0.01 * row.job_energy_j
        assert abs(period_error) < row.period_uncertainty_j < 0.1 * row.period_energy_j


def test_the_drop_across_a_large_shunt_is_allowed_for(packed, tmp_path):
    run = quick_run(packed)
    run = replace(run, wiring=replace(run.wiring, rail="board", volts=3.3, shunt_ohms=3.0))
    assert_within_one_percent(errors(run, tmp_path))


@pytest.mark.parametrize("meter", ["34461A", "34465A"])
def test_a_deadline_that_is_a_multiple_of_the_sample_interval_shows_no_bias(meter, dense, tmp_path):
    # Both meters then sample every millisecond, give or take the dither.
    run = quick_run(dense, steps=[104], deadlines=[1.0], method=Method(readings=3250))
    found = errors(run, tmp_path, meter)
    assert found[0][0].method == "periodic"
    assert_within_one_percent(found)


def ratios_over_seeds(run, meter, seeds, folder):
    """Each run's errors in job and period energy, as shares of its intervals, and the last row."""
    (folder / "text.txt").write_text("The owls hunt at night. " * 10)
    # A prediction each time would only be slow.
    run = replace(run, text=folder / "text.txt", profile=replace(run.profile, core=None))
    ratios = []
    with simulated_bench(run, unlike_the_profile(), meter) as bench:
        for seed in range(seeds):
            circuit = Circuit(bench.board, bench.board.profile, bench.run.wiring, seed)
            with MeterServer(circuit.attach(meter, bench.clock)) as server:
                address = replace(bench.run.meter, resource=server.resource)
                seeded = replace(bench.run, meter=address, method=replace(QUICK, seed=seed))
                [row] = take_points(seeded, folder / str(seed), bench.clock).rows
            job, period = true_energies(bench, row)
            if run.wiring.shunt_tolerance < 0.01:
                assert row.job_energy_j == pytest.approx(job, rel=0.01)
            ratios.append(
                (
                    (row.job_energy_j - job) / row.job_uncertainty_j,
                    (row.period_energy_j - period) / row.period_uncertainty_j,
                )
            )
    held = (np.abs(ratios) <= 1).sum(axis=0)
    print(f"{meter}, {row.method}: {held} held; ratios {np.mean(ratios, 0)} ± {np.std(ratios, 0)}")
    assert np.std(ratios, axis=0).min() > 0.2, "the intervals are needlessly wide"
    return held, row


@pytest.mark.long
@pytest.mark.parametrize("meter", ["DM3058", "DM3068", "SDM3055", "SDM3065X", "2400", "2450"])
def test_intervals_hold_the_truth_95_times_in_100(meter, packed, tmp_path):
    run = quick_run(packed, steps=[104], deadlines=[0.7])
    assert ratios_over_seeds(run, meter, 100, tmp_path)[0].min() >= 95


@pytest.mark.parametrize(
    ("layout", "shunt", "supply"),
    [("packed", 0.01, 0.005), ("dense", 0.0, 0.0)],
    ids=["the shunt dominates", "only the meter and the sampling are uncertain"],
)
@pytest.mark.parametrize("seeds", [20, pytest.param(100, marks=pytest.mark.long)])
def test_intervals_hold_the_truth_9_times_in_10(seeds, layout, shunt, supply, request, tmp_path):
    run = quick_run(request.getfixturevalue(layout), steps=[104], deadlines=[0.7])
    run = replace(run, wiring=replace(run.wiring, shunt_tolerance=shunt, volts_tolerance=supply))
    held, row = ratios_over_seeds(run, "34461A", seeds, tmp_path)
    assert row.method == {"packed": "batch", "dense": "periodic"}[layout]
    assert held.min() >= 0.9 * seeds


@pytest.mark.parametrize("duty", [0.05, 0.5, 0.97])
@pytest.mark.parametrize("spacing_error", [0.85, 1.0, 1.1])
def test_whole_periods_are_found_though_the_spacing_is_not_as_stated(duty, spacing_error):
    dice, period = np.random.default_rng(1), 4000
    phase = (np.arange(int(3.25 * period)) * spacing_error / period + 0.3) % 1
    readings = 1 + 2 * (phase < duty) + dice.normal(0, 0.3, len(phase))
    kept = windows.whole_periods(readings, duty * period, period)
    assert kept.mean() == pytest.approx(1 + 2 * duty, rel=0.01)


def test_a_load_with_no_edges_is_cut_at_the_stated_period():
    readings = np.random.default_rng(1).normal(1, 0.01, 3250)
    assert len(windows.whole_periods(readings, 300, 1000)) == 3000
