"""Measuring and planning jobs of raw text, whose records never stand for jobs of tokens."""

import shutil

import pytest

import tagwren
import tagwren_lab
from support import cli, cli_json
from support.bench import read_csv
from tagwren.io import TagwrenError

MODEL = "penn/maxent-8KB"
JOB = {"words": 50, "passages": 2}
RUN = {"sim": True, "models": MODEL, "steps": [520], "meter": "34401A", "deadlines": [1], **JOB}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return {
        raw: tagwren_lab.measure(out=tmp_path_factory.mktemp("run"), raw=raw, **RUN)
        for raw in (False, True)
    }


def test_a_raw_run_times_the_tokeniser_and_says_so(runs):
    [row], expected = runs[True].rows, tagwren.simulate(MODEL, raw=True, **JOB).rows[-1]
    # The agent starts its tagger before the job, which saves 3% of so short a one.
    assert row.latency_s == pytest.approx(expected.mean_seconds, rel=0.05)
    assert row.latency_s > 1.05 * runs[False].rows[0].latency_s
    for raw, results in runs.items():
        assert read_csv(results.table)[0]["raw"] == str(raw).lower()
        assert ("50 words of raw text" in results.report.read_text(encoding="utf-8")) == raw


@pytest.mark.parametrize("recorded", [False, True])
def test_a_plan_uses_only_records_of_its_own_kind(runs, recorded, caplog):
    for raw in (False, True):
        plan = tagwren.plan(MODEL, deadline=1, board=runs[recorded].profile, raw=raw, **JOB)
        assert (plan.choice.over_simulated is not None) == (raw == recorded)
        assert plan.choice.seconds == pytest.approx(runs[raw].rows[0].latency_s, rel=0.05)
    assert caplog.text.count("--raw") == 1


@pytest.mark.parametrize("begun", [False, True])
def test_a_run_is_not_resumed_as_the_other_kind(runs, begun, tmp_path):
    folder = shutil.copytree(runs[begun].table.parent, tmp_path / "run")
    assert tagwren_lab.measure(out=folder, raw=begun, **RUN).rows == runs[begun].rows
    with pytest.raises(TagwrenError, match=r"different run \(job: "):
        tagwren_lab.measure(out=folder, raw=not begun, **RUN)


def test_a_comparison_of_both_kinds_warns(runs, tmp_path):
    result = cli("report", runs[False].table.parent, runs[True].table.parent, "-o", tmp_path)
    assert "started from raw text" in result.stderr


def test_the_run_file_or_the_option_asks_for_raw_jobs(tmp_path):
    cli("measure", "--init", path := tmp_path / "run.toml")
    plain = path.read_text(encoding="utf-8").replace('models = "penn"', f'models = "{MODEL}"')
    for text, options in ((plain, ["--raw"]), (plain.replace("# raw = false", "raw = true"), [])):
        path.write_text(text, encoding="utf-8")
        assert cli_json("measure", path, "--dry-run", *options)["raw"]


def test_a_policy_is_not_made_for_raw_jobs(tmp_path):
    result = cli("plan", MODEL, "--raw", "--policy", tmp_path / "policy.json", status=2)
    assert "not both" in result.stderr
