"""Lists of names, in training and added afterwards."""

import pytest

import tagwren
from support import cli, cli_json
from support.commands import STORED
from tagwren import TagwrenError

TEMPLATES = """
language: en
intents:
  Call:
    data:
      - sentences: ["(call|ring) {person} [in [the] {room}]", "ring the {room}"]
  Light:
    data:
      - sentences: ["light [up] [the] {room} [for {person}]", "{room} lights on"]
"""


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    (folder / "a.yaml").write_text(TEMPLATES)
    (folder / "room").write_text("Hall\nLiving room\tlounge\nKitchen\n")
    (folder / "person").write_text("Hall\nGrandmother\tgran\nThe doctor\n")
    lists = [f"--list={name}={folder / name}" for name in ("room", "person")]
    cli("train", folder / "a.yaml", "--intents", *lists, "--budget", "8KB", "-o", folder / "m")
    return folder / "m"


def slots(model, text):
    return [slot[:2] for slot in tagwren.load(model).understand(text).slots]


def test_a_name_in_two_lists_is_settled_by_context(model):
    assert slots(model, "call hall in the lounge") == [("person", "Hall"), ("room", "Living room")]
    assert slots(model, "light the hall for gran") == [("room", "Hall"), ("person", "Grandmother")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_extend_adds_names_that_the_context_alone_would_miss(model, tmp_path, encoding):
    names = "Room for guests \t  spare room\r\n\r\nKüche\t\r\n"
    (tmp_path / "more").write_bytes(names.encode(encoding))
    before, new = model.read_bytes(), tmp_path / "new"
    report = cli_json("extend", model, "--list", f"room={tmp_path / 'more'}", "-o", new)
    assert model.read_bytes() == before
    assert report["added_bytes"] == new.stat().st_size - len(before) < 80
    assert slots(model, "light the room for guests") != [("room", "Room for guests")]
    assert slots(new, "light the room for guests") == [("room", "Room for guests")]
    assert slots(new, "spare-room lights on") == [("room", "Room for guests")]
    assert slots(new, "light up the KU\u0308CHE") == [("room", "Küche")]
    assert slots(new, "light the lounge") == [("room", "Living room")]


def test_templates_need_their_lists_wherever_they_are_read(model):
    templates = model.with_name("a.yaml")
    lists = [f"--list={name}={model.with_name(name)}" for name in ("room", "person")]
    assert cli_json("eval", model, templates, *lists)["intent_accuracy"] > 0.99
    assert "give a file with a command a line" in cli("simulate", model, templates, status=1).stderr


def test_a_name_given_again_takes_its_new_value(model):
    tagger = tagwren.load(model).with_names("room", {"lounge": "Snug", "den": 7})
    values = [tagger.understand(f"light the {room}").slots[0].value for room in ("lounge", "den")]
    assert values == ["Snug", 7]


@pytest.mark.parametrize(
    ("slot", "names", "cause"),
    [
        ("rooms", "Den\n", "It has person, room"),
        ("room", " \n\n", "holds no names"),
        ("room", "Den\tsnug\nStudy\tSnug\n", "line 2: 'Snug' already stands for 'Den', at line 1"),
    ],
)
def test_a_bad_list(model, tmp_path, slot, names, cause):
    (tmp_path / "more").write_text(names)
    command = ("extend", model, "--list", f"{slot}={tmp_path / 'more'}", "-o", tmp_path / "new")
    assert cause in cli(*command, status=1).stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("line", ["Den, snug", "Den    snug"])
def test_a_synonym_without_its_tab_gets_a_warning(model, tmp_path, line):
    (tmp_path / "more").write_text(f"Attic\n{line}\n")
    result = cli("extend", model, "--list", f"room={tmp_path / 'more'}", "-o", tmp_path / "new")
    assert "line 2: this is read as one name" in result.stderr


def test_names_that_cannot_help_get_a_warning(caplog):
    tagwren.load(STORED).with_names("title", ["!!", "a" * 256, "Jazz"])
    assert "trained with no list for title" in caplog.text
    assert "loses 2" in caplog.text


def test_a_name_of_nine_words_gives_its_value_as_it_does_on_a_board(model, caplog):
    name = "big old cold dark damp low far back room"
    tagger = tagwren.load(model).with_names("room", {name: "Cellar"})
    assert "does not help to find the slot. The list for room has 1" in caplog.text
    assert [slot.value for slot in tagger.understand(f"light the {name}").slots] == ["Cellar"]


@pytest.mark.parametrize(
    ("names", "is_doubted"), [("Boot room\nBoot-room\n", True), ("Boot room\tBoot-room\n", False)]
)
def test_lines_that_differ_only_in_punctuation_get_a_warning(model, tmp_path, names, is_doubted):
    (tmp_path / "more").write_text(names)
    result = cli("extend", model, "--list", f"room={tmp_path / 'more'}", "-o", tmp_path / "new")
    assert ("'Boot room' and 'Boot-room' may get each other's" in result.stderr) == is_doubted


def test_a_model_without_intents_takes_no_names():
    with pytest.raises(TagwrenError, match="no intents"):
        tagwren.load("snips/cascade-32KB").with_names("city", ["Oslo"])
