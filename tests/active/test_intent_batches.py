"""Intents in batches and exports, in every format."""

import json

import pytest
from label_studio_sdk.label_interface import LabelInterface
from openpyxl import load_workbook

from support import cli, cli_json
from support.labelling import COMMANDS, INTENTS, answer_commands, answers, intents_by_text, start

SLOTS = ("--spans", "room", *INTENTS)
TRUTH = {text: intent for text, (intent, _) in COMMANDS.items()}


@pytest.fixture(params=[SLOTS, INTENTS], ids=["slots", "alone"])
def labels(request):
    return request.param


@pytest.fixture
def half_done(tmp_path, labels):
    project = start(tmp_path, "--held-out", 0, "--strategy", "lc", pool=COMMANDS, labels=labels)
    answer_commands(project, list(COMMANDS)[::2], labels == SLOTS)
    return project


@pytest.mark.parametrize("suffix", ["tsv", "conllu", "xlsx", "json"])
def test_suggestions_go_out_and_an_export_carries_every_intent(half_done, labels, suffix):
    batch, export = (half_done.with_name(f"{name}.{suffix}") for name in ("batch", "export"))
    assert cli_json("active", "select", half_done, "-n", 5, "-o", batch)["intents"] == 5
    assert cli_json("active", "import", half_done, batch)["unanswered"] == 5
    if suffix == "json":
        layout = LabelInterface(batch.with_suffix(".xml").read_text())
        layout.validate()
        tasks = json.loads(batch.read_text())
        for task in tasks:
            assert layout.validate_prediction(task["predictions"][0], return_errors=True) == []
            task["annotations"] = [{"result": task["predictions"][0]["result"]}]
        batch.write_text(json.dumps(tasks))
    assert cli_json("active", "import", half_done, batch, "--accept")["added"] == 5
    given = intents_by_text(half_done)
    assert len(given) == 65
    assert given.items() <= TRUTH.items()

    cli("active", "export", half_done, "-o", export)
    cli("active", "labels", half_done, "--rename-intent", "none", "chat")
    fresh = start(half_done.parent, pool=COMMANDS, labels=labels, name="fresh.db")
    cli("active", "import", fresh, export)
    assert intents_by_text(fresh) == given
    assert "not written" not in cli("active", "export", half_done, "-o", export).stderr


def test_an_edited_intent_is_a_correction_that_no_export_overwrites(half_done, tmp_path):
    export = tmp_path / "out.conllu"
    cli("active", "export", half_done, "-o", export)
    text = export.read_text()
    export.write_text(text.replace("# intent = heat\n", "# intent = none\n", 1))
    assert "lacks" in cli("active", "export", half_done, "-o", export, status=1).stderr
    assert cli_json("active", "import", half_done, export)["corrected"] == 1
    assert intents_by_text(half_done)["warm the kitchen up"] == "none"
    export.write_text(text.replace("# intent = heat\n", "# intent = haet\n"))
    refused = cli("active", "import", half_done, export, status=1).stderr
    assert "line" in refused
    assert "though heat is" in refused


def test_half_an_answer_is_refused(tmp_path):
    project, batch = start(tmp_path, pool=["heat the den"], labels=SLOTS), tmp_path / "b.tsv"
    cli("active", "select", project, "-o", batch)
    text = batch.read_text()
    for old, new, cause in [("\t?", "\tO", "no intent"), ("= ?", "= heat", "no token has a label")]:
        batch.write_text(text.replace(old, new))
        assert cause in cli("active", "import", project, batch, status=1).stderr
    assert answers(project) == []


def test_in_a_sheet_the_intent_may_be_typed_in_the_next_cell(tmp_path):
    project, batch = start(tmp_path, pool=["heat the den"], labels=INTENTS), tmp_path / "b.xlsx"
    cli("active", "select", project, "-o", batch)
    book = load_workbook(batch)
    [cell] = [cell for cell in book.active["A"] if cell.value == "# intent = ?"]
    cell.offset(column=1).value = "heat"
    book.save(batch)
    cli("active", "import", project, batch)
    assert intents_by_text(project) == {"heat the den": "heat"}


def test_a_corpus_without_intents_is_refused_with_its_sentence(tmp_path):
    project = start(tmp_path, pool=["heat the den"], labels=SLOTS)
    (tmp_path / "a.jsonl").write_text(
        '{"text": "heat the den", "spans": [[9, 12, "room"]]}\n'
        '{"text": "heat it", "intent": "heat"}\n'
    )
    refused = cli("active", "import", project, tmp_path / "a.jsonl", status=1)
    assert "a.jsonl, sentence 1: The sentence has no intent" in refused.stderr
