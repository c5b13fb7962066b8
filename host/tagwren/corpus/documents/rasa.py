"""What Rasa's three formats share: marks in text, roles, synonyms and lookup tables."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Mark, Notes, as_name, as_value, joined
from tagwren.corpus.sentence import Value
from tagwren.corpus.slots import Name
from tagwren.corpus.tables.table import shorten

MARK = re.compile(
    r"(?<!\\)\[(?P<text>[^\[\]]*)\]"
    r"(?:\((?P<type>[^:()\[]+)(?::(?!//)(?P<value>[^()]*))?\)"
    r"|(?P<json>\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\]))"
)
OUTSIDE_TABLES = "lookup tables in other files (give them with --list)"

_BROKEN_MARK = re.compile(r"(?<!\\)(\] ?[({]|\[[^\[\]]*\))")


@dataclass
class Data:
    """The contents of one or more files."""

    notes: Notes
    keeps_roles: bool
    examples: list[Example] = field(default_factory=list)
    synonyms: list[Name] = field(default_factory=list)
    tables: dict[str, list[str]] = field(default_factory=dict)

    def mark(self, entity: object, start: int = 0, end: int = 0) -> Mark:
        """From an object with `entity`, and perhaps `value`, `role` and `group`."""
        if not isinstance(entity, dict):
            raise ValueError('an entity should be an object, like {"entity": "city"}')
        kind = slot = as_name(entity.get("entity"), "an entity's name")
        if entity.get("role") and self.keeps_roles:
            slot += "." + as_name(entity["role"], "a role")
        elif entity.get("role"):
            self.notes.left_out["roles (--intents keeps them)"] += 1
        self.notes.left_out["groups"] += entity.get("group") is not None
        return Mark(start, end, slot, as_value(entity.get("value")), kind)

    def parse(self, line: str, intent: str | None) -> Example:
        """An example like `fly to [Oslo](city)`."""
        pieces: list[str | tuple[str, Mark]] = []
        done = 0
        for found in MARK.finditer(line):
            entity = {"entity": found["type"], "value": found["value"]}
            if found["json"]:
                entity, *others = _entities(found["json"])
                self.notes.left_out["further entities on the same words"] += len(others)
            pieces += [_plain(line[done : found.start()]), (found["text"], self.mark(entity))]
            done = found.end()
        return joined([*pieces, _plain(line[done:])], intent)

    def add_item(self, section: str, title: str, item: str) -> None:
        """One entry of a synonym, a lookup table or a regex."""
        if section == "regex":
            self.notes.left_out["regexes"] += 1
        elif section == "lookup":
            self.tables.setdefault(title, []).append(as_name(item, "a lookup table's entry"))
        else:
            self.synonyms.append(Name(as_name(item, "a synonym"), title))


def reader(
    add: Callable[[Document, Data], None],
) -> Callable[[Sequence[Document], Notes], Iterator[Example]]:
    """Synonyms and tables hold for the examples of every file, so all are read first."""

    def read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
        data = Data(notes, keeps_roles=files[0].head.intents)
        for file in files:
            add(file, data)
        _add_names(data, _fill_values(data))
        return iter(data.examples)

    return read


def _entities(text: str) -> list[dict[str, object]]:
    try:
        entities = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f'{shorten(text)} is not JSON like {{"entity": "city"}}') from error
    return entities if isinstance(entities, list) else [entities]


def _plain(text: str) -> str:
    if broken := _BROKEN_MARK.search(text):
        near = shorten(text[max(broken.start() - 15, 0) :])
        raise ValueError(f"near {near}, write a mark like [Oslo](city), or a bracket as \\[")
    return text.replace("\\[", "[").replace("\\]", "]")


def _fill_values(data: Data) -> dict[str, set[str]]:
    """Gives each span its synonym's value. Returns the entities that each name is used for."""
    general = {spoken.casefold(): value for spoken, value in data.synonyms}
    inline: dict[tuple[str, str], Value] = {}
    spans = [(e, i, e.spoken(mark)) for e in data.examples for i, mark in enumerate(e.marks)]
    for example, index, spoken in spans:
        if (mark := example.marks[index]).value not in (None, spoken):
            inline[mark.entity, spoken.casefold()] = mark.value
    used: dict[str, set[str]] = {}
    for example, index, spoken in spans:
        mark, key = example.marks[index], spoken.casefold()
        if mark.value in (None, spoken):
            mark = mark._replace(value=inline.get((mark.entity, key), general.get(key)))
            example.marks[index] = mark
        data.notes.fills.setdefault(mark.entity, set()).add(mark.type)
        for name in (key, str(mark.value or key).casefold()):
            used.setdefault(name, set()).add(mark.entity)
    return used


def _add_names(data: Data, used: dict[str, set[str]]) -> None:
    """Rasa ties neither a synonym nor a table to an entity, so the examples must."""
    notes, general = data.notes, {spoken.casefold(): value for spoken, value in data.synonyms}
    owners = {name: set(entities) for name, entities in used.items()}
    for title, entries in data.tables.items():
        keys = [entry.casefold() for entry in entries]
        entities = {title} & set(notes.fills) or {e for key in keys for e in used.get(key, ())}
        if not entities:
            notes.left_out["lookup tables that fill no example's entity"] += 1
            continue
        names = [Name(e, general.get(key, e)) for e, key in zip(entries, keys, strict=True)]
        notes.slots.add_list(title, names, sorted({s for e in entities for s in notes.fills[e]}))
        for key in keys:
            owners.setdefault(key, set()).update(entities)
    groups: dict[Value, list[Name]] = {}
    for name in data.synonyms:
        groups.setdefault(name.value, [Name(str(name.value), name.value)]).append(name)
    by_slot: dict[str, list[Name]] = {}
    for names in groups.values():
        entities = {e for name in names for e in owners.get(name.spoken.casefold(), ())}
        notes.left_out["synonyms of values that no entity has"] += not entities
        for slot in sorted({slot for entity in entities for slot in notes.fills[entity]}):
            by_slot.setdefault(slot, []).extend(names)
    for slot, names in by_slot.items():
        notes.slots.add_names(slot, names)
