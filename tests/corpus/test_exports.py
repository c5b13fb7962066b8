"""The files of other tools. Each is written here, in the shape that its tool's own samples have."""

import json

import pytest
from nltk import Tree

from support import cli, cli_json
from support.tool_records import GOOD_TASK, IN_OSLO, lines, region, shown, span, task
from tagwren import read_corpus
from tagwren.corpus.passages import read_tokens
from tagwren.corpus.survey import survey
from tagwren.io import TagwrenError

WEBANNO = "#FORMAT=WebAnno TSV 3.3\n#T_SP=de.ner.type.NamedEntity|value\n\n"


def offsets(start, end, label, **more):
    return {"start_offset": start, "end_offset": end, "label": label, **more}


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("doccano", lines({"data": "in Oslo", "label": [[3, 7, "LOC"]]}), IN_OSLO),
        ("doccano", lines({"text": "in Oslo", "entities": [offsets(3, 7, "LOC")]}), IN_OSLO),
        ("doccano", lines({"text": "in Oslo", "annotations": [offsets(3, 7, 2)]}), "in Oslo/B-2"),
        (
            "doccano",  # Two people marked the same span.
            lines({"text": "in Oslo", "annotations": [offsets(3, 7, 2, label_name="LOC")] * 2}),
            IN_OSLO,
        ),
        ("doccano", json.dumps([{"text": "in Oslo", "entities": [offsets(3, 7, "LOC")]}]), IN_OSLO),
        (
            "doccano",
            lines({"text": "Oslo Bank", "label": [[0, 4, "LOC"], [0, 9, "ORG"]], "Comments": []}),
            "Oslo/B-ORG Bank/I-ORG",
        ),
        (
            "doccano",
            lines({"data": "🦉 in Oslo now", "label": [[6, 10, "LOC"]]}),
            f"🦉 {IN_OSLO} now",
        ),
        (
            "doccano",
            lines({"data": "🦉 in Oslo now", "label": [[5, 9, "LOC"]]}),
            f"🦉 {IN_OSLO} now",
        ),
        ("jsonl", lines({"text": "🦉 in Oslo", "label": [[6, 10, "LOC"]]}), f"🦉 {IN_OSLO}"),
        ("prodigy", lines({"text": "in Oslo", "answer": "accept"}), "in Oslo"),
        (
            "prodigy",
            lines(
                {"text": "in Oslo", "spans": [span(3, 7, "LOC", type="span")], "answer": "accept"}
            ),
            IN_OSLO,
        ),
        (
            "prodigy",
            lines(
                {
                    "text": "in Oslo",
                    "spans": [span(0, 2, "LOC", answer="reject"), span(3, 7, "LOC")],
                    "answer": "accept",
                }
            ),
            IN_OSLO,
        ),
        (
            "prodigy",  # Yes to one span says nothing of the other words.
            lines(
                {
                    "text": "in Oslo",
                    "spans": [span(3, 7, "LOC")],
                    "answer": "accept",
                    "_view_id": "ner",
                }
            ),
            "in/None Oslo/B-LOC",
        ),
        ("spacy", '[["in Oslo", {"entities": [[3, 7, "LOC"]]}]]', IN_OSLO),
        ("spacy", lines(["in Oslo", {"entities": [[3, 7, "LOC"]]}]), IN_OSLO),
        ("spacy", '[["in Oslo", {"entities": ["O", "U-LOC"]}]]', IN_OSLO),
        ("spacy", '[["in Oslo", {"spans": {"sc": [[3, 7, "LOC"]]}}]]', IN_OSLO),
        ("spacy", '[["Go!", {"words": ["Go", "!"], "tags": ["VB", "."]}]]', "Go/VB !/."),
        ("spacy", lines({"text": "in Oslo", "ents": [span(3, 7, "LOC")]}), IN_OSLO),
        (
            "spacy",
            '{"classes": [], "annotations": [["in Oslo", {"entities": [[3, 7, "LOC"]]}], null]}',
            IN_OSLO,
        ),
        ("label-studio", json.dumps([task("in Oslo", region(3, 7, "Oslo"))]), IN_OSLO),
        ("label-studio", json.dumps(task("in Oslo", region(3, 7, "Oslo"), key="body")), IN_OSLO),
        ("label-studio", json.dumps([task("🦉 in Oslo", region(6, 10, "Oslo"))]), f"🦉 {IN_OSLO}"),
        (
            "webanno",
            WEBANNO + "#Text=in New York\n1-1\t0-2\tin\t_\n1-2\t3-6\tNew\tLOC[1]\n"
            "1-3\t7-11\tYork\tLOC[1]\n",
            "in New/B-LOC York/I-LOC",
        ),
        (
            "webanno",
            WEBANNO + "1-1\t0-1\tA\tLOC\n1-2\t2-3\tB\tLOC\n1-3\t4-5\tC\tLOC[1]|ORG[2]\n"
            "1-4\t6-7\t\\_\tORG[2]\n1-5\t8-9\tE\t*\n1-6\t10-12\tFs\t_\n1-6.1\t10-11\tF\tA\\_b\n",
            "A/B-LOC B/B-LOC C/B-ORG _/I-ORG E/None Fs/B-A_b",
        ),
        (
            "webanno",
            "#FORMAT=WebAnno TSV 3.2\n#T_SP=a.Place|\n\n1-1\t0-4\tOslo\t*\n",
            "Oslo/B-Place",
        ),
        ("webanno", "#FORMAT=WebAnno TSV 3.3\n\n\n#Text=Hi\n1-1\t0-2\tHi\t\n", "Hi"),
        (
            "webanno",
            "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.NamedEntity|identifier|value\n\n"
            "1-1\t0-2\tin\t_\t_\n1-2\t3-7\tOslo\tQ585\tLOC\n1-3\t8-9\tX\tQ2\t*\n",
            "in Oslo/B-LOC X/None",
        ),
        (
            "doccano",
            lines({"id": 1, "text": "in Oslo", "label": [[3, 7, "LOC"], [3, 6, "X"]]}),
            IN_OSLO,
        ),
        ("spacy", lines({"text": "in Oslo", "spans": {"sc": [span(3, 7, "LOC")]}}), IN_OSLO),
        ("spacy", '[["in Oslo", {"entities": [[3, 7, "LOC"]], "tags": ["IN", "NNP"]}]]', IN_OSLO),
        ("slashed", "in|IN|O Oslo|NNP|B-LOC\n", IN_OSLO),
        ("penn", "( (S (NP (NNS Owls)) (VP (VBP hunt))) )", "Owls/NNS hunt/VBP"),
        ("penn", "(S\n(NP (-NONE- *))\n(NP\n(NNS Owls))\n(VP\n(VBP hunt)))\n", "Owls/NNS hunt/VBP"),
        ("penn", "*x* A notice *x*\n\n((X (-LRB- -LRB-)\n  (CD 1\\/2)))\n", "(/-LRB- 1/2/CD"),
        (
            "vertical",
            '<doc id="1">\n<s>\nOwls\tNNS\towl\n<g/>\n.\tSENT\t.\n</s>\n',
            "Owls/NNS ./SENT",
        ),
        ("vertical", "<s>\nOwls\tn\towl\nhunt\tv\thunt\n</s>\n", "Owls/n hunt/v"),
        (
            "vertical",
            '<!DOCTYPE a [\n<!ENTITY x "y">\n]>\n<s>\n&x;\tNN\n<\tSYM\n&amp;\tCC\n</s>\n',
            "&x;/NN </SYM &/CC",
        ),
    ],
    ids=lambda value: value if len(value) < 14 else "",
)
def test_a_tools_file_gives_its_sentence(saved, format, text, expected):
    path = saved(text)
    assert survey(path).format == format
    assert shown(path) == shown(path, format=format) == [expected]
    assert [list(s.tokens) for s in read_corpus(path).sentences] == list(read_tokens(path))


