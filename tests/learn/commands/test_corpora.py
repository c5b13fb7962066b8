"""Models of public corpora reach their scores, and every runtime agrees on their test sentences."""

import pytest

import tagwren
from support import cli, cli_json, data_path, micropython
from support.command_answers import assert_same_as_the_host, assert_the_host_agrees
from support.reference_splitter import split_commands
from support.runtimes import Case, reference_outcome, run_arm

CORPORA = {
    "snips-json": (["--budget", "48KB"], {"intent_accuracy": 0.975, "f1": 0.94}),
    "hwu64": (["--budget", "64KB"], {"intent_accuracy": 0.865, "f1": 0.72}),
    "clinc150": (["--reject", "oos"], {"intent_accuracy": 0.9, "rejected_recall": 0.6}),
    "home-assistant": (["--budget", "32KB"], {"intent_accuracy": 0.98, "command_accuracy": 0.9}),
}


@pytest.mark.long
@pytest.mark.parametrize("name", CORPORA)
def test_a_corpus(name, tmp_path):
    data_path("hwu64")
    (options, least), model = CORPORA[name], tmp_path / "m.twm"
    cli("train", f"{name}:train", "--intents", *options, "-o", model)
    scores = cli_json("eval", model, f"{name}:test")
    assert {key: scores[key] for key in least if scores[key] < least[key]} == {}

    tagger, test = tagwren.load(model), tagwren.read_corpus(f"{name}:test", intents=True)
    texts = [" ".join(sentence.tokens) for sentence in test.sentences]
    assert_the_host_agrees(tagger, texts)
    for start in range(0, len(texts), 1000):
        case = Case(tagger.data, text="\n".join(texts[start : start + 1000]).encode())
        assert run_arm("pico", [case]) == [reference_outcome(case.model, split_commands(case.text))]
        cases = [(tagger, [], [], texts[start : start + 1000])]
        assert_same_as_the_host(micropython.install(tmp_path / str(start)), cases)
