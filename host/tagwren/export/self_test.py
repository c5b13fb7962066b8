"""A self-test's text, and the host's answers to it, as numbers."""

import textwrap
import zlib
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import cycle

from tagwren.export.names import identifiers
from tagwren.export.templates import lines
from tagwren.modelfile.commands.facts import slots_of
from tagwren.modelfile.sections import Section, read_sections
from tagwren.tagging.passages import rules_of
from tagwren.tagging.tagger import Command, Slot, Tagger
from tagwren.text.tokeniser import tokenise

_TEXT = (
    "Dr. Wren didn't book 2 well-known flights to Zürich at 7:30, did she? Play some jazz by the "
    "BBC in the kitchen!\nΩμέγα Жук हिन्दी 東京 🦉 will it rain in Oslo tomorrow"
)
_ENDINGS = (
    "the {}",
    "in the {} to -21.5",
    "{} to twenty one percent",
    "for 2 hours and a half called Zürich",
    "at a quarter to seven, or 7:30",
)
_MOST_COMMANDS = 4
_MOST_NAME_BYTES = 40


def _listed(items: Iterable[object]) -> str:
    return lines(textwrap.wrap(", ".join(map(str, items)), 96))


def tags_test(tagger: Tagger) -> dict[str, str]:
    """For model/model_self_test.c."""
    sentences = tokenise(_TEXT, **rules_of(tagger))
    tagged = tagger.tag_many([token.text for token in tokens] for tokens in sentences)
    expected = (tagger.tags.index(tag) for tags in tagged for tag in tags)
    return {"text": _listed(_TEXT.encode()), "expected": _listed(expected)}


def _guesses(tagger: Tagger) -> Iterator[str]:
    """A model keeps no sentence, so these are made from its intents' names and its lists."""
    forms = read_sections(tagger.data)[3].get(Section.NAME_FORMS, b"").split(b"\0")
    short = [form.decode(errors="ignore") for form in forms if 0 < len(form) <= _MOST_NAME_BYTES]
    names = cycle(short or ["kitchen"])
    for intent in identifiers("", tagger.info.intents):
        for ending in _ENDINGS:
            yield f"{intent.replace('_', ' ').lower()} {ending.format(next(names))}"


def _kinds(command: Command) -> set[object]:
    return {(type(slot.value), slot.value == slot.text) for slot in command.slots}


def _commands(tagger: Tagger) -> list[str]:
    """A few that have the most kinds of value between them."""
    found = {text: tagger.understand(text) for text in _guesses(tagger)}
    chosen, seen = [], set[object]()
    for _ in range(min(_MOST_COMMANDS, len(found))):
        best = max(found, key=lambda t: (len(_kinds(found[t]) - seen), len(found[t].slots)))
        chosen.append(best)
        seen |= _kinds(found.pop(best))
    return chosen


def _value(slot: Slot) -> tuple[int, int]:
    if isinstance(slot.value, str):
        return zlib.crc32(slot.value.encode()) >> 1, 0
    number = Decimal(str(slot.value))
    decimals = -int(number.as_tuple().exponent)
    return int(number.scaleb(decimals)), decimals


def commands_test(tagger: Tagger) -> dict[str, str]:
    """For model/commands_self_test.c, which says what the numbers are."""
    info, eager = tagger.info, tagger.with_threshold(0)
    texts = [_TEXT.splitlines()[1], *_commands(eager)]
    expected: list[int] = []
    for number, text in enumerate(texts):
        intent, confidence, slots = (eager if number else tagger).understand(text)
        expected += [len(text.encode()), -1 if intent is None else info.intents.index(intent)]
        expected += [round(100 * confidence), len(slots)]
        for slot in slots:
            expected += [slots_of(info).index(slot.type), *_value(slot)]
    return {"text": _listed("".join(texts).encode()), "expected": _listed(expected)}
