import pytest

import tagwren
from tagwren.corpus.reading import read_corpus
from tagwren.sim.program import build_program


@pytest.fixture(scope="session")
def assemble(tmp_path_factory):
    """Builds a program whose functions are given as assembly, each on a cache line of its own."""

    def build(cpu, functions):
        lines = [".syntax unified", ".arm" if cpu == "xscale" else ".thumb", ".text"]
        for name, body in functions.items():
            lines += [".balign 512", f".global {name}", f".type {name}, %function", f"{name}:"]
            lines += [*body.split(";"), ".ltorg", f".size {name}, . - {name}"]
        source = tmp_path_factory.mktemp("assembly") / "program.s"
        source.write_text("\n".join(lines) + "\n")
        return build_program([source], cpu, list(functions), flags=["-Qunused-arguments"])

    return build


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """Paths of small models trained on the bundled sample, by layout."""
    folder = tmp_path_factory.mktemp("models")
    sentences = read_corpus("sample:pos", label="xpos").sentences
    paths = {layout: folder / f"{layout}.twm" for layout in ("packed", "dense")}
    for layout, path in paths.items():
        tagwren.train(sentences, features=200, layout=layout, label="xpos").save(path)
    return paths
