"""Models of format version 2 and their confidences, on the simulated boards."""

import dataclasses
import json

import pytest

import tagwren
from support import cli
from support.boards import (
    CASCADES,
    Line,
    assert_cascades_tag_as_on_the_host,
    every_chip,
    for_speech,
    frames_in,
    on_the_host,
)
from tagwren.boards.agent import board as agent_board
from tagwren.boards.board import BoardError
from tagwren.boards.ports import open_board
from tagwren.boards.protocol import FEATURE_CONFIDENCE, Command, Frame, encode_frame, words
from tagwren.power.profile_file import load_profile
from tagwren.sim import board as simulated_board

WORDS, SPANS = CASCADES
COMMAND = ["play", "jazz", ",", "by", "Nina", "-", "Simone", "on", "Spotify", "!"]


@every_chip
def test_tags_and_confidences_are_the_hosts(simulated):
    assert_cascades_tag_as_on_the_host(simulated.port)


@pytest.mark.parametrize("name", CASCADES)
@pytest.mark.parametrize("open_model", [tagwren.load, for_speech], ids=["written", "speech"])
def test_any_tokens_get_the_hosts_confidences(board, open_model, name):
    tagger = open_model(name)
    odd = [[], ["", "\0", "é" * 200, "\udcff"], COMMAND * 30, ["?"] * 150, [], *[["jazz"]] * 150]
    board.flash(tagger)
    assert board.tag_with_percents(tagger, odd) == on_the_host(tagger, odd)
    assert board.tag_many(tagger, odd) == tagger.tag_many(odd)


def test_a_restart_midway_loses_and_repeats_no_confidence(relay, simulated, caplog):
    tagger, sentences, requests = tagwren.load(SPANS), [COMMAND * n for n in range(9)], []

    def restart_once(data):
        requests.extend(frame for frame in frames_in(data) if frame.code == Command.TAG)
        if len(requests) == 3:
            relay.to_board = lambda data: data
            simulated.reboot()
        return data

    with open_board(relay.port, timeout_s=60) as board:
        board.flash(tagger)
        relay.to_board = restart_once
        assert board.tag_with_percents(tagger, sentences) == on_the_host(tagger, sentences)
    assert "restarted" in caplog.text


def test_version_1_has_no_confidence_on_a_board(simulated, old, saved):
    cli("flash", saved(old), "--port", simulated.port)
    tagged = cli("tag", saved(old), "--json", "--port", simulated.port, stdin="Owls").stdout
    assert json.loads(tagged)["confidence"] is None
    with Line(simulated.port) as line:
        reply = line.exchange(encode_frame(Frame(Command.TAG, 1, words(7) + b"\4Owls")))
    assert list(reply.payload) == [old.tags.index(*old.tag(["Owls"])), 255]


def test_firmware_without_the_feature_is_not_asked(simulated, monkeypatch):
    def without_feature(*reply, read=agent_board.read_identity):
        identity = read(*reply)
        return dataclasses.replace(identity, features=identity.features & ~FEATURE_CONFIDENCE)

    monkeypatch.setattr(agent_board, "read_identity", without_feature)
    cli("flash", SPANS, "--port", simulated.port)
    tagged = cli("tag", SPANS, "--json", "--port", simulated.port, stdin=" ".join(COMMAND)).stdout
    record = json.loads(tagged)
    assert {record["confidence"]} == {span["confidence"] for span in record["spans"]} == {None}


@pytest.mark.parametrize(
    ("left_out", "runs", "refused"),
    [
        (["CASCADE", "DENSE"], ["penn/maxent-8KB", SPANS], {WORDS: "CASCADE"}),
        (
            ["PACKED", "DENSE", "SPAN_CASCADE"],
            ["penn/cascade-32KB", WORDS],
            {SPANS: "SPAN_CASCADE", "penn/maxent-8KB": "PACKED"},
        ),
    ],
)
def test_a_missing_kernel_costs_the_board_nothing(tmp_path, monkeypatch, left_out, runs, refused):
    cli("firmware", "microbit", "-o", tmp_path, *(f"-DTW_NO_{kernel}" for kernel in left_out))
    monkeypatch.setattr(simulated_board, "build_elf", lambda _: tmp_path / "tagwren-microbit.elf")
    previous, active = map(tagwren.load, runs)
    with (
        simulated_board.SimulatedBoard(load_profile("microbit")) as simulated,
        open_board(simulated.port, timeout_s=60) as board,
    ):
        board.flash(previous), board.flash(active)
        before = board.status()
        for name, kernel in refused.items():
            with pytest.raises(BoardError, match=f"Build it without TW_NO_{kernel}"):
                board.flash(tagwren.load(name))
        assert board.status() == before
        assert board.tag_with_percents(active, [COMMAND]) == on_the_host(active, [COMMAND])
        board.rollback()
        assert board.tag_many(previous, [COMMAND]) == previous.tag_many([COMMAND])
