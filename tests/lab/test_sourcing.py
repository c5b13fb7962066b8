"""Whole runs in which a source meter supplies the board."""

import signal
import threading
import time
from dataclasses import replace
from functools import partial

import pytest

from support import cli, cli_json
from support.bench import quick_run, unlike_the_profile
from support.instruments import overheard
from tagwren.boards.ports import open_board
from tagwren.io import TagwrenError
from tagwren.power.profile_file import load_profile
from tagwren_cli.signals import stopping_cleanly
from tagwren_lab.bench.session import simulated_bench
from tagwren_lab.runs.harness import take_points

pytestmark = pytest.mark.usefixtures("blank_plots")

EITHER = pytest.mark.parametrize("meter", ["2400", "2450"])
TRUTH = unlike_the_profile()
RUN = """
models = "penn/maxent-8KB"
words = 20
steps = [48]
[method]
window = 0.1
[board]
port = "COM3"
profile = "pico"
[rail]
name = "board"
volts = 5
[meter]
resource = "GPIB0::24::INSTR"
"""


def found_live(bench, mhz):
    """Powers the board at this step. Returns its clock and voltage after each later message."""
    with open_board(bench.run.port) as board:
        board.set_clock(mhz)
    bench.meter.execute(f"SOUR:FUNC VOLT;VOLT:RANG 2;LEV {TRUTH.step(mhz).volts};:OUTP ON")
    given, execute = [], bench.meter.execute

    def watch(message):
        now = bench.clock.now()
        [state] = bench.board.activity(now, now)
        reply = execute(message)
        given.append((state.mhz, bench.meter.output_volts))
        return reply

    bench.meter.execute = watch
    return given


def assert_never_short(given):
    assert all(volts > TRUTH.step(mhz).volts - 0.002 for mhz, volts in given)


def test_a_board_found_at_a_faster_step_keeps_its_voltage_while_it_is_there(packed, tmp_path):
    run = quick_run(packed, steps=[104])
    with simulated_bench(
        replace(run, wiring=replace(run.wiring, volts=0.9)), TRUTH, "2450"
    ) as bench:
        given = found_live(bench, 520)
        assert take_points(bench.run, tmp_path, bench.clock).rows[0].volts == 0.9
    assert_never_short(given)


@pytest.mark.parametrize(
    ("name", "limit"),
    [("SIGTERM", "0.47"), ("SIGHUP", "0.01")],
    ids=["killed in a point", "hung up in a rest"],
)
def test_a_run_stopped_in_a_burst_puts_the_clock_and_the_supply_back(
    name, limit, packed, tmp_path, request
):
    run = quick_run(packed, steps=[312], rests=("standby",))
    request.addfinalizer(
        partial(signal.signal, signal.SIGHUP, signal.signal(signal.SIGHUP, signal.SIG_DFL))
    )
    with simulated_bench(run, TRUTH, "2450") as bench, stopping_cleanly():
        given, execute, once = found_live(bench, 104), bench.meter.execute, [True]
        found_limit = bench.meter.limit_amps

        def stop(message):
            due = limit == "0.01" or 312 in dict(given[-1:])
            if "TRAC:DATA?" in message and due and f"{bench.meter.limit_amps:g}" == limit and once:
                once.pop()
                signal.pthread_kill(threading.main_thread().ident, getattr(signal, name))
                time.sleep(0.1)
            return execute(message)

        bench.meter.execute = stop
        with pytest.raises(KeyboardInterrupt):
            take_points(bench.run, tmp_path, bench.clock)
        assert given[-1] == (104, pytest.approx(0.9, abs=0.002))
    assert bench.meter.limit_amps == found_limit and not bench.meter.drops
    assert_never_short(given)


@EITHER
def test_the_core_never_has_less_than_its_clock_needs(meter, packed, tmp_path):
    run = quick_run(packed, steps=[104, 312, 520], rests=("standby",))
    with simulated_bench(run, TRUTH, meter) as bench:
        given, heard = found_live(bench, 416), overheard(bench.meter)
        results = take_points(bench.run, tmp_path, bench.clock)
    assert len(results.rows) == 3 and not results.failed_rests
    assert_never_short(given)
    assert {(mhz, TRUTH.step(mhz).volts) for mhz in run.steps} <= {
        (mhz, round(volts, 2)) for mhz, volts in given
    }
    assert given[-1] == (416, pytest.approx(1.35, abs=0.002))
    assert not bench.meter.drops and not any("*RST" in message for message in heard)
    assert results.rests["standby"].range.full_scale == 0.01


@EITHER
def test_an_output_that_was_off_is_off_again_after_a_failed_run(meter, packed, tmp_path):
    with simulated_bench(quick_run(packed), TRUTH, meter) as bench:
        with pytest.raises(TagwrenError, match="no step of 600"):
            take_points(replace(bench.run, steps=(600.0,)), tmp_path, bench.clock)
        assert bench.meter.drops == ["OUTP"] and bench.meter.output_volts == 0


@EITHER
def test_a_limit_that_is_too_low_never_gives_a_figure(meter, packed, tmp_path):
    with simulated_bench(quick_run(packed), TRUTH, meter) as bench:
        run = replace(bench.run, wiring=replace(bench.run.wiring, current_limit=0.25))
        results = take_points(run, tmp_path / "busy", bench.clock)
        assert [row.mhz for row in results.rows] == [104]
        assert list(results.failed.values()) == ["current limited"]
        run = replace(run, wiring=replace(run.wiring, current_limit=0.005))
        with pytest.raises(TagwrenError, match="at its limit of 5 mA"):
            take_points(run, tmp_path / "idle", bench.clock)


def test_a_run_file_gives_the_voltage_and_the_limit(tmp_path):
    (tmp_path / "run.toml").write_text(RUN + 'mode = "Source"\ncurrent_limit = "80 mA"')
    found = cli_json("measure", tmp_path / "run.toml", "--sim", "-o", tmp_path / "out")
    assert "MODEL 2450" in found["meter"]
    truth = load_profile("pico").step(48).busy_power_w.value
    assert found["points"][0]["busy_power_w"] == pytest.approx(truth, rel=0.015)
    assert "supplied by the meter, up to 80 mA" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("more", "meter", "said"),
    [
        ('mode = "source"', "2400", "needs current_limit"),
        ('mode = "current"\ncurrent_limit = 0.1', "2400", "is for a source meter"),
        ("current_limit = 0.1\n[shunt]\nohms = 1", "2400", "uses no shunt"),
        ("current_limit = 80", "2400", "cannot limit the current to 80 A"),
        ("current_limit = 0.1", "34461A", "cannot supply the rail"),
        ('mode = "current"', "2450", "is a source meter"),
    ],
)
def test_wiring_that_does_not_suit_the_meter_is_refused(more, meter, said, tmp_path):
    (tmp_path / "run.toml").write_text(RUN + more)
    arguments = ["--sim", "--meter", meter, "-o", tmp_path / "out"]
    assert said in cli("measure", tmp_path / "run.toml", *arguments, status=1).stderr
