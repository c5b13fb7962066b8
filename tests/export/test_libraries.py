"""Each build system's library, built against stand-ins of that system and run on this computer."""

import json
import re

import pytest

import tagwren
from support import ROOT, cli, program
from support.exports import host_tags, run, words_in
from support.libraries import SANITISED, build_example, export, upload
from support.random_models import random_model
from tagwren.corpus.sentence import Sentence
from tagwren.export.contents import c_files, functions_in
from tagwren.export.model import model_contents
from tagwren.export.targets import TARGETS, write_export

SPANS, WORDS = "snips/cascade-32KB", "penn/maxent-8KB"
LINE = "Dr. Wren didn't play jazz by Sade in Zürich"
SYSTEMS = [name for name in TARGETS if name != "c"]
AWKWARD_TAGS = ('*/ #error "', "%s%n", "${CMAKE}", "@name@", "@c/main.c@", "名詞")


@pytest.fixture(scope="module")
def small_cascade(tmp_path_factory):
    path = tmp_path_factory.mktemp("cascade") / "small.twm"
    cli("train", "sample:pos", "--learner", "cascade", "--budget", "4KB", "-o", path)
    return path


@pytest.mark.parametrize(
    "to",
    # The other two have Arduino's code for the flash.
    [
        "arduino",
        "zephyr",
        pytest.param("platformio", marks=pytest.mark.long),
        pytest.param("pico-sdk", marks=pytest.mark.long),
    ],
)
def test_the_update_example_takes_a_model_of_another_librarys_kernel(to, small_cascade, tmp_path):
    library = export(WORDS, to, tmp_path, "words", store=True)
    other = export("penn/cascade-16KB", to, tmp_path, "other")
    example = build_example(to, "update_model", library, [other])
    sent = tagwren.load(small_cascade)
    back = f"!use {tagwren.load(WORDS).info.crc32}\n"
    output = run(example, stdin=f"{LINE}\n{upload(sent)}{LINE}\n{back}{LINE}\n").stdout
    assert "error" not in output
    first, second = host_tags(WORDS, LINE), host_tags(small_cascade, LINE)
    assert first != second and words_in(output) == first + second + first


@pytest.mark.parametrize("to", SYSTEMS)
def test_the_tagging_example_beside_another_library(to, tmp_path):
    library = export(SPANS, to, tmp_path, "slots")
    example = build_example(to, "tag_serial", library, [export(WORDS, to, tmp_path, "words")])
    output = run(example, stdin=f"{'x' * 256}\r\n\n{'y' * 255}\n{LINE}\r\n").stdout
    assert output.startswith("The self-test passed. Send a line.\nerror: the line is too long\ny")
    assert words_in(output)[1:] == host_tags(SPANS, LINE)
    assert "\nartist = Sade\n" in output


@pytest.mark.parametrize("to", SYSTEMS)
@pytest.mark.long
def test_a_policy_and_every_kernel_in_one_sanitised_firmware(to, tmp_path):
    cli("export", ROOT / "tests/stored/policy-v1.json", "--to", to, "-o", tmp_path / "tagger")
    (tmp_path / "dense.twm").write_bytes(random_model(3, decoder="dense", spans=True))
    others = [
        export(tmp_path / "dense.twm", to, tmp_path, "dense", store=True),
        export(SPANS, to, tmp_path, "slots", store=True),
        export("penn/cascade-16KB", to, tmp_path, "words", optimise="speed"),
    ]
    example = build_example(to, "tag_serial", tmp_path / "tagger", others, ("-Os", *SANITISED))
    _, choice, *words = run(example, stdin=f"{LINE}\n").stdout.splitlines()
    name, outlook = choice.split(": ")
    assert outlook == "in time" and words[:-1] == host_tags(f"penn/{name}", LINE)


@pytest.mark.long
def test_an_arduino_library_has_only_its_own_kernel_and_every_call(small_cascade, tmp_path):
    library = export(WORDS, "arduino", tmp_path, "words", store=True)
    example = build_example("arduino", "update_model", library, flags=SANITISED)
    output = run(example, stdin=upload(tagwren.load(small_cascade))).stdout
    assert output.endswith("needs a kernel that this firmware lacks\n")
    # Any other kind of symbol would clash with a second library's.
    symbols = re.findall(r" ([A-Z]) (tw_\w+)", run(program("nm"), example).stdout)
    assert {name for kind, name in symbols if kind == "W"} >= set(functions_in(c_files("runtime")))
    assert {kind for kind, _ in symbols} == {"W", "V"}


@pytest.mark.parametrize("to", TARGETS)
def test_a_models_text_is_in_no_file_and_exporting_again_works(to, tmp_path):
    model = tmp_path / '*" ${x}.twm'
    tagwren.train([Sentence(tuple("abcdef"), AWKWARD_TAGS)] * 20, label="LABEL").save(model)
    contents = model_contents(tagwren.load(model), "n" * 32, store=True)
    files = {path: path.read_text() for path in write_export(contents, to, tmp_path / "out")}
    for text in files.values():
        assert not any(part in text for part in (*AWKWARD_TAGS, "LABEL", "${x}"))
    assert {
        path: path.read_text() for path in write_export(contents, to, tmp_path / "out")
    } == files
    assert (tmp_path / "out" / TARGETS[to].start).exists()


def test_the_manifests(tmp_path):
    library = export(WORDS, "arduino", tmp_path, "words")
    lines = (library / "library.properties").read_text().splitlines()[1:]
    fields = dict(line.split("=") for line in lines)
    assert {"name", "version", "author", "maintainer", "sentence", "paragraph", "url"} < {*fields}
    assert (library / "src" / fields["includes"]).exists()
    keywords = (library / "keywords.txt").read_text().splitlines()
    assert {"tw_span\tKEYWORD1", "tw_start\tKEYWORD2", "TW_OK\tLITERAL1"} < set(keywords)

    library = export(WORDS, "platformio", tmp_path, "pio")
    manifest = json.loads((library / "library.json").read_text())
    assert (manifest["name"], manifest["headers"]) == ("tagwren_pio", ["tagwren_pio.h"])


@pytest.mark.parametrize("to", SYSTEMS)
def test_another_export_or_a_users_library_is_not_written_over(to, tmp_path):
    export(WORDS, to, tmp_path, "words")
    manifest = tmp_path / "words" / TARGETS[to].marker
    before = sorted(tmp_path.rglob("*"))
    for other, name in [(to, "word"), *((other, "words") for other in TARGETS if other != to)]:
        with pytest.raises(tagwren.TagwrenError, match="Give each its own folder"):
            write_export(model_contents(tagwren.load(WORDS), name), other, tmp_path / "words")
    manifest.write_text("name=tagwren_words")
    with pytest.raises(tagwren.TagwrenError, match=manifest.name):
        export(WORDS, to, tmp_path, "words", store=True)
    assert sorted(tmp_path.rglob("*")) == before


def test_the_pico_sdks_sizes_are_the_picos_and_slots_that_cannot_fit_are_named(tmp_path):
    export_store = ("export", "penn/maxent-128KB", "--store", "--to", "pico-sdk", "-o", tmp_path)
    result = cli(*export_store, "--json")
    sizes = json.loads(result.stdout)
    assert (sizes["cpu"], sizes["slot_bytes"]) == ("cortex-m0plus", 160 << 10)
    assert "Warning" not in result.stderr
    assert "microbit has 111 KB for one" in cli(*export_store, "--board", "microbit").stderr
