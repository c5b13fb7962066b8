import functools
import importlib
import re
import struct
import sys
from pathlib import Path
from types import SimpleNamespace

import bincopy
import pytest
import serial

from support import ROOT, cli, cli_json
from support.boards import padded
from tagwren.boards import diagnosis
from tagwren.boards.board import BoardError
from tagwren.boards.firmware.build import build_elf
from tagwren.boards.firmware.images import flash_image
from tagwren.boards.firmware.null_modem import NullModem
from tagwren.boards.ports import open_board
from tagwren.io import TagwrenError
from tagwren.modelfile.header import kernel_of
from tagwren.power.profile_file import load_profile
from tagwren.sim import board as simulated_board
from tagwren.sim.chips.rp2040.flash import boot2_crc
from tagwren.sim.program import boot
from tagwren.tagging.loading import load, ready_names
from tagwren.tagging.tagger import Tagger

# A regulator that goes no higher than 1.3 V, and that objects to a step's voltage being too low.
VOLTAGE_HOOK = """
#include "pxa270.h"

int pxa_set_core_voltage(unsigned millivolts) {
    static const unsigned least[] = {900, 1000, 1180, 1250, 1350, 1450};
    for (unsigned step = 0; step < STEP_COUNT; step++) {
        if (pxa_clock_khz() == pxa_steps_khz[step] && millivolts < least[step]) {
            return -1;
        }
    }
    return millivolts > 1300;
}
"""


def test_the_microbits_hex_file_holds_its_image(tmp_path):
    built = cli_json("firmware", "microbit", "-o", tmp_path / "é x")
    lines = (tmp_path / "é x/tagwren-microbit.hex").read_text().split()
    records = [bytes.fromhex(line.removeprefix(":")) for line in lines]
    assert built["image"].endswith(".hex") and lines[-1] == ":00000001FF"
    assert all(sum(record) % 256 == 0 and len(record) == record[0] + 5 for record in records)
    image = b"".join(record[4:-1] for record in records if record[3] == 0)
    assert image == flash_image(build_elf("microbit"))
    stack, reset = struct.unpack_from("<2I", image)
    assert 0x2000_0000 < stack <= 0x2000_4000 and reset & 1 and reset < len(image)


def test_the_nucleos_two_images_are_alike(tmp_path):
    files = cli_json("firmware", "nucleo-f411re", "-o", tmp_path)["files"]
    assert [Path(name).suffix for name in files] == [".bin", ".hex", ".elf"]
    from_hex = bincopy.BinFile(files[1])
    assert from_hex.minimum_address == 0x0800_0000
    assert from_hex.as_binary() == Path(files[0]).read_bytes()


def test_the_picos_uf2_is_what_its_boot_rom_takes(tmp_path):
    cli("firmware", "pico", "-o", tmp_path)
    uf2 = Path(cli_json("firmware", "pico", "-o", tmp_path)["image"]).read_bytes()
    blocks = list(struct.iter_unpack("<8s6I256s220xI", uf2))
    for number, (start, *fields, _, end) in enumerate(blocks):
        assert (start, end) == (b"UF2\nWQ]\x9e", 0x0AB1_6F30)
        assert fields == [0x2000, 0x1000_0000 + 256 * number, 256, number, len(blocks), 0xE48B_FF56]
    assert b"".join(block[7] for block in blocks).startswith(flash_image(build_elf("pico")))
    assert boot2_crc(b"123456789") == 0x0376_E6E7  # The catalogued check of CRC-32/MPEG-2.


@pytest.mark.parametrize(
    ("board", "macro"),
    [("pico", "MARKER_GPIO=1"), ("pico", "UART_TX_GPIO=4"), ("nucleo-f411re", "MARKER_GPIO=13")],
)
def test_a_pin_that_cannot_serve_is_refused(tmp_path, board, macro):
    said = cli("firmware", board, "-o", tmp_path / "out", "-D", macro, status=1).stderr
    assert re.search(f"{macro.partition('=')[0]} (must be|is a pin)", said)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("simulated", ["pico", "nucleo-f411re"], indirect=True)
def test_what_a_board_cannot_take_is_refused_before_anything_changes(
    simulated, old, saved, tmp_path
):
    port = ("--port", simulated.port)
    before = cli_json("flash", saved(old), *port)
    too_big = Tagger(padded(old.data, before["slot_bytes"] + 4))
    assert "a slot on the" in cli("flash", saved(too_big), *port, status=1).stderr
    assert "no step of 104 MHz" in cli("status", "--set-mhz", 104, *port, status=1).stderr
    image = cli_json("firmware", before["board"], "-o", tmp_path)["image"]
    assert "not a Tagwren model" in cli("flash", image, *port, status=1).stderr
    assert cli_json("status", *port).items() <= before.items()

    fits = Tagger(padded(old.data, min(before["slot_bytes"], 128 << 10)))
    assert cli_json("flash", saved(fits), *port)["model_crc32"] == fits.info.crc32


