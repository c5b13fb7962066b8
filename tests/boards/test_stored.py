"""What version 1 put on the wire and in flash must keep working. Never record these again."""

import json
import lzma

import pytest

from support import ROOT, cli, cli_json, program
from support.boards import Line, frames_in, stored_by_a_later_version
from tagwren.boards.agent.board import AgentBoard
from tagwren.boards.board import BoardError
from tagwren.boards.firmware.qemu import QemuBoard
from tagwren.boards.ports import open_board
from tagwren.boards.protocol import Command, encode_frame
from tagwren.power.profile_file import load_profile
from tagwren.sim.board import SimulatedBoard
from tagwren.tagging.tagger import Tagger
from tagwren.text.raw import RawJob

STORED = ROOT / "tests/stored/boards-v1"
FACTS = json.loads((STORED / "flash.json").read_text())
# Leading bytes that do not depend on the firmware's sizes or speed.
STEADY_BYTES = {Command.HELLO: 8, Command.TIME_JOB: 0, Command.COUNTS: 0}


def recorded(name="exchange"):
    """Each request's bytes, with its reply's."""
    lines = (STORED / f"{name}.txt").read_text().splitlines()
    frames = [bytes.fromhex(line[2:]) for line in lines if not line.startswith("#")]
    return list(zip(frames[::2], frames[1::2], strict=True))


def first_model(flash):
    return Tagger(flash[flash.index(b"\x89TWM") :][:4096])


def assert_answers_as_recorded(port, exchange):
    with Line(port) as line:
        for request, reply in exchange:
            then, now = frames_in(reply)[0], line.exchange(request)
            steady = STEADY_BYTES.get(frames_in(request)[0].code, len(then.payload))
            assert (now.code, now.serial) == (then.code, then.serial)
            assert now.payload[:steady] == then.payload[:steady]
            assert len(now.payload) >= len(then.payload)


def test_the_agent_still_answers_a_version_1_host(simulated):
    assert_answers_as_recorded(simulated.port, recorded())


@pytest.mark.parametrize(("kind", "size"), [("spans", "3KB"), ("commands", "12KB")])
def test_what_version_1_gained_is_still_answered(simulated, kind, size):
    cli("flash", STORED.parent / f"models-v2/{kind}-{size}.twm", "--port", simulated.port)
    assert_answers_as_recorded(simulated.port, recorded(f"exchange-{kind}"))


class RecordedAgent:
    """A wire that gives each command the last reply recorded for it, if it is asked as then."""

    greeting_s = 0

    def __init__(self):
        pairs = [(frames_in(request)[0], frames_in(reply)[0]) for request, reply in recorded()]
        self._last = {request.code: (request, reply) for request, reply in pairs}
        self._waiting = b""

    def write(self, data):
        (asked,) = frames_in(data)
        request, reply = self._last[asked.code]
        assert asked.payload == request.payload or asked.code == Command.HELLO
        self._waiting = encode_frame(reply._replace(serial=asked.serial))

    def read(self):
        return self._waiting

    def close(self):
        pass


def test_the_host_still_understands_a_version_1_agent():
    tagger = first_model(lzma.decompress((STORED / "microbit.flash.xz").read_bytes()))
    with AgentBoard(RecordedAgent(), "recorded", 60) as board:
        status = board.status()
        assert (status.board, status.mhz, status.steps_mhz[-1]) == ("pxa270", 312, 520)
        assert (status.model_crc32, status.rollback_crc32) == (FACTS["active"], FACTS["previous"])
        assert board.tag_many(tagger, [FACTS["tokens"]]) == [FACTS["tags"]]
        assert board.set_clock(312) == 312
        board.load_job([FACTS["tokens"]])
        assert 1e-5 < board.time_job(cold=True) < 1e-3
        assert board.job_tags(tagger) == FACTS["tags"]
        board.start_repeat(1.5, batch=2)
        counts = board.stop_repeat()
        assert (counts.jobs, counts.periods, round(counts.elapsed_s)) == (6, 3, 4)
        assert (status.rests, counts.wakes, counts.waking_s) == ((), 0, 0)
        with pytest.raises(BoardError, match="cannot time a job of raw text"):
            board.load_job(RawJob(b"Owls", [["Owls"]]))


def start(name, flash_file):
    if not name.startswith("linux"):
        return SimulatedBoard(load_profile(name), flash_file=flash_file)
    program("qemu-arm")
    return QemuBoard(name, flash_file=flash_file)


@pytest.mark.parametrize("name", ["pxa270", "microbit", "linux-armv5", "pico", "nucleo-f411re"])
def test_models_stored_by_version_1_still_run(tmp_path, name):
    flash = lzma.decompress((STORED / f"{name}.flash.xz").read_bytes())
    (tmp_path / "flash").write_bytes(flash)
    with start(name, tmp_path / "flash") as running, open_board(running.port) as board:
        assert board.tag_many(first_model(flash), [FACTS["tokens"]]) == [FACTS["tags"]]
        assert board.rollback().model_crc32 == FACTS["previous"]


def test_a_store_of_a_later_version_is_named_and_can_be_replaced(tmp_path, old, saved):
    (tmp_path / "flash").write_bytes(stored_by_a_later_version())
    with start("microbit", tmp_path / "flash") as running:
        assert "newer firmware" in cli("status", "--port", running.port).stderr
        cli("flash", saved(old), "--port", running.port)
        running.reboot()
        assert cli_json("status", "--port", running.port)["model_crc32"] == old.info.crc32
