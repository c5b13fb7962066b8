"""`--port mpy:DEVICE` against MicroPython's Unix build, through a pseudo-terminal."""

import os
import shlex
import subprocess
import sys

import pytest
import serial

import tagwren
from support import EWT_TEST, cli, cli_json, data_path
from support.boards import CASCADES, assert_cascades_tag_as_on_the_host, for_speech
from support.random_models import random_model, random_sentences
from tagwren.boards.board import BoardError
from tagwren.boards.ports import open_board
from tagwren.corpus.reading import read_corpus
from tagwren.tagging.tagger import Tagger

TIMEOUT_S = 60  # For a heavily loaded machine.
OLD = Tagger(random_model(1, decoder="greedy"))
NEW = Tagger(random_model(4, decoder="viterbi", speech=True, padding=14_000))
CLOCK = """
_hertz = 125_000_000
def reset():
    pass
def freq(hertz=None):
    global _hertz
    if hertz is None:
        return {answer}
    if hertz > 200_000_000:
        raise ValueError("cannot change frequency")
    _hertz = hertz // 4_000_000 * 4_000_000
"""


def connect(unix, timeout_s=TIMEOUT_S):
    return open_board(unix.port, timeout_s=timeout_s)


def flash(unix, tagger):
    with connect(unix) as board:
        return board.flash(tagger)


def models(unix):
    with connect(unix) as board:
        status = board.status()
    return status.model_crc32, status.rollback_crc32


def test_from_a_bare_board_through_every_command(unix_board, tmp_path):
    port = ("--port", unix_board(variant=None).port)
    first, second = tmp_path / "first.twm", tmp_path / "second.twm"
    cli("train", "sample:pos", "-o", first)
    second.write_bytes(OLD.data)
    assert "has no Tagwren yet" in cli("status", *port, status=1).stderr

    assert "through mpremote" in cli("flash", first, *port).stderr
    assert cli_json("eval", first, "sample:pos", *port) == cli_json("eval", first, "sample:pos")
    text = "Owls don't hunt in Zürich."
    assert cli("tag", first, *port, stdin=text).stdout == cli("tag", first, stdin=text).stdout
    assert "no previous model" in cli("rollback", *port, status=1).stderr
    cli("flash", second, *port)
    assert "holds model" in cli("tag", first, *port, stdin=text, status=1).stderr
    cli("rollback", *port)
    status = cli_json("status", *port)
    assert status["model_crc32"] == tagwren.load(first).info.crc32
    assert status["rollback_crc32"] == OLD.info.crc32


def test_installing_by_hand_as_the_firmware_command_says(unix_board, tmp_path):
    unix = unix_board(variant=None)
    advice = cli("firmware", "micropython", "-o", tmp_path / "my port").stdout
    mpremote = [sys.executable, "-m", "mpremote", "connect", unix.device, "resume"]
    subprocess.run([*mpremote, *shlex.split(advice.split("`")[1])[1:]], check=True, timeout=120)
    assert models(unix) == (None, None)
    flash(unix, OLD)
    program = "import tagwren; print(*tagwren.load().tag(['Owls', 'hunt']))"
    output = subprocess.check_output([*mpremote, "exec", program], text=True, timeout=120)
    assert output.split() == OLD.tag(["Owls", "hunt"])


def test_all_of_ewt_test(unix_board):
    sentences = [s.tokens for s in read_corpus(data_path(EWT_TEST), label="xpos").sentences]
    tagger = tagwren.train(read_corpus("sample:pos").sentences, learner="maxent").tagger
    with connect(unix_board()) as board:
        board.flash(tagger)
        assert board.tag_many(tagger, sentences) == tagger.tag_many(sentences)


@pytest.mark.parametrize("variant", ["viper", "plain"])
def test_sentences_of_any_length(unix_board, variant):
    sentences = [[], *random_sentences(0), ["Owl", "."] * 300, [], [""], []]
    with connect(unix_board(variant=variant)) as board:
        board.flash(NEW)
        assert board.tag_many(NEW, sentences) == NEW.tag_many(sentences)
        assert board.status().board.endswith("-plain") == (variant == "plain")


@pytest.mark.parametrize("variant", ["viper", "plain"])
def test_cascades_and_their_confidences(unix_board, variant):
    assert_cascades_tag_as_on_the_host(unix_board(variant=variant).port)


def test_confidences_across_a_restart_and_beside_version_1(unix_board):
    unix, tagger = unix_board(), for_speech(CASCADES[1])
    sentences = [["play", "jazz", ",", "by", "Sade", "!"] * count for count in range(16)]
    with connect(unix) as board:
        board.flash(OLD), board.flash(tagger)
        assert board.tag_many(tagger, sentences) == tagger.tag_many(sentences)
        unix.after(1500, unix.power_cycle)
        expected = [tagger.stream().feed_with_percents(tokens) for tokens in sentences]
        assert board.tag_with_percents(tagger, sentences) == expected
        board.rollback()
        assert board.tag_with_percents(OLD, [["Owl"]]) == [(OLD.tag(["Owl"]), None, None, None)]
    assert unix.boots > 1


def test_a_port_for_version_1_refuses_a_cascade_and_keeps_its_models(unix_board):
    unix = unix_board()
    model = unix.folder / "tagwren/model.py"
    model.write_text(model.read_text().replace("VERSION = const(2)", "VERSION = const(1)"))
    flash(unix, OLD), flash(unix, NEW)
    with pytest.raises(BoardError, match=r"up to format 1.*Install it again"):
        flash(unix, tagwren.load(CASCADES[0]))
    assert models(unix) == (NEW.info.crc32, OLD.info.crc32)


