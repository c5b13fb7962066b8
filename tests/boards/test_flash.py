"""Flashing, rolling back and tagging, on the simulated board."""

import dataclasses

import pytest

import tagwren
from support import cli, cli_json
from support.boards import board_command
from tagwren.boards.board import BoardError
from tagwren.boards.ports import open_board
from tagwren.corpus.reading import read_corpus
from tagwren.tagging.tagger import Tagger


def test_a_new_board_has_six_steps_and_no_model(simulated):
    status = cli_json("status", "--port", simulated.port)
    assert status["board"] == "pxa270"
    assert status["steps_mhz"] == [104, 156, 208, 312, 416, 520]
    assert status["mhz"] == 104
    assert status["slot_bytes"] > 1 << 20
    assert status["model_crc32"] is status["rollback_crc32"] is None


def test_flash_and_rollback(simulated, old, new, saved):
    port = ("--port", simulated.port)
    assert "no previous model" in cli("rollback", *port, status=1).stderr
    assert "same tags" in cli("flash", saved(old), *port).stdout
    flashed = cli_json("flash", saved(new), *port)
    assert (flashed["action"], flashed["sent_bytes"]) == ("uploaded", len(new.data))
    assert (flashed["model_crc32"], flashed["rollback_crc32"]) == (new.info.crc32, old.info.crc32)

    assert cli_json("rollback", *port)["model_crc32"] == old.info.crc32
    simulated.reboot()
    assert cli_json("status", *port)["model_crc32"] == old.info.crc32
    assert new.info.crc32 in cli("rollback", *port).stdout


def test_a_model_that_the_board_has_is_not_sent_again(relay, old, new):
    with open_board(relay.port) as board:
        board.flash(new)
        relay.from_host.clear()
        assert board.flash(new).action == "skipped"
        assert board.flash(old).action == "reactivated"
        assert board.status().rollback_crc32 == new.info.crc32
    assert len(relay.from_host) < 1000


def test_the_clock_is_set_and_read_back(simulated):
    port = ("--port", simulated.port)
    for mhz in (520, 156, 208, 104, 416, 312):
        assert cli_json("status", *port, "--set-mhz", mhz)["mhz"] == mhz
    assert "104, 156, 208" in cli("status", *port, "--set-mhz", "0,3GHz", status=1).stderr
    simulated.stuck_clock = True
    assert "reads back 312 MHz" in cli("status", *port, "--set-mhz", 520, status=1).stderr


def test_another_model_on_the_board_is_an_error(board, old, new, text):
    with pytest.raises(BoardError, match="holds no model"):
        board.tag_many(old, text)
    board.flash(old)
    with pytest.raises(BoardError, match=f"holds model {old.info.crc32}"):
        board.tag_many(new, text)


@pytest.mark.parametrize("model", ["new", "dense"])
def test_any_tokens_get_the_hosts_tags(board, model, text, request):
    tagger = request.getfixturevalue(model)
    one_long_sentence = [token for sentence in text for token in sentence] * 3
    odd = [
        [],
        ["", "\0", "é" * 200, "\udcff", "e\u0301", "ÿ"],
        [],
        one_long_sentence,
        [""] * 700,
        [],
    ]
    board.flash(tagger)
    assert board.tag_many(tagger, odd) == tagger.tag_many(odd)
    assert board.tag_many(tagger, []) == []
    assert board.tag_many(tagger, [[]]) == [[]]


def test_a_slot_model_with_lookahead_gets_the_hosts_tags(board):
    sentences = read_corpus("sample:slots").sentences[:80]
    tagger = tagwren.train(sentences, learner="crf", features=400, normalise="speech").tagger
    commands = [[*sentence.tokens, ",", "please", "!"] for sentence in sentences]
    board.flash(tagger)
    assert board.tag_many(tagger, commands) == tagger.tag_many(commands)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bytes": 5 << 20}, "takes 5 MB of flash"),
        ({"ram_bytes": 200 << 10}, "needs 200 KB of RAM"),
        ({"format_version": 99}, "has format 99"),
    ],
)
def test_a_model_that_does_not_fit_costs_the_board_nothing(board, old, new, dense, change, message):
    board.flash(old)
    board.flash(dense)
    before, unfit = board.status(), Tagger(new.data)
    unfit.info = dataclasses.replace(new.info, **change)
    with pytest.raises(BoardError, match=message):
        board.flash(unfit)
    assert board.status() == before


def test_a_damaged_model_never_becomes_active(board, old, new, text):
    board.flash(old)
    damaged = Tagger(new.data)
    damaged.data = new.data[:500] + bytes([new.data[500] ^ 1]) + new.data[501:]
    with pytest.raises(BoardError, match="damaged"):
        board.flash(damaged)
    assert board.tag_many(old, text) == old.tag_many(text)
    assert board.flash(new).action == "uploaded"


def test_a_resumed_upload_with_a_damaged_start_is_sent_again(board, new):
    def interrupt(stage, done, total):
        if done > total * 3 // 4:
            raise KeyboardInterrupt

    damaged = Tagger(new.data)
    damaged.data = new.data[:500] + bytes([new.data[500] ^ 1]) + new.data[501:]
    with pytest.raises(KeyboardInterrupt):
        board.flash(damaged, interrupt)
    flashed = board.flash(new)
    assert flashed.action == "resumed" and flashed.sent_bytes > len(new.data)
    assert board.status().model_crc32 == new.info.crc32


def test_a_model_that_tags_differently_there_is_rolled_back(board, old, new):
    board.flash(old)
    disagreeing = Tagger(new.data)
    disagreeing.tag_many = old.tag_many
    with pytest.raises(BoardError, match="previous model is active again"):
        board.flash(disagreeing)
    assert board.status().model_crc32 == old.info.crc32


@pytest.mark.parametrize("name", ["pxa270", "microbit"])
def test_the_flash_file_outlasts_the_board(tmp_path, old, saved, name):
    flash = tmp_path / "my board é" / "board.flash"
    with board_command(name, "--flash-file", flash) as port:
        assert port.startswith("socket://127.0.0.1:")
        cli("flash", saved(old), "--port", port)
        assert "Another board" in cli("board", name, "--flash-file", flash, status=1).stderr
    with board_command(name, "--flash-file", flash) as port:
        assert cli_json("status", "--port", port)["model_crc32"] == old.info.crc32


def test_a_file_that_is_not_a_flash_file_is_left_alone(old, saved):
    path = saved(old)
    assert (
        "is not a pxa270 board's flash file"
        in cli("board", "pxa270", "--flash-file", path, status=1).stderr
    )
    assert path.read_bytes() == old.data
