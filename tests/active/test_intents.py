"""Projects whose sentences have intents: starting one, its answers, its status and selection."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

import tagwren
from support import ROOT, cli, cli_json
from support.labelling import (
    COMMANDS,
    INTENTS,
    answer_commands,
    intents_by_text,
    pool_tokens,
    request,
    start,
)
from tagwren.active.project.training import read_training_data
from tagwren.corpus.sentence import Sentence

SLOTS = ("--spans", "room", *INTENTS)


@pytest.mark.parametrize("format", ["text", "tokens"])
def test_a_line_is_one_utterance_in_the_tokens_of_a_command(tmp_path, format):
    (tmp_path / "a.txt").write_text("Too hot. Make it -5C!\nstop\n")
    made = cli(
        "active", "init", tmp_path / "p.db", tmp_path / "a.txt", "--format", format, *INTENTS
    )
    assert made.stderr == ""
    assert pool_tokens(tmp_path / "p.db") == [
        ("Too", "hot", ".", "Make", "it", "-5", "C", "!"),
        ("stop",),
    ]


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--intents", "a,b", "--tags", "X,Y"], 2, "neither --tags"),
        (["--intents", ","], 2, "needs their names"),
        (["--intents", "a"], 1, "at least two"),
        (["--intents", "a,b,a"], 1, "an intent a already"),
        (["--intents", "a,?"], 1, "stands for no intent"),
        (["--intents", ",".join(map(str, range(256)))], 1, "255 intents"),
    ],
)
def test_bad_intents_are_refused(tmp_path, options, status, cause):
    refused = cli("active", "init", tmp_path / "p.db", "sample:slots", *options, status=status)
    assert cause in refused.stderr


@pytest.mark.parametrize("slots", [True, False])
def test_status_and_training_have_the_intents_under_their_new_names(tmp_path, slots):
    project = start(tmp_path, "--held-out", 0.25, pool=COMMANDS, labels=SLOTS if slots else INTENTS)
    answer_commands(project, COMMANDS, slots)
    cli("active", "labels", project, "--rename-intent", "none", "chat", "--add-intent", "cool")
    status = cli_json("active", "status", project)
    used = dict.fromkeys(["lights_on", "lights_off", "heat", "chat"], 30)
    assert status["intents"] == used | {"cool": 0}
    assert status["metric"] == ("command_accuracy" if slots else "intent_accuracy")
    assert status["curve"][0]["score"] < 0.9 < status["score"] <= status["intent_accuracy"]
    assert "Intent accuracy" in cli("active", "status", project).stdout
    data = read_training_data([project], None, "commands")
    assert {" ".join(s.tokens): (s.intent, s.labels) for s in data.sentences + data.dev} == {
        text: (intent.replace("none", "chat"), labels if slots else ("O",) * len(labels))
        for text, (intent, labels) in COMMANDS.items()
    }


def test_the_route_refuses_an_answer_without_a_known_intent(tmp_path, serve):
    project = start(tmp_path, "--held-out", 0, pool=["heat -5"], labels=SLOTS)
    url = serve(project)
    item = request(url, "/api/next", {"tab": "a"})[1]["item"]
    merged = {"tokens": ["heat-5"], "tags": [1], "by_person": [True], "suggested": [-1]}
    answer = item | merged | {"state": "labelled"}
    for intent, cause in [(None, "no intent"), (4, "does not have"), (-1, "does not have")]:
        assert cause in request(url, "/api/answer", answer | {"intent": intent})[1]["error"]
    assert request(url, "/api/answer", answer | {"intent": 2})[0] == 200
    assert read_training_data([project], None, "commands").sentences == [
        Sentence(("heat", "-5"), ("B-room", "I-room"), "heat")
    ]


def test_the_stored_project_with_intents_opens_until_it_is_damaged(tmp_path):
    project = shutil.copy(ROOT / "tests/stored/project-2-intents.db", tmp_path / "p.db")
    assert intents_by_text(project) == {"darken the den": "lights_off", "warm the den up": "heat"}
    with closing(sqlite3.connect(project)) as db, db:
        db.execute("UPDATE answers SET intent = 4")
    assert "damaged" in cli("active", "status", project, status=1).stderr


def test_a_project_without_intents_cannot_gain_them(project):
    refused = cli("active", "labels", project, "--add-intent", "a", status=1)
    assert "init --intents" in refused.stderr


@pytest.mark.parametrize("slots", [True, False])
@pytest.mark.parametrize("strategy", ["recommended", "lc", "margin", "margin+bcr", "lc+bcr+sesal"])
def test_select_asks_first_about_a_doubtful_intent(strategy, slots):
    # The slot is equally plain in all of them, and only `please` has had two intents.
    verbs = {"light": "aaaa", "darken": "bbbb", "please": "abab"}
    rooms = ["kitchen", "hall", "attic", "cellar", "study", "garage", "porch", "den"]
    labels = ("O", "O", "B-room") if slots else (None,) * 3
    labelled = [
        Sentence((verb, "the", room), labels, intents[n % 4])
        for verb, intents in verbs.items()
        for n, room in enumerate(rooms)
    ]
    pool = [(verb, "the", room) for verb in verbs for room in ("loft", "shed", "barn")]
    chosen = tagwren.select(pool, labelled, size=9, strategy=strategy)
    assert (chosen[0].tokens[0], any(chosen[0].asked)) == ("please", True)
    assert chosen[0].intent_confidence < 0.8
    whole = tagwren.select(pool, labelled, size=9, strategy="random")
    sure = {(one.tokens[0], one.intent) for one in whole if one.intent_confidence > 0.9}
    assert sure == {("light", "a"), ("darken", "b")}


@pytest.mark.parametrize("labels", [SLOTS, INTENTS])
def test_a_round_turns_to_the_commands_whose_intent_it_has_not_seen(tmp_path, labels):
    project = start(tmp_path, "--held-out", 0, "--strategy", "lc", pool=COMMANDS, labels=labels)
    seen = [text for text, (intent, _) in COMMANDS.items() if intent != "heat"]
    answer_commands(project, seen[::2], labels == SLOTS)
    cli("active", "select", project, "-n", 10, "-o", tmp_path / "b.tsv")
    lines = (tmp_path / "b.tsv").read_text().splitlines()
    asked = Counter(COMMANDS[line[9:]][0] for line in lines if line.startswith("# text = "))
    assert asked == {"heat": 10}
