import json
import signal
import subprocess

import pytest

import tagwren
from support import TAGWREN, cli, cli_json
from tagwren.tagging.manifest import read_models


def test_train_reports_the_file_that_inspect_reads(tmp_path):
    model = tmp_path / "new folder" / "é.twm"
    report = cli_json("train", "sample:pos", "--label", "xpos", "--features", 300, "-o", model)
    facts = cli_json("inspect", model)
    assert facts.items() <= report.items()
    assert (facts["bytes"], facts["features"]) == (model.stat().st_size, 300)
    assert (facts["format_version"], facts["label"]) == (1, "xpos")
    assert "NN" in facts["tags"]
    assert report["quantising_cost"] == report["float_dev_score"] - report["dev_score"]
    assert "Quantising" in cli("train", "sample:pos", "-o", model).stdout


def test_templates_come_from_the_command_line_or_a_file(tmp_path):
    listed = tmp_path / "mine.txt"
    listed.write_text("# Mine\r\nWord[ -1 ] + word\r\nsuffix2\r\n", encoding="utf-16")
    models = []
    for templates in (listed, "word+word[-1],suffix2"):
        models.append(tmp_path / f"{len(models)}.twm")
        cli("train", "sample:pos", "--templates", templates, "-o", models[-1])
    assert models[0].read_bytes() == models[1].read_bytes()
    assert cli_json("inspect", models[0])["templates"] == ["word[-1]+word", "suffix2"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "corpus.tsv"),
        ("\n\n\n", "corpus.tsv"),
        ("".join(f"w\tt{n}\n\n" for n in range(300)), "255"),
    ],
)
@pytest.mark.parametrize("command", [("train",), ("sweep", "--features", "10")])
def test_a_bad_corpus_is_one_error_and_no_output(tmp_path, content, cause, command):
    corpus = tmp_path / "corpus.tsv"
    if content is not None:
        corpus.write_text(content)
    result = cli(*command, corpus, "-o", tmp_path / "out", status=1)
    assert cause in result.stderr.splitlines()[-1]
    assert not (tmp_path / "out").exists()


def test_train_does_not_write_over_its_corpus(tmp_path):
    corpus = tmp_path / "corpus.tsv"
    corpus.write_text("a\tX\n")
    cli("train", corpus, "-o", corpus, status=2)
    assert corpus.read_text() == "a\tX\n"


def test_ctrl_c_leaves_the_old_model_and_nothing_else(tmp_path):
    model = tmp_path / "m.twm"
    model.write_bytes(old := tagwren.load("penn/maxent-8KB").data)
    arguments = ["train", *["sample:pos"] * 20, "--learner", "crf", "-o", model]
    with subprocess.Popen(
        [*TAGWREN, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(line.startswith("Training") for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 1
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [old]


def test_sweep_writes_what_train_would_and_keeps_earlier_sweeps(tmp_path):
    folder = tmp_path / "models"
    cli("sweep", "sample:pos", "--features", "50,200", "-o", folder)
    report = cli_json("sweep", "sample:pos", "--learner", "maxent", "--budget", "2KB", "-o", folder)
    assert {model["name"] for model in report["models"]} == {"nb-50", "nb-200", "maxent-2KB"}
    assert (folder / "sizes.png").read_bytes().startswith(b"\x89PNG")

    alone = cli_json("train", "sample:pos", "--features", 200, "-o", tmp_path / "alone.twm")
    entries = {entry.name: entry for entry in read_models(folder).models}
    assert (entries["nb-200"].crc32, entries["nb-200"].dev_score) == (
        alone["crc32"],
        alone["dev_score"],
    )
    assert len({entry.task for entry in entries.values()}) == 1


def test_a_sweep_that_fails_writes_nothing(tmp_path):
    sizes = "--features", 200, "--budget", "4KB,50"
    result = cli("sweep", "sample:pos", *sizes, "-o", tmp_path / "out", status=1)
    assert "smallest" in result.stderr and "100%" not in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_manifest_scores_only_the_files_that_it_was_written_for(tmp_path):
    cli("sweep", "sample:pos", "--features", "50,200", "-o", tmp_path)
    cli("train", "sample:pos", "--features", 20, "-o", tmp_path / "nb-50.twm")
    assert [entry.dev_score is None for entry in read_models(tmp_path).models] == [True, False]

    manifest = tmp_path / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 2}))
    with pytest.raises(tagwren.TagwrenError, match="Upgrade Tagwren"):
        read_models(tmp_path)
    manifest.write_text("[]")
    with pytest.raises(tagwren.TagwrenError, match="not a Tagwren manifest"):
        read_models(tmp_path)
