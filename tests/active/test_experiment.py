import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import cli, cli_json
from support.labelling import CORPUS, label_batch
from tagwren_lab.experiments import labelling


def test_the_papers_figures_come_out_beside_its_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(
        labelling, "read_corpus", lambda *_, **__: SimpleNamespace(sentences=CORPUS)
    )
    monkeypatch.setattr("joblib.cpu_count", lambda: 1)
    result = labelling.run(tmp_path, quick=True)
    page = (tmp_path / "labelling.html").read_text()
    assert page.count("<img") == 8
    assert all(text in page for text in ("0.8959", "54% saved", "modelled"))
    assert f"{result['correlations'][1]:.4f}" in page
    assert result["strategies"]["random"]["runs_reached"] == 3


def test_sweep_crosses_labelling_time_with_model_size(started, tmp_path):
    label_batch(started, 40)
    out = tmp_path / "grid"
    options = "-o", out, "--labelling", "1min,2h", "--budget", "1KB,4KB", "--json"
    assert "holds only" in cli("sweep", started, *options).stderr
    cells = json.loads((out / "labelling.json").read_text())["cells"]
    spent = cli_json("active", "status", started)["seconds"]
    assert [cell["seconds"] for cell in cells] == pytest.approx([60, 60, spent, spent], abs=1)
    assert cells[0]["sentences"] < cells[2]["sentences"] == 63
    for cell, budget in zip(cells, [1024, 4096] * 2, strict=True):
        assert Path(cell["path"]).stat().st_size == cell["bytes"] <= budget
    assert (out / "labelling.png").exists()
