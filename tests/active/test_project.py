import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from support import ROOT, TAGWREN, cli, cli_json
from support.labelling import GOLD, answers, batch_rows, label_batch, labels_by_text, start
from tagwren.active.project.store import is_project
from tagwren.active.project.training import held_out_sentences, training_sentences


def select(project, *options, status=0):
    return cli(
        "active", "select", project, "-o", project.with_name("b.tsv"), *options, status=status
    )


def test_raw_text_is_tokenised_and_repeats_are_kept_once(tmp_path):
    (tmp_path / "raw.txt").write_text("Owls hunt at night. They don't sing.\nOwls hunt at night.\n")
    project = tmp_path / "p.db"
    result = cli("active", "init", project, tmp_path / "raw.txt", "--tags", "NN VB , .")
    assert "1 repeats" in result.stderr
    assert cli_json("active", "labels", project)["labels"] == ["NN", "VB", ",", "."]
    assert "Only 2 sentences" in select(project).stderr
    words = sorted([row[0] for row in rows] for rows in batch_rows(tmp_path / "b.tsv"))
    assert words == [["Owls", "hunt", "at", "night", "."], ["They", "do", "n't", "sing", "."]]


@pytest.mark.parametrize(
    ("text", "options", "status", "message"),
    [
        ("\n\n", ["--spans", "PER"], 1, "no sentences"),
        ("Owls hunt.", [], 2, "--tags or --spans"),
        ("Owls hunt.", ["--tags", "NOUN"], 1, "at least two"),
        ("Owls hunt.", ["--tags", "A,A"], 1, "already"),
        ("Owls hunt.", ["--tags", "A,_"], 1, "no label"),
        ("Owls hunt.", ["--spans", "A", "--strategy", "lc+ccs=2s", "--cost", "tokens"], 1, "80%"),
    ],
)
def test_a_refused_init_leaves_no_file(tmp_path, text, options, status, message):
    (tmp_path / "raw.txt").write_text(text)
    result = cli("active", "init", tmp_path / "p.db", tmp_path / "raw.txt", *options, status=status)
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["raw.txt"]


def test_no_command_writes_over_a_project(started, tmp_path):
    before = started.read_bytes()
    (tmp_path / "raw.txt").write_text("Owls hunt.")
    cli("active", "init", started, tmp_path / "raw.txt", "--spans", "PER", status=1)
    cli("active", "export", started, "-o", started, status=1)
    cli("active", "select", started, "-o", started, status=1)
    assert started.read_bytes() == before


def test_the_first_batch_is_a_seeded_cold_start(tmp_path):
    def first_batch(name, seed):
        select(start(tmp_path, "--seed", seed, name=name))
        return batch_rows(tmp_path / "b.tsv")

    batch = first_batch("a.db", 1)
    assert batch == first_batch("b.db", 1) != first_batch("c.db", 2)
    assert len(batch) == 20
    assert {tuple(row[1:]) for rows in batch for row in rows} == {("?", "_")}


def test_equally_useful_sentences_give_the_same_picks_under_any_hash_seed(tmp_path):
    alike = [f"x x x {'y ' * n}z{' y' * (9 - n)} x x x" for n in range(10)]
    project = start(tmp_path, "--held-out", 0, pool=["we met Ada", *alike])
    (tmp_path / "one.tsv").write_text("we\tO\nmet\tO\nAda\tB-PER\n")
    cli("active", "import", project, tmp_path / "one.tsv")
    picks = []
    for seed in ("1", "2"):
        command = [*TAGWREN, "active", "select", project, "-n", "3", "-o", tmp_path / "b.tsv"]
        subprocess.run(
            [*command, "--reclaim"], env=os.environ | {"PYTHONHASHSEED": seed}, check=True
        )
        picks.append((tmp_path / "b.tsv").read_text())
    assert picks[0] == picks[1]


def test_batches_do_not_overlap_and_an_exhausted_pool_is_said_plainly(tmp_path):
    project = start(tmp_path, pool=[" ".join(tokens) for tokens in list(GOLD)[:30]])
    select(project)
    label_batch(project, 20)
    assert len(answers(project)) == 10
    (tmp_path / "b.tsv").rename(tmp_path / "first.tsv")
    assert "20 out in batches" in select(project, status=1).stderr
    select(project, "--reclaim", "-n", 1)
    label_batch(project, 20)
    assert len(answers(project)) == 29
    (tmp_path / "b.tsv").rename(tmp_path / "second.tsv")
    assert "exhausted" in select(project, status=1).stderr


