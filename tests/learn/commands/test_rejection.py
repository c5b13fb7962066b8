"""The threshold: choosing it, moving it and scoring it."""

import re

import pytest

import tagwren
from support import cli, cli_json
from support.commands import STORED
from tagwren.learn.commands.threshold import choose_threshold
from tagwren.tagging.command_scores import TradeOff

SCORED = """\
text,intent
turn on the light in the [kitchen](room),light_on
turn on the light in the [kitchen](room),light_off
put the [lounge](room:Study) lamp on,light_on
turn off the [light](room),light_off
owls hunt mice,stop
the train was late again,chatter
cancel it,chatter
what a day it has been,chatter
"""


def test_eval_counts_intents_rejections_and_whole_commands(tmp_path):
    (tmp_path / "a.csv").write_text(SCORED)
    report = cli_json("eval", STORED, tmp_path / "a.csv", "--plot", tmp_path / "a.png")
    assert (report["in_scope"], report["out_of_scope"]) == (5, 3)
    keys = "intent_accuracy", "command_accuracy", "rejected_recall"
    assert [report[key] for key in keys] == [3 / 5, 1 / 5, 2 / 3]
    pairs = {(each["gold"], each["predicted"]) for each in report["intent_confusions"]}
    assert pairs == {("light_off", "light_on"), ("stop", None), (None, "stop")}
    assert re.search(r"light_off +light_on +1", cli("eval", STORED, tmp_path / "a.csv").stdout)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_eval_says_when_a_file_marks_no_slot(tmp_path):
    (tmp_path / "a.csv").write_text("text,intent\nwake me at six,alarm\nnice day,none\n")
    notices = cli("eval", STORED, tmp_path / "a.csv").stderr
    assert "mark no slot" in notices and "lacks: 1, such as none" in notices


def test_an_utterance_is_accepted_at_its_confidence_and_rejected_above(tmp_path):
    text = "kitchen soup"
    sure = tagwren.load(STORED).with_threshold(0).understand(text).confidence
    for percent, is_accepted in ((round(100 * sure), True), (round(100 * sure) + 1, False)):
        cli("extend", STORED, "--threshold", f"{percent}%", "-o", tmp_path / "m")
        command = tagwren.load(tmp_path / "m").understand(text)
        assert (bool(command.intent), command.confidence) == (is_accepted, sure)
        assert is_accepted or not command.slots


@pytest.mark.parametrize(
    ("lost_each", "all_rejected_at", "is_lifelike", "expected"),
    [
        (0.0004, 1000, True, 37),
        (0.0002001, 30, True, 52),
        (0.0001, 1000, False, 50),
        (0.00016, None, True, 18),
        (0, None, True, 50),
        (0.01, None, True, 10),
        (0.01, None, False, 30),
    ],
)
def test_the_threshold_keeps_to_its_allowance(lost_each, all_rejected_at, is_lifelike, expected):
    curve = [
        TradeOff(n / 100, 1 - n * lost_each, all_rejected_at and min(n / all_rejected_at, 1))
        for n in range(101)
    ]
    assert choose_threshold(curve, is_lifelike) == expected


def test_examples_of_chatter_may_join_templates(tmp_path):
    (tmp_path / "a.yaml").write_text(
        'language: en\nintents:\n  On: {data: [{sentences: ["(turn|switch) on [the] light[s]"]}]}\n'
        '  Off: {data: [{sentences: ["(turn|switch) off [the] light[s]"]}]}\n'
    )
    lines = [f"{verb} on the {thing}" for verb in ("turn", "switch") for thing in ("tv", "charm")]
    lines += ["the lights were lovely", "did you turn off the lights"]
    (tmp_path / "b.csv").write_text("text,intent\n" + "".join(f"{line},none\n" for line in lines))
    files = tmp_path / "a.yaml", tmp_path / "b.csv"
    report = cli_json("train", *files, "--intents", "--reject", "none", "-o", tmp_path / "m")
    assert report["threshold"] <= 0.5
    tagger = tagwren.load(tmp_path / "m")
    assert [tagger.understand(line).intent for line in lines] == [None] * len(lines)
    assert tagger.understand("turn off the lights").intent == "Off"
