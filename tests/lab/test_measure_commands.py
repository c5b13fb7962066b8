"""Measuring a model with intents on the simulated bench."""

import pytest

import tagwren
import tagwren_lab
from support import cli, cli_json
from support.commands import RASA, STORED


@pytest.fixture
def said(tmp_path):
    (tmp_path / "nlu.yml").write_text(RASA, encoding="utf-8")
    return tmp_path / "nlu.yml"


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.long
def test_a_run_times_whole_commands_and_a_plan_uses_it(said, tmp_path, raw):
    job = {"passages": 4, "raw": raw}
    bench = {"sim": True, "steps": [520], "meter": "34401A", "deadlines": [1]}
    results = tagwren_lab.measure(out=tmp_path / "run", models=STORED, text=said, **bench, **job)
    [row], expected = results.rows, tagwren.simulate(STORED, said, **job).rows[-1]
    assert row.latency_s == pytest.approx(expected.mean_seconds, rel=0.1)
    assert row.worst_latency_s == pytest.approx(expected.worst_seconds, rel=0.1)
    assert "a command of about" in results.report.read_text(encoding="utf-8")
    plan = tagwren.plan(STORED, said, deadline=1, board=results.profile, **job)
    [option] = (option for option in plan.rows if option.mhz == 520)
    assert option.seconds == pytest.approx(row.latency_s, rel=1e-3)


def test_a_run_file_needs_a_text_of_commands(said, tmp_path):
    run = tmp_path / "run.toml"
    cli("measure", "--init", run)
    run.write_text(run.read_text().replace('"penn"', f"'{STORED}'"))
    assert "Give a text of its commands" in cli("measure", run, "--dry-run", status=1).stderr
    run.write_text(run.read_text().replace('# text = "commands.txt"', 'text = "nlu.yml"'))
    found = cli_json("measure", run, "--dry-run")
    assert found["commands"] and found["words"] < 10
