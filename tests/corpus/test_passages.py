"""Tokens from files that have no labels."""

import pytest

from tagwren.corpus.passages import read_passages, read_tokens
from tagwren.corpus.reading import read_corpus


@pytest.mark.parametrize(
    "text",
    [
        "play music\nstop music\nnext song\n",
        "Owls hunt .\nBirds sing .\n",
        "Call IBM\n",
        "I love NY\nI hate LA\n",
        "TURN ON\nTURN OFF\n",
        "yes\nno\nstop\n",
        "Hello, world\nGoodbye, all\n",
        "and/or\n",
        "see https://example.org/a_b\n",
        "\tAn indented paragraph.\n\n\tAnd another one.\n",
        "# Notes\nRead [this](https://example.org) first.\n",
        "See [the guide](guide.md).\n" + "It is [quite] short.\n" * 4,
        "[Applause] Thank you.\n",
        "1 2 3 4 5 6 7 8 9 10\n",
        "The word, the tag, and the label.\n",
    ],
)
def test_raw_text_is_not_mistaken_for_a_corpus(saved, text):
    path = saved(text)
    assert list(read_tokens(path)) == list(read_tokens(path, format="text")) != []


@pytest.mark.parametrize(
    ("pattern", "options"),
    [
        ("id,text\n1,{}\n2,{}\n", {}),
        ("id,sentence\nu1,{}\nu2,{}\n", {}),
        ("intent;utterance\na;{}\nb;{}\n", {}),
        ("text,intent\n{},a\n{},b\n", {}),
        ("Ann\t{}\nBo\t{}\n", {}),
        ("said;intent\n{};a\n{};b\n", {"word": "said"}),
    ],
)
def test_a_sheet_of_phrases_is_tokenised(saved, pattern, options):
    path = saved(pattern.format("Fly to Oslo.", "Don't stop it"))
    expected = [["Fly", "to", "Oslo", "."], ["Do", "n't", "stop", "it"]]
    assert list(read_tokens(path, **options)) == expected


def test_short_commands_in_a_sheet_are_phrases_too(saved):
    path = saved("sentence id,text\n1,lights on\n2,fan off\n")
    assert list(read_tokens(path)) == [["lights", "on"], ["fan", "off"]]


def test_text_that_passes_for_an_empty_table_is_not_lost_in_silence(saved, caplog):
    assert list(read_tokens(saved("Hello, word, tag\n"))) == []
    assert "with no tokens. If it is raw text, give --format text" in caplog.text


def test_bare_tokens_keep_their_splits(saved):
    expected = [["don't", "go."], ["a", "b"]]
    assert list(read_tokens(saved("don't\ngo.\n\na\nb\n"))) == expected
    assert list(read_tokens(saved("don't  go.\n\na\tb"), format="tokens")) == expected
    assert list(read_tokens(saved('["don\'t", "go."]\n{"tokens": ["a", "b"]}'))) == expected


def test_raw_text_in_any_format_is_split_by_the_rules_of_a_format_version(tmp_path):
    (path := tmp_path / "dates.txt").write_text("geht´s am [3. Mai](date)\n", encoding="utf-8")
    first, second = ("geht", "´", "s", "am", "3", ".", "Mai"), ("geht´s", "am", "3.", "Mai")
    for version, tokens in ((1, first), (2, second)):
        assert read_corpus(path, format_version=version).sentences[0].tokens == tokens
        [passage] = read_passages(path, contractions="none", format_version=version)
        assert tuple(passage.tokens) == tokens
