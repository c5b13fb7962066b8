"""Exported C, built as a user would build it."""

import subprocess

import pytest

import tagwren
from support import cli, cli_json, program
from support.random_models import random_model
from tagwren.corpus.sentence import Sentence

AWKWARD_TAGS = ('*/ #error "', "\\", "??/", "%s%n", "${CMAKE}", "@name@", "名詞")
USERS_PROJECT = """
cmake_minimum_required(VERSION 3.13)
project(firmware C)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)
add_subdirectory(dense)
add_subdirectory(slots)
add_executable(firmware main.c)
target_link_libraries(firmware PRIVATE tagwren_dense tagwren_slots)
"""
USERS_MAIN = """
#include "tagwren_dense.h"
#include "tagwren_slots.h"
int main(void) {
    static tagwren_dense_workspace dense;
    static tagwren_slots_workspace slots;
    return tagwren_dense_self_test(&dense) || tagwren_slots_self_test(&slots);
}
"""


def run(*command, status=0):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def build(folder):
    run(
        program("cmake"),
        "-S",
        folder,
        "-B",
        folder / "build",
        f"-DCMAKE_C_COMPILER={program('gcc')}",
    )
    run(program("cmake"), "--build", folder / "build")
    return folder / "build"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A model whose tags and file name are hostile to C and CMake, and its export."""
    folder = tmp_path_factory.mktemp("export")
    sentence = Sentence(tuple("abcdefg"), AWKWARD_TAGS)
    model = folder / '*" ${x}.twm'
    tagwren.train([sentence] * 20, label="*/").save(model)
    out = folder / "my tagger"
    return model, out, cli_json("export", model, "--to", "c", "-o", out)


def test_it_builds_passes_its_test_and_tags_as_the_host_does(exported):
    _, out, _ = exported
    built = build(out)
    assert "100% tests passed" in run(program("ctest"), "--test-dir", built).stdout
    lines = run(built / "example", "a b c d e f g").stdout.splitlines()
    assert lines == [f"{word}\t{tag}" for word, tag in zip("abcdefg", AWKWARD_TAGS, strict=True)]


def test_the_footprint(exported):
    model, _, report = exported
    info = tagwren.load(model).info
    assert (report["model_bytes"], report["workspace_bytes"]) == (info.bytes, info.ram_bytes)
    assert report["flash_bytes"] == report["model_bytes"] + report["code_bytes"]
    assert 3000 < report["code_bytes"] <= 8192 and 200 < report["stack_bytes"] < 1024


@pytest.mark.parametrize("level", ["-Os", "-O2"])
def test_it_links_with_no_libc_and_has_no_variables(exported, tmp_path, level):
    _, out, _ = exported
    sources = [*out.glob("runtime/*.c"), *out.glob("tagwren_*.c")]
    flags = ["-std=c99", "-ffreestanding", "-fno-stack-protector", "-nostdlib", "-static", level]
    entry = "-Wl,-e,tagwren_model_self_test"
    run(program("gcc"), *flags, entry, f"-I{out}/runtime", *sources, "-o", tmp_path / "bare")
    _, data, bss = run(program("size"), tmp_path / "bare").stdout.splitlines()[1].split()[:3]
    assert data == bss == "0"


@pytest.mark.parametrize(
    ("file", "old", "new", "failure"),
    [
        ("tagwren_model.c", ", 0x000", ", 0x100", "4"),
        ("tagwren_model_self_test.c", "expected[] = {", "expected[] = {0,", "-1"),
    ],
)
def test_the_self_test_can_fail(exported, tmp_path, file, old, new, failure):
    _, out, _ = exported
    head, found, tail = (out / file).read_text().rpartition(old)
    assert found
    (tmp_path / file).write_text(head + new + tail)
    sources = [path for path in (*out.glob("*.c"), *out.glob("runtime/*.c")) if path.name != file]
    include = (f"-I{out}", f"-I{out}/runtime")
    run(program("gcc"), *include, tmp_path / file, *sources, "-o", tmp_path / "example")
    assert f"failed with {failure}." in run(tmp_path / "example", status=1).stderr


def test_two_models_in_a_users_project(tmp_path):
    for name, decoder, board in (("dense", "dense", "pxa270"), ("slots", "viterbi", "cortex-m4")):
        (tmp_path / "m.twm").write_bytes(random_model(3, decoder=decoder, spans=True))
        said = cli(
            "export", tmp_path / "m.twm", "-o", tmp_path / name, "--name", name, "--board", board
        )
        assert "Flash" in said.stdout and "RAM" in said.stdout
    (tmp_path / "CMakeLists.txt").write_text(USERS_PROJECT)
    (tmp_path / "main.c").write_text(USERS_MAIN)
    run(build(tmp_path) / "firmware")


def test_exporting_again_gives_the_same_files(exported):
    model, out, report = exported
    before = (out / "tagwren_model.c").read_bytes()
    assert cli_json("export", model, "-o", out) == report
    assert (out / "tagwren_model.c").read_bytes() == before


def test_refusals_write_nothing(exported, tmp_path):
    model, _, _ = exported
    own = tmp_path / "CMakeLists.txt"
    own.write_text("project(mine)")
    assert "not from an earlier export" in cli("export", model, "-o", tmp_path, status=1).stderr
    out = ("-o", tmp_path / "out")
    assert "not a Tagwren model" in cli("export", own, *out, status=1).stderr
    assert "microbit" in cli("export", model, *out, "--board", "z80", status=1).stderr
    for name in ("a;b", "text", "../up", "x\n"):
        assert "Cannot name" in cli("export", model, *out, "--name", name, status=2).stderr
    assert list(tmp_path.iterdir()) == [own] and own.read_text() == "project(mine)"
