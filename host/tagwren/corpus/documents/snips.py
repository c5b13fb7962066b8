"""What Snips' formats share: utterances in chunks, and the entities that fill their slots."""

from collections.abc import Iterator, Sequence

from tagwren.corpus.example import Example, Mark, Notes, as_name, joined
from tagwren.corpus.slots import Name

BUILTIN = "snips/"
_KINDS = {
    "snips/number": "number",
    "snips/percentage": "number",
    "snips/temperature": "number",
    "snips/duration": "duration",
    "snips/time": "time",
}


def from_chunks(utterance: object, intent: str) -> Example:
    """An utterance in JSON. The benchmark's chunks give the slot's name as `entity`."""
    if not isinstance(utterance, dict) or not isinstance(utterance.get("data"), list):
        raise ValueError('an utterance should be like {"data": [{"text": "hello"}]}')
    pieces: list[str | tuple[str, Mark]] = []
    for chunk in utterance["data"]:
        if not isinstance(chunk, dict) or not isinstance(chunk.get("text"), str):
            raise ValueError('each chunk of "data" needs a "text"')
        if slot := chunk.get("slot_name") or chunk.get("entity"):
            entity = as_name(chunk.get("entity") or slot, "an entity's name")
            pieces.append((chunk["text"], Mark(0, 0, as_name(slot, "a slot's name"), None, entity)))
        else:
            pieces.append(chunk["text"])
    return joined(pieces, as_name(intent, "the intent's name"))


def names_of(forms: Sequence[object], use_synonyms: bool) -> list[Name]:
    """An entity's value, and then its synonyms."""
    spoken = [as_name(form, "an entity's value") for form in forms]
    return [Name(form, spoken[0] if use_synonyms else form) for form in spoken]


def resolved(
    examples: list[Example], entities: dict[str, list[Name]], notes: Notes
) -> Iterator[Example]:
    """The examples with their synonyms' values. Entities become lists, or kinds of value."""
    values = {
        (entity, name.spoken.casefold()): name.value
        for entity, names in entities.items()
        for name in reversed(names)
    }
    kinds: dict[str, set[str | None]] = {}
    for example in examples:
        for index, mark in enumerate(example.marks):
            value = values.get((mark.entity, example.spoken(mark).casefold()))
            example.marks[index] = mark._replace(value=value)
            notes.fills.setdefault(mark.entity, set()).add(mark.type)
            kinds.setdefault(mark.type, set()).add(_KINDS.get(mark.entity))
    for slot, found in kinds.items():
        if len(found) > 1:
            notes.left_out[f"the kinds of value of {slot}, which differ"] += len(found)
        elif kind := found.pop():
            notes.slots.kinds[slot] = kind
    for entity, slots in notes.fills.items():
        if entities.get(entity):
            notes.slots.add_list(entity, entities[entity], sorted(slots))
        elif entity.startswith(BUILTIN) and entity not in _KINDS:
            notes.left_out[f"the meaning of {entity} in slots"] += len(slots)
    unused = (entity for entity in entities if entities[entity] and entity not in notes.fills)
    notes.left_out["entities that fill no slot"] += len(list(unused))
    return iter(examples)
