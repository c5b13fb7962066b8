"""Simulating models with intents, whose job is one whole utterance that they accept."""

import pytest

import tagwren
from support import cli, cli_json
from support.commands import RASA, STORED

SHORT, LONG = "Turn on the lights", "set a timer for two hours and five minutes please"
CHATTER = "what a day it has been"
PICO = ("--board", "pico")


@pytest.fixture
def text(tmp_path):
    def write(*lines, name="said.txt"):
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize("raw", [(), ("--raw",)])
def test_one_command_is_one_job_whatever_length_is_asked_for(text, raw):
    file = text(LONG)
    first, *others = (
        cli_json("simulate", STORED, file, *PICO, *raw, *words)
        for words in ((), ("--words", 10), ("--words", 3), ("--words", 200))
    )
    assert others == [first] * 3
    assert first["tags"] == tagwren.load(STORED).tag(LONG.split()) and "B-length" in first["tags"]
    assert (first["words"], first["passages"], first["rejected"]) == (10, 1, 0)
    assert first["cycles"] == first["mean_cycles"] == first["worst_cycles"]
    said = cli("simulate", STORED, file, *PICO, *raw)
    assert f"{first['steps'][0]['cycles']:,}" in said.stdout and "Warning" not in said.stderr


@pytest.mark.parametrize("raw", [False, True])
def test_rejected_utterances_are_counted_and_cost_nothing(text, raw):
    endless = "la " * 10_000 + SHORT
    file = text(CHATTER, SHORT, "turn on the light " * 12, endless, "", LONG)
    found = tagwren.simulate(STORED, file, board="pico", raw=raw)
    alone = [tagwren.simulate(STORED, [s.split()], board="pico", raw=raw) for s in (SHORT, LONG)]
    assert found.counts == {"utterances": 5, "rejected": 3}
    assert found.passage_cycles == [one.counters.cycles for one in alone]
    assert found.mean_cycles_per_word == pytest.approx(sum(found.passage_cycles) / 14)
    assert found.worst_cycles_per_word == max(one.cycles_per_word for one in alone)
    assert tagwren.simulate(STORED, file, board="pico", raw=raw, words=9).words == 10


@pytest.mark.parametrize(("asked", "taken"), [(6, 4), (7, 10)])
def test_the_nearest_length_is_taken_and_the_longer_in_a_tie(text, asked, taken):
    assert tagwren.simulate(STORED, text(SHORT, LONG), board="pico", words=asked).words == taken


def test_the_worst_is_found_between_the_passages(text):
    file = text(*[SHORT] * 5, LONG, *[SHORT] * 5)
    found = tagwren.simulate(STORED, file, board="pico", passages=2)
    worst = tagwren.simulate(STORED, [LONG.split()], board="pico").counters.cycles
    assert max(found.passage_cycles) < found.worst_cycles == worst


def test_a_training_file_serves_as_the_text(text):
    found = cli_json("simulate", STORED, text(RASA, name="nlu.yml"), *PICO, "--raw")
    assert found["utterances"] == 38 and found["rejected"] >= 4


def test_refusals(text):
    assert "Give a text of its commands" in cli("simulate", STORED, status=1).stderr
    assert "no utterance that" in cli("simulate", STORED, text(CHATTER), status=1).stderr
    assert "no words" in cli("simulate", STORED, text(""), status=1).stderr
    assert "with intents, whose kernel has no windows" in cli("tune", STORED, status=1).stderr
