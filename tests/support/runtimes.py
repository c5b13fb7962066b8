"""Running many cases at once through the sanitised C API or the MicroPython port."""

import struct
from dataclasses import dataclass, field

from support import ROOT, micropython, run_sanitised
from support.reference import Reference, RefusedError

DRIVERS = ROOT / "tests/device/runtime"
STATUSES = (
    *("ok", "magic", "version", "truncated", "checksum", "malformed"),
    *("alignment", "no dense", "workspace", "window"),
)


@dataclass
class Case:
    """Tokens are placed as if a space followed each. `text` is raw, and comes after them."""

    model: bytes
    sentences: list = field(default_factory=list)
    text: bytes | None = None
    windows: tuple = (0, 0)
    callbacks: tuple = (True, True)
    misuse: bool = False

    def tokens(self):
        return [[t if isinstance(t, bytes) else t.encode() for t in s] for s in self.sentences]

    def records(self):
        yield b"C", struct.pack("<HH??", *self.windows, *self.callbacks)
        yield b"M", self.model
        for sentence in self.tokens():
            yield from ((b"T", token) for token in sentence)
            yield b"E", b""
        yield b"F", b""
        if self.text is not None:
            yield b"X", self.text
        if self.misuse:
            yield b"?", b""


@dataclass
class Outcome:
    status: str
    words: list = field(default_factory=list)  # (tag, start, end, opens), as far as is reported
    spans: list = field(default_factory=list)  # (start, end, type)
    misuse: list = field(default_factory=list)

    @property
    def tags(self):
        return [word[0] for word in self.words]


def _encode(cases):
    records = (record for case in cases for record in case.records())
    return b"".join(letter + struct.pack("<I", len(data)) + data for letter, data in records)


def _decode(lines):
    outcomes = []
    for kind, *fields in map(str.split, lines):
        if kind == "status":
            outcomes.append(Outcome(STATUSES[int(fields[0])]))
        elif kind == "word":
            outcomes[-1].words.append(tuple(map(int, fields)))
        elif kind == "span":
            name = bytes.fromhex("".join(fields[2:]))
            outcomes[-1].spans.append((int(fields[0]), int(fields[1]), name))
        else:
            outcomes[-1].misuse = list(map(int, fields))
    return outcomes


def run_c(folder, cases, flags=()):
    sources = [DRIVERS / "driver.c", *sorted((ROOT / "device/runtime").glob("*.c"))]
    output = run_sanitised(sources, folder, flags=flags, stdin=_encode(cases))
    return _decode(output.decode().splitlines())


def run_micropython(folder, cases, variant):
    micropython.install(folder, variant)
    (folder / "cases").write_bytes(_encode(cases))
    emitter, *lines = micropython.run(
        folder, (DRIVERS / "driver.py").read_text(), "cases"
    ).splitlines()
    assert (emitter == "plain") == (variant == "plain")
    return _decode(lines)


def run_reference(cases):
    outcomes = []
    for case in cases:
        try:
            reference = Reference(case.model)
        except RefusedError as refusal:
            outcomes.append(Outcome(refusal.args[0]))
        else:
            tags = [(tag,) for tokens in case.tokens() for tag in reference.tag_numbers(tokens)]
            outcomes.append(Outcome("ok", tags))
    return outcomes
