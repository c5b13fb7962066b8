"""`plan`, `measure` and `report` rank the same models in the same way."""

import json
import shutil

import pytest

from support import cli
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.sentence import Sentence
from tagwren.learn.sweep import sweep
from tagwren.tagging.manifest import read_models

pytestmark = pytest.mark.usefixtures("blank_plots")

XPOS = read_corpus("sample:pos", label="xpos").sentences
TRAIN, DEV, OTHER_DEV = XPOS[40:], XPOS[:20], XPOS[20:40]


def every_command(folder, out):
    """The choice and the warnings of each."""
    quick = ["--steps", 520, "--words", 20, "--passages", 1, "--deadlines", "5ms"]
    for arguments in (
        ["plan", folder, "--deadline", "5ms", "--words", 20, "--passages", 1],
        ["measure", "--sim", "--models", folder, "--meter", "34401A", *quick, "-o", out],
        ["report", out],
    ):
        result = cli(*arguments, "--json")
        found = json.loads(result.stdout)
        assert all(caveat in result.stderr for caveat in found["caveats"])
        yield found.get("recommendation", found)["model"], " ".join(found["caveats"])


def test_a_model_that_missed_a_rare_tag_is_ranked_with_no_warning(tmp_path):
    fewer = [Sentence(s.tokens, tuple("NN" if t == "CD" else t for t in s.labels)) for s in TRAIN]
    sweep(TRAIN, tmp_path / "m", features=[30], dev=DEV, label="xpos")
    sweep(fewer, tmp_path / "m", features=[600], dev=DEV[::-1], label="tag")
    small, large = read_models(tmp_path / "m").models
    assert len(small.tags) == len(large.tags) + 1 and large.dev_score > small.dev_score
    assert set(every_command(tmp_path / "m", tmp_path / "out")) == {("nb-600", "")}


def test_scores_from_different_dev_data_are_ranked_with_a_warning(tmp_path):
    sweep(TRAIN, tmp_path / "m", features=[30], dev=DEV, label="xpos")
    sweep(TRAIN, tmp_path / "m", features=[600], dev=OTHER_DEV, label="xpos")
    [(model, caveats)] = set(every_command(tmp_path / "m", tmp_path / "out"))
    assert (
        model == "nb-600" and "different dev data" in caveats and "nb-30 against nb-600" in caveats
    )
    policy = cli("plan", tmp_path / "m", "--policy", tmp_path / "policy.json", "--passages", 1)
    assert "different dev data" in policy.stderr


def test_a_manifest_with_no_digests_is_ranked_with_a_warning(folder, tmp_path):
    manifest = shutil.copytree(folder, tmp_path / "m") / "manifest.json"
    manifest.write_text(manifest.read_text().replace("dev_digest", "unknown"))
    result = cli("plan", manifest.parent, "--deadline", "1s", "--passages", 1)
    assert "no record of the dev data" in result.stderr and "Use nb-600" in result.stdout


@pytest.mark.parametrize(("source", "label"), [("sample:pos", "upos"), ("sample:slots", None)])
def test_different_tasks_are_not_ranked(folder, tmp_path, source, label):
    mixed = shutil.copytree(folder, tmp_path / "mixed")
    sweep(read_corpus(source, label=label).sentences, mixed, features=[50], label="xpos")
    result = cli("plan", mixed, "--deadline", "1s", status=1)
    assert "tasks differ" in result.stderr and not result.stdout
