"""Each fault ends in recovery or in one clear error, and the board keeps a working model."""

import os
import random
import signal
import socket
import subprocess
import threading
import time

import pytest
import serial

from support import TAGWREN, cli
from support.boards import Unplugged, frames_in
from tagwren.boards.board import BoardError
from tagwren.boards.firmware.null_modem import NullModem
from tagwren.boards.ports import open_board
from tagwren.boards.protocol import Command, Frame, Outcome, encode_frame, words

BANNER = b"\xff\x00\x80U-Boot 1.2.0\r\n\x00\x00\x03ab\x00DRAM: 64 MB\r\nHit any key"


def flash(relay, tagger, timeout_s=60):
    with open_board(relay.port, timeout_s=timeout_s) as board:
        return board.flash(tagger)


def assert_tags_with(relay, tagger, text):
    relay.to_board = relay.to_host = lambda data: data
    with open_board(relay.port, timeout_s=60) as board:
        assert board.tag_many(tagger, text) == tagger.tag_many(text)


def after(count, sent, action):
    """A hook that calls `action` in place of passing data on, once `sent` has `count` bytes."""
    waiting = [action]
    return lambda data: waiting.pop()(data) if waiting and len(sent) >= count else data


def spoiling(rate, seed, spoil):
    draw = random.Random(seed)
    return lambda data: b"".join(
        spoil(byte, draw) if draw.random() < rate else bytes([byte]) for byte in data
    )


def corrupt(byte, draw):
    return bytes([byte ^ draw.randrange(1, 256)])


def drop(byte, draw):
    return b""


def unplug(data):
    raise Unplugged


def distinct_bytes(data):
    """Leaves out what was sent again only because a loaded machine was slow to answer."""
    return sum(len(encode_frame(frame)) for frame in set(frames_in(data)))


def test_a_clean_line_carries_nine_tenths_model(relay, new):
    flash(relay, new)
    both_ways = distinct_bytes(relay.from_host) + distinct_bytes(relay.from_board)
    assert len(new.data) / both_ways >= 0.9


@pytest.mark.parametrize("spoil", [corrupt, drop])
def test_one_bad_byte_in_a_thousand_costs_less_than_double(relay, new, text, spoil):
    relay.to_board, relay.to_host = spoiling(1e-3, 1, spoil), spoiling(1e-3, 2, spoil)
    flash(relay, new)
    assert any(frame.code == Outcome.AGAIN for frame in frames_in(relay.from_board))
    assert len(relay.from_host) + len(relay.from_board) <= 2 * len(new.data)
    with open_board(relay.port, timeout_s=60) as board:
        assert board.tag_many(new, text * 5) == new.tag_many(text * 5)


def test_a_line_too_noisy_for_anything_is_named(relay, old, new, text):
    relay.to_board = lambda data: data[:2] + b"?" + data[2:]
    with pytest.raises(BoardError, match="too noisy"):
        flash(relay, new, timeout_s=2)
    assert_tags_with(relay, old, text)


def test_banners_and_stale_replies_before_the_greeting(relay, new):
    relay.on_connect = lambda: BANNER
    relay.to_host = after(1, relay.from_board, lambda data: BANNER + data)
    relay.to_board = after(1, relay.from_host, lambda data: BANNER + data)
    assert flash(relay, new).action == "uploaded"


def test_a_line_that_echoes(relay, new):
    echo = []
    relay.to_board = lambda data: echo.append(data) or data
    relay.to_host = lambda data: b"".join(echo.pop() for _ in list(echo)) + data
    assert flash(relay, new).action == "uploaded"


def test_a_late_reply_is_not_taken_for_a_later_one(relay, old, text):
    with open_board(relay.port, timeout_s=60) as board:
        late, start = [], len(relay.from_board)

        def hold_back(data):
            late.append(data)
            relay.to_host = lambda data: late[0] + data  # It turns up before every other.
            return b""

        relay.to_host = after(start + 100, relay.from_board, hold_back)
        assert board.tag_many(old, text * 3) == old.tag_many(text * 3)
        assert late


def test_a_slow_line_is_not_sent_everything_twice(relay):
    with open_board(relay.port, timeout_s=60) as board:
        relay.to_host = lambda data: time.sleep(0.6) or data
        for _ in range(5):
            board.status()
    asked = [frame for frame in frames_in(relay.from_host) if frame.code == Command.STATUS]
    assert 5 < len(asked) < 9


def test_a_request_sent_twice_is_carried_out_once(relay, old, new, text):
    relay.to_board = lambda data: data * 2
    with open_board(relay.port, timeout_s=60) as board:
        board.flash(new)
        assert board.tag_many(new, text) == new.tag_many(text)
        assert board.rollback().model_crc32 == old.info.crc32


def test_a_board_that_resets_when_the_port_opens(relay, simulated, new):
    def deaf_while_booting(data):
        simulated.reboot()
        return b""

    relay.on_connect = lambda: BANNER
    relay.to_board = after(1, relay.from_host, deaf_while_booting)
    assert flash(relay, new).action == "uploaded"


def test_a_reset_midway_through_an_upload_resumes_it(relay, simulated, new, caplog):
    half = len(new.data) // 2
    relay.to_board = after(half, relay.from_host, lambda data: simulated.reboot() or data)
    assert flash(relay, new).sent_bytes < 1.3 * len(new.data)
    assert "restarted" in caplog.text


def test_a_reset_just_after_activating_keeps_the_previous_model(relay, simulated, old, new):
    def lose_the_reply(data):
        if frames_in(relay.from_host)[-1].code != Command.ACTIVATE:
            return data
        relay.to_host = lambda data: data
        simulated.reboot()
        return b""

    relay.to_host = lose_the_reply
    with open_board(relay.port, timeout_s=60) as board:
        board.flash(new)
        assert board.status().rollback_crc32 == old.info.crc32


