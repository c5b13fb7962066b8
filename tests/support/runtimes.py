"""Running many cases at once through the C API, sanitised or on ARM, or the MicroPython port."""

import functools
import struct
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from support import ROOT, micropython, run_sanitised
from support.reference import SPANS, SPEECH, Reference, RefusedError
from support.reference_cascade import CascadeReference
from support.reference_commands import INTENTS, CommandReference
from tagwren.power.profile_file import load_profile
from tagwren.sim.program import SPARE_RAM, boot, build_program

DRIVERS = ROOT / "tests/device/runtime"
STATUSES = (
    *("ok", "magic", "version", "truncated", "checksum", "malformed"),
    *("alignment", "no dense", "workspace", "window", "no kernel", "full", "name"),
)
SOURCES = [DRIVERS / "driver.c", *sorted((ROOT / "device/runtime").glob("*.c"))]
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
    """Tokens are placed as if a space followed each. `text` is raw, and comes after them.

    `calls` are any of driver.c's records, and come first.
    """

    model: bytes
    sentences: list = field(default_factory=list)
    text: bytes | None = None
    windows: tuple = (0, 0)
    callbacks: tuple = (True, True)
    misuse: bool = False
    calls: list = field(default_factory=list)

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
        yield from self.calls
        for sentence in self.tokens():
            yield from ((b"T", token) for token in sentence)
            yield b"E", b""
        yield b"F", b""
        if self.text is not None:
            yield b"X", self.text
        if self.misuse:
            yield b"?", b""


class Heard(NamedTuple):
    """An utterance's answer. A slot is (number, start, end, percent, the reference's value)."""

    intent: int | None
    percent: int
    slots: list


@dataclass
class Outcome:
    status: str
    words: list = field(default_factory=list)  # (tag, start, end, opens), as far as is reported
    spans: list = field(default_factory=list)  # (start, end, type)
    percents: list = field(default_factory=list)
    span_percents: list = field(default_factory=list)
    misuse: list = field(default_factory=list)
    commands: list = field(default_factory=list)
    reported: list = field(default_factory=list)  # The words and spans before each command.
    results: list = field(default_factory=list)  # What `calls` returned.

    @property
    def tags(self):
        return [word[0] for word in self.words]

    @property
    def answers(self):
        """What every runtime reports for sentences of tokens."""
        return self.status, self.tags, self.percents

    def add_command(self, heard):
        self.commands.append(heard)
        self.reported.append((len(self.words), len(self.spans)))


def _encode(cases):
    records = (record for case in cases for record in case.records())
    return b"".join(letter + struct.pack("<I", len(data)) + data for letter, data in records)


def _value(kind, number, decimals, name):
    assert number % 10 or not decimals, "a number has no trailing zeros"
    return (None, name, Fraction(number, 10**decimals))[kind]


def _decode(lines, cases):
    """Unread tokens' empty ranges become NOWHERE, since a runtime may put them anywhere."""
    outcomes = []
    for kind, *fields in map(str.split, lines):
        count = {"span": 2, "slot": 7, "name": 0}.get(kind, len(fields))
        numbers = [int(one, 0) for one in fields[:count]]
        name = bytes.fromhex("".join(fields[count:]))
        if kind == "status":
            outcomes.append(outcome := Outcome(STATUSES[numbers[0]]))
        elif kind == "word":
            has_unread = cases[len(outcomes) - 1].model[6] & (SPEECH | INTENTS)
            if numbers[1:] and numbers[1] == numbers[2] and has_unread:
                numbers[1:3] = NOWHERE
            outcome.words.append(tuple(numbers))
        elif kind == "span":
            outcome.spans.append((*numbers, name))
        elif kind == "percent":
            outcome.percents += numbers
        elif kind == "span-percent":
            outcome.span_percents += numbers
        elif kind == "command":
            outcome.add_command(Heard(None if numbers[0] == -1 else numbers[0], numbers[1], []))
        elif kind == "slot":
            outcome.commands[-1].slots.append((*numbers[:4], _value(*numbers[4:], name)))
        elif kind in ("result", "name"):
            outcome.results += numbers or [name]
        else:
            outcome.misuse = numbers
    return outcomes


def run_c(folder, cases, flags=()):
    output = run_sanitised(SOURCES, folder, flags=flags, stdin=_encode(cases))
    return _decode(output.decode().splitlines(), cases)


def run_arm(board, cases):
    core, records = load_profile(board).simulated_core(), _encode(cases)
    machine, program = boot(build_program(SOURCES, core.cpu, ["drive"]), core)
    machine.write(SPARE_RAM, records)
    size = machine.call(program.symbols["drive"], SPARE_RAM, len(records), SPARE_RAM + (30 << 20))
    return _decode(machine.read(SPARE_RAM + len(records), size).decode().splitlines(), cases)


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


def reference_outcome(model, sentences, adjust=lambda reference: reference):
    """All that a runtime should report, for sentences of (token, offset)."""
    try:
        reference = adjust(read_reference(model))
    except RefusedError as refusal:
        return Outcome(refusal.args[0])
    outcome = Outcome("ok")
    for placed in sentences:
        tokens, command = [token for token, _ in placed], None
        if tokens and reference.flags & INTENTS:
            command = reference.understand(tokens)
        tags, percents, span_percents = command.answer if command else reference.answer(tokens)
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
        if command:
            slots = [
                (slot, placed[first][1], placed[last][1] + len(tokens[last]), percent, value)
                for slot, first, last, percent, value in command.slots
            ]
            outcome.add_command(Heard(command.intent, command.percent, slots))
    return outcome


def run_reference(cases):
    return [reference_outcome(case.model, case.placed_tokens()) for case in cases]
