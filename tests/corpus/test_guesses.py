"""What is guessed about a file is told, and a file that fits badly is refused."""

import json

import pytest

from support import cli, cli_json
from tagwren import read_corpus
from tagwren.corpus.passages import read_tokens
from tagwren.io import TagwrenError

GLOSSARY = "".join(f"word{x}\tmot{x}\n" for x in "abcdefghijklmnopqrst")
GERMEVAL = "1\tOslo\tB-ORG\tB-LOC\n2\tBank\tI-ORG\tO\n3\t#\tO\tO\n\n"


@pytest.mark.parametrize("comment", ["#\tsource\t[date]", "#\tsource\t[date]\t", "#\ta b\t\t"])
def test_germevals_comment_is_one_and_its_fuller_column_is_taken(saved, caplog, comment):
    corpus = read_corpus(saved(f"{comment}\n{GERMEVAL}" * 2))
    expected = (("Oslo", "Bank", "#"), ("B-ORG", "I-ORG", "O"))
    assert [(s.tokens, s.labels) for s in corpus.sentences] == [expected] * 2
    assert "column 3, the fuller column of spans (--label can choose 4)" in caplog.text


@pytest.mark.parametrize(("options", "column"), [((), "3"), (("--label", 4), "4")])
def test_eval_takes_the_column_that_training_took(saved, tmp_path, options, column):
    both = "1\tRome\tB-LOC\tO\n\n1\tIBM\tB-ORG\tB-ORG\n\n"
    cli("train", saved((GERMEVAL + both) * 4), *options, "-o", tmp_path / "m.twm")
    for test in GERMEVAL + both, "1\tOslo\tB-PER\tB-LOC\n2\tRome\tO\tB-ORG\n":
        assert cli_json("eval", tmp_path / "m.twm", saved(test, "test"))["label"] == column


def test_names_are_preferred_to_the_chunks_that_fill_a_column(saved):
    assert read_corpus(saved("EU NNP B-NP B-ORG\nsays VBZ B-VP O\nno DT B-NP O\n")).label == "4"


def record(text, *spans):
    return json.dumps({"text": text, "spans": spans}) + "\n"


def test_a_span_that_cuts_a_word_takes_it_whole_with_a_notice(saved, caplog):
    good, cut = record("in Oslo", [3, 7, "LOC"]), record("Oslofjord tours", [0, 4, "LOC"])
    last = read_corpus(saved(good * 2 + cut * 2)).sentences[-1]
    assert (last.tokens, last.labels) == (("Oslofjord", "tours"), ("B-LOC", "O"))
    assert "2 spans cut a word, as 'Oslo' does in 'Oslofjord' (line 3)" in caplog.text


@pytest.mark.parametrize("options", [{}, {"skip_bad": True}, {"intents": True}])
@pytest.mark.parametrize(("start", "end"), [(4, 8), (2, 6), (3, 6)])
def test_offsets_that_are_mostly_one_out_are_refused(saved, start, end, options):
    path = saved(
        record("in Oslo now", [3, 7, "LOC"]) + record("in Oslo now", [start, end, "LOC"]) * 2
    )
    with pytest.raises(TagwrenError, match=f"line 2: the offsets {start} to {end} give .* 2 of 3"):
        read_corpus(path, **options)


@pytest.mark.parametrize(
    ("text", "tokens", "told"),
    [
        ("[Oslo](LOC)fjord", ("Oslo", "fjord"), True),
        (record("Oslo's", [0, 4, "LOC"]), ("Oslo", "'", "s"), True),
        (record("ไปกรุงเทพ", [2, 9, "LOC"]), ("ไป", "กรุงเทพ"), True),
        (record("IL2IL3", [0, 3, "A"], [3, 6, "B"]), ("IL2", "IL3"), True),
        (record("去北京", [1, 3, "LOC"]), ("去", "北", "京"), False),
        (record("(Oslo).", [1, 5, "LOC"]), ("(", "Oslo", ")", "."), False),
    ],
)
def test_a_span_that_is_meant_to_end_in_a_word_splits_it(saved, caplog, text, tokens, told):
    assert read_corpus(saved(text)).sentences[0].tokens == tokens
    assert ("tagging raw text will not split it" in caplog.text) == told


@pytest.mark.parametrize(
    "text",
    [
        "Item one:\tthe owls hunt at night.\n",
        "Summary:\tthe owls hunt at night.\nNote:\tthey sleep by day.\n",
        "1.\tThe owls hunt at night.\nThey sleep by day.\n",
        "The owls hunt.\tThey sleep by day, mostly.\n",
    ],
)
def test_raw_text_with_tabs_loses_no_words(saved, text):
    path = saved(text)
    assert list(read_tokens(path)) == list(read_tokens(path, format="text"))
    assert "".join(map("".join, read_tokens(path))) == "".join(text.split())