@pytest.mark.parametrize("options", [{}, {"format": "jsonl"}, {"intents": True}])
@pytest.mark.parametrize("before", [1, 3000])
def test_prodigys_rejected_and_ignored_answers_are_not_gold(saved, caplog, options, before):
    good = {"text": "in Oslo", "spans": [span(3, 7, "LOC")], "intent": "go"}
    bad = [
        good | {"spans": [span(0, 2, "LOC")], "answer": x} for x in ("reject", "ignore", "reject")
    ]
    path = saved(lines(*[good] * before, *bad))
    assert shown(path, **options) == [IN_OSLO] * before
    assert "left out rejected answers (2); ignored answers (1)" in caplog.text
    assert len(list(read_tokens(path))) == before + 3


def test_doccanos_categories_are_intents_and_its_relations_are_counted(saved):
    record = {"text": "in Oslo", "entities": [[3, 7, "LOC"]], "cats": ["go"], "relations": [{}]}
    path = saved(lines(record))
    assert read_corpus(path, intents=True).sentences[0].intent == "go"
    assert survey(path).left_out == {"relations": 1}


def test_a_record_as_long_as_a_document_is_split_where_no_span_is(saved):
    text = "Owls hunt. " * 80 + "Go to Big Bay. North is cold."
    start = text.index("Big")
    found = shown(saved(lines({"data": text, "label": [[start, start + 14, "LOC"]]})))
    assert found == ["Owls hunt ."] * 80 + [
        "Go to Big/B-LOC Bay/I-LOC ./I-LOC North/I-LOC is cold ."
    ]


