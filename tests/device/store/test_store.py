"""The store by itself: it is built here with the runtime alone."""

import pytest

from support import ROOT, run_sanitised
from support.store import STRICT_FLASH, counted_operations, model_files

HERE = ROOT / "tests/device/store"
STORE = ROOT / "device/store"
SOURCES = [STORE / "tw_store.c", *sorted((ROOT / "device/runtime").glob("*.c"))]
SIZES = (1001, 1500, 2602)
LAYOUTS = ("1 KB sectors", "8 KB sectors", "unequal sectors")
UNITS = ((1, 251), (4, 252), (8, 252), (256, 252), (256, 7), (256, 1000))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.mark.parametrize(
    ("layout", "program_size", "chunk", "sizes"),
    [
        *(
            # Byte by byte is slow, so `make test` does that on unequal sectors alone.
            pytest.param(
                layout, *unit, SIZES, marks=[pytest.mark.long] * (unit[0] == 1 and "KB" in layout)
            )
            for layout in LAYOUTS
            for unit in UNITS
        ),
        ("RP2040", 256, 252, (1001, 4100, 9002)),
        ("Nucleo", 4, 252, SIZES),
        ("STM32F411", 4, 252, (*SIZES, 131_500, 131_900)),
    ],
    ids=str,
)
def test_a_cut_at_every_erase_and_unit_leaves_a_whole_model(
    folder, layout, program_size, chunk, sizes
):
    output = run_sanitised(
        [HERE / "power_cuts.c", STRICT_FLASH, *SOURCES],
        folder,
        include=[STORE],
        arguments=[layout, program_size, chunk, *model_files(folder, sizes)],
    )
    operations = counted_operations(output, sizes)
    assert operations["upload over the previous model"] > sizes[2] // program_size
    if len(sizes) > 3:
        assert operations["large uploads, into each slot's next sector"] == 10


def test_a_layout_that_could_harm_a_model_is_refused(tmp_path):
    output = run_sanitised([HERE / "layouts.c", *SOURCES], tmp_path, include=[STORE])
    assert output == b"valid holds 6144\n"
