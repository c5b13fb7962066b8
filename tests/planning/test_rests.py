"""Choices of step and rest, and how firm they are, on boards worked out on paper."""

import pytest

import tagwren
from support import cli, cli_json
from support.paper import BOARD, CHANGE, LATENCY, SLEEP

MODEL = "penn/maxent-8KB"


@pytest.fixture
def plan(tmp_path):
    """A job takes 20 ms and 2 mJ at 100 MHz, or 10 ms and 1.5 mJ at 200 MHz."""
    crc32 = tagwren.load(MODEL).info.crc32
    timed = "".join(LATENCY.format(crc32=crc32, mhz=mhz, seconds=2 / mhz) for mhz in (100, 200))

    def run(tables, *options, call=cli_json):
        (tmp_path / "paper.toml").write_text(BOARD + timed + tables)
        return call("plan", MODEL, "--profile", tmp_path / "paper.toml", *options)

    return run


@pytest.mark.parametrize(
    ("tables", "options", "mhz", "rest", "period_mj", "added_mj"),
    [
        # 1.5 + 0.5 + 1 × (1 − 0.03 − 0.01), against 2 + 0.5 + 0.95 at 100 MHz.
        pytest.param(SLEEP, "--deadline 1s", 200, "sleep", 2.96, 1.96, id="racing to sleep"),
        # 2 + 10 × 0.98, against 1.5 + 40 × 0.99.
        pytest.param("", "--deadline 1s", 100, "idle", 11.8, 1.8, id="the slowest clock"),
        pytest.param(
            SLEEP, "--deadline 39ms --period 1s", 100, "idle", 11.8, 10.8, id="too slow to wake"
        ),
        pytest.param(
            SLEEP, "--deadline 40ms --period 1s", 200, "sleep", 2.96, 1.96, id="just in time"
        ),
        pytest.param(
            *(SLEEP, "--deadline 40ms --period 1s --margin 1%", 100, "idle", 11.8, 10.8),
            id="the margin leaves no time to wake",
        ),
        # 1.5 + 2 × 0.1 + 10 × (1 − 0.001 − 0.01).
        pytest.param(
            CHANGE, "--deadline 1s", 200, "idle at 100 MHz", 11.59, 1.59, id="idling lower"
        ),
        pytest.param(
            *(SLEEP.replace("0.5mJ", "20mJ"), "--deadline 1s", 100, "idle", 11.8, 10.8),
            id="waking costs more than it saves",
        ),
        # By the formula alone, this would cost 1.5 + 41 × 0.09.
        pytest.param(
            '[[rests]]\nname = "hot"\npower_w = "41mW"\nwake_time = "0.9s"\n',
            *("--deadline 1s", 100, "idle", 11.8, 1.8),
            id="a rest that draws more than idling",
        ),
    ],
)
def test_the_choice_and_its_energies(plan, tables, options, mhz, rest, period_mj, added_mj):
    found = plan(tables, *options.split(), "--battery", "86.4J")
    assert (found["mhz"], found["rest"], found["met"]) == (mhz, rest, True)
    assert found["period_energy_j"] == pytest.approx(period_mj / 1000, rel=1e-12)
    assert found["added_energy_j"] == pytest.approx(added_mj / 1000, rel=1e-12)
    assert found["battery_days"] == pytest.approx(1 / period_mj, rel=1e-12)


@pytest.mark.parametrize(
    ("tables", "deadline", "said"),
    [
        (SLEEP, "1s", "At 100 MHz a period costs 17% more. There is time to wake from sleep"),
        (SLEEP, "15ms", "At 100 MHz it can take 20 ms, which is too long. Waking from sleep takes"),
        (SLEEP.replace("0.5mJ", "20mJ"), "1s", "Waking from sleep costs more than it saves"),
    ],
)
def test_the_reason_is_given_in_words(plan, tables, deadline, said):
    assert said in plan(tables, "--deadline", deadline, call=cli).stdout


def test_a_choice_that_no_assumed_figure_changes_is_firm(plan):
    found = plan(SLEEP, "--deadline", "1s")
    assert found["firm"] and len(found["doubts"]) == 3
    # From 0.5 mW to 2 mW, over 0.96 s. The wake's energy moves it by only 0.75 mJ.
    first = found["doubts"][0]
    assert (first["figure"], first["low"], first["high"]) == ("the power in sleep", 0.0005, 0.002)
    assert first["swing_j"] == pytest.approx(0.00144)
    assert plan("", "--deadline", "1s")["doubts"] == []


def test_a_cost_of_waking_that_is_left_out_is_in_doubt(plan):
    found = plan('[[rests]]\nname = "sleep"\npower_w = "1mW"\n', "--deadline", "10.5ms")
    first = found["doubts"][0]
    assert (first["figure"], first["low"], first["high"]) == (
        "the time to wake from sleep",
        0,
        1e-3,
    )
    assert first["breaks_a_limit"] and not found["firm"]


def test_a_power_from_a_simulated_bench_is_as_doubtful_as_the_one_that_it_drew(plan):
    read = '{ value = "1mW", source = "simulated", uncertainty = "1uW" }'
    first = plan(SLEEP.replace('"1mW"', read), "--deadline", "1s")["doubts"][0]
    assert (first["figure"], first["low"], first["high"]) == ("the power in sleep", 0.0005, 0.002)


def test_the_figure_that_could_make_the_plan_late_is_the_one_to_measure(plan):
    options = "--deadline", "50ms", "--period", "1s"
    found = plan(SLEEP, *options)
    first = found["doubts"][0]
    assert not found["firm"] and first["breaks_a_limit"]
    assert first["instead"] == "maxent-8KB at 100 MHz, idling"
    assert (
        "most worth measuring is the time to wake from sleep"
        in plan(SLEEP, *options, call=cli).stdout
    )

    known_well = SLEEP.replace('"30ms"', '{ value = "30ms", uncertainty = "5ms" }')
    assert plan(known_well, *options)["firm"]


@pytest.mark.parametrize(("name", "is_own"), [("renamed", True), ("maxent-8KB", False)])
def test_a_recorded_power_is_shown_and_doubted_only_for_the_model_of_its_crc(plan, name, is_own):
    crc32 = tagwren.load(MODEL).info.crc32 if is_own else "0123abcd"
    record = f"""[[latencies]]
        model = "{name}"
        crc32 = "{crc32}"
        mhz = 100
        words = 200
        seconds = 0.02
        busy_power_w = {{ value = 0.09, source = "measured", note = "its own" }}
    """
    shown = plan(record, "--deadline", "1s", call=cli).stdout
    assert ("measured (its own)" in shown) == is_own
    simulated = record.replace('"measured"', '"simulated"')
    doubted = [doubt["figure"] for doubt in plan(simulated, "--deadline", "1s")["doubts"]]
    assert doubted == [f"the power of {name} at 100 MHz"] * is_own
    assert "more than only resting at 10 mW" in " ".join(shown.split())
