"""What a model with intents adds to an export: its enums, and its example's own lines."""

from collections.abc import Sequence

from tagwren.export.names import c_comment, c_string, identifiers
from tagwren.export.templates import lines, part
from tagwren.modelfile.commands.facts import slots_of
from tagwren.modelfile.header import ModelInfo
from tagwren.modelfile.sections import Section, read_sections
from tagwren.tagging.tagger import Tagger

_TYPE_BYTES, _IS_OPEN_AT = 8, 3  # In the TYPES section: see docs/model-format-commands.md.


def _intents(symbol: str, info: ModelInfo) -> list[str]:
    return identifiers(f"{symbol.upper()}_INTENT", info.intents)


def _slots(symbol: str, info: ModelInfo) -> list[str]:
    return identifiers(f"{symbol.upper()}_SLOT", slots_of(info))


def _members(constants: Sequence[str], names: Sequence[str]) -> str:
    pairs = enumerate(zip(constants, names, strict=True))
    return lines(f"{constant} = {number}, {c_comment(name)}" for number, (constant, name) in pairs)


def enums(symbol: str, info: ModelInfo) -> str:
    """For a header. Empty for a model without intents."""
    if not info.intents:
        return ""
    values = {
        "name": symbol,
        "NAME": symbol.upper(),
        "intents": _members(_intents(symbol, info), info.intents),
        "slots": _members(_slots(symbol, info), slots_of(info)),
    }
    templates = ["model/intents.h", *(["model/slots.h"] if slots_of(info) else [])]
    return "".join(f"\n\n{part(template, values)}" for template in templates)


def slot_for_names(tagger: Tagger) -> int | None:
    """The first slot whose names users bring, or else the first of all."""
    if not tagger.info.intents:
        return None
    count = len(slots_of(tagger.info))
    is_open = read_sections(tagger.data)[3].get(Section.TYPES, b"")[_IS_OPEN_AT::_TYPE_BYTES]
    return max(range(count), key=lambda slot: is_open[slot], default=None)


def example_values(
    symbol: str, info: ModelInfo, named_slot: int | None, *, updates: bool
) -> dict[str, str]:
    """For examples/command_lines.c. With `updates`, the model in use may not be the enums' own."""
    intent = "tw_understand(tagger, line, length)"
    cases = (
        f"case {constant}:\n        put_text({c_string(name)});\n        break;"
        for constant, name in zip(_intents(symbol, info), info.intents, strict=True)
    )
    values = {
        "cases": lines(cases),
        "intent": f"built_in_intent({intent})" if updates else intent,
        "renumbering": "\n\n" + part("examples/renumber_intent.c", {}) if updates else "",
        "names": "",
    }
    if named_slot is not None:
        slot = _slots(symbol, info)[named_slot]
        values["names"] = "\n\n" + part(
            "examples/add_names.c", {"slot": f"slot_in_use({slot})" if updates else slot}
        )
        values["renumbering"] += "\n\n" + part("examples/renumber_slot.c", {}) if updates else ""
    return values
