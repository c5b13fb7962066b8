"""Models with intents in the port, against the C runtime on the host."""

import json
import random

import pytest
import yaml

import tagwren
from support import cli, cli_json, data_path, micropython
from support import command_loader_rules as loader_rules
from support.boards import (
    assert_commands_are_understood_as_on_the_host,
    on_the_host,
    padded,
    random_command_case,
    spoken_commands,
)
from support.command_answers import assert_same_as_the_host
from support.commands import RASA, READY, STORED, UTTERANCES
from support.random_commands import DIGITS, EDGES, NAMES, number_phrase, random_commands
from support.random_models import sealed
from support.runtimes import run_micropython
from tagwren.boards.board import BoardError
from tagwren.boards.ports import open_board
from tagwren.corpus.templates.reading import read_templates
from tagwren.modelfile.commands.facts import slots_of
from tagwren.tagging.tagger import ModelError
from tagwren.text.raw import RawJob
from tagwren.text.tokeniser import COMMAND_RULES, split_words

every_variant = pytest.mark.parametrize("variant", micropython.VARIANTS)


@every_variant
def test_trained_models(tmp_path, variant):
    endless = [["?"] * 255 + ["stop"], ["stop"] + ["?"] * 256, ["?"] * 256 + ["stop"], [], [""]]
    texts = [*UTTERANCES, "", "lights on\nin the hall\r\n"]
    cases = [(tagwren.load(m), [], spoken_commands() + endless, texts) for m in (STORED, READY)]
    assert_same_as_the_host(micropython.install(tmp_path, variant), cases)


@every_variant
@pytest.mark.parametrize("count", [3, pytest.param(200, marks=pytest.mark.long)])
def test_random_models_with_added_names(tmp_path, variant, count):
    cases, first = [], 1000 * micropython.VARIANTS.index(variant)
    for seed in range(first, first + count):
        (tagger, utterances), rng = random_command_case(seed), random.Random(seed)
        slots = slots_of(tagger.info)
        chosen = rng.choices(NAMES, k=rng.choice((0, 3, 20)) * bool(slots))
        names = [(rng.choice(slots), " ".join(name), f"é{n}") for n, name in enumerate(chosen)]
        cases.append((tagger, names, utterances, []))
    assert_same_as_the_host(micropython.install(tmp_path, variant), cases)


@pytest.mark.parametrize("models", [1, pytest.param(40, marks=pytest.mark.long)])
def test_numbers_durations_and_times(tmp_path, models):
    rng, cases = random.Random(0), []
    for seed in range(3 * models):
        tagger = tagwren.Tagger(random_commands(seed, reading=1 + seed % 3))
        phrases = [number_phrase(rng) for _ in range(120)] + [[digits] for digits in DIGITS]
        cases.append((tagger, [], phrases, []))
    assert_same_as_the_host(micropython.install(tmp_path), cases)


@pytest.mark.parametrize("count", [100, pytest.param(5000, marks=pytest.mark.long)])
def test_raw_text_is_split_by_the_rules_for_commands(tmp_path, count):
    rng = random.Random(0)
    pieces = [
        *DIGITS,
        *EDGES,
        *"-.,:/ \t\n\u2212\u00a0_",
        "hall",
        "É",
        "東京",
        "x\u0301",
        "٣",
        "🦉",
    ]
    pieces += ["a" * 60, "\u200d", "\x7f", "’", "。"]
    texts = ["".join(rng.choices(pieces, k=rng.choice((2, 5, 40)))) for _ in range(count)]
    assert_same_as_the_host(micropython.install(tmp_path), [(tagwren.load(STORED), [], [], texts)])


@pytest.mark.long
@every_variant
def test_every_test_sentence_of_home_assistant(tmp_path, variant):
    corpus = data_path("home-assistant-en")
    sentences, _ = read_templates(corpus, part="test")
    tokens = [list(sentence.tokens) for sentence in sentences]
    files = [yaml.safe_load(path.read_bytes()) for path in sorted(corpus.glob("tests/**/*.yaml"))]
    texts = [text for file in files for test in file.get("tests", ()) for text in test["sentences"]]
    assert len(texts) >= len(tokens) > 500
    case = (tagwren.load(READY), [], tokens, texts)
    assert_same_as_the_host(micropython.install(tmp_path, variant), [case])


@pytest.mark.parametrize(
    "variant", ["viper", *(pytest.param(v, marks=pytest.mark.long) for v in ("plain", "32-bit"))]
)
def test_each_rule_of_the_loader(tmp_path, variant):
    cases, expected = loader_rules.expectations()
    outcomes = run_micropython(tmp_path, cases, variant)
    for file, outcome, reference in zip(loader_rules.files(), outcomes, expected, strict=True):
        assert outcome.answers == reference.answers, file[0]


