"""`active study`, and the commands that take its folder."""

import json
import shutil

import pytest

import tagwren
from support import cli, cli_json
from support.labelling import CORPUS, GOLD, label_batch, start
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.writing import write_columns

GRID = "--strategies", "random,recommended", "--labelling", "2min,4min", "--budget", "2KB"
JOB = "--words", 20, "--passages", 1


def study(corpus, out, *options, call=cli_json, **how):
    return call("active", "study", corpus, "-o", out, "--jobs", 1, *GRID, *options, **how)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.suffix[1:2] == "t"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    write_columns(path := tmp_path_factory.mktemp("study") / "names.tsv", CORPUS)
    return path


@pytest.fixture(scope="module")
def done(corpus):
    study(corpus, corpus.parent / "done")
    return corpus.parent / "done"


def models(folder):
    listed = json.loads((folder / "manifest.json").read_text())["models"]
    return {model["name"]: model for model in listed}


def test_each_set_keeps_to_its_budget_and_holds_only_gold_labels(done):
    found = models(done)
    assert set(found) == {
        f"{strategy}-{time}-nb-2KB"
        for strategy in ("random", "recommended")
        for time in ("2min", "4min")
    }
    assert len({model["dev_digest"] for model in found.values()}) == 1
    for name, model in found.items():
        facts, budget = model["labelling"], 120 if "2min" in name else 240
        assert (facts["strategy"], facts["seed"]) == (name.split("-")[0], 0)
        assert budget - 10 < facts["seconds"] <= budget and model["bytes"] <= 2048
        assert ("helper" in model["settings"]) == (facts["strategy"] == "recommended")
        pairs = [
            pair
            for sentence in tagwren.read_corpus(done / facts["set"]).sentences
            for pair in zip(sentence.labels, GOLD[sentence.tokens], strict=True)
            if pair[0] is not None
        ]
        assert len(pairs) == facts["tokens"] and all(own == gold for own, gold in pairs)
    assert (done / "study.html").read_text().count("<img") == 3


@pytest.mark.usefixtures("blank_plots")
def test_plan_measure_and_report_take_the_folder(done, tmp_path):
    plan = "plan", done, "--deadline", "1s", *JOB
    assert cli_json(*plan)["caveats"] == []
    assert "-2min-" in cli_json(*plan, "--max-labelling", "3min")["model"]
    assert "to label" in cli(*plan, "--max-labelling", "10s", status=1).output
    run = cli_json("measure", "--sim", "--models", done, "--steps", 104, *JOB, "-o", tmp_path)
    assert {point["model"] for point in run["points"]} == set(models(done))
    cli("report", tmp_path)


def test_it_resumes_and_a_longer_budget_changes_no_earlier_model(corpus, done, tmp_path):
    study(corpus, tmp_path, "--labelling", "2min")
    kept = (tmp_path / "random-2min-nb-2KB.twm").stat().st_mtime_ns
    assert "2 of the 4 sets are done" in study(corpus, tmp_path, call=cli).stderr
    assert (tmp_path / "random-2min-nb-2KB.twm").stat().st_mtime_ns == kept
    assert files(tmp_path) == files(done)


@pytest.mark.usefixtures("blank_plots")
def test_other_options_train_a_model_of_the_same_name_again(corpus, done, tmp_path):
    out, name = shutil.copytree(done, tmp_path / "out"), "random-2min-nb-2KB.twm"
    study(corpus, out, "--strategies", "random", "--labelling", "2min", "--contractions", "english")
    rules = [tagwren.load(folder / name).info.contractions for folder in (done, out)]
    assert rules == ["none", "english"]


def test_a_dask_cluster_gives_the_same_files(corpus, done, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        study(corpus, tmp_path, "--scheduler", cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= 4
    assert files(tmp_path) == files(done)


def test_another_corpus_is_not_mixed_in(done, tmp_path):
    write_columns(tmp_path / "other.tsv", CORPUS[:200])
    out = shutil.copytree(done, tmp_path / "out")
    assert "another project" in study(tmp_path / "other.tsv", out, call=cli, status=1).stderr
    assert files(out) == files(done)


def test_no_set_is_written_over_but_its_own(corpus, done, tmp_path):
    out = shutil.copytree(done, tmp_path / "out")
    study(corpus, out, "--strategies", "recommended", "--cost", "tokens", "--budget", "3KB")
    assert files(out).items() > files(done).items()
    (out / "sets/random-1min-nb.tsv").write_text("word\tlabel\nmine\tO\n")
    assert "--force" in study(corpus, out, "--labelling", "1min", call=cli, status=1).stderr


def test_more_text_in_another_language_is_refused(corpus, tmp_path):
    german = tmp_path / "de.txt"
    german.write_text("".join(f"Ein Hund läuft {n} Meter über die Straße.\n" for n in range(60)))
    error = study(corpus, tmp_path / "out", "--unlabelled", german, call=cli, status=1).stderr
    assert "another language" in error


def test_a_time_that_buys_nothing_is_refused(corpus, tmp_path):
    error = study(corpus, tmp_path, "--labelling", "1s", call=cli, status=1).stderr
    assert "buys no sentence" in error


def test_a_sweep_of_a_project_is_a_study_and_never_mixes_two(started, tmp_path):
    out, options = tmp_path / "grid", ("--labelling", "1min,2min", "--budget", "2KB")
    cli("sweep", started, *options, "-o", out)
    chosen = cli_json("plan", out, "--deadline", "1s", "--max-labelling", "1min", *JOB)["model"]
    assert chosen == "1min-nb-2KB" and (out / "study.html").exists()

    label_batch(started, 5)
    cli("sweep", started, *options, "-o", out)

    (tmp_path / "other").mkdir()
    other = start(tmp_path / "other")  # The same text and settings, and other answers.
    label_batch(other, 30, seconds=lambda rows: 5)
    assert "another project" in cli("sweep", other, *options, "-o", out, status=1).stderr
    cli("sweep", other, "--labelling", "90s", "--budget", "2KB", "-o", out, "--force")
    assert set(models(out)) == {"90s-nb-2KB"}
    assert [path.name for path in (out / "sets").iterdir()] == ["90s.tsv"]


def test_a_sentence_that_is_learned_in_two_splittings_is_counted_once(tmp_path):
    pool = [f"do n't visit Port-Arle on day {n}" for n in range(12)]
    project = start(tmp_path, "--held-out", 0, "--strategy", "random", pool=pool)
    labels = ("O", "O", "O", "B-LOC", "O", "O", "O")
    write_columns(gold := tmp_path / "gold.tsv", [Sentence(tuple(s.split()), labels) for s in pool])
    cli("active", "import", project, gold)
    options = "--dev", gold, "--labelling", "1h", "--budget", "2KB"
    cli("sweep", project, *options, "-o", tmp_path / "grid")
    [model] = models(tmp_path / "grid").values()
    assert (model["labelling"]["sentences"], model["labelling"]["tokens"]) == (12, 84)
