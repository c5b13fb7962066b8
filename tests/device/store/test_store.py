"""The store by itself: it is built here with the runtime alone."""

import pytest

import tagwren
from support import ROOT, run_sanitised
from support.boards import padded

HERE = ROOT / "tests/device/store"
STORE = ROOT / "device/store"
SOURCES = [STORE / "tw_store.c", *sorted((ROOT / "device/runtime").glob("*.c"))]
SIZES = (1001, 1500, 2602)
LAYOUTS = ("1 KB sectors", "8 KB sectors", "unequal sectors")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    sentences = tagwren.read_corpus("sample:pos").sentences
    tiny = tagwren.train(sentences, templates="paper", features=20).tagger.data
    folder = tmp_path_factory.mktemp("models")
    for size in SIZES:
        (folder / f"{size}.twm").write_bytes(padded(tiny, size))
    return sorted(folder.glob("*.twm"))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("program_size", "chunk"), [(1, 251), (4, 252), (8, 252), (256, 252), (256, 7), (256, 1000)]
)
def test_a_cut_at_every_erase_and_unit_leaves_a_whole_model(models, layout, program_size, chunk):
    output = run_sanitised(
        [HERE / "power_cuts.c", *SOURCES],
        models[0].parent,
        include=[STORE],
        arguments=[LAYOUTS.index(layout), program_size, chunk, *models],
    ).decode()
    print(f"\nModels of {SIZES} bytes\n{output}")
    operations = {line.split("\t")[0]: int(line.split("\t")[1]) for line in output.splitlines()}
    assert operations["upload over the previous model"] > SIZES[-1] // program_size


def test_a_layout_that_could_harm_a_model_is_refused(tmp_path):
    output = run_sanitised([HERE / "layouts.c", *SOURCES], tmp_path, include=[STORE])
    assert output == b"valid holds 6144\n"
