"""A results folder with any number changed is refused in one message, or still has figures."""

import json
import math
import shutil

import pytest

from support import ROOT, cli
from tagwren import TagwrenError
from tagwren_lab.report import sections
from tagwren_lab.report.fit import fit_profile
from tagwren_lab.runs.results.collect import read_results


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "tests/stored/run-v1", tmp_path / "run")


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["run.json", "points/0001.json"])
@pytest.mark.parametrize("wrong", [0, -1, 1e308, math.nan, None, "", []])
def test_no_value_gives_a_traceback(folder, name, wrong):
    record, refused = json.loads((folder / name).read_text()), 0
    for holder, key in list(places(record)):
        right, holder[key] = holder[key], wrong
        (folder / name).write_text(json.dumps(record))
        holder[key] = right
        try:
            results = read_results(folder)
            json.dumps(results.records(), allow_nan=False)
            fit_profile(results, None)
            sections.predictions(results, results.rows[0].mhz, same_rail=True)
            sections.budget(results, results.rows[0])
            sections.batteries(results, results.rows[0].deadline_s)
        except TagwrenError:
            refused += 1
    assert refused


def test_a_shunt_of_no_ohms_is_named(folder):
    setup = json.loads((folder / "run.json").read_text())
    setup["wiring"]["shunt_ohms"] = 0
    (folder / "run.json").write_text(json.dumps(setup))
    assert "wiring.shunt_ohms" in cli("report", folder, status=1).stderr
