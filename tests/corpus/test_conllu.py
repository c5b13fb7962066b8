import gzip
import re

import conllu
import pytest

from support import EWT_DEV, data_path
from tagwren.corpus.passages import read_passages, read_tokens
from tagwren.corpus.public import catalog
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.writing import format_tagged
from tagwren.io import TagwrenError
from tagwren.text.passage import Passage

TREEBANK = (
    "# newpar\n# text = a = b\n"
    "1-2\tab\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\ta\tA\tX\tFW\tnonsense\t0\troot\t_\tSpaceAfter=No\n"
    "2\t_\t_\tSYM\tNFP\t_\t1\tdep\t_\t_\n"
    "2.1\tc\t_\tVERB\t_\t_\t_\t_\t1:dep\t_\n"
    "\n# a closing remark\n\n"
)


def ours(path, label="upos"):
    return [(s.tokens, s.labels) for s in read_corpus(path, label=label).sentences]


def reference(text, label="upos"):
    words = [[w for w in s if isinstance(w["id"], int)] for s in conllu.parse(text)]
    return [(tuple(w["form"] for w in s), tuple(w[label] for w in s)) for s in words]


def written_back(path, tags, tag_set, label=""):
    tagged = [(p, tags[: len(p.tokens)], None, None, None) for p in read_passages(path)]
    return "".join(format_tagged(tagged, "conllu", tag_set, label))


def test_valid_cases_agree_with_the_conllu_package():
    paths = sorted(data_path("conllu-cases/valid").iterdir())
    assert len(paths) == 9
    for path in paths:
        expected = reference(path.read_text("utf-8"))
        assert list(read_tokens(path)) == [list(words) for words, _ in expected]
        assert not expected or ours(path) == expected


def test_a_treebank_agrees_with_the_conllu_package():
    path = data_path(EWT_DEV)
    assert ours(path, "xpos") == reference(gzip.decompress(path.read_bytes()).decode(), "xpos")


def test_malformed_cases_are_read_rightly_or_refused_at_a_line():
    read, refused = set(), set()
    for path in data_path("conllu-cases/invalid-level1").iterdir():
        try:
            sentences = ours(path)
        except TagwrenError as error:
            assert re.match(re.escape(str(path)) + r", line \d+: ", str(error))
            refused.add(path.stem)
            continue
        rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
        words = [row for row in rows if row[0].isdecimal()]
        assert [pair for s in sentences for pair in zip(*s, strict=True)] == [
            (row[1], row[3]) for row in words
        ]
        assert len(sentences) == sum(row[0] == "1" for row in words)
        read.add(path.stem)
    assert read > {"non-unix-newline", "missing-final-line", "seemingly-empty-line", "trailing-tab"}
    assert refused > {"duplicate-id", "nonsequential-id", "empty-field", "columns-format"}


def test_only_the_tags_change_when_a_file_is_written_back(tmp_path):
    path = tmp_path / "treebank"
    path.write_text(TREEBANK)
    assert written_back(path, ["X", "SYM"], ["X", "SYM"]) == TREEBANK
    assert written_back(path, ["NN", "NFP"], ["NN", "NFP"]) == TREEBANK.replace("FW", "NN")
    assert written_back(path, ["X", "X"], ["X"], "xpos") == re.sub("FW|NFP", "X", TREEBANK)


def test_span_labels_go_in_misc_and_read_back(tmp_path):
    path = tmp_path / "treebank"
    path.write_text(TREEBANK)
    for tags in (["O", "B-a"], ["B-a", "I-a"]):
        path.write_text(written_back(path, tags, ["O", "B-a", "I-a"]))
        assert ours(path, "ner") == [(("a", "_"), tuple(tags))]
    assert "\tSpaceAfter=No|NER=B-a\n" in path.read_text()


def test_new_sentences_are_valid():
    text = "".join(
        format_tagged(
            [(Passage(["a b", "c\td"]), ["NN", "CD"], None, None, None)], "conllu", ["NN"]
        )
    )
    assert reference(text, "xpos") == [(("a b", "c d"), ("NN", "CD"))]


@pytest.mark.parametrize("label", ["upos", "xpos"])
def test_the_bundled_sample_is_whole(label):
    sentences = ours("sample:pos", label)
    assert sentences == reference(catalog.resolve("sample:pos").read_text("utf-8"), label)
    assert len(sentences) > 140
    assert all(all(labels) for _, labels in sentences)
