"""Each rule that a version 2 loader checks, broken alone, and next to the limit that it allows."""

import functools
import struct

import pytest

from support import cli
from support.random_cascades import Cascade, join_sections
from support.random_models import WORDS, sealed
from support.reference_cascade import ABOUT, CELL, HEADER, SECTIONS, SURE, TABLE_ROW
from support.runtimes import HOST_REFUSALS, Case, run_reference

TYPE, FLAGS, OFFSET, SIZE = range(4)
NAMES, WEIGHTS, LAST = SECTIONS.index("names"), SECTIONS.index("weights"), len(SECTIONS) - 1


def cascade(spans=False):
    """7 tags, of which 4 may come anywhere if `spans`; 7 classes; 12 candidates; 12 templates."""
    return Cascade(1, spans=spans, speech=False, plain=True)


def changed(spans=False, **changes):
    """A name is a setting or a section. A function gives a section from what it was."""
    model = cascade(spans)
    for name, value in changes.items():
        if name in model.sections:
            model.sections[name] = value(model.sections[name]) if callable(value) else value
        else:
            assert hasattr(model, name)
            setattr(model, name, value)
    return model.file()


def patched(at, new):
    return lambda data: data[:at] + new + data[at + len(new) :]


def shorter(data):
    return data[:-1]


def with_cell(index, guess, count, plan, at, spans=False):
    return changed(spans, cells=patched(4 * index, CELL.pack(guess, 8 * count + plan, at)))


def with_classes(guess_classes, word_classes):
    cells = CELL.pack(0, SURE, 0) * 600
    return changed(guess_classes=guess_classes, word_classes=word_classes, cells=cells)


def with_plans(*plans, spans=False):
    return changed(spans, plans=plans, templates=lambda data: data * 4)


def with_tags(tags, first_inside):
    """Its names and cells suit any number of tags."""
    names, cells = struct.pack("<H", 32) * 16 + b"B-x\0", CELL.pack(0, SURE, 0) * 14
    others = {"names": names, "cells": cells, "candidates": b"", "continuing": bytes(16)}
    return changed(True, tags=tags, first_inside=first_inside, **others)


def with_name(tag, name):
    def change(names):
        return patched(2 * tag, struct.pack("<H", len(names)))(names) + name + b"\0"

    return changed(True, names=change)


def with_others(*others, **changes):
    return changed(others=list(others), **changes)


def with_row(index, field, change, model=None):
    """One field of the table of sections is changed."""
    model, at = model or changed(True), HEADER.size + TABLE_ROW.size * index
    row = list(TABLE_ROW.unpack_from(model, at))
    row[field] = change(row[field])
    return sealed(patched(at, TABLE_ROW.pack(*row))(model))


def with_rows_swapped():
    model, first = changed(), HEADER.size + TABLE_ROW.size
    second, end = first + TABLE_ROW.size, first + 2 * TABLE_ROW.size
    return sealed(model[:first] + model[second:end] + model[first:second] + model[end:])


def without(name):
    model = cascade(spans=True)
    named = {"settings": model.settings()} | model.sections
    kept = [(SECTIONS.index(one), 1, data) for one, data in named.items() if one != name]
    return join_sections(model.flags, kept)


def with_stated_size(size):
    """Its checksum is right for that size."""
    model = changed()
    return sealed(model[:size]) + model[size:]


def malformed():
    later = (19, 0, b"more")
    return {
        "table past the end": sealed(patched(7, b"\xff")(changed())),
        "no sections": sealed(patched(7, b"\0")(changed())),
        "section past the end": with_row(LAST, SIZE, lambda size: size + 1),
        "size that wraps round": with_row(LAST, SIZE, lambda _: 0xFFFFFFFC),
        "offset that wraps round": with_row(LAST, OFFSET, lambda _: 0xFFFFFFFC),
        "off a boundary": with_row(10, OFFSET, lambda n: n + 2, sealed(with_others(later) + b"ab")),
        "inside the table": with_row(0, OFFSET, lambda offset: offset - 4),
        "overlap by a byte": with_row(WEIGHTS, SIZE, lambda size: size + 1),
        "ignorable one overlaps": with_row(10, OFFSET, lambda n: n - 4, with_others(later)),
        "ignorable one past the end": with_row(10, SIZE, lambda n: n + 1, with_others(later)),
        "listed out of order": with_rows_swapped(),
        "type 0 twice": with_others((0, 0, cascade().settings())),
        "type 9 twice": with_others((9, 0, b"")),
        "a bad table after a required section": with_others((19, 1, b""), (9, 0, b"")),
        **{f"no {name}": without(name) for name in SECTIONS},
        **{f"header flag {flag}": changed(flags=flag) for flag in (8, 128)},
        "short settings": with_row(0, SIZE, lambda _: 31),
        "no tags": changed(tags=0, first_inside=0, filler_tag=0),
        "filler_tag": changed(filler_tag=7),
        "reach": changed(reach=4),
        "guess_count": changed(guess_count=4),
        "no guess class": with_classes(0, 7),
        "256 classes": with_classes(128, 128),
        "first_inside without spans": changed(first_inside=6, cells=CELL.pack(0, SURE, 0) * 14),
        "first_inside above the tags": with_tags(7, 8),
        "an I- tag with no B- tag": with_tags(8, 4),
        "filler_tag with spans": changed(True, filler_tag=1),
        "no beam": changed(True, beam_width=0),
        **{f"most_held {held}": changed(True, most_held=held) for held in (0, 9)},
        "short continuing": changed(True, continuing=shorter),
        "first plan falls": with_plans(2, 1, 2, 3, 4, 5, 6),
        "last plan falls": with_plans(0, 1, 2, 3, 4, 6, 5),
        "short templates": changed(templates=shorter),
        "plan of 18": with_plans(0, 0, 0, 0, 0, 0, 9, spans=True),
        "two plans of 18": with_plans(0, 0, 0, 0, 0, 4, 9),
        "65,536 buckets": changed(pilots=bytes(65536)),
        "half a slot": changed(entries=b"\0"),
        "65,536 slots": changed(entries=bytes(2 * 65536)),
        "no whole row": changed(weights=bytes(3)),
        "65,536 rows": changed(weights=bytes(4 * 65536)),
        "short curves": changed(curves=shorter),
        "short cells": changed(cells=shorter),
        "names of offsets alone": changed(names=bytes(14)),
        "names with no end": changed(names=lambda names: names + b"x"),
        "name outside": changed(names=bytes(12) + b"\x0f\0\0"),
        "span name of a byte": with_name(1, b"B"),
        "empty span name": with_name(6, b""),
        "sure of an I- tag": with_cell(0, 4, 0, SURE, 0, spans=True),
        "sure by 64": with_cell(13, 0, 0, SURE, 64),
        "plan 7": with_cell(0, 0, 1, 7, 0),
        "guess outside": with_cell(13, 7, 1, 0, 0),
        "no candidates in a cell": with_cell(0, 0, 0, 0, 0),
        "candidates outside": with_cell(0, 0, 2, 0, 11),
        "candidates that wrap round": with_cell(0, 0, 2, 0, 65535),
        "unused candidate's tag": changed(candidates=lambda data: data + b"\7\0"),
    }


