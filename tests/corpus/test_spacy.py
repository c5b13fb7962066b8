"""Which of spaCy's entities, span groups and tags are read."""

import json

import pytest

from support.tool_records import IN_OSLO, lines, shown, span
from tagwren.corpus.survey import survey


@pytest.mark.parametrize("whole", [False, True])
def test_spacys_tokens_have_a_choice_of_labels(saved, whole):
    def file(ner):
        tokens = [
            {"id": 0, "orth": "in", "start": 0, "end": 2, "tag": "IN", "ner": "O"},
            {"id": 1, "orth": "Oslo", "start": 3, "end": 7, "tag": "NNP", "ner": ner},
        ]
        doc = {"text": "in Oslo", "ents": [span(3, 7, "LOC")] * (ner != "O"), "tokens": tokens}
        return json.dumps([doc if whole else {"paragraphs": [{"sentences": [{"tokens": tokens}]}]}])

    path = saved(file("U-LOC"))
    assert shown(path) == [IN_OSLO]
    for options in {"label": "tag"}, {"usual_label": "tag"}:
        assert shown(path, **options) == ["in/IN Oslo/NNP"]
    assert shown(saved(file("O"))) == ["in/IN Oslo/NNP"]


@pytest.mark.parametrize(
    "tokens",
    [
        [{"start": 0, "end": 7}],
        [{"start": 0, "end": 2, "tag": "IN"}, {"start": 3, "end": 7, "tag": "NNP"}],
    ],
)
def test_spacys_span_groups_are_read_or_counted(saved, tokens):
    doc = {"text": "in Oslo", "tokens": tokens, "spans": {"sc": [span(3, 7, "LOC")]}}
    assert shown(saved(lines(doc | {"ents": []}))) == [IN_OSLO]
    both = survey(saved(lines(doc | {"ents": [span(3, 7, "GPE")]})))
    assert both.left_out == {"spans in groups, beside entities or tags": 1}


def tagged_doc(text, tags, group=(), ents=()):
    space = text.index(" ")
    places = [{"start": 0, "end": space}, {"start": space + 1, "end": len(text)}]
    tokens = [place | {"tag": tag} for place, tag in zip(places, tags.split(), strict=True)]
    return {"text": text, "tokens": tokens, "ents": list(ents), "spans": {"sc": list(group)}}


def test_span_groups_keep_their_documents_tags_and_documents_with_no_span(saved):
    docs = tagged_doc("in Oslo", "IN NNP", [span(3, 7, "LOC")]), tagged_doc("owls hunt", "NNS VBP")
    path = saved(lines(*docs))
    assert shown(path) == [IN_OSLO, "owls hunt"]
    assert shown(path, label="tag") == ["in/IN Oslo/NNP", "owls/NNS hunt/VBP"]


def test_entities_and_span_groups_are_never_mixed(saved):
    named = tagged_doc("in Oslo", "IN NNP", ents=[span(3, 7, "LOC")])
    phrase = tagged_doc("big owls", "JJ NNS", [span(0, 8, "NP")])
    assert shown(saved(lines(phrase, named))) == ["big owls", IN_OSLO]
    late = survey(saved(lines(*[phrase] * 200, named)))
    assert late.left_out == {"entities, in a file that begins with span groups alone": 1}
