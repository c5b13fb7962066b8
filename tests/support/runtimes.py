"""Running many cases at once through the sanitised C API or the MicroPython port."""

import functools
import struct
from dataclasses import dataclass, field

from support import ROOT, micropython, run_sanitised
from support.reference import SPANS, SPEECH, Reference, RefusedError
from support.reference_cascade import CascadeReference
from support.reference_commands import INTENTS, CommandReference

DRIVERS = ROOT / "tests/device/runtime"
STATUSES = (
    *("ok", "magic", "version", "truncated", "checksum", "malformed"),
    *("alignment", "no dense", "workspace", "window", "no kernel"),
)
NOWHERE = (None, None)
HOST_REFUSALS = {
    "magic": "not a Tagwren model",
    "version": "format version",
    "truncated": "cut short",
    "checksum": "checksum is wrong",
    "malformed": "is malformed",
}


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

    def placed_tokens(self):
        offset = 0
        for sentence in self.tokens():
            placed = []
            for token in sentence:
                placed.append((token, offset))
                offset += len(token) + 1
            yield placed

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
    percents: list = field(default_factory=list)
    span_percents: list = field(default_factory=list)
    misuse: list = field(default_factory=list)

    @property
    def tags(self):
        return [word[0] for word in self.words]

    @property
    def answers(self):
        """What every runtime reports for sentences of tokens."""
        return self.status, self.tags, self.percents


def _encode(cases):
    records = (record for case in cases for record in case.records())
    return b"".join(letter + struct.pack("<I", len(data)) + data for letter, data in records)


def _decode(lines, cases):
    """A speech model's empty ranges become NOWHERE, since it may put them anywhere."""
    outcomes = []
    for kind, *fields in map(str.split, lines):
        if kind == "status":
            outcomes.append(Outcome(STATUSES[int(fields[0])]))
        elif kind == "word":
            word = list(map(int, fields))
            if word[1:] and word[1] == word[2] and cases[len(outcomes) - 1].model[6] & SPEECH:
                word[1:3] = NOWHERE
            outcomes[-1].words.append(tuple(word))
        elif kind == "span":
            name = bytes.fromhex("".join(fields[2:]))
            outcomes[-1].spans.append((int(fields[0]), int(fields[1]), name))
        elif kind == "percent":
            outcomes[-1].percents.append(int(fields[0]))
        elif kind == "span-percent":
            outcomes[-1].span_percents.append(int(fields[0]))
        else:
            outcomes[-1].misuse = list(map(int, fields))
    return outcomes


def run_c(folder, cases, flags=()):
    sources = [DRIVERS / "driver.c", *sorted((ROOT / "device/runtime").glob("*.c"))]
    output = run_sanitised(sources, folder, flags=flags, stdin=_encode(cases))
    return _decode(output.decode().splitlines(), cases)


def run_micropython(folder, cases, variant):
    micropython.install(folder, variant)
    (folder / "cases").write_bytes(_encode(cases))
    emitter, *lines = micropython.run(
        folder, (DRIVERS / "driver.py").read_text(), "cases"
    ).splitlines()
    assert (emitter == "plain") == (variant == "plain")
    return _decode(lines, cases)


@functools.lru_cache(16)
def read_reference(model):
    """The reference reader for the file. Each refuses a version that is not its own."""
    if model[4:6] != b"\2\0":
        return Reference(model)
    return (CommandReference if model[6:] and model[6] & INTENTS else CascadeReference)(model)


def reference_outcome(model, sentences):
    """All that a runtime should report, for sentences of (token, offset)."""
    try:
        reference = read_reference(model)
    except RefusedError as refusal:
        return Outcome(refusal.args[0])
    outcome = Outcome("ok")
    for placed in sentences:
        tags, percents, span_percents = reference.answer([token for token, _ in placed])
        outcome.percents += percents
        outcome.span_percents += span_percents
        for index, ((token, start), tag) in enumerate(zip(placed, tags, strict=True)):
            if not reference.reads(token):
                outcome.words.append((tag, *NOWHERE, index == 0))
                continue
            end = start + len(token)
            outcome.words.append((tag, start, end, index == 0))
            if tag >= reference.first_inside:
                outcome.spans[-1] = outcome.spans[-1][0], end, outcome.spans[-1][2]
            elif tag and reference.flags & SPANS:
                outcome.spans.append((start, end, reference.names[tag][2:]))
    return outcome


def run_reference(cases):
    return [reference_outcome(case.model, case.placed_tokens()) for case in cases]
