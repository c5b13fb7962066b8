"""Which annotation, text and control are read of a Label Studio task."""

import json

import pytest
from label_studio_sdk.converter import Converter

from support import cli
from support.tool_records import GOOD_TASK, IN_OSLO, region, shown, task
from tagwren import read_corpus
from tagwren.corpus.survey import survey
from tagwren.io import TagwrenError


def test_label_studios_answer_is_the_one_that_a_project_imports(saved, tmp_path):
    tasks = [
        task("in Oslo", region(3, 7, "Oslo"), ground_truth=True, updated_at="1"),
        task("to Rome", region(0, 2, "to"), updated_at="1"),
        task("at Bath", region(3, 7, "Bath"), was_cancelled=True),
        {"data": {"text": "by Bonn"}, "predictions": [{"result": [region(3, 7, "Bonn")]}]},
    ]
    tasks[0]["annotations"].append({"result": [], "updated_at": "2"})
    tasks[1]["annotations"].insert(0, {"result": [region(2, 7, " Rome")], "updated_at": "2"})
    path, project = saved(json.dumps(tasks), "export.json"), tmp_path / "project"
    assert shown(path) == [IN_OSLO, "to Rome/B-LOC"]
    assert survey(path).left_out == {
        "a task's other annotations": 2,
        "skipped tasks": 1,
        "tasks with no annotation": 1,
    }
    cli("active", "init", project, path, "--spans", "LOC", "--held-out", 0)
    cli("active", "import", project, path)
    cli("active", "export", project, "-o", tmp_path / "answers.tsv")
    assert sorted(shown(tmp_path / "answers.tsv")) == shown(path)


def test_label_studios_own_converter_gives_files_that_read_alike(saved, tmp_path):
    layout = (
        '<View><Labels name="label" toName="text"><Label value="LOC"/></Labels>'
        '<Text name="text" value="$text"/></View>'
    )
    tasks = [task("in Oslo", region(3, 7, "Oslo"), id=1), task("no one", id=2) | {"id": 2}]
    path = saved(json.dumps(tasks), "export.json")
    for format in "JSON_MIN", "CONLL2003", "CSV":
        Converter(layout, str(tmp_path)).convert(str(path), str(tmp_path / format), format, False)
    for name in "JSON_MIN/result.json", "CONLL2003/result.conll":
        assert shown(tmp_path / name) == shown(path) == [IN_OSLO, "no one"]
    with pytest.raises(TagwrenError, match="Label Studio's CSV"):
        read_corpus(tmp_path / "CSV/result.csv", intents=True)


def test_a_task_that_was_asked_in_part_does_not_teach_that_the_rest_is_outside(saved):
    partial = task("Rome or Oslo", region(0, 4, "Rome"))
    partial["data"]["unanswered"] = [1, 2]
    assert shown(saved(json.dumps([partial, GOOD_TASK]))) == [IN_OSLO]


def test_one_of_label_studios_controls_can_be_chosen(saved):
    path = saved(
        json.dumps([task("in Oslo", region(3, 7, "Oslo"), region(0, 2, "in", "P", "pos"))])
    )
    assert (shown(path), shown(path, label="label")) == (["in/B-P Oslo/B-LOC"], [IN_OSLO])


def test_label_studios_text_is_under_one_key_in_every_task(saved):
    tasks = [task("in Oslo", region(3, 7, "Oslo"), key="ner"), task("owls hunt", key="ner")]
    for one in tasks:
        one["data"]["source"] = "the Daily Owl"
    path = saved(json.dumps(tasks))
    assert shown(path) == [IN_OSLO, "owls hunt"]
    with pytest.raises(TagwrenError, match=r"no control 'ner'\. Give --label one of label"):
        read_corpus(path, label="ner")


def test_a_span_stays_with_its_own_text_of_a_task(saved):
    asked = region(0, 4, "Oslo", "Q", "first") | {"to_name": "question"}
    told = region(11, 15, "Rome", "LOC", "second") | {"to_name": "answer"}
    asked_again = region(5, 8, "now", "Q", "first") | {"to_name": "question"}
    one = task("", asked, asked_again, told) | {"data": {"q": "Oslo now", "a": "Oslo is in Rome"}}
    path = saved(json.dumps([one]))
    assert shown(path) == shown(path, label="first") == ["Oslo/B-Q now/B-Q"]
    assert shown(path, word="a") == shown(path, label="second") == ["Oslo is in Rome/B-LOC"]
    assert survey(path).left_out == {"spans of other controls or texts": 1}


def test_spans_that_fit_two_texts_of_a_task_belong_to_the_one_that_is_read(saved):
    one = task("", region(3, 7, "Oslo"))
    for data in (
        {"short": "in Oslo", "long": "in Oslo now"},
        {"short": "in Oslo", "text": "in Oslo"},
    ):
        assert shown(saved(json.dumps([one | {"data": data}])), word="short") == [IN_OSLO]
    minimal = {
        "title": "Ann visits Oslo",
        "body": "Ann went north on Monday",
        "people": [region(0, 3, "Ann", "PER")["value"]],
        "places": [region(11, 15, "Oslo")["value"]],
    }
    assert shown(saved(json.dumps([minimal]))) == ["Ann/B-PER visits Oslo/B-LOC"]


def test_texts_that_are_marked_by_name_keep_their_own_spans(saved):
    first = region(0, 4, "Oslo", "Q") | {"to_name": "question"}
    second = region(0, 4, "Oslo", "A") | {"to_name": "answer"}
    one = task("", first, second) | {"data": {"question": "Oslo now", "answer": "Oslo then"}}
    assert shown(saved(json.dumps([one])), word="question") == ["Oslo/B-Q now"]
    assert shown(saved(json.dumps([one])), word="answer") == ["Oslo/B-A then"]
    asked = one | {"annotations": [{"result": [first]}]}
    assert shown(saved(json.dumps([asked] * 200 + [one])))[-1] == "Oslo/B-Q now"


def test_a_choice_about_one_span_is_no_intent(saved):
    doubt = {"type": "choices", "value": {"start": 3, "end": 7, "choices": ["unsure"]}}
    found = survey(saved(json.dumps([task("in Oslo", region(3, 7, "Oslo"), doubt)])))
    assert (found.sentences[0].intent, found.left_out) == (None, {"results of the type choices": 1})
