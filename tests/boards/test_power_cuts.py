import contextlib
import itertools
import random
import struct
import zlib

import pytest

import tagwren
from support import ROOT, run_sanitised
from support.boards import Unplugged, both_chips, frames_in
from tagwren.boards.board import BoardError
from tagwren.boards.ports import open_board
from tagwren.boards.protocol import Outcome
from tagwren.modelfile.tagger import Tagger
from tagwren.sim.board import SimulatedBoard
from tagwren.sim.cfi_flash import CfiFlash


def padded(model, size):
    """A valid model of just this size, so that the count of cut points is the same every time."""
    data = bytearray(model + random.Random(size).randbytes(size - len(model)))
    struct.pack_into("<I", data, 8, size)
    struct.pack_into("<I", data, 12, zlib.crc32(data[:12] + data[16:]))
    return bytes(data)


@pytest.fixture(scope="module")
def tiny(labelled):
    return tagwren.train(labelled, templates="paper", features=20).tagger.data


@pytest.fixture(scope="module")
def three_models(tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for size in (1001, 2048, 4096):
        (folder / f"{size}.twm").write_bytes(padded(tiny, size))
    return sorted(folder.glob("*.twm"))


@pytest.mark.parametrize("sector_size", [1024, 8192])
def test_a_cut_at_every_erase_and_word_leaves_a_whole_model(three_models, sector_size):
    sources = [ROOT / "tests/boards/power_cuts.c", ROOT / "device/agent/tw_store.c"]
    output = run_sanitised(
        [*sources, *sorted((ROOT / "device/runtime").glob("*.c"))],
        three_models[0].parent,
        include=[ROOT / "device/agent"],
        arguments=[sector_size, *three_models],
    ).decode()
    print(f"\nModels of {[path.stat().st_size for path in three_models]} bytes\n{output}")
    operations = {line.split("\t")[0]: int(line.split("\t")[1]) for line in output.splitlines()}
    assert operations["upload over the previous model"] > three_models[-1].stat().st_size // 4


@both_chips
def test_the_real_firmware_survives_a_cut_at_every_flash_command(relay, simulated, old, tiny):
    def unplug_at_boot(data):
        if any(frame.code == Outcome.AGAIN for frame in frames_in(data)):
            raise Unplugged
        return data

    # Two in turn, so that neither is ever there as the previous model.
    models = [Tagger(padded(tiny, size)) for size in (767, 768)]
    relay.to_host = unplug_at_boot
    for operation in itertools.count():
        model = models[operation % 2]
        simulated.cut_power(operation)
        with contextlib.suppress(BoardError), open_board(relay.port, patience_s=60) as board:
            board.flash(model)
            break
        with open_board(relay.port, patience_s=60) as board:
            assert board.status().model_crc32 in (old.info.crc32, model.info.crc32)
            board.flash(model)
            assert board.rollback().model_crc32 == old.info.crc32
    print(f"\n{operation} flash commands for a model of {len(model.data)} bytes")
    assert len(model.data) // 32 < operation


def test_a_model_damaged_in_flash_gives_way_to_the_previous_one(tmp_path, old, new):
    flash = tmp_path / "flash"
    with SimulatedBoard(flash_file=flash) as simulated, open_board(simulated.port) as board:
        board.flash(old)
        board.flash(new)
    contents = bytearray(flash.read_bytes())
    contents[contents.index(new.data) + 1000] ^= 4
    flash.write_bytes(contents)
    with SimulatedBoard(flash_file=flash) as simulated, open_board(simulated.port) as board:
        status = board.status()
        assert (status.model_crc32, status.rollback_crc32) == (old.info.crc32, None)
        assert board.flash(new).action == "uploaded"
        simulated.reboot()
        assert board.status().model_crc32 == new.info.crc32


def test_the_simulated_flash_rejects_locked_blocks_and_unerased_bytes():
    cells = memoryview(bytearray(b"\xff" * (128 << 10)))

    def change(offset, contents):
        cells[offset : offset + len(contents)] = contents

    chip = CfiFlash(cells, change)

    def succeeds(*values):
        for value in (0x50, *values):
            chip.write(0, 2, value)
        return chip.read(0, 2) == 0x80

    assert not succeeds(0xE8, 0, 0x1234, 0xD0)
    assert succeeds(0x60, 0xD0, 0xE8, 0, 0x1234, 0xD0)
    assert not succeeds(0xE8, 0, 0x1230, 0xD0)
    assert cells[:2] == b"\x34\x12"
    assert succeeds(0x20, 0xD0, 0xE8, 0, 0x1230, 0xD0)
