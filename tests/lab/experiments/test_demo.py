import socket
from pathlib import Path

import pytest

import tagwren
from support import EWT_TRAIN, cli, cli_json, data_path
from support.bench import read_csv
from tagwren.tagging.manifest import read_models
from tagwren_lab.experiments import demo


def check_steps(figures, out):
    assert figures["cycles_per_word"]["packed"] < figures["cycles_per_word"]["dense"] / 50

    ready = {entry.name: entry for entry in read_models("penn").models}
    options = figures["plan"]["options"]
    assert {option["model"] for option in options} >= set(ready)
    assert figures["plan"]["score"] == max(option["score"] for option in options if option["met"])
    assert figures["board"]["model_crc32"] == ready[figures["plan"]["model"]].crc32
    assert figures["tags"] == figures["board"]["tags"] and figures["tags"][0] == "DT"

    assert tagwren.load(out / "selected.twm").tag(["the"]) == ["DT"]
    for plot in (f"{figures['corpus']}-models/sizes.png", "windows.png", "plan.png"):
        assert (out / plot).read_bytes().startswith(b"\x89PNG")
    report = Path(figures["report"])
    points = read_csv(report.with_name("results.csv"))
    assert len({point["mhz"] for point in points}) == 6
    assert {point["caches"] for point in points} == {"cold"}
    assert len({(choice["model"], choice["mhz"]) for choice in figures["choices"]}) >= 3
    for said in ("simulated", "Every better model is late", "There is time to wake from standby"):
        assert said in report.read_text(encoding="utf-8")


@pytest.mark.long
def test_on_ewt(tmp_path):
    data_path(EWT_TRAIN)
    out = tmp_path / "démo dir"
    figures = cli_json("demo", "-o", out)
    assert figures["corpus"] == "ewt" and max(figures["trained"].values()) > 0.9
    check_steps(figures, out)


def test_without_ewt_it_says_so_and_uses_the_ready_models(tmp_path, monkeypatch):
    monkeypatch.delenv("TAGWREN_DATA", raising=False)
    monkeypatch.setattr("tagwren.corpus.public.catalog.cache_dir", lambda name: tmp_path / name)
    runs, run_demo = [], demo.run_demo
    monkeypatch.setattr(demo, "run_demo", lambda *a, **k: runs.append(run_demo(*a, **k)) or runs[0])
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TAGWREN_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        result = cli("demo", "-o", tmp_path / "out")
    assert result.output.index("uses the ready models") < result.output.index("1. Train")
    assert "bundled sample (model-labelled)" in result.stdout
    assert result.stdout.count("The/DT wren/") == 2
    assert result.stdout.rstrip().endswith("report.html")
    check_steps(runs[0], tmp_path / "out")


def test_a_folder_that_cannot_be_written_is_refused_first(tmp_path):
    (tmp_path / "file").touch()
    result = cli("demo", "--offline", "-o", tmp_path / "file", status=1)
    assert "is a file" in result.stderr and not result.stdout
