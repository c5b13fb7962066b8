"""The quick forms of the experiments from Lin et al."""

import html
import json

import pytest

from support import EWT_TRAIN, cli, cli_json, data_path
from tagwren.corpus.public import catalog
from tagwren_lab.experiments import lin


def reproduced(name, folder):
    data_path(EWT_TRAIN)
    result = cli_json("reproduce", name, "--quick", "-o", folder)
    page = html.unescape((folder / f"{name}.html").read_text(encoding="utf-8"))
    assert page.count("<img") >= 2
    for finding in result["findings"]:
        assert all(finding[key] in page for key in ("ours", "paper", "source", "why"))
    assert json.loads((folder / f"{name}.json").read_bytes())["findings"] == result["findings"]
    return result


@pytest.mark.long
def test_sizes_and_deadlines(tmp_path, monkeypatch):
    """One test, since the second experiment reuses the first's models and emulations."""
    workloads, found = lin.PaperSetup.workloads, []

    def once(setup, quick):
        found[:] = found or workloads(setup, quick)
        return list(found)

    monkeypatch.setattr(lin.PaperSetup, "workloads", once)
    rows = reproduced("sizes", tmp_path)["rows"]
    small, large = rows[0], rows[-1]
    assert small["accuracy"] < large["accuracy"] < large["rich_accuracy"]
    assert large["dense_cycles"] / small["dense_cycles"] == pytest.approx(11, rel=0.1)
    assert large["packed_cycles"] < large["dense_cycles"] / 1000

    points = reproduced("deadlines", tmp_path)["points"]
    at = {(p["kernel"], p["deadline_s"]): p for p in points if p["features"] == 11000}
    assert at["dense", 3]["min_mhz"] == pytest.approx(large["dense_cycles"] / 3e6)
    assert 0 < at["dense", 3]["saving"] < at["windowed", 3]["saving"] < at["packed", 3]["saving"]
    assert at["packed", 1.5]["saving"] == pytest.approx(1 - 0.13 / 0.4)


@pytest.mark.long
def test_the_best_window_saves_at_least_the_papers_48_percent_of_misses(tmp_path):
    result = reproduced("windows", tmp_path)
    assert result["words"] == 20 and result["baseline"]["wwin"] == 1
    assert result["fewest_misses"]["dcache_misses"] <= 0.52 * result["baseline"]["dcache_misses"]


def test_without_the_corpus_nothing_is_written(tmp_path, monkeypatch):
    def absent(name, **options):
        raise catalog.UnavailableError("Cannot download ewt:train")

    monkeypatch.setattr(catalog, "get", absent)
    assert "ewt:train" in cli("reproduce", "sizes", "-o", tmp_path / "out", status=1).stderr
    assert not (tmp_path / "out").exists()
