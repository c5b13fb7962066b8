"""Nothing that the first release offered has gone. `make compat` checks the records here."""

import copy
import json
import pickle

import pytest

import tagwren
from support import ROOT, run_sanitised
from support.reference_cascade import CascadeReference
from support.releases import (
    C_PROGRAM,
    C_TEXT,
    TODAY,
    InProcess,
    surface,
    taken_away,
    use_everything,
)
from tagwren.tagging.manifest import read_models

STORED = ROOT / "tests/stored"
FIRST = json.loads((STORED / "surface-v1.json").read_text())


@pytest.mark.usefixtures("blank_plots")
def test_commands_options_keys_routes_and_names_are_only_added_to(tmp_path):
    assert (
        taken_away(FIRST, surface(TODAY, use_everything(InProcess(TODAY.python), tmp_path))) == []
    )


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        (lambda new: new["commands"].pop("tune"), "tune"),
        (lambda new: new["commands"]["train"].pop("--out"), "train: --out"),
        (lambda new: new["commands"]["train"]["--learner"]["choices"].pop(), "train: --learner"),
        (lambda new: new["commands"]["tag"].update(new={"required": True}), "tag: new"),
        (lambda new: new["signatures"]["train"]["seed"].update(default=1), "train: seed"),
        (lambda new: new["members"]["tagger"].remove("knows"), "tagger.knows"),
        (lambda new: new["json"].update({"/api/answer": ".revision"}), ".revision: number"),
    ],
)
def test_a_break_is_noticed(change, lost):
    new = copy.deepcopy(FIRST)
    change(new)
    [found] = taken_away(FIRST, new)
    assert found.endswith(lost)


def test_a_c_program_for_the_first_headers_prints_what_it_did(tmp_path):
    sources = [C_PROGRAM, *sorted((ROOT / "device/runtime").glob("*.c"))]
    for name, printed in json.loads((STORED / "c-program-v1.json").read_text()).items():
        arguments = [STORED / "models-v1" / name, C_TEXT]
        assert run_sanitised(sources, tmp_path, arguments=arguments).decode() == printed


def test_a_tagger_that_the_first_release_pickled_still_opens():
    stored = pickle.loads((STORED / "tagger-v1.pickle").read_bytes())
    assert isinstance(stored, tagwren.Tagger)
    assert stored.data == (STORED / "models-v1/nb-120.twm").read_bytes()


def test_a_board_port_for_the_first_agent_keeps_its_flash_layout(tmp_path):
    parts = [ROOT / "device" / part for part in ("runtime", "store", "agent")]
    sources = [ROOT / "tests/compat/first_port.c", *(c for p in parts for c in p.glob("*.c"))]
    model = STORED / "models-v1/maxent-3KB.twm"
    offsets = run_sanitised(sources, tmp_path, include=parts, arguments=[model]).split()
    assert list(map(int, offsets)) == [2048, 16384 + 2048]


def test_models_of_format_1_give_the_tags_that_they_gave():
    recorded = json.loads((STORED / "models-v1/tags.json").read_text())
    entries = read_models(STORED / "models-v1").models
    assert {entry.name for entry in entries} == set(recorded["tags"])
    for entry in entries:
        assert entry.dev_score is not None
        assert tagwren.load(entry.path).tag_many(recorded["tokens"]) == recorded["tags"][entry.name]


@pytest.mark.parametrize("name", ["words-3KB", "spans-3KB", "speech-3KB"])
def test_models_of_format_2_give_the_tags_and_confidences_that_they_gave(name):
    """The reference reads them too, or it and the format's page could drift with the runtime."""
    recorded = json.loads((STORED / "models-v2/answers.json").read_text())
    tagger = tagwren.load(STORED / f"models-v2/{name}.twm")
    reference = CascadeReference(tagger.data)
    for tokens, then in zip(recorded["tokens"], recorded["answers"][name], strict=True):
        expected = [then["tags"], then["percents"], then["span_percents"]]
        assert list(map(list, tagger.stream().feed_with_percents(tokens)[:3])) == expected
        assert [reference.tag(tokens), *reference.answer(tokens)[1:]] == expected