def test_a_flash_file_keeps_its_models_and_is_refused_by_another_board(tmp_path, old):
    pico, nucleo = map(load_profile, ("pico", "nucleo-f411re"))
    for own, other in ((pico, nucleo), (nucleo, pico)):
        start = functools.partial(simulated_board.SimulatedBoard, flash_file=tmp_path / own.name)
        with start(own) as simulated, open_board(simulated.port) as board:
            board.flash(old)
        with pytest.raises(TagwrenError, match=f"{other.name} board's flash file"):
            start(other)
        with start(own) as simulated, open_board(simulated.port) as board:
            assert board.status().model_crc32 == old.info.crc32


def test_a_macro_that_nothing_uses_is_refused(tmp_path):
    result = cli("firmware", "pxa270", "-o", tmp_path, "-D", "MARKER_PIN=17", status=1)
    assert "uses MARKER_PIN" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_voltage_hook_and_a_build_without_dense(tmp_path, monkeypatch, old, dense):
    (tmp_path / "hook.c").write_text(VOLTAGE_HOOK)
    cli("firmware", "pxa270", "-o", tmp_path, "--source", tmp_path / "hook.c", "-D", "TW_NO_DENSE")
    monkeypatch.setattr(simulated_board, "build_elf", lambda _: tmp_path / "tagwren-pxa270.elf")
    with simulated_board.SimulatedBoard() as simulated, open_board(simulated.port) as board:
        assert [board.set_clock(mhz) for mhz in (312, 104, 208)] == [312, 104, 208]
        with pytest.raises(BoardError, match="voltage hook"):
            board.set_clock(520)
        assert board.status().mhz == 208
        with pytest.raises(BoardError, match="without the dense kernel"):
            board.flash(dense)
        board.flash(old)


def test_a_build_that_cannot_start_writes_nothing(tmp_path):
    out = ("firmware", "pxa270", "-o", tmp_path / "out")
    assert "no such file" in cli(*out, "--source", tmp_path / "absent.c", status=1).stderr
    assert "MARKER_GPIO=17" in cli(*out, "-D", "two words", status=1).stderr
    assert "microbit" in cli("firmware", "arduino", "-o", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


@pytest.fixture
def size(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module("size")


@pytest.mark.parametrize(
    ("kernel", "code", "ram"),
    [("PACKED", 8192, 2048), ("CASCADE", 6144, 1024), ("SPAN_CASCADE", 7680, 1536)],
)
def test_the_tagger_keeps_to_its_code_and_ram(size, kernel, code, ram):
    found = size.weigh_tagger(kernel)
    assert found.code <= code
    models = [info for name in ready_names() if kernel_of(info := load(name).info) == kernel]
    assert found.data + found.stack + max(info.ram_bytes for info in models) <= ram


def test_the_worst_case_stack_bounds_a_real_run(size, new):
    machine, program = boot(size.build_tagger("PACKED"), load_profile("microbit").simulated_core())
    model, workspace, text, top = 0x2010_0000, 0x2020_0000, 0x2030_0000, machine.sp - 8
    words = "The owls didn't hunt at 7:30, Zürich said. " * 3
    machine.write(model, new.data)
    machine.write(text, words.encode())
    machine.write(top, struct.pack("<I", len(words.encode())))
    machine.write(top - 4096, b"\xa5" * 4096)
    machine.sp = top
    assert machine.call(program.symbols["tag_text"], model, len(new.data), workspace, text) == 0
    used = len(machine.read(top - 4096, 4096).lstrip(b"\xa5"))
    assert used <= size.weigh_tagger("PACKED").stack < 1.5 * used


@pytest.mark.parametrize(
    ("board", "room"),
    [
        ("microbit", 1792),
        ("pico", 4096),
        pytest.param("nucleo-f411re", 4096, marks=pytest.mark.long),
    ],
)
def test_the_stack_has_room(size, board, room):
    assert size.weigh_board(board).stack <= room


def test_doctor_explains_each_port(monkeypatch):
    with NullModem() as cable, serial.Serial(cable.ends[0]):
        found = [SimpleNamespace(device=cable.ends[0], description="n/a")]
        monkeypatch.setattr(diagnosis.list_ports, "comports", lambda: found)
        report = cli_json("doctor")
        assert {"name": "C runtime", "ready": True}.items() <= report["installed"][1].items()
        assert any("GPIB" in need["name"] for need in report["meters"])
        if sys.platform == "linux":
            assert "In use by" in report["ports"][0]["detail"]
        monkeypatch.setattr(diagnosis.os, "access", lambda *_: False)
        assert "Permission denied" in cli("doctor").stdout
        found.clear()
        assert "Plug the board in" in cli("doctor").stdout