def test_a_reset_midway_through_tagging(relay, simulated, old, text, caplog):
    relay.to_board = after(1500, relay.from_host, lambda data: simulated.reboot() or data)
    with open_board(relay.port, timeout_s=60) as board:
        assert board.tag_many(old, text * 4) == old.tag_many(text * 4)
    assert "restarted" in caplog.text


def test_a_board_that_keeps_resetting_is_given_up(relay, simulated, old, new, text):
    def brown_out(data):
        if any(frame.code == Command.WRITE for frame in frames_in(data)):
            simulated.reboot()
        return data

    relay.to_board = brown_out
    with pytest.raises(BoardError, match="keeps restarting"):
        flash(relay, new)
    assert_tags_with(relay, old, text)


@pytest.mark.parametrize("power_too", [False, True])
def test_a_pulled_cable_is_an_error_and_the_upload_resumes(
    relay, simulated, old, new, text, saved, power_too
):
    relay.to_board = after(len(new.data) * 3 // 4, relay.from_host, unplug)
    assert "Lost the connection" in cli("flash", saved(new), "--port", relay.port, status=1).stderr
    if power_too:
        simulated.reboot()
    assert_tags_with(relay, old, text)
    flashed = flash(relay, new)
    assert flashed.action == "resumed"
    assert flashed.sent_bytes < len(new.data) * 0.6


def test_a_board_that_falls_silent(relay, old, new, text):
    with open_board(relay.port, timeout_s=60) as board:
        relay.to_board = lambda data: data if len(relay.from_host) < 2000 else b""
        board._link.timeout_s = 2
        with pytest.raises(BoardError, match="No answer"):
            board.flash(new)
    assert_tags_with(relay, old, text)


def test_ctrl_c_leaves_the_old_model_and_an_upload_to_resume(relay, old, new, text, saved):
    halfway = threading.Event()

    def stall(data):
        if len(relay.from_host) < len(new.data) // 2:
            return data
        halfway.set()
        return b""

    relay.to_board = stall
    command = [*TAGWREN, "flash", saved(new), "--port", relay.port]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as flashing:
        assert halfway.wait(120)
        flashing.send_signal(signal.SIGINT)
        said = flashing.stderr.read()
    assert flashing.returncode != 0
    assert "again to resume" in said and "Traceback" not in said
    assert_tags_with(relay, old, text)
    assert flash(relay, new).action == "resumed"


def answering(relay, command, change):
    def rewrite(data):
        if frames_in(relay.from_host)[-1].code != command:
            return data
        replies = [frame for frame in frames_in(data) if frame.code == Outcome.DONE]
        return b"".join(encode_frame(change(frame)) for frame in replies)

    relay.to_host = rewrite


@pytest.mark.parametrize(
    ("command", "change", "message"),
    [
        (Command.HELLO, lambda f: f._replace(payload=words(7)), "version 7 of the protocol"),
        (Command.HELLO, lambda f: f._replace(payload=f.payload[:20]), "makes no sense"),
        (Command.STATUS, lambda f: Frame(Outcome.UNKNOWN_COMMAND, f.serial), "does not know"),
        (Command.STATUS, lambda f: Frame(0xF0, f.serial), "code 0xf0"),
    ],
)
def test_an_agent_of_another_kind(relay, command, change, message):
    answering(relay, command, change)
    assert message in cli("status", "--port", relay.port, status=1).stderr


def test_fields_that_a_later_agent_adds_are_ignored(relay, old):
    for command in (Command.HELLO, Command.STATUS):
        answering(relay, command, lambda frame: frame._replace(payload=frame.payload + b"more"))
        with open_board(relay.port) as board:
            assert (board.status().board, board.status().model_crc32) == ("pxa270", old.info.crc32)


@pytest.mark.parametrize(
    ("says", "message"),
    [(b"", "runs the agent"), (b"login: ", "It sent '.*login: "), (b"\r\n>>> ", "--port mpy:")],
)
def test_something_else_on_the_port(says, message):
    with NullModem() as cable, serial.Serial(cable.ends[0], timeout=60) as other:
        talker = threading.Thread(target=lambda: other.read(1) and other.write(says))
        talker.start()
        with pytest.raises(BoardError, match=message):
            open_board(cable.ends[1], timeout_s=1.5)
        talker.join()


def test_a_port_that_another_program_holds(board, simulated):
    with NullModem() as cable, serial.Serial(cable.ends[0], exclusive=True):
        assert "another program" in cli("status", "--port", cable.ends[0], status=1).stderr
    assert "no other program" in cli("status", "--port", simulated.port, status=1).stderr
    assert board.status().board == "pxa270"


def test_a_serial_device_that_vanishes():
    plug, end = os.openpty()
    pull = threading.Thread(target=lambda: os.read(plug, 1) and os.close(plug))
    pull.start()
    assert "Lost the connection" in cli("status", "--port", os.ttyname(end), status=1).stderr
    pull.join()
    os.close(end)


def test_ports_that_cannot_be_opened(tmp_path):
    (tmp_path / "file").write_text("not a port")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        messages = {
            tmp_path / "ttyUSB9": "no such port",
            tmp_path / "file": "not a serial port",
            tmp_path: "not a serial port",
            "socket://127.0.0.1": "needs a host and a port",
            "127.0.0.1:5000": "give socket://127.0.0.1:5000",
            "pi@localhost": "give ssh://pi@localhost",
            "nonsense://x": "not a serial port",
            "ssh://-oProxyCommand=x": "write it like",
            f"socket://127.0.0.1:{unused.getsockname()[1]}": "nothing listens",
        }
        for port, message in messages.items():
            assert message in cli("status", "--port", port, status=1).stderr