def test_webannos_layers_are_chosen_by_name(saved):
    header = "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.POS|PosValue|coarseValue\n"
    header += "#T_SP=a.NamedEntity|identifier|value\n#T_RL=a.Dependency|type|BT_a.POS\n\n"
    rows = "1-1\t0-2\tin\tIN\tADP\t_\t_\tcase\t1-2\n1-2\t3-7\tOslo\tNNP\tPROPN\t*\tLOC\t_\t_\n"
    path = saved(header + rows)
    assert shown(path) == [IN_OSLO]
    assert shown(path, label="pos") == ["in/IN Oslo/NNP"]
    assert shown(path, label="POS.coarseValue") == ["in/ADP Oslo/PROPN"]
    assert survey(path).left_out == {"the layer Dependency": 1}


@pytest.mark.parametrize("margin", [20, 1000])
def test_penn_leaves_are_those_that_nltk_finds(saved, margin):
    trees = [
        Tree.fromstring("(ROOT (S (NP-SBJ (DT The) (NN owl)) (VP (VBD slept) (NP (-NONE- *T*)))))"),
        Tree.fromstring("( (FRAG (`` ``) (# #) (CD 5) (: ;) (NP (NNP Ås) (POS 's))))"),
    ]
    path = saved("".join(tree.pformat(margin) + "\n" for tree in trees))
    found = [list(zip(s.tokens, s.labels, strict=True)) for s in read_corpus(path).sentences]
    assert found == [[leaf for leaf in tree.pos() if leaf[1] != "-NONE-"] for tree in trees]


def test_a_vertical_files_sentences_end_at_s_or_else_at_sent(saved):
    rows = "a\tDT\n.\tSENT\nb\tNN\n"
    assert shown(saved(f"<s>\n{rows}</s>\n<s>\n{rows}</s>\n")) == ["a/DT ./SENT b/NN"] * 2
    assert shown(saved(f"<doc>\n{rows}</doc>\n")) == ["a/DT ./SENT", "b/NN"]


GOOD_PAIR = '["in Oslo", {"entities": [[3, 7, "LOC"]]}]'
GOOD_TREE = "(S (NP (NN a))\n  (VB b))\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (
            '{"data": "a", "label": []}\n{"data": "a", "label": [[0]]}\n'
            + '{"data": "a", "label": []}',
            2,
            "a span should",
        ),
        ('{"text": "a", "answer": "accept"}\n' * 2 + '{"text": "a", "ans', 3, "one whole object"),
        (
            f'[{GOOD_PAIR},\n\n["a", {{"entities": [[0, 9, "X"]]}}],\n{GOOD_PAIR}]',
            3,
            "offsets 0 to 9",
        ),
        (lines(GOOD_TASK, task("in Oslo", region(0, 2, "Oslo")), GOOD_TASK), 2, "text has 'in'"),
        (lines(GOOD_TASK, task("in Oslo", {"value": 1}), GOOD_TASK), 2, "a task needs"),
        (WEBANNO + "1-1\t0-1\ta\tX\n\n2-1\t2-3\tb\n\n3-1\t4-5\tc\t_\n", 6, "has 3 columns"),
        (GOOD_TREE + GOOD_TREE.replace("))\n", ")\n", 1) + GOOD_TREE, 3, "is not closed"),
        (GOOD_TREE + GOOD_TREE.replace("b)", "b))") + GOOD_TREE, 4, "never opened"),
        (GOOD_TREE + "(S (NP the (NN a)))\n" + GOOD_TREE, 3, "'the' has no tag"),
        ("<s>\na\tX\n</s>\n<s>\nb\n</s>\n<s>\nc\tX\nd\tX\ne\tX\n</s>\n", 5, "and this has 1"),
    ],
    ids=range(10),
)
def test_a_broken_record_gives_its_line_or_is_counted(saved, text, line, cause):
    path = saved(text)
    with pytest.raises(TagwrenError, match=f"corpus, line {line}[,:].*{cause}.*--skip-bad"):
        read_corpus(path)
    corpus = read_corpus(path, skip_bad=True)
    assert (len(corpus.sentences), corpus.dropped) == (2, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("(S " * 100_000, "limit of 500"),
        ("[" * 100_000, "too deeply"),
        ('[["a", {"entities": ' + "[" * 100_000 + "\n]", "too deep"),
    ],
    ids=range(3),
)
def test_deep_nesting_is_refused(saved, text, cause):
    with pytest.raises(TagwrenError, match=cause):
        read_corpus(saved(text))


