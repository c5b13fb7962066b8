"""Plans and policies for models with intents."""

from dataclasses import replace

import pytest

import tagwren
from support import cli, cli_json
from support.commands import READY, STORED, UTTERANCES
from tagwren.planning.ranking import refusal
from tagwren.tagging.manifest import read_models


@pytest.fixture
def said(tmp_path):
    (tmp_path / "said.txt").write_text("\n".join(UTTERANCES), encoding="utf-8")
    return tmp_path / "said.txt"


def test_a_plan_times_the_commands_that_simulate_does(said):
    plan = "plan", STORED, said, "--board", "pico", "--deadline", "20ms"
    found, simulated = cli_json(*plan), cli_json("simulate", STORED, said, "--board", "pico")
    [step] = (step for step in simulated["steps"] if step["mhz"] == found["mhz"])
    assert found["seconds"] == pytest.approx(step["mean_seconds"])
    assert found["worst_seconds"] == pytest.approx(step["worst_seconds"])
    assert (found["metric"], found["rejected"]) == ("command_accuracy", simulated["rejected"])
    assert "Dev command accuracy" in cli(*plan).stdout


def test_every_model_must_accept_a_command(said, tmp_path):
    tagger = tagwren.load(STORED)
    (tmp_path / "eager.twm").write_bytes(tagger.with_threshold(0).data)
    (tmp_path / "usual.twm").write_bytes(tagger.data)
    rejected = sum(tagger.understand(line).intent is None for line in UTTERANCES)
    plan = cli_json("plan", tmp_path, said, "--deadline", "1s", "--board", "pico")
    assert (plan["utterances"], plan["rejected"]) == (len(UTTERANCES), rejected)


def test_a_policy_has_the_commands_lengths_and_its_day_has_whole_commands(said, tmp_path):
    policy = tmp_path / "policy.json"
    made = cli_json("plan", STORED, said, "--board", "pico", "--policy", policy)["policy"]
    day = cli_json("simulate", policy, said, "--jobs", 30)
    assert (day["metric"], day["avoidable_misses"]) == ("command_accuracy", 0)
    lengths = {job["words"] for job in day["log"]}
    assert len(lengths) > 2 and lengths <= set(made["lengths"]) and max(made["lengths"]) < 20


def test_only_models_of_the_same_commands_are_ranked():
    [one], [other] = (read_models(name).models for name in (STORED, READY))
    assert refusal([one, other]) and not refusal([one, one])
    one, other = (replace(entry, tags=("O",)) for entry in (one, other))
    assert refusal([one, other]) and not refusal([one, one])
