"""Many passages of a text, each at every step."""

from dataclasses import replace

import pandas as pd
import pytest

import tagwren
from support import ROOT, cli, cli_json
from tagwren.power.profile_file import load_profile, write_profile

MODEL = "penn/maxent-8KB"
EASY, HARD = "the of and to a\n\n", "Zxqwv unheardofly Qqq77 antidisestablishing xylophagous\n\n"


def test_passages_are_spread_from_the_start_of_the_file_to_its_end(tmp_path):
    def run(text, *options):
        (tmp_path / "text.txt").write_text(text)
        return cli_json("simulate", MODEL, tmp_path / "text.txt", "--words", 5, *options)

    easy, hard = run(EASY)["cycles_per_word"], run(HARD)["cycles_per_word"]
    assert hard > 1.2 * easy
    three = run(EASY * 40 + HARD, "--passages", 3)
    assert (three["cycles_per_word"], three["worst_cycles_per_word"]) == (easy, hard)
    assert three["mean_cycles_per_word"] == pytest.approx((2 * easy + hard) / 3)
    assert run(EASY * 40 + HARD, "--passages", 1)["worst_cycles_per_word"] == easy
    missed = run(EASY * 13 + HARD + EASY * 27, "--passages", 3)
    assert (missed["mean_cycles_per_word"], missed["worst_cycles_per_word"]) == (easy, hard)
    assert [run(EASY * count)["passages"] for count in (1, 7, 50)] == [1, 7, 20]


def test_asking_for_more_passages_than_fit_is_noticed():
    result = cli("simulate", MODEL, "--words", 500, "--passages", 50, "--board", "microbit")
    assert "room for only 2 passages" in result.stderr and "Over 2 passages" in result.stdout


def test_a_fault_after_the_first_passage_still_gives_figures(tmp_path):
    rows = "1\tword\t_\tNOUN\tNN\t_\t0\troot\t_\t_\n\n" * 3000
    (tmp_path / "cut.conllu").write_text(rows + "1\tword\t_\n\n")
    result = cli("simulate", MODEL, tmp_path / "cut.conllu", "--words", 5, "--board", "microbit")
    assert "line 6001" in result.stderr and "Over 20 passages" in result.stdout


@pytest.mark.parametrize("layout", ["packed", "dense"])
def test_a_miss_time_counts_as_its_cycles_at_each_step(models, layout):
    options = [models[layout], "--words", 20, "--profile", ROOT / "tests/stored/profile-v2.toml"]
    found = cli_json("simulate", *options)
    assert found["cycles"] == found["steps"][-1]["cycles"]
    for index, penalty in enumerate((19, 30, 57)):
        step = found["steps"][index]
        assert step == cli_json("simulate", *options, "--miss-penalty", penalty)["steps"][index]
        assert step["seconds"] == step["cycles"] / (step["mhz"] * 1e6)


def test_wait_states_slow_the_higher_steps_of_a_cortex_m(tmp_path):
    board = load_profile("cortex-m4")
    steps = tuple(replace(step, wait_states=2 * n) for n, step in enumerate(board.steps))
    write_profile(replace(board, steps=steps), tmp_path / "m4.toml")
    cycles = [row.cycles for row in tagwren.simulate(MODEL, board=tmp_path / "m4.toml").rows]
    assert cycles == sorted(set(cycles))


@pytest.mark.parametrize(
    ("options", "cycles"),
    [
        (["--profile", ROOT / "tests/stored/profile-v1.toml"], 419393),
        (["--miss-penalty", 100], 410825),
    ],
)
def test_version_1_and_a_fixed_penalty_give_the_first_releases_cycles(options, cycles):
    found = cli_json("simulate", ROOT / "tests/stored/models-v1/maxent-3KB.twm", *options)
    assert {step["cycles"] for step in found["steps"]} == {found["cycles"]}
    # Choosing the kernel adds a few cycles to each word.
    assert cycles <= found["cycles"] <= 1.02 * cycles


def test_from_python_the_rows_go_into_pandas():
    result = tagwren.simulate(tagwren.load(MODEL), [["Owls", "hunt"], ["Mice", "hide"]], words=2)
    frame = pd.DataFrame(result.rows)
    assert list(frame.mhz) == [104, 156, 208, 312, 416, 520]
    assert (frame.worst_seconds > frame.mean_seconds).all()
    with pytest.raises(TypeError, match="list of tokens"):
        tagwren.simulate(MODEL, ["Owls hunt"])
