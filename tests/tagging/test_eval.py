import pytest

import tagwren
from support import cli, cli_json


def test_the_label_defaults_to_the_models(penn_model):
    scores = cli_json("eval", penn_model, "sample:pos")
    assert (scores["label"], scores["tokens"]) == ("xpos", 1346)
    assert scores["accuracy"] > 0.9
    assert "f1" not in scores


def test_the_wrong_column_gets_a_warning(penn_model):
    result = cli("eval", penn_model, "sample:pos", "--label", "upos")
    assert "a label that the model lacks" in result.stderr


def test_confusions_and_unseen_words(penn_model, tmp_path):
    tokens = ["The", "zorblax", "is", "the", "quuxen", "."]
    tags = tagwren.load(penn_model).tag(tokens)
    labels = ["MD", tags[1], "_", "MD", "WP", tags[5]]
    path = tmp_path / "test"
    path.write_text("".join(f"{t}\t{x}\n" for t, x in zip(tokens, labels, strict=True)))
    scores = cli_json("eval", penn_model, path)
    assert (scores["tokens"], scores["accuracy"]) == (5, 2 / 5)
    assert (scores["unseen_tokens"], scores["unseen_accuracy"]) == (2, 1 / 2)
    assert scores["confusions"][0] == {"gold": "MD", "predicted": "DT", "tokens": 2}
    assert "50.00% of 2 tokens" in cli("eval", penn_model, path).stdout


def test_spans_are_scored_by_type_in_any_scheme(slot_model, tmp_path):
    path = tmp_path / "test"
    path.write_text("Fly O\nto O\nOslo S-city\ntomorrow S-[bold]time\n. O\n")
    scores = cli_json("eval", slot_model, path)
    assert (scores["precision"], scores["recall"], scores["f1"]) == (0.5, 0.5, 0.5)
    assert {kind: counts["f1"] for kind, counts in scores["by_type"].items()} == {
        "city": 1,
        "date": 0,
        "[bold]time": 0,
    }
    assert "\n[bold]time " in cli("eval", slot_model, path).stdout


def test_mistakes_end_in_one_message(penn_model, tmp_path):
    assert "no file" in cli("eval", penn_model, tmp_path / "absent", status=1).stderr
    assert "no labels" in cli("eval", penn_model, "-", stdin="Owls hunt here.", status=1).stderr
    assert "no encoding" in cli("eval", penn_model, "-", "--encoding", "x", status=2).stderr
    with pytest.raises(tagwren.TagwrenError, match="no labelled token"):
        tagwren.evaluate(tagwren.load(penn_model), [tagwren.Sentence(("a",), (None,))])
