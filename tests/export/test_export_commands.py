"""Exports of models with intents: their enums, self-test and examples, against the host."""

import re
import sys
from dataclasses import replace

import pytest

import tagwren
from support import cli, cli_json, program
from support.commands import READY, STORED, UTTERANCES
from support.exports import build, host_tags, run, words_in
from support.libraries import SANITISED, STRICT, build_example, export, upload
from tagwren.export.names import identifiers
from tagwren.export.policy import policy_contents
from tagwren.modelfile.sections import Section, read_sections, write_sections
from tagwren.power.policy import read_policy

LINES = "".join(f"{line}\n" for line in (*UTTERANCES, "turn on the light in the mud room"))
PASSED = "The self-test passed. Send a line.\n"
WORDS = "penn/maxent-8KB"
NAMES = {
    "HassTurnOn": "HASS_TURN_ON",
    "alarm/set": "ALARM_SET",
    "größe": "GROSSE",
    "2nd": "2ND",
    "getHTTPStatus": "GET_HTTP_STATUS",
    "東京": "U6771_U4EAC",
}
CLASHING = ("Play", "play", "play!", "*/", "??/", '"\\', "@name@", "name", "x" * 60, "x" * 61)


def printed(tagger, lines=LINES):
    """What an example should print, with the two names that it adds."""
    tagger = tagger.with_names("room", ["Boot room", ("mud room", "Boot room")])
    return "".join(
        f"{intent or '(ignored)'}\n{''.join(f'{s.type} = {s.value}' + chr(10) for s in slots)}\n"
        for intent, _, slots in map(tagger.understand, lines.splitlines())
    )


def renamed(tagger, intents):
    """The same weights, with other names for the intents."""
    flags, _, _, sections = read_sections(tagger.data)
    names = [name.encode() + b"\0" for name in intents]
    starts = [2 * len(names) + sum(map(len, names[:n])) for n in range(len(names))]
    table = b"".join(start.to_bytes(2, "little") for start in starts) + b"".join(names)
    return tagwren.Tagger(write_sections(flags, sections | {Section.INTENTS: table}))


def compile_c(folder, *sources, flags=()):
    every = [*sources, *folder.glob("tagwren_*.c"), *folder.glob("*/tw_*.c")]
    include = [f"-I{folder / name}" for name in ("", "runtime", "store", "policy")]
    strict = ("-std=c99", "-Wpedantic", *STRICT, *flags)
    run(program("gcc"), *strict, *include, *every, "-o", folder / "program")
    return folder / "program"


@pytest.fixture(scope="module")
def stored():
    return tagwren.load(STORED)


def test_identifiers_are_readable_distinct_and_do_not_depend_on_other_names():
    assert identifiers("I", list(NAMES)) == [f"I_{spelling}" for spelling in NAMES.values()]
    every = [*NAMES, *CLASHING]
    found = identifiers("I", every)
    assert len(set(found)) == len(every)
    assert all(re.fullmatch("I(_[A-Za-z0-9]+)+", one) for one in found)
    assert identifiers("I", every[::-1]) == found[::-1]
    assert identifiers("I", ["play", "Play"]) == [found[7], found[6]]


def test_the_example_answers_as_the_host_does_whatever_the_names(stored, tmp_path):
    tagger = renamed(stored, ["größe", "*/ #error", "Play", "play", '"\\??/', "@c/main.c@"])
    (tmp_path / "m.twm").write_bytes(tagger.data)
    folder = export(tmp_path / "m.twm", "c", tmp_path, "commands")
    assert "_INTENT_GROSSE = 0, /* größe */" in (folder / "tagwren_commands.h").read_text("utf-8")
    example = compile_c(folder, folder / "example.c")
    output = run(example, stdin=LINES).stdout
    assert output == PASSED + printed(tagger)
    assert {"room = Boot room", "degrees = -5.25", "(ignored)"} < set(output.splitlines())
    assert run(example, "stop").stdout == PASSED + printed(tagger, "stop")


@pytest.mark.long
def test_the_self_test_checks_intents_and_each_kind_of_value(tmp_path):
    folder = export(STORED, "c", tmp_path, "home")
    for file, old, new in (
        ("tw_calls.h", "(int)commands->intent :", "(int)commands->intent ^ 1 :"),
        ("tw_calls.h", "return 1;", "slot->number++; return 1;"),
        ("tw_calls.h", "return 1;", "slot->name += slot->name != NULL; return 1;"),
        ("tw_calls.h", "return 1;", "slot->type ^= 1; return 1;"),
    ):
        path = folder / "runtime/commands" / file
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new))
        example = compile_c(folder, folder / "example.c")
        assert "self-test failed" in run(example, "stop", status=1).stdout
        path.write_text(text)


