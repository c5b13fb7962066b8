"""brat's pairs of files, and its folders."""

import pytest

from support.tool_records import IN_OSLO, shown
from tagwren import read_corpus
from tagwren.corpus.passages import read_tokens
from tagwren.corpus.survey import survey
from tagwren.io import TagwrenError


def test_brat_is_read_by_either_file_or_its_folder(saved, tmp_path):
    text = saved("Owls live in New\nYork. Left and right wings flap.\n", "a.txt")
    marks = saved(
        "T1\tLOC 13 16;17 21\tNew York\nT2\tBIRD 0 4\tOwls\nT3\tLOC 17 21\tYork\n"
        "T4\tPART 23 27;38 43\tLeft wings\nR1\tIn Arg1:T2 Arg2:T1\t\n#1\tAnnotatorNotes T1\tbig\n",
        "a.ann",
    )
    expected = [
        "Owls/B-BIRD live in New/B-LOC York/I-LOC .",
        "Left/None and right wings/None flap .",
    ]
    assert shown(marks) == shown(text) == shown(tmp_path) == expected
    assert list(read_tokens(marks)) == [[w.split("/")[0] for w in s.split()] for s in expected]
    assert survey(marks).left_out == {
        "relations": 1,
        "notes": 1,
        "spans with gaps": 1,
        "spans that overlap a longer one": 1,
    }


def test_brats_two_files_named_together_are_one_document(saved):
    paths = [saved("T1\tLOC 3 7\tOslo\n", "a.ann"), saved("in Oslo", "a.txt")]
    assert shown(paths) == [IN_OSLO]


@pytest.mark.parametrize(("start", "saving"), [(7, "Hi\r\nin Oslo"), (7, "\ufeffHi\nin Oslo")])
def test_brats_offsets_count_what_reading_drops(saved, start, saving):
    saved(saving, "a.txt")
    assert shown(saved(f"T1\tLOC {start} {start + 4}\tOslo\n", "a.ann")) == ["Hi", IN_OSLO]


def test_brats_annotations_alone_are_refused(saved):
    with pytest.raises(TagwrenError, match=r"text is missing.*a\.txt"):
        read_corpus(saved("T1\tLOC 3 7\tOslo\nT2\tLOC 9 13\tRome\n", "a.ann"))


def test_a_brat_span_that_misses_its_text_spoils_its_sentence(saved):
    saved("in Oslo\nto Rome\n", "a.txt")
    path = saved("T1\tLOC 3 7\tOslo\nT2\tLOC 10 14\tRome\n", "a.ann")
    with pytest.raises(TagwrenError, match=r"a\.ann, line 2: the span 'Rome' has the offsets 10"):
        read_corpus(path)
    assert shown(path, skip_bad=True) == [IN_OSLO]


def test_brats_subfolders_are_its_parts(tmp_path):
    for part, word in ("train", "Oslo"), ("test", "Rome"):
        (tmp_path / part).mkdir()
        (tmp_path / part / "test1.txt").write_text(f"in {word}")
        (tmp_path / part / "test1.ann").write_text(f"T1\tLOC 3 7\t{word}\n")
    assert (shown(tmp_path), shown(tmp_path, part="test")) == ([IN_OSLO], ["in Rome/B-LOC"])


def test_brats_offsets_are_quoted_as_the_file_has_them(saved):
    saved("Hi there\nin Oslofjord\n", "a.txt")
    with pytest.raises(TagwrenError, match="the offsets 12 to 16 give 'Oslo'"):
        read_corpus(saved("T1\tLOC 12 16\tOslo\n", "a.ann"))


def test_a_brat_line_that_cannot_be_read_spoils_its_sentence_too(saved):
    saved("in Oslo\nin Rome\n", "a.txt")
    assert shown(saved("T1\tLOC 3 7\tOslo\nT2 LOC 11 15 Rome\n", "a.ann"), skip_bad=True) == [
        IN_OSLO
    ]
