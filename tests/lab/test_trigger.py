"""Runs in which the board's marker pin starts the meter's bursts."""

from dataclasses import replace

import pytest

from support.bench import QUICK, quick_run, true_energies, unlike_the_profile
from support.instruments import MULTIMETERS
from tagwren.io import TagwrenError
from tagwren_lab.bench.session import simulated_bench
from tagwren_lab.meters.drivers import SCPI_METERS
from tagwren_lab.runs.harness import take_points
from tagwren_lab.runs.results.folder import RunFolder

TRIGGERED = [name for name in SCPI_METERS.names if SCPI_METERS[name].trigger_edge]


def on_bench(model, meter, **options):
    run = quick_run(model, steps=[104], trigger=True, **options)
    return simulated_bench(run, unlike_the_profile(), meter)


@pytest.mark.parametrize("meter", TRIGGERED)
def test_a_burst_starts_at_the_edge_of_a_job(meter, dense, tmp_path):
    with on_bench(dense, meter, deadlines=[0.6], method=replace(QUICK, readings=10_000)) as bench:
        results = take_points(bench.run, tmp_path, bench.clock)
        [row] = results.rows
        assert row.job_energy_j == pytest.approx(true_energies(bench, row)[0], rel=0.01)
    one = results.measurement(row)
    for burst in [one.trace] if one.trace else one.windows:
        readings = RunFolder(tmp_path).read_raw(burst.raw)
        busy = readings > (readings.min() + readings.max()) / 2
        rising = SCPI_METERS[meter].trigger_edge == "rising"
        first_s = row.latency_s if rising else burst.period_s - row.latency_s
        assert busy[0] == rising
        assert (busy != rising).argmax() == pytest.approx(first_s / burst.interval_s, 0.05, abs=2)


def test_a_trigger_lead_that_is_missing_is_named(packed, tmp_path):
    with on_bench(packed, "34465A") as bench:
        bench.meter.trigger_input = lambda *_: None
        with pytest.raises(TagwrenError, match=r"got no trigger\. Connect the board's marker pin"):
            take_points(bench.run, tmp_path, bench.clock)


@pytest.mark.parametrize("meter", sorted(set(MULTIMETERS) - set(TRIGGERED)))
def test_a_meter_with_no_trigger_input_is_refused_before_any_point(meter, packed, tmp_path):
    with on_bench(packed, meter) as bench, pytest.raises(TagwrenError, match="no trigger input"):
        take_points(bench.run, tmp_path, bench.clock)
    assert not list(tmp_path.iterdir())