def test_a_model_learns_from_one_tools_file_and_scores_on_anothers(saved, tmp_path):
    train = saved(json.dumps([task(f"in {x}", region(3, 7, x)) for x in ("Oslo", "Rome")] * 9), "a")
    cli("train", train, "-o", tmp_path / "m.twm")
    test = saved('[["in Rome", {"entities": [[3, 7, "LOC"]]}]]', "b")
    assert cli_json("eval", tmp_path / "m.twm", test)["f1"] == 1


def test_a_webanno_layer_on_every_token_gives_plain_tags(saved):
    rows = "".join(f"1-{n + 1}\t{2 * n}-{2 * n + 1}\ta\tdet\n" for n in range(12))
    path = saved(f"#FORMAT=WebAnno TSV 3.3\n#T_SP=webanno.custom.Class|kind\n\n{rows}")
    assert shown(path) == [" ".join(["a/det"] * 12)]


@pytest.mark.parametrize(
    "body",
    [
        {"tokens": ["in", "Oslo"], "tags": ["O", "B-LOC"]},
        {"text": "in Oslo", "spans": [[3, 7, "LOC"]]},
    ],
)
@pytest.mark.parametrize(
    "extra",
    [
        {"annotator": "me", "annotation_id": 4},
        {"label": [], "comments": "ok"},
        {"comments": []},
        {"data": {"text": "in Oslo"}},
        {"data": {"source": "x"}, "annotations": []},
    ],
)
def test_json_lines_with_another_tools_keys_keep_their_labels(saved, body, extra):
    if "tokens" in body:  # There, an empty list of labels is a fault.
        extra = {key: value for key, value in extra.items() if key != "label"}
    assert shown(saved(lines(body | extra))) == [IN_OSLO]


@pytest.mark.parametrize("answer", [{}, {"answer": "accept"}])
@pytest.mark.parametrize(
    ("marked", "cause"),
    [(span(0, 2, "LOC", text="Oslo"), "where the text has 'in'"), (span(3, 7, "L\ud83d"), "UTF-8")],
    ids=range(2),
)
def test_a_span_that_is_not_what_it_says_is_broken(saved, answer, marked, cause):
    with pytest.raises(TagwrenError, match=f"line 1: .*{cause}"):
        read_corpus(saved(lines({"text": "in Oslo", "spans": [marked]} | answer)))


def test_a_span_is_dropped_only_for_one_that_stays(saved):
    record = {"data": "a b c d Oslo", "label": [[0, 3, "A"], [2, 7, "B"], [6, 12, "C"]]}
    assert shown(saved(lines(record))) == ["a/B-A b/I-A c d/B-C Oslo/I-C"]


def test_text_to_be_tagged_owes_nothing_to_its_spans(saved):
    path = saved(
        '[["Oslo-based", {"entities": [[0, 4, "LOC"]]}], ["a", {"entities": [[0, 9, "X"]]}]]'
    )
    assert list(read_tokens(path)) == [["Oslo", "-", "based"], ["a"]]
    assert list(read_tokens(path, contractions="none")) == [["Oslo-based"], ["a"]]


def test_a_list_of_records_keeps_its_intents_and_parts(saved):
    one = {"text": "in Oslo", "intent": "go", "entities": [span(3, 7, "LOC")]}
    path = saved(json.dumps([one | {"split": "train"}, one | {"split": "test"}], indent=1))
    assert [s.intent for s in read_corpus(path, intents=True).sentences] == ["go"]


def test_webanno_files_may_be_joined(saved):
    assert shown(saved(f"{WEBANNO}1-1\t0-2\tin\t_\n1-2\t3-7\tOslo\tLOC\n" * 2)) == [IN_OSLO] * 2
