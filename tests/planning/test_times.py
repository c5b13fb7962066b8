"""Which time a plan takes: recorded or simulated, cold or warm, mean or worst."""

from dataclasses import replace

import pytest

import tagwren
from support import EWT_DEV, EWT_TEST, cli, data_path
from tagwren.power.figure import Figure
from tagwren.power.profile import Latency
from tagwren.power.profile_file import load_profile, write_profile

MODEL = "penn/maxent-8KB"
PXA270 = load_profile("pxa270")
ONE_STEP = replace(PXA270, steps=PXA270.steps[-1:], rests=())


@pytest.fixture(scope="module")
def simulated():
    """The mean seconds at 520 MHz from cold caches, the worst, and the mean from warm ones."""
    cold, warm = (tagwren.simulate(MODEL, passages=3, warm=w).rows[-1] for w in (False, True))
    assert warm.worst_seconds < cold.mean_seconds < cold.worst_seconds
    return cold.mean_seconds, cold.worst_seconds, warm.mean_seconds


@pytest.fixture
def recorded(tmp_path):
    def write(*rows, board=ONE_STEP):
        crc32 = tagwren.load(MODEL).info.crc32
        latencies = tuple(
            Latency("any", crc32, 520, 200, Figure(seconds, source), caches=caches)
            for seconds, caches, source in rows
        )
        write_profile(replace(board, latencies=latencies), tmp_path / "board.toml")
        return tmp_path / "board.toml"

    return write


def planned(board, deadline=1.0, **options):
    return tagwren.plan(MODEL, deadline=deadline, board=board, passages=3, **options).rows[-1]


def test_a_measured_time_wins_and_the_gap_is_stated(recorded, simulated):
    mean, worst, _ = simulated
    board = recorded((2 * mean, "cold", "measured"))
    option = planned(board)
    assert (option.seconds, option.latency_source) == (2 * mean, "measured")
    assert (option.over_simulated, option.worst_seconds) == pytest.approx((2, 2 * worst))
    shown = cli("plan", MODEL, "--deadline", "1s", "--passages", 3, "--profile", board).stdout
    assert "differ from the simulator's by +100.0%" in shown


def test_an_assumed_time_loses_to_the_simulator(recorded, simulated):
    assert planned(recorded((1.0, "cold", "assumed"))).seconds == simulated[0]


def test_a_warm_time_never_decides_met(recorded, simulated):
    _, worst, warm = simulated
    board = recorded((0.9 * warm, "warm", "measured"))
    option = planned(board, deadline=0.999 * worst)
    assert (option.seconds, option.caches, option.met) == (0.9 * warm, "warm", False)
    assert planned(board, deadline=worst).met
    slow = planned(recorded((3 * warm, "warm", "measured")))
    assert slow.worst_seconds == pytest.approx(3 * worst)


@pytest.mark.parametrize("caches", ["warm", "cold"])
def test_a_recorded_worst_counts_at_other_lengths_too(simulated, tmp_path, caches):
    _, worst, warm = simulated
    crc32, slow = tagwren.load(MODEL).info.crc32, Figure(3 * worst, "measured")
    row = Latency("any", crc32, 520, 200, Figure(warm, "measured"), caches=caches)
    rows = (replace(row, worst_seconds=slow),)
    write_profile(replace(ONE_STEP, latencies=rows), board := tmp_path / "board.toml")
    own = tagwren.simulate(MODEL, words=201, passages=3).rows[-1].worst_seconds
    assert planned(board, words=201).worst_seconds == pytest.approx(3 * own)


@pytest.mark.parametrize("core", [PXA270.core, None])
def test_a_cold_record_wins_over_a_warm_one(recorded, core):
    rows = (0.004, "cold", "measured"), (0.003, "warm", "measured")
    option = planned(recorded(*rows, board=replace(ONE_STEP, core=core)), deadline=0.0035)
    assert (option.seconds, option.met) == (0.004, False)


def test_a_record_of_another_length_corrects_the_simulator(recorded, simulated):
    short = tagwren.simulate(MODEL, words=10, passages=3).rows[-1].mean_seconds
    assert short > 1.5 * simulated[0] * 10 / 200, "so scaling in proportion would be wrong"
    option = planned(recorded((2 * simulated[0], "cold", "measured")), words=10)
    assert (option.seconds, option.latency_source) == (pytest.approx(2 * short), "simulated")


def test_steps_that_were_not_measured_get_a_warning_if_the_simulator_is_far_out(
    recorded, simulated
):
    board = recorded((2 * simulated[0], "cold", "measured"), board=PXA270)
    [caveat] = tagwren.plan(MODEL, deadline=1, board=board, passages=3).caveats
    assert "up to +100%, and 5 of the 6 options" in caveat


def test_a_what_if_sets_the_records_aside(recorded):
    options = ["--deadline", "1s", "--profile", recorded((0.5, "cold", "measured"))]
    assert "500 ms" in cli("plan", MODEL, *options).stdout
    assert "500 ms" not in cli("plan", MODEL, *options, "--dcache", "4KB").stdout


@pytest.mark.parametrize(
    "model", ["penn/nb-paper-11000", "penn/maxent-8KB", "penn/crf-64KB", "penn/cascade-64KB"]
)
@pytest.mark.long
def test_a_plan_made_on_ewt_dev_holds_on_99_of_100_passages_of_ewt_test(model, tmp_path):
    write_profile(ONE_STEP, board := tmp_path / "board.toml")
    [option] = tagwren.plan(model, data_path(EWT_DEV), deadline=1, margin=0.1, board=board).rows
    tightest = 1.1 * option.worst_seconds
    cycles = tagwren.simulate(model, data_path(EWT_TEST), passages=100, board=board).passage_cycles
    assert len(cycles) == 100
    assert sum(count / 520e6 <= tightest for count in cycles) >= 99