def later_versions():
    return {
        "version 0": sealed(patched(4, b"\0")(changed())),
        "version 3": sealed(patched(4, b"\3")(changed())),
        "version 258": sealed(patched(5, b"\1")(changed())),
        "required section": with_others((19, 1, b"more")),
        "required and empty": with_others((0xFFFF, 0xFFFF, b""), (19, 0, b"")),
        "required about": with_others((ABOUT, 1, b"xpos\0cascade\0")),
        "required, before a bad setting": with_others((19, 1, b""), reach=4),
    }


def accepted():
    return {
        "words": changed(),
        "spans": changed(True),
        "trailing bytes": changed() + b"\xff" * 9,
        "ignorable section": with_others((19, 0xFFFE, b"more"), (19, 0, b""), (257, 0, b"x")),
        "255 sections": with_others(*[(300, 0, b"")] * 245),
        "known section not marked required": with_row(NAMES, FLAGS, lambda _: 0),
        "odd about": with_others((ABOUT, 0, b"\xff"), (ABOUT, 0, b"")),
        "limits of the settings": changed(filler_tag=6, reach=3, guess_count=3, most_held=9),
        "255 classes": with_classes(255, 0),
        "no I- tags": with_tags(7, 7),
        "every I- tag": with_tags(7, 4),
        **{f"holds {held}": changed(True, most_held=held, beam_width=255) for held in (1, 8)},
        "two plans of 16 with spans": with_plans(0, 0, 0, 0, 0, 8, 16, spans=True),
        "an odd plan and the next of 32": with_plans(0, 0, 8, 16, 16, 20, 24),
        "65,535 buckets": changed(pilots=bytes(65535)),
        "65,535 slots": changed(entries=bytes(2 * 65535 + 1)),
        "65,535 rows": changed(weights=(bytes(range(251)) * 1045)[: 4 * 65535 + 3]),
        "one row": changed(weights=bytes(4)),
        "empty names": changed(names=bytes(12) + b"\x0e\0\0"),
        "empty name for tag 0": with_name(0, b""),
        "span name of two bytes": with_name(1, b"B-"),
        "sure by 63": with_cell(13, 6, 0, SURE, 63),
        "the last candidates": with_cell(0, 6, 2, 5, 10, spans=True),
        "a bad cell that no class has": changed(cells=lambda cells: cells + b"\xff" * 4),
        "half a candidate": changed(candidates=lambda data: data + b"\xff"),
    }


@functools.cache
def files():
    """(name, status, bytes)"""
    by_status = {
        "truncated": {"59 bytes": sealed(changed()[:59])},
        "checksum": {"stated size of 59": with_stated_size(59)},
        "malformed": {"stated size of 60": with_stated_size(60), **malformed()},
        "version": later_versions(),
        "ok": accepted(),
    }
    return [
        (name, status, data) for status, some in by_status.items() for name, data in some.items()
    ]


@functools.cache
def cases():
    return [Case(data, [WORDS[:12]]) for _, _, data in files()]


def test_the_reference():
    for (name, status, _), outcome in zip(files(), run_reference(cases()), strict=True):
        assert outcome.status == status, name


def test_c_and_micropython(runtime):
    both = zip(files(), runtime(cases()), run_reference(cases()), strict=True)
    for (name, _, _), outcome, expected in both:
        assert outcome.answers == expected.answers, name


@pytest.mark.parametrize("command", ["inspect", "tag"])
def test_the_commands(tmp_path, command):
    path = tmp_path / "m.twm"
    for name, status, data in files():
        path.write_bytes(data)
        result = cli(command, path, stdin="Owls hunt in Oslo.", status=int(status != "ok"))
        if status != "ok":
            [line] = result.output.splitlines()
            assert HOST_REFUSALS[status] in line and "m.twm" in line, name