@pytest.mark.parametrize("command", ["train", "sweep"])
@pytest.mark.parametrize("text", ["a\tO\nb\tO\nc\t_\n\n", record("no span here")])
def test_a_corpus_with_no_span_is_refused_but_can_be_scored(saved, tmp_path, command, text):
    path, out = saved(text * 20), tmp_path / "out"
    assert "nothing to learn" in cli(command, path, "--budget", "8KB", "-o", out, status=1).stderr
    assert not out.exists()
    assert cli_json("eval", "snips/cascade-32KB", path)["sentences"] == 20


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<?xml version="1.0"?>\n<s>\n<w pos="NN">Owl</w>\n</s>\n', "XML.*nearest.*vertical"),
        ("<doc> <s>owls hunt</s>\n" + "<s>at night</s>\n" * 30 + "</doc>\n", "XML or HTML"),
        ('<?xml version="1.0"?><xmi:XMI xmlns:a="b">\n', "UIMA.*nearest.*WebAnno"),
        (" # de.tudarmstadt.POS | PosValue\n1-1\tOwl\tNN\n", "WebAnno TSV 2.*nearest"),
        ("1-1\t0-2\tin\t_\n1-2\t3-7\tOslo\tLOC\n", "WebAnno's rows, but not the line #FORMAT"),
        ("Owls/NNS hunt at night/NN\n", "nearest is word/TAG, but only 50%"),
        ("".join(f"{n / 10},{n % 3}\n" for n in range(20)), "nearest is CSV.*have no letters"),
        (GLOSSARY, "nearest is columns.*hardly repeat"),
        ("a\tX\nb\tX\nc\tX\nd\n\n" * 9 + "a\tX\n", "nearest is columns, but 9 of its 10"),
        ('{"text": "in Oslo", "marks": [{"from": 3}]}', "no labels.*nearest format is JSON Lines"),
        ('{\n"rows": [1]\n}', "nearest format is JSON Lines"),
    ],
    ids=range(11),
)
def test_a_file_that_fits_badly_is_refused_with_the_nearest_format(saved, text, cause):
    with pytest.raises(TagwrenError, match=cause):
        read_corpus(saved(text), skip_bad=True)


def test_a_format_that_is_named_is_believed(saved):
    path = saved(GLOSSARY)
    assert read_corpus(path, format="columns").sentences[0].labels[-1] == "mott"


def test_a_column_of_ids_is_not_one_of_intents(saved):
    with pytest.raises(TagwrenError, match="whole phrases"):
        read_corpus(saved("id,text\n1,turn it on\n2,turn it off\n"), intents=True)


def test_ends_that_are_one_too_far_are_refused_or_told(saved, caplog):
    stop, space = record("to Oslo.", [3, 8, "LOC"]), record("in Rome now", [3, 8, "LOC"])
    with pytest.raises(TagwrenError, match=r"line 1: the offsets give 'Oslo\.'.* 2 of 2"):
        read_corpus(saved(stop + space))
    assert read_corpus(saved(space)).sentences[0].labels == ("O", "B-LOC", "O")
    assert "one too far" not in caplog.text
    read_corpus(saved(stop))
    assert "one too far" in caplog.text


def test_spans_that_cut_words_on_purpose_can_be_read(saved):
    path = saved(record("das Küchenlicht", [4, 10, "room"]))
    assert read_corpus(path, format="jsonl").sentences[0].labels == ("O", "B-room")
    assert read_corpus(saved(record("at 6pm", [3, 4, "hour"]))).sentences[0].tokens[1] == "6"


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("100\tB-N\n-\tO\n200\tB-N\n\n" * 9, ("100", "-", "200")),
        ("5\tB-N\n\n7\tB-N\n", ("5",)),
        ("<s>\t<s>\nOslo\tNNP\n</s>\t</s>\n", ("<s>", "Oslo", "</s>")),
        ("<A> <B> to [Oslo](city)", ("<", "A", ">", "<", "B", ">", "to", "Oslo")),
    ],
)
def test_odd_corpora_are_still_read(saved, text, tokens):
    assert read_corpus(saved(text)).sentences[0].tokens == tokens


def test_a_transcript_is_not_brats(saved):
    path = saved("Anna\tTake the M25 north\nMark\tNo the A1 is better\n")
    assert next(read_tokens(path)) == ["Take", "the", "M25", "north"]
