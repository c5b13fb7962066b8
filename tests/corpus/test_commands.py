"""Every command reads a file in the same way."""

import gzip

import pytest

from support import cli, cli_json

CLEAN = "Go\tO\n#Lyon\tB-city\n\n12 500\tB-size\nCafé\tO\n\n" * 3
SHEET = "Commands;;\nSentence;Word;Tag\n" + "".join(
    f"{n}a;Go;O\n{n}a;#Lyon;S-city\n{n}b;12 500;U-size\n{n}b;Café;O\n" for n in range(3)
)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (gzip.compress(SHEET.replace("\n", "\r\n").encode("utf-16")), []),
        (CLEAN.encode("latin-1"), ["--encoding", "latin-1"]),
        (f"{CLEAN}broken\n".encode(), ["--skip-bad"]),
    ],
    ids=["sheet", "latin-1", "broken"],
)
def test_an_untidy_file_gives_the_clean_ones_results(tmp_path, data, options):
    def results(name, content, *options):
        path, model = tmp_path / name, tmp_path / f"{name}.twm"
        path.write_bytes(content)
        cli("train", path, "-o", model, *options)
        scores = cli_json("eval", model, path, *options)
        return cli("tag", model, path, *options).stdout, scores["tokens"], scores["by_type"]

    assert results("untidy", data, *options) == results("clean", CLEAN.encode())


def test_a_file_of_empty_lines_trains_no_model(tmp_path):
    (tmp_path / "empty").write_text("\n\n\t\n")
    result = cli("train", tmp_path / "empty", "-o", tmp_path / "model.twm", status=1)
    assert "holds no sentences" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["empty"]
