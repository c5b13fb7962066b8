"""Each rule for a file with intents, broken alone, and next to the limit that it allows."""

import functools

from support import reference_commands as spec
from support.random_cascades import join_sections
from support.random_commands import Commands, entry, name_table, packed, table
from support.runtimes import Case, run_reference

EDGE = spec.key_of(spec.SPECIAL, 0)
UTTERANCE = ["the", "owl", "hunts", "twenty", "one", ",", "Oslo"]


def commands():
    """3 slots, 5 types and 3 intents, of which each has 4 types."""
    return Commands(1, speech=False, plain=True)


def changed(**changes):
    """A name is a setting or a section. A function gives a section from what it was."""
    model = commands()
    for name, value in changes.items():
        name = name.removesuffix("_section")
        if isinstance(value, bytes) or callable(value):
            model.sections[name] = value(model.sections[name]) if callable(value) else value
        else:
            assert hasattr(model, name)
            setattr(model, name, value)
    return model.file()


def without(name):
    model = commands()
    named = {"settings": model.settings()} | model.sections
    return join_sections(20, [(k, 1, named[n]) for k, n in spec.SECTIONS.items() if n != name])


def shorter(data):
    return data[:-1]


def with_last_type(slot=0, reading=0, sense=0):
    def change(rows):
        return rows[:-8] + spec.TYPE.pack(slot, reading, sense, rows[8 * min(slot, 2) + 3], 1, 0)

    return changed(types=change)


def with_types(count):
    return changed(types=count, types_section=bytes(8 * count))


def with_allowed(offsets, types, **changes):
    return changed(allowed=packed("H", offsets) + bytes(types), **changes)


def with_features(halves, directory=None):
    directory = [0, len(halves)] if directory is None else directory
    return changed(directory=packed("H", directory), features=packed("H", halves))


def with_weights(*weights):
    return with_features(entry(EDGE, weights))


def weight(role, target, part=0):
    return role << 13 | part << 11 | target << 4


def with_entries(section, *entries, **changes):
    return changed(**{section: table(entries)}, filter=b"\xff" * 4, **changes)


def intents_alone(**changes):
    empty = {"types_section": b"", "listed": b"", "forms": b"", "allowed": packed("H", [8] * 4)}
    empty |= {"names": name_table(["O"]), "directory": bytes(4), "features": b""}
    return changed(**{"tags": 1, "types": 0, "most_types": 0} | empty | changes)


def malformed():
    needed = [name for name in spec.SECTIONS.values() if name not in ("number_words", "listed")]
    one, tags = 1 << 28, ["O", "B-a", "B-b", "B-c", "I-a", "I-b"]
    return {
        **{f"no {name}": without(name) for name in needed},
        **{f"flags {flags}": changed(flags=flags) for flags in (16, 17, 22, 28, 52, 148)},
        "type 18 twice": changed(others=[(18, 0, b"")]),
        "a cascade's type twice": changed(others=[(7, 0, b""), (7, 0, b"")]),
        "short settings": changed(settings=commands().settings()[:39]),
        "even tags": changed(tags=6),
        "no tags": intents_alone(tags=0),
        "fewer types than slots": intents_alone(tags=3, names=name_table(["O", "B-a", "I-a"])),
        "a type with no slots": intents_alone(types=1, types_section=bytes(8)),
        "128 types": with_types(128),
        "0 intents": changed(intents=0),
        "most_types": changed(most_types=6),
        "most_words": changed(most_words=0),
        "names with no end": changed(names=lambda names: names + b"x"),
        "a tag of one byte": changed(names=name_table([*tags, "I"])),
        "intents of offsets alone": changed(intents=bytes(6)),
        "intents with no end": changed(intents=lambda names: names + b"x"),
        "an intent outside": changed(intents=packed("H", [6, 6, 7]) + b"\0"),
        "short types": changed(types=shorter),
        "a type's slot": with_last_type(slot=3),
        "a type's reading": with_last_type(reading=4),
        "a type's sense": with_last_type(sense=4),
        "short offsets": changed(allowed=bytes(7)),
        "first offset falls": with_allowed([9, 8, 8, 8], [0]),
        "last offset falls": with_allowed([8, 8, 9, 8], [0]),
        "more than most_types": with_allowed([8, 8, 8, 13], range(5)),
        "types past the end": with_allowed([8, 8, 8, 10], [0]),
        "no types past the end": with_allowed([9, 9, 9, 9], []),
        "allowed type": with_allowed([8, 8, 8, 10], [0, 5]),
        "no bucket": changed(directory=bytes(3)),
        "65,536 buckets": with_features([], [0] * 65537),
        "no word of filter": changed(filter=b"\xff" * 3),
        "65,536 words of filter": changed(filter=b"\xff" * 4 * 65536),
        "directory falls": with_features([1, 0], [0, 2, 0]),
        "bucket past the end": with_features([1, 0], [0, 2, 4]),
        "empty bucket past the end": with_features([], [1, 1]),
        "half a weight": changed(directory=packed("H", [0, 2]), features=b"\1\0\0"),
        "entry past its bucket": with_features([2, 0, 1, 0], [0, 2, 4]),
        "long entry past its bucket": with_features([0, 65535, 0]),
        "a head alone": with_features([1, 0, 0]),
        "no weight": with_weights(),
        "weights fall": with_weights(1, 0),
        "sum outside": with_weights(weight(0, 10)),
        "role 7": with_weights(weight(7, 0)),
        "part 3": with_weights(weight(3, 0, part=3)),
        "weight's type": with_weights(0, weight(6, 6)),
        "number words' hashes fall": with_entries("number_words", (2, one), (1, one)),
        "number words' abouts fall": with_entries("number_words", (1, one + 1), (1, one)),
        "kind 0": with_entries("number_words", (1, one - 1)),
        "kind 14": with_entries("number_words", (1, 14 * one)),
        "names' hashes fall": with_entries("listed", (1 << 31, 0), (1, 0)),
        "names' abouts fall": with_entries("listed", (1, 1), (1, 0)),
        "name's slot": with_entries("listed", (1, 3 << 25)),
        "name with no slots": intents_alone(listed=table([(1, 0)]), forms=b"\0"),
        "form outside": with_entries("listed", (1, 2), forms=b"a\0"),
        "forms with no end": with_entries("listed", forms=b"a\0b"),
    }


