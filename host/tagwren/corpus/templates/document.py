"""What a set of hassil files says, merged as hassil merges it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tagwren.corpus.templates.entry import Entry, read_entries
from tagwren.io.yamlfile import Fields

_TOP_KEYS = {"language", "intents", "lists", "expansion_rules", "skip_words"}
_BLOCK_KEYS = {
    *("sentences", "slots", "lists", "expansion_rules", "required_keywords"),
    *("requires_context", "excludes_context", "name_domains", "inferred_domain"),
}


class Conditions(NamedTuple):
    """Each key of the context with its values. A required key with none may have any value."""

    required: tuple[tuple[str, tuple[str, ...]], ...]
    excluded: tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(eq=False)
class Block:
    """Templates that share an intent, conditions, rules and lists."""

    intent: str
    sentences: list[Entry]
    rules: dict[str, Entry]
    lists: dict[str, Entry]
    conditions: Conditions
    keywords: set[str]
    fixed: dict[str, Entry]


@dataclass
class Document:
    language: str = "en"
    blocks: list[Block] = field(default_factory=list)
    rules: dict[str, Entry] = field(default_factory=dict)
    lists: dict[str, list[Entry]] = field(default_factory=dict)
    """Several files may add values to one list."""
    skip_words: list[str] = field(default_factory=list)
    unused_keys: set[str] = field(default_factory=set)


def read_document(files: Iterable[Path], encoding: str | None) -> Document:
    document = Document()
    for top in (entry for file in files for entry in read_entries(file, encoding)):
        document.language = top.get("language").text() or document.language
        document.rules |= top.get("expansion_rules").fields()
        for name, entry in top.get("lists").fields().items():
            document.lists.setdefault(name, []).append(entry)
        words = (" ".join(word.text().split()) for word in top.get("skip_words").items())
        document.skip_words += filter(None, words)
        document.unused_keys |= top.fields().keys() - _TOP_KEYS
        for intent, entry in top.get("intents").fields().items():
            if not intent.strip():
                raise entry.fault("this intent has no name. Give it one")
            for data in entry.need("data").items():
                document.blocks.append(_block(intent, data))
                document.unused_keys |= data.fields().keys() - _BLOCK_KEYS
    return document


def context_of(entry: Entry) -> dict[str, str]:
    """The context that a value, a device or a test brings."""
    values = {key: _unwrapped(value) for key, value in entry.fields().items()}
    return {key: value.text() for key, value in values.items() if value.value() is not None}


def _block(intent: str, data: Entry) -> Block:
    required = _condition(data.get("requires_context"))
    if domains := data.get("name_domains").items():
        required.setdefault("domain", tuple(domain.text() for domain in domains))
    excluded = _condition(data.get("excludes_context"))
    fixed = data.get("slots").fields()
    if data.has("inferred_domain"):
        fixed.setdefault("domain", data.get("inferred_domain"))
    return Block(
        intent,
        data.need("sentences").items(),
        data.get("expansion_rules").fields(),
        data.get("lists").fields(),
        Conditions(tuple(required.items()), tuple(excluded.items())),
        {word.text().casefold() for word in data.get("required_keywords").items()},
        fixed,
    )


def _condition(entry: Entry) -> dict[str, tuple[str, ...]]:
    return {
        key: tuple(value.text() for value in _unwrapped(wanted).one_or_more())
        for key, wanted in entry.fields().items()
    }


def _unwrapped(entry: Entry) -> Entry:
    """A context's value may be written `{value: x, slot: true}`."""
    return entry.get("value") if isinstance(entry.node, Fields) else entry