def test_a_cap_that_excludes_everything_is_said_plainly(started):
    message = select(started, "--strategy", "lc+ccs=1s", status=1).stderr
    assert "excludes every sentence" in message


def test_held_out_sentences_come_unaided_and_are_never_trained_on(started):
    batch = label_batch(started, 70)
    unaided = {tuple(r[0] for r in rows) for rows in batch_rows(batch) if rows[0][2] == "_"}
    held_out = {sentence.tokens for sentence in held_out_sentences(started)}
    assert (len(unaided), len(held_out)) == (7, 10)
    assert unaided <= held_out
    training = training_sentences(started)
    assert len(training) == 90
    assert not held_out & {sentence.tokens for sentence in training}


@pytest.mark.parametrize("learner", ["nb", "maxent"])
@pytest.mark.parametrize("strategy", ["random", "recommended", "margin+lrk", "lc+bcr+sesal"])
def test_a_project_runs_with_other_learners_and_strategies(tmp_path, learner, strategy):
    project = start(tmp_path, "--learner", learner, "--strategy", strategy, "--cost", "tokens")
    label_batch(project), label_batch(project)
    assert cli_json("active", "status", project)["labelled"] == 40


def test_renaming_a_label_changes_every_answer(started):
    before = labels_by_text(started)
    cli("active", "labels", started, "--rename", "LOC", "PLACE", "--add", "ORG")
    assert json.dumps(labels_by_text(started)) == json.dumps(before).replace("-LOC", "-PLACE")
    assert "already" in cli("active", "labels", started, "--rename", "ORG", "PER", status=1).stderr
    select(started)


def test_status_fits_the_times_and_sets_a_coffee_break_aside(tmp_path):
    project = start(tmp_path, "--time-budget", "1h", "--held-out", 0.3, "--strategy", "random")
    times = []

    def seconds(rows):
        times.append(2 + 0.5 * len(rows) + 3 * sum(row[1].startswith("B-") for row in rows))
        return times[-1] + 1800 * (len(times) == 7)

    assert cli_json("active", "status", project)["score"] is None
    label_batch(project, 20, seconds), label_batch(project, 80, seconds)
    status = cli_json("active", "status", project)
    assert status["cost"]["model"] == pytest.approx(
        {"sentence": 2, "token": 0.5, "entity": 3}, 0.02
    )
    assert status["cost"]["error"] < 0.01
    assert (status["breaks"], status["seconds"]) == (1, pytest.approx(sum(times), 0.01))
    assert (status["held_out"], status["budget_seconds"]) == (30, 3600)
    low, high = status["interval"]
    assert 0 < low < status["score"] <= high <= 1
    assert status["curve"][0]["score"] < status["score"]
    text = cli("active", "status", project, "--plot", tmp_path / "curve.png").stdout
    assert "fitted to 100 times" in text
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert len(training_sentences(project, seconds=sum(times[:50]) + 0.5)) == 35


def test_status_says_when_more_labelling_no_longer_pays(tmp_path):
    pool = [f"owl {number}" for number in range(200)]
    project = start(tmp_path, "--held-out", 0.3, pool=pool, labels=("--tags", "NOUN,NUM"))
    (tmp_path / "all.tsv").write_text("".join(f"owl\tNOUN\n{n}\tNUM\n\n" for n in range(200)))
    cli("active", "import", project, tmp_path / "all.tsv")
    status = cli_json("active", "status", project)
    assert (status["score"], status["still_pays"]) == (1, False)
    assert status["interval"][0] < 1


def test_the_stored_project_still_opens(tmp_path):
    project = shutil.copy(ROOT / "tests/stored/project-1.db", tmp_path / "stored.db")
    assert labels_by_text(project)["Ada flew to Oslo"] == ("B-PER", "O", "O", "B-LOC")
    status = cli_json("active", "status", project)
    assert (status["labelled"], status["skipped"], status["waiting"]) == (3, 1, 1)
    select(project)


def test_a_newer_a_damaged_and_a_foreign_file_are_each_named(started, tmp_path):
    (tmp_path / "cut.db").write_bytes(started.read_bytes()[:9000])
    assert "damaged" in cli("active", "status", tmp_path / "cut.db", status=1).stderr
    with closing(sqlite3.connect(started)) as db:
        db.execute("PRAGMA user_version = 99")
    assert "Upgrade" in cli("active", "status", started, status=1).stderr
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE t (x)")
    assert not any(map(is_project, [tmp_path / "other.db", tmp_path, tmp_path / "absent"]))
    assert "not a labelling" in cli("active", "status", tmp_path / "other.db", status=1).stderr
    assert "no project" in cli("active", "status", tmp_path / "absent", status=1).stderr
