"""Snips NLU's YAML: a document for each intent and entity. A slot is written `[city](Oslo)`."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from tagwren.corpus.document import Document
from tagwren.corpus.documents import other_yaml, snips
from tagwren.corpus.example import Example, Mark, Notes, as_list, as_name, joined
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.corpus.slots import Name
from tagwren.corpus.tables.table import shorten

_NAME = re.compile(r"^ *name *: ", re.MULTILINE)
_KIND = re.compile(r"""^ *type *: *["']?(intent|entity)["']? *(#.*)?$|^utterances:""", re.MULTILINE)
_SLOT = re.compile(r"\[([^:\[\]]*)(?::([^\[\]]*))?\](?:\(([^)]{0,1000})\)|(?!\())")
_READ = ("type", "name", "slots", "utterances", "values", "use_synonyms")
# For a built-in entity's slot that no utterance gives a value.
_ENGLISH = {
    "snips/number": ("three", "42", "twenty one", "7"),
    "snips/ordinal": ("first", "3rd", "tenth"),
    "snips/percentage": ("fifty percent", "20%", "75 percent"),
    "snips/temperature": ("twenty degrees", "18 degrees", "-5 degrees"),
    "snips/duration": ("ten minutes", "2 hours", "30 seconds"),
    "snips/time": ("six am", "7:30 pm", "noon"),
    "snips/date": ("tomorrow", "next Monday", "May 3rd"),
    "snips/datetime": ("tomorrow at six", "tonight", "next Monday", "in two hours"),
    "snips/amountOfMoney": ("ten dollars", "5 euros"),
}


def _match(file: Document) -> Match:
    text = other_yaml.text_to_judge(file)
    return Match.CERTAIN if _KIND.search(text) and _NAME.search(text) else Match.NONE


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    examples: list[Example] = []
    entities: dict[str, list[Name]] = {}
    for file in files:
        for top in file.yaml():
            with file.checking(f"line {top.line}"):
                kind = top.get("type", "intent") if isinstance(top, dict) else None
                if kind not in ("intent", "entity"):
                    raise ValueError("each document needs `type: intent` or `type: entity`")
                name = as_name(top.get("name"), f"the {kind}'s name")
                notes.left_out.update(f"`{key}` keys" for key in top if key not in _READ)
                if kind == "intent":
                    examples += _examples(file, top, name)
                else:
                    entities.setdefault(name, []).extend(_names(file, top))
    return snips.resolved(list(_filled(examples, entities)), entities, notes)


def _names(file: Document, entity: Any) -> Iterator[Name]:
    use_synonyms = str(entity.get("use_synonyms")).lower() not in ("false", "no", "off")
    values: list[Any] = as_list(entity.get("values"), "`values`")
    for value in values:
        with file.checking(f"line {value.line}"):
            yield from snips.names_of(value if isinstance(value, list) else [value], use_synonyms)


def _examples(file: Document, intent: Any, name: str) -> list[Example]:
    entities = {}
    for slot in as_list(intent.get("slots"), "`slots`"):
        if not isinstance(slot, dict):
            raise ValueError("each of `slots` needs a `name` and an `entity`")
        entity = as_name(slot.get("entity"), "a slot's entity")
        entities[as_name(slot.get("name"), "a slot's name")] = entity
    utterances: list[Any] = as_list(intent.get("utterances"), "`utterances`")
    examples = [file.example(f"line {u.line}", _parse, u, name) for u in utterances if u != ""]
    # A slot's entity need be named only once in its intent.
    for mark in (mark for example in examples for mark in example.marks if mark.entity):
        entities.setdefault(mark.type, mark.entity)
    for example in examples:
        example.marks = [
            mark._replace(entity=mark.entity or entities.get(mark.type, mark.type))
            for mark in example.marks
        ]
    return examples


def _parse(utterance: object, intent: str) -> Example:
    if not isinstance(utterance, str):
        raise ValueError("put quotes round an utterance that starts with [ or holds a colon")
    pieces: list[str | tuple[str, Mark]] = []
    parts = _SLOT.split(utterance)
    for plain, slot, entity, text in itertools.zip_longest(*(parts[n::4] for n in range(4))):
        if "[" in plain:
            near = shorten(plain[plain.index("[") :])
            raise ValueError(f"near {near}, write a slot like [city](Oslo) or [city]")
        pieces.append(plain)
        if slot is not None:
            mark = Mark(
                0, 0, as_name(slot, "a slot's name"), None, " ".join((entity or "").split())
            )
            pieces.append((text or "", mark))
    return joined(pieces, intent)


def _filled(examples: list[Example], entities: dict[str, list[Name]]) -> Iterator[Example]:
    """As in Snips, slots with no text take their entity's values in turn."""
    known = {entity: dict.fromkeys(n.spoken for n in names) for entity, names in entities.items()}
    for example in examples:
        for mark in example.marks:
            if spoken := example.spoken(mark):
                known.setdefault(mark.entity, {})[spoken] = None
    turns = {name: itertools.cycle(forms) for name, forms in (_ENGLISH | known).items() if forms}
    for example in examples:
        pieces: list[str | tuple[str, Mark]] = []
        done = 0
        for mark in example.marks:
            text = example.spoken(mark) or next(turns.get(mark.entity, iter([""])))
            if not text:
                example.fault = f"[{mark.type}] has no text, and the entity {mark.entity} no values"
            pieces += [example.text[done : mark.start], (text, mark)]
            done = mark.end
        filled = joined([*pieces, example.text[done:]], example.intent)
        example.text, example.marks = filled.text, filled.marks
        yield example


SNIPS_YAML = DocumentFormat(_match, _read, joins=True, has_intents=True)
