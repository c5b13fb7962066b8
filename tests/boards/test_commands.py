"""Models with intents on the simulated boards."""

import dataclasses
import random
import struct

import pytest

import tagwren
from support import cli, cli_json
from support.boards import (
    Line,
    assert_commands_are_understood_as_on_the_host,
    every_chip,
    frames_in,
    on_the_host,
    random_command_case,
    spoken_commands,
)
from support.commands import RASA, READY, STORED
from tagwren.boards.agent import board as agent_board
from tagwren.boards.board import BoardError
from tagwren.boards.ports import open_board
from tagwren.boards.protocol import (
    FEATURE_COMMANDS,
    Command,
    Frame,
    Outcome,
    encode_frame,
    text_items,
    words,
)
from tagwren.power.profile_file import load_profile
from tagwren.sim import board as simulated_board
from tagwren.text.raw import RawJob

LONG_NAME = "Grandmother's " * 100 + "Küche"


@pytest.fixture(scope="module")
def tagger():
    return tagwren.load(STORED).with_names("room", [("kitchen", LONG_NAME)])


def exchange(line, serial, flags, tokens):
    text = b"".join(text_items([[token.encode() for token in tokens]]))
    return line.exchange(encode_frame(Frame(Command.TAG, serial, words(flags) + text)))


@every_chip
def test_tag_prints_what_it_does_on_the_host(simulated):
    assert_commands_are_understood_as_on_the_host(simulated.port, [STORED])


@pytest.mark.long
@every_chip
def test_the_ready_model(simulated):
    assert_commands_are_understood_as_on_the_host(simulated.port, [READY])


def test_eval_gives_the_hosts_scores(simulated, tmp_path):
    (corpus := tmp_path / "nlu.yml").write_text(RASA, encoding="utf-8")
    cli("flash", STORED, "--port", simulated.port)
    there = cli_json("eval", STORED, corpus, "--port", simulated.port)
    assert there == cli_json("eval", STORED, corpus) and there["intent_accuracy"] > 0.5


def test_answers_longer_than_a_reply_and_utterances_with_nothing(board, tagger):
    marks = ["lights", *"," * 255, "on", *"!" * 200, "in", "the", "kitchen"]
    odd = [
        [],
        *spoken_commands(),
        [],
        [""],
        marks,
        ["?"] * 300,
        ["owl"] * 300,
        *[["stop"]] * 300,
        [],
    ]
    expected = on_the_host(tagger, odd)
    assert expected[1].answer.values == (LONG_NAME,)
    board.flash(tagger)
    assert board.tag_with_percents(tagger, odd, wanted=False) == expected
    assert board.tag_many(tagger, [marks]) == tagger.tag_many([marks])
    assert board.tag_with_percents(tagger, [[]]) == expected[:1]
    assert board.tag_with_percents(tagger, []) == []


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 80), marks=pytest.mark.long)])
def test_random_models(board, seeds):
    for seed in seeds:
        tagger, utterances = random_command_case(seed)
        board.flash(tagger)
        assert board.tag_with_percents(tagger, utterances) == on_the_host(tagger, utterances), seed


def test_restarts_and_damage_lose_and_repeat_nothing(relay, simulated, tagger, caplog):
    requests, rng = [], random.Random(0)

    def restart_twice(data):
        for frame in frames_in(data):
            if frame.code == Command.TAG and frame not in requests:
                requests.append(frame)
                if len(requests) in (2, 7):  # The first is in the middle of the long name.
                    simulated.reboot()
        return data

    def damage(data):
        if len(data) > 12 and rng.random() < 0.2:
            return data[:6] + bytes([data[6] % 255 + 1]) + data[7:]
        return data

    sentences = spoken_commands() * 2
    with open_board(relay.port, timeout_s=60) as board:
        board.flash(tagger)
        relay.to_board, relay.to_host = restart_twice, damage
        assert board.tag_with_percents(tagger, sentences) == on_the_host(tagger, sentences)
        assert caplog.text.count("restarted") == 2 and board.damaged_frames


