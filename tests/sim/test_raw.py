"""Jobs that start from raw text."""

import pytest

import tagwren
from support import EWT_TEST, cli, cli_json, data_path

MODEL = "penn/maxent-8KB"
TYPED = "Dr. Wren didn't go, said J. Li.  Cafe\u0301s don't open!\n"
TOKENS = "Dr. Wren did n't go , said J. Li .", "Cafés do n't open !"
SENTENCES = [sentence.split() for sentence in TOKENS]


def raw_job(folder, text, *options):
    (folder / "text").write_text(text, encoding="utf-8")
    return cli_json("simulate", MODEL, folder / "text", "--raw", *options)


def test_a_raw_job_gives_the_hosts_tags_and_both_counts(tmp_path):
    found, tokens = raw_job(tmp_path, TYPED), tagwren.simulate(MODEL, SENTENCES).to_json()
    assert (found["raw"], found["words"], found["tags"]) == (True, 15, tokens["tags"])
    assert found["token_job_cycles"] == tokens["cycles"]
    parts = found["token_job_cycles"] + found["tokeniser_cycles"]
    assert tokens["cycles"] < found["cycles"] == pytest.approx(parts, rel=0.05)
    assert not tokens["raw"]
    assert "tokeniser_cycles" not in tokens
    shown = cli("simulate", MODEL, tmp_path / "text", "--raw").stdout
    assert f"{found['cycles'] / 15:,.0f} from raw text, {tokens['cycles'] / 15:,.0f} from" in shown


@pytest.mark.parametrize("words", [1, 3, 8, 9])
def test_a_passage_is_cut_at_any_word(tmp_path, words):
    assert raw_job(tmp_path, TYPED, "--words", words, "--passages", 1)["words"] == words


def test_spaces_are_counted_as_typed(tmp_path):
    close, apart = (raw_job(tmp_path, f"Go.{gap}Stop.") for gap in (" ", " " * 99))
    assert close["tokeniser_cycles"] + 500 < apart["tokeniser_cycles"]


@pytest.mark.parametrize(
    ("comment", "line"), [("# text = am Tag, ja\n", "am Tag, ja"), ("", "an dem Tag")]
)
def test_a_treebank_gives_its_text_or_else_its_tokens(tmp_path, comment, line):
    rows = (f"{n}\t{word}\t_\tX" + "\t_" * 6 for n, word in enumerate(["an", "dem", "Tag"], 1))
    found = raw_job(tmp_path, comment + "\n".join(rows) + "\n\n")
    assert found == raw_job(tmp_path, line, "--format", "text")


def test_the_library_joins_tokens_with_spaces(tmp_path):
    joined = raw_job(tmp_path, "\n".join(TOKENS), "--format", "text")
    assert tagwren.simulate(MODEL, SENTENCES, raw=True).counters.cycles == joined["cycles"]


def test_the_tokeniser_takes_under_300_cycles_a_token():
    found = cli_json("simulate", MODEL, data_path(EWT_TEST), "--raw", "--passages", 1)
    assert found["tokeniser_cycles"] < 300 * found["words"]