@pytest.mark.long
def test_the_ready_model_builds_with_cmake_and_keeps_to_2_kb_of_ram(tmp_path):
    report = cli_json("export", READY, "--board", "pico", "-o", tmp_path)
    assert report["ram_bytes"] <= 2048 and "-DTW_NO_COMMANDS" not in report["compiler_flags"]
    built = build(tmp_path)
    assert "100% tests passed" in run(program("ctest"), "--test-dir", built).stdout
    said = run(built / "example", "turn on the lights in the mud room").stdout
    assert said.startswith(f"{PASSED}HassTurnOn\n") and "area = Boot room\n" in said
    example = tmp_path / "example.c"
    example.write_text(example.read_text().replace("CAUTION 0", "CAUTION 101"))
    assert run(build(tmp_path) / "example", "turn on the lights").stdout == f"{PASSED}(ignored)\n\n"


@pytest.mark.long
def test_intents_alone(tmp_path):
    rows = [f"{verb} the {n},{verb}" for verb in ("open", "shut") for n in "abcdefghijkl"]
    (tmp_path / "a.csv").write_text("\n".join(["text,intent", *rows]))
    cli("train", tmp_path / "a.csv", "--intents", "-o", tmp_path / "m.twm")
    folder = export(tmp_path / "m.twm", "c", tmp_path, "doors", store=True)
    example = compile_c(folder, *folder.glob("update_model/*.c"))
    assert run(example, stdin="shut the a\n", folder=tmp_path).stdout == f"{PASSED}shut\n\n"


@pytest.mark.parametrize(
    "to",
    [
        "arduino",
        *(pytest.param(to, marks=pytest.mark.long) for to in ("platformio", "zephyr", "pico-sdk")),
    ],
)
def test_an_update_may_number_its_intents_otherwise(to, stored, tmp_path):
    library = export(STORED, to, tmp_path, "home", store=True)
    example = build_example(to, "update_model", library, [export(WORDS, to, tmp_path, "words")])
    later = renamed(stored, ["new", *stored.info.intents[:0:-1]])
    output = run(example, stdin=f"{LINES}{upload(later)}{LINES}").stdout
    lacked = printed(later).replace("new\n", "(an intent that this firmware lacks)\n")
    assert re.sub("(?m)^ok .*\n", "", output) == PASSED + printed(stored) + lacked


@pytest.mark.long
def test_an_update_that_lacks_the_examples_slot_can_be_sent_and_undone(stored, tmp_path):
    flags, _, _, sections = read_sections(stored.data)
    sections[Section.NAMES] = sections[Section.NAMES].replace(b"-room", b"-area")
    (tmp_path / "later.twm").write_bytes(write_sections(flags, sections))
    folder = export(STORED, "c", tmp_path, "home", store=True)
    example = compile_c(folder, *folder.glob("update_model/*.c"))
    send = (sys.executable, folder / "update_model/send_model.py", "--program", example)
    run(*send, "later.twm", folder=tmp_path)
    said = run(example, stdin="turn on the light in the hall\n", folder=tmp_path).stdout
    assert "a name could not be added" in said and "area = Hall" in said
    undone = run(*send, "--rollback", folder=tmp_path).stdout
    assert undone.startswith(f"Model {stored.info.crc32} is active")


@pytest.mark.long
@pytest.mark.parametrize("to", ["arduino", "platformio", "zephyr", "pico-sdk"])
def test_commands_work_when_a_taggers_library_comes_first(to, tmp_path):
    library = export("penn/cascade-16KB", to, tmp_path, "words", optimise="speed")
    others = [export(m, to, tmp_path, name) for m, name in ((STORED, "a"), (READY, "b"))]
    others.append(export(WORDS, to, tmp_path, "packed"))
    example = build_example(to, "tag_serial", library, others, ("-O1", *SANITISED))
    line = "Owls don't hunt at 7:30."
    assert words_in(run(example, stdin=f"{line}\n").stdout) == host_tags("penn/cascade-16KB", line)


@pytest.mark.long
@pytest.mark.parametrize("to", ["c", "arduino", "platformio", "zephyr", "pico-sdk"])
def test_a_policy(to, stored, tmp_path):
    (tmp_path / "said.txt").write_text(LINES, encoding="utf-8")
    policy, out = tmp_path / "policy.json", tmp_path / "tagger"
    cli("plan", STORED, tmp_path / "said.txt", "--board", "pico", "--policy", policy)
    cli("export", policy, "--to", to, "-o", out)
    example = build(out) / "example" if to == "c" else build_example(to, "tag_serial", out)
    output = run(example, stdin=LINES).stdout
    assert re.sub("commands-12KB: .*\n", "", output) == PASSED + printed(stored)

    read = read_policy(policy)
    both = replace(read, models=read.models * 2), [stored, tagwren.load(READY)]
    with pytest.raises(tagwren.TagwrenError, match="differ in their intents"):
        policy_contents(*both, "tagger", "size")


def test_a_librarys_header_cannot_take_the_runtimes_name(tmp_path):
    with pytest.raises(tagwren.TagwrenError, match="another --name"):
        export(STORED, "arduino", tmp_path, "commands")