def test_the_bytes_are_as_the_protocol_says(simulated, old, saved):
    tagger, tokens = tagwren.load(STORED), ["cool", "the", "cellar", "to", "-5.25", "degrees"]
    ((tags, percents, spans, answer),) = on_the_host(tagger, [tokens])
    assert answer.values == ("Cellar", -5.25)
    numbers = [tagger.tags.index(tag) for tag in tags]
    expected = b"".join(map(bytes, zip(numbers, percents, strict=True)))
    expected += bytes([tagger.info.intents.index(answer.intent), answer.percent, 1, spans[0]])
    expected += b"Cellar\0" + struct.pack("<BBiBB", 2, spans[1], -525, 2, 0xFF)
    cli("flash", STORED, "--port", simulated.port)
    with Line(simulated.port) as line:
        assert exchange(line, 1, 11, tokens).payload == expected
        assert exchange(line, 2, 11 | 13 << 8, tokens).payload == expected[13:]
        assert list(exchange(line, 3, 3, tokens).payload) == numbers
    cli("flash", saved(old), "--port", simulated.port)
    with Line(simulated.port) as line:
        assert exchange(line, 4, 11, tokens).code == Outcome.BAD_REQUEST


@pytest.mark.parametrize(
    "reply",
    [b"", b"\xf0d\0d\xff", b"\0d\xf0d\xff", b"\0d\0d\0", b"\0d\0d\xff\0", b"\1d\0d\7d\xff", b"\0d"],
)
def test_an_answer_that_makes_no_sense_is_an_error(board, monkeypatch, reply):
    tagger, replies = tagwren.load(STORED), [reply]
    board.install(tagger)
    monkeypatch.setattr(
        agent_board.AgentBoard, "_send_text", lambda *_: [replies.pop()] if replies else []
    )
    with pytest.raises(BoardError, match="makes no sense"):
        board.tag_with_percents(tagger, [["stop"]])


@pytest.mark.parametrize("raw", [False, True])
def test_a_timed_job_finds_each_value(board, raw):
    """Two models that differ only in that one has no way to read a number."""
    reads, _ = random_command_case(0, reading=2)
    does_not, _ = random_command_case(0, reading=0)
    tokens, seconds = ["twenty", "two", "and", "an", "half", "minutes"], []
    assert reads.tag(tokens) == does_not.tag(tokens)
    for tagger in (reads, does_not):
        board.flash(tagger)
        board.load_job(RawJob(" ".join(tokens).encode(), [tokens]) if raw else [tokens])
        board.time_job()
        seconds.append(board.time_job())
        assert board.job_tags(tagger) == tagger.tag(tokens)
    assert seconds[0] > seconds[1] * 1.02


def test_an_earlier_agent_is_refused_before_the_upload(simulated, monkeypatch):
    def without_feature(*reply, read=agent_board.read_identity):
        identity = read(*reply)
        return dataclasses.replace(identity, features=identity.features & ~FEATURE_COMMANDS)

    monkeypatch.setattr(agent_board, "read_identity", without_feature)
    refusal = cli("flash", STORED, "--port", simulated.port, status=1).stderr
    assert "without the commands kernel" in refusal and "Flashing" not in refusal


@pytest.mark.long
def test_firmware_without_the_kernel_is_refused_before_the_upload(tmp_path, monkeypatch, old):
    cli("firmware", "microbit", "-o", tmp_path, "-DTW_NO_COMMANDS")
    monkeypatch.setattr(simulated_board, "build_elf", lambda _: tmp_path / "tagwren-microbit.elf")
    with (
        simulated_board.SimulatedBoard(load_profile("microbit")) as simulated,
        open_board(simulated.port, timeout_s=60) as board,
    ):
        board.flash(old), board.flash(tagwren.load("penn/maxent-8KB"))
        before = board.status()
        with pytest.raises(BoardError, match=r"without the commands kernel.*TW_NO_COMMANDS"):
            board.flash(tagwren.load(STORED))
        assert board.status() == before and before.rollback_crc32
