"""Changing a trained model's names or threshold, which leaves its weights as they are."""

import json
import logging
from collections.abc import Iterable

from tagwren.io import TagwrenError
from tagwren.modelfile.commands.facts import THRESHOLD_AT, describe_commands, slots_of
from tagwren.modelfile.commands.names import (
    hashed_names,
    read_names,
    write_filter,
    write_names,
)
from tagwren.modelfile.sections import Section, read_sections, write_sections
from tagwren.text.command import Value

_log = logging.getLogger(__name__)


def with_names(data: bytes, name: str, names: Iterable[tuple[str, Value]]) -> bytes:
    """`name` is a slot's, or a list's in training. A name given again takes its new value."""
    flags, _, _, sections = read_sections(data)
    slots = slots_of(describe_commands(data, 0))
    fills = {slot: [slot] for slot in slots} | _open_lists(sections.get(Section.LISTS, b""), slots)
    if name not in fills:
        known = f"It has {', '.join(sorted(fills))}." if fills else "It has intents alone."
        raise TagwrenError(f"The model has no slot or list {name!r}. {known}")
    entries, forms = (sections.get(one, b"") for one in (Section.LISTED_NAMES, Section.NAME_FORMS))
    senses, found = read_names(entries, forms), hashed_names(name, names)
    for slot in map(slots.index, fills[name]):
        if all(slot != other for _, other in senses):
            _log.warning(
                f"The model was trained with no list for {slots[slot]}, so these names give "
                f"values but do not help to find the slot. Train with --list {name}=FILE."
            )
        senses |= {(key, slot): [value] for key, value in found}
    entries, sections[Section.NAME_FORMS] = write_names(senses)
    sections[Section.LISTED_NAMES] = entries
    sections[Section.FILTER] = write_filter(sections.get(Section.NUMBER_WORDS, b""), entries)
    return write_sections(flags, sections)


def with_threshold(data: bytes, percent: int) -> bytes:
    flags, _, _, sections = read_sections(data)
    settings = bytearray(sections[Section.SETTINGS])
    settings[THRESHOLD_AT] = percent
    return write_sections(flags, sections | {Section.SETTINGS: bytes(settings)})


def _open_lists(section: bytes, slots: list[str]) -> dict[str, list[str]]:
    try:
        lists = json.loads(section).items()
        return {name: [slot for slot in fills if slot in slots] for name, fills in lists}
    except (ValueError, AttributeError, TypeError, RecursionError):
        return {}  # The section is optional, and the loader does not check it.
