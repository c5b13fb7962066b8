"""Batches and a study, as the second release wrote them."""

import shutil

import pytest

import tagwren
from support import ROOT, cli, cli_json
from support.labelling import answers, intents_by_text, labels_by_text

STORED = ROOT / "tests/stored"


def test_batches_with_intents_come_back_and_an_old_export_undoes_nothing(tmp_path):
    folder = shutil.copytree(STORED / "batches-v2", tmp_path / "stored")
    project, files = folder / "project.db", [*folder.glob("batch.*"), folder / "export.tsv"]
    counts = cli_json("active", "import", project, *files)
    assert (counts["added"], counts["corrected"]) == (3, 0)
    intents = intents_by_text(project)
    assert {text: (intents[text], *tags) for text, tags in labels_by_text(project).items()} == {
        "warm the hall": ("heat", "O", "O", "B-room"),
        "my aunt likes 007": ("none", "O", "O", "O", "O"),
        "Light up the attic , please": ("on", "O", "O", "O", "B-room", "O", "O"),
        "warm the den to -5": ("heat", "O", "O", "B-room", "O", "B-degrees"),
    }
    assert {answer.seconds for answer in answers(project)} == {None, 4.5}


@pytest.mark.long
@pytest.mark.usefixtures("blank_plots")
def test_a_study_is_resumed_with_its_scores_and_sets(tmp_path):
    folder = shutil.copytree(STORED / "study-v1", tmp_path / "stored")
    grid = "--strategies", "recommended", "--labelling", "2min", "--budget", "2KB", "--jobs", 1
    result = cli("active", "study", "sample:slots", *grid, "-o", folder)
    assert "1 of the 1 sets are done" in result.stderr
    [row] = (line.split() for line in result.stdout.splitlines() if "-2min-" in line)
    assert row[:7] == ["recommended-2min-nb-2KB", "116", "s", "163", "2", "KB", "60.61%"]
    paid = tagwren.read_corpus(folder / "sets/recommended-2min-nb.tsv").sentences
    assert sum(label is not None for sentence in paid for label in sentence.labels) == 163