def accepted():
    one, last_sum = 1 << 28, weight(0, 9)
    return {
        "plain": changed(),
        "speech": changed(flags=21),
        "no number words": without("number_words"),
        "no listed names": without("listed"),
        "a cascade's section": changed(others=[(7, 1, b"\xff")]),
        "odd about and lists": changed(others=[(256, 0, b"\xff"), (257, 0, b"[")]),
        "intents alone": intents_alone(),
        "127 types": with_types(127),
        "limits of the settings": changed(most_types=5, most_words=1, threshold=255, is_rich=255),
        "any decimal mark": changed(decimal_mark=0),
        "empty intents": changed(intents=packed("H", [6, 6, 6]) + b"\0"),
        "limits of a type": with_last_type(2, 3, 3),
        "a bad type that is not counted": changed(types=lambda rows: rows + b"\xff" * 8),
        "most_types and the last type": with_allowed([8, 8, 8, 12], [4, 3, 2, 1]),
        "a bad type that no intent has": with_allowed([9, 10, 10, 10], [255, 0, 255]),
        "types among the offsets": with_allowed([1, 2, 2, 2], []),
        "65,535 buckets": with_features([], [0] * 65536),
        "65,535 words of filter": changed(filter=b"\xff" * (4 * 65535 + 3)),
        "bad features in no bucket": with_features([0, 1, 0, 0], [1, 3]),
        "the last sum, twice": with_weights(last_sum, last_sum),
        "the last role, part and type": with_weights(weight(6, 5, part=2) | 15),
        "16 weights": with_weights(*range(16)),
        "an entry twice": with_features(entry(EDGE, [0]) + entry(EDGE, [17])),
        "limits of the kinds": with_entries("number_words", (1, one), (1, one), (1, 14 * one - 1)),
        "the last slot and form": with_entries("listed", (1, 23 << 22 | 1), forms=b"a\0"),
        "part of an entry": changed(listed=lambda data: data + bytes(7)),
    }


@functools.cache
def files():
    """(name, status, bytes)"""
    later = {"required section": changed(others=[(19, 1, b"")], most_words=0)}
    by_status = {"malformed": malformed(), "version": later, "ok": accepted()}
    return [
        (name, status, data) for status, some in by_status.items() for name, data in some.items()
    ]


@functools.cache
def expectations():
    cases = [Case(data, [UTTERANCE, ["owl"]]) for _, _, data in files()]
    return cases, run_reference(cases)