@pytest.mark.long
def test_any_changed_byte_is_refused_or_read_as_in_the_c(tmp_path):
    model = random_commands(0, plain=True)
    changes = [
        (at, byte)
        for at in (6, 7, *range(16, len(model)))
        for byte in sorted({0, 255, model[at] + 1 & 255, model[at] - 1 & 255, model[at] ^ 0x60})
    ]
    folder = micropython.install(tmp_path)
    (folder / "m.twm").write_bytes(model)
    (folder / "changes").write_text(json.dumps(changes))
    script = """
import binascii, json, struct, tagwren
for at, byte in json.load(open("changes")):
    data = bytearray(open("m.twm", "rb").read())
    data[at] = byte
    struct.pack_into("<I", data, 12, binascii.crc32(data[:12] + data[16:]))
    try:
        print(tagwren.Tagger(data).understand("the owl hunts in Oslo at 5").confidence)
    except tagwren.ModelError as error:
        print("either" if "UTF-8" in str(error) else "refused")
"""
    printed = micropython.run(folder, script).split()
    for found, (at, byte) in zip(printed, changes, strict=True):
        data = bytearray(model)
        data[at] = byte
        try:
            tokens = ["the", "owl", "hunts", "in", "Oslo", "at", "5"]
            expected = str(on_the_host(tagwren.Tagger(sealed(data)), [tokens])[0].answer.percent)
        except ModelError:
            expected = "refused"
        assert found in (expected, "either"), (at, byte)
    assert 0.1 < printed.count("refused") / len(printed) < 0.9 and printed.count("either") < 200


def test_a_program_on_a_small_heap_with_only_its_models_code(tmp_path):
    folder = micropython.install(tmp_path)
    for unused in ("kernel", "linear", "window", "cascade*"):
        for path in folder.glob(f"tagwren/{unused}.py"):
            path.unlink()
    (folder / "m.twm").write_bytes(STORED.read_bytes())
    script = """
import tagwren
tagger, text = tagwren.load("m.twm"), "Turn on the light in the boot room"
tagger.add_name("room", "Boot room")
command = tagger.understand(text)
print(command.intent, command.slots[0].type, command.slots[0].value, command.slots[0].text)
tagger.add_name("room", "boot-room", 7)
print(tagger.understand(text.encode()).slots[0].value, [span[0] for span in tagger.spans(text)])
for tagger.threshold in 100, 0:
    print(tagger.understand("owls hunt").intent in tagger.intents)
print(tuple(tagger.understand("on " * 500)), sum(tagger.numbers("on" for _ in range(5000))))
for mistake in (
    lambda: tagger.add_name("garden", "lawn"),
    lambda: tagger.add_name("room", "?!"),
    lambda: tagger.add_name("room", "a" * 256),
    lambda: setattr(tagger, "threshold", 0.5),
    lambda: tagger.understand(None),
):
    try:
        mistake()
    except (ValueError, TypeError) as error:
        print(error)
"""
    lines = micropython.run(folder, script, heap="150K").splitlines()
    assert lines[:2] == ["light_on room Boot room boot room", "7 ['boot room']"]
    assert lines[2:5] == ["False", "True", "(None, 0, []) 0"]
    reasons = ("no slot 'garden'", "needs a word", "255 bytes", "percentage", "list of tokens")
    assert all(reason in line for reason, line in zip(reasons, lines[5:], strict=True))


def test_other_models_import_none_of_it(tmp_path):
    folder = micropython.install(tmp_path)
    for path in folder.glob("tagwren/commands*.py"):
        path.unlink()
    (folder / "m.twm").write_bytes(tagwren.load("snips/cascade-32KB").data)
    script = """
import tagwren, tagwren.agent
tagger = tagwren.load("m.twm")
try:
    tagger.understand(list(tagger.words("play jazz"))[0][0])
except ValueError as error:
    print(tagger.intents, error)
"""
    assert micropython.run(folder, script).startswith("[] This model has no intents")


def test_tag_and_eval_through_the_port(unix_board, tmp_path):
    port = unix_board().port
    assert_commands_are_understood_as_on_the_host(port)
    (corpus := tmp_path / "nlu.yml").write_text(RASA, encoding="utf-8")
    assert cli_json("eval", STORED, corpus, "--port", port) == cli_json("eval", STORED, corpus)


def test_answers_across_a_restart_and_in_jobs(unix_board):
    unix = unix_board()
    tagger = tagwren.load(STORED).with_names("room", [("kitchen", "Küche " * 200)])
    sentences = [[], *spoken_commands() * 4, [""], ["owl"] * 300, []]
    with open_board(unix.port, timeout_s=60) as board:
        board.flash(tagger)
        unix.after(1500, unix.power_cycle)
        found = board.tag_with_percents(tagger, sentences, wanted=False)
        assert found == on_the_host(tagger, sentences) and unix.boots > 1
        job = [split_words(text, *COMMAND_RULES) for text in UTTERANCES[:6]]
        for loaded in (job, RawJob("\n".join(UTTERANCES[:6]).encode(), job)):
            board.load_job(loaded)
            assert board.time_job() > 0
            assert board.job_tags(tagger) == [tag for tags in tagger.tag_many(job) for tag in tags]


def test_the_heap_for_its_code_is_set_aside_before_the_upload(unix_board):
    model = STORED.read_bytes()
    with open_board(unix_board(heap="250K").port, timeout_s=60) as board:
        room = board.status().slot_bytes
        with pytest.raises(BoardError, match="a slot on the"):
            board.flash(tagwren.Tagger(padded(model, room - 2048)))
        assert board.flash(tagwren.load(READY)).action == "uploaded"


def test_a_port_without_intents_is_refused_before_the_upload(unix_board):
    unix = unix_board()
    agent = unix.folder / "tagwren/agent.py"
    agent.write_text(agent.read_text().replace('"intents_bytes"', '"other"'))
    assert (
        "too old for a model with intents"
        in cli("flash", STORED, "--port", unix.port, status=1).stderr
    )
    assert not list(unix.folder.glob("tagwren_models/*"))