def test_a_model_that_is_there_is_not_sent_again(unix_board):
    with connect(unix_board()) as board:
        actions = [board.flash(tagger).action for tagger in (OLD, OLD, NEW, OLD)]
    assert actions == ["uploaded", "skipped", "uploaded", "reactivated"]


@pytest.mark.parametrize(("noise", "most"), [(0, 1 / 0.9), (0.001, 2)])
def test_bytes_sent_for_each_of_the_model(unix_board, noise, most):
    unix, tagger = unix_board(), tagwren.train(read_corpus("sample:pos").sentences).tagger
    with connect(unix) as board:
        marks = []
        unix.noise = noise
        board.flash(tagger, lambda stage, *_: marks.append(unix.received_bytes))
        assert board.status().model_crc32 == tagger.info.crc32
    assert marks[-1] - marks[0] <= most * len(tagger.data)


def test_a_running_program_and_its_chatter_are_stopped(unix_board):
    main = "import sys\nwhile sys.stdin.read(1) != '\\x03': print('sensor \\x04> 21.5')"
    assert flash(unix_board(main=main), OLD).action == "uploaded"


def test_restarts_and_a_late_reply_are_ridden_out(unix_board):
    unix, sentences = unix_board(), random_sentences(0, 60)
    with connect(unix) as board:
        unix.after(3000, lambda: unix.stall(1.5))
        unix.after(11_000, unix.power_cycle)
        board.flash(NEW)
        unix.after(1500, unix.power_cycle)
        assert board.tag_many(NEW, sentences) == NEW.tag_many(sentences)
    # A request's Ctrl-D that reaches a board still at its friendly prompt resets it once more.
    assert unix.boots >= 3


def test_ctrl_c_keeps_the_old_model_and_the_upload_resumes(unix_board):
    def interrupt(stage, done, total):
        if done > 10_000:
            raise KeyboardInterrupt

    unix = unix_board()
    flash(unix, OLD)
    with pytest.raises(KeyboardInterrupt), connect(unix) as board:
        board.flash(NEW, interrupt)
    assert models(unix) == (OLD.info.crc32, None)
    flashed = flash(unix, NEW)
    assert flashed.action == "resumed" and flashed.sent_bytes < len(NEW.data) - 8000


def test_a_pulled_cable(unix_board):
    unix = unix_board()
    flash(unix, OLD)
    unix.after(5000, unix.pull_cable)
    with pytest.raises(BoardError, match="Lost the connection"):
        flash(unix, NEW)
    assert models(unix_board()) == (OLD.info.crc32, None)


def test_a_damaged_file_gives_way_to_the_previous_model(unix_board):
    unix = unix_board()
    flash(unix, OLD), flash(unix, NEW)
    [file] = [p for p in unix.folder.glob("tagwren_models/*.twm") if p.read_bytes() == NEW.data]
    file.write_bytes(NEW.data[:500] + b"rot" + NEW.data[503:])
    assert models(unix) == (OLD.info.crc32, None)
    assert flash(unix, NEW).sent_bytes == len(NEW.data)


def test_a_model_too_big_for_the_heap_is_refused_beforehand(unix_board):
    unix = unix_board(heap="200K")
    with pytest.raises(BoardError, match="--budget"):
        flash(unix, Tagger(random_model(0, padding=200_000)))
    assert not (unix.folder / "tagwren_models").exists()


@pytest.mark.parametrize("answer", ["_hertz", "(_hertz, 1, 2, 3)"], ids=["rp2", "stm32"])
def test_the_clock(unix_board, answer):
    unix = unix_board()
    (unix.folder / "machine.py").write_text(CLOCK.format(answer=answer))
    with connect(unix) as board:
        assert unix.boots == 2, "a board that can reset starts from an empty heap"
        assert board.status().mhz == 125
        assert board.set_clock(50) == board.status().mhz == 48
        with pytest.raises(BoardError, match="cannot change frequency"):
            board.set_clock(900)


def test_firmware_with_no_clock(unix_board):
    result = cli("status", "--port", unix_board().port, "--set-mhz", 48, status=1)
    assert "cannot set the clock" in result.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PROTOCOL = const(1)", "PROTOCOL = const(7)", "speaks protocol 7"),
        ("import json", "import jso", "does not start.*jso"),
        ("gc.mem_free()", "gc.nothing()", "failed on.*AttributeError"),
    ],
)
def test_a_port_that_is_newer_or_broken(unix_board, old, new, message):
    unix = unix_board()
    agent = unix.folder / "tagwren/agent.py"
    agent.write_text(agent.read_text().replace(old, new))
    with pytest.raises(BoardError, match=message):
        models(unix)


def test_ports_that_are_held_silent_or_absent():
    plug, end = os.openpty()
    port = f"mpy:{os.ttyname(end)}"
    with serial.Serial(port[4:], exclusive=True), pytest.raises(BoardError, match="holds it"):
        open_board(port)
    with pytest.raises(BoardError, match=r"No answer.*runs MicroPython"):
        open_board(port, timeout_s=1)
    os.close(plug), os.close(end)
    assert "no such port" in cli("status", "--port", "mpy:/dev/absent", status=1).stderr
    assert "Name the device" in cli("status", "--port", "mpy:", status=1).stderr


def test_a_damaged_installation_never_counts_and_the_next_mends_it(unix_board):
    def damage():
        (unix.folder / "tagwren_new/agent.py").write_text("PROTOCOL = 1\n")

    unix = unix_board(variant=None)
    unix.after(40_000, damage)  # Well after the agent, which is among the first files.
    with pytest.raises(BoardError, match=r"Could not install.*damaged on the way"):
        flash(unix, OLD)
    assert not (unix.folder / "tagwren").exists()
    assert flash(unix, OLD).action == "uploaded"
