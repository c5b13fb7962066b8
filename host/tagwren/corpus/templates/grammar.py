"""Resolving each template's rules and lists, and refusing those that cannot be sampled."""

import difflib
import functools
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from hassil import expression as parsed

from tagwren.corpus.slots import Name
from tagwren.corpus.templates import lists, syntax
from tagwren.corpus.templates.document import Block, Document
from tagwren.corpus.templates.entry import Entry, Fault, MissingList
from tagwren.corpus.templates.tree import (
    AnyOrder,
    Group,
    InOrder,
    Node,
    OneOf,
    Range,
    Slot,
    Source,
    Speller,
    Values,
    longest,
)

MAX_DEPTH = 100
MAX_SAMPLE_CHARACTERS = 1000

_TOO_DEEP = f"rules and brackets are nested over {MAX_DEPTH} deep here. Flatten them"


class Template(NamedTuple):
    entry: Entry
    block: Block
    tree: Node
    uses: dict["Use", None]
    """An ordered set."""


class Use(NamedTuple):
    """A list that fills a slot, with all its values, whatever their context."""

    list_name: str
    slot: str | None
    source: Source


class _Place(NamedTuple):
    entry: Entry
    block: Block
    rules: tuple[str, ...]
    """Those being expanded, from the outermost."""
    uses: dict[Use, None] | None
    """Gathers the lists met. None inside a list's value, where there may be none."""


class Grammar:
    def __init__(
        self,
        document: Document,
        supplied: Mapping[str, list[Name]],
        fixtures: Mapping[str, list[Entry]],
    ) -> None:
        self.document, self._supplied, self._fixtures = document, supplied, fixtures
        self.speller = Speller()
        self.parse = functools.cache(syntax.parse)
        self._fitting = functools.cache(lists.fitting)
        self._rules: dict[tuple[Block, str, bool], tuple[Node | None, dict[Use, None]]] = {}
        # A block's own rules can change how these lists' values are said.
        self._lists_with_rules = {
            name
            for name, entries in document.lists.items()
            if any("<" in str(entry.node) for entry in entries)
        }
        self._lists: dict[tuple[Block | None, str], list[Source]] = {}

    def template(self, entry: Entry, block: Block) -> Template | None:
        """None if it needs a value of a list, and the block's conditions leave none."""
        uses: dict[Use, None] = {}
        try:
            tree = self._tree(_Place(entry, block, (), uses), 0)
        except Fault as fault:
            if not str(fault).startswith(f"{entry.place}:"):
                fault.args = (f"{fault} The template at {entry.place} uses it.",)
            raise
        return None if tree is None else Template(entry, block, tree, uses)

    @property
    def lists_named(self) -> set[str]:
        return {name for _, name in self._lists}

    def _tree(self, place: _Place, depth: int) -> Node | None:
        tree = self._node(self.parse(place.entry), place, depth)
        if isinstance(tree, Group) and tree.depth > MAX_DEPTH:
            raise place.entry.fault(_TOO_DEEP)
        if tree is not None and longest(tree) > MAX_SAMPLE_CHARACTERS:
            raise place.entry.fault(
                f"this can give a sentence of over {MAX_SAMPLE_CHARACTERS:,} characters. Shorten "
                "it, or the longest names in its lists"
            )
        return tree

    def _node(self, part: parsed.Expression, place: _Place, depth: int) -> Node | None:
        if depth > MAX_DEPTH:
            raise place.entry.fault(_TOO_DEEP)
        if isinstance(part, parsed.TextChunk):
            return part.text
        if isinstance(part, parsed.RuleReference):
            return self._rule(part.rule_name, place, depth)
        if isinstance(part, parsed.ListReference):
            return self._slot(part, place)
        assert isinstance(part, parsed.Group)
        nodes = [self._node(item, place, depth + 1) for item in part.items]
        items = [node for node in nodes if node is not None]
        if isinstance(part, parsed.Alternative):
            return OneOf(items) if items else None
        if len(items) < len(nodes):
            return None
        if isinstance(part, parsed.Permutation):
            return AnyOrder(items)
        return items[0] if len(items) == 1 else InOrder(items)

    def _rule(self, name: str, place: _Place, depth: int) -> Node | None:
        if name in place.rules:
            loop = " > ".join((*place.rules[place.rules.index(name) :], name))
            raise place.entry.fault(f"the rule <{name}> is recursive ({loop}). Break the loop")
        key = place.block, name, place.uses is None
        if key not in self._rules:
            if not (entry := place.block.rules.get(name) or self.document.rules.get(name)):
                hint = _hint(name, [*place.block.rules, *self.document.rules], "<>")
                raise place.entry.fault(
                    f"there is no rule <{name}>{hint}. Add it under `expansion_rules`"
                )
            uses: dict[Use, None] = {}
            gathered = None if place.uses is None else uses
            inner = _Place(entry, place.block, (*place.rules, name), gathered)
            self._rules[key] = self._tree(inner, depth + 1), uses
        tree, uses = self._rules[key]
        if place.uses is not None:
            place.uses.update(uses)
        return tree

    def _slot(self, part: parsed.ListReference, place: _Place) -> Node | None:
        if place.uses is None:
            raise place.entry.fault("a list's value holds another list. Make it a rule instead")
        if part.slot_name.split() != [part.slot_name]:
            raise place.entry.fault(
                f"the slot's name {part.slot_name!r} is not one word. Write it like {{list:slot}}"
            )
        slots: list[Node] = []
        for source in self._sources(part, place):
            # hassil makes captures only of lists of values.
            name = None if part.is_capture and isinstance(source, Values) else part.slot_name
            place.uses[Use(part.list_name, name, source)] = None
            if isinstance(source, Values):
                source = self._fitting(source, place.block.conditions)
            if not isinstance(source, Values) or source.values:
                slots.append(Slot(name, source))
        return OneOf(slots) if len(slots) > 1 else next(iter(slots), None)

    def _sources(self, part: parsed.ListReference, place: _Place) -> list[Source]:
        name, block = part.list_name, place.block
        is_local = name in block.lists or (block.rules and name in self._lists_with_rules)
        key = block if is_local else None, name
        if key not in self._lists:
            self._lists[key] = self._read_list(name, block)
        if sources := self._lists[key]:
            return sources
        if inline := part.get_inline_range():
            start, stop, step = inline
            if start > stop or not step or stop >= 10**15:
                raise place.entry.fault(f"{name} is not a range. Write it like 0..100 or 0..100,5")
            return [Range(range(start, stop + 1, step))]
        if name.startswith("-") and ".." in name:
            raise place.entry.fault("a range below zero goes under `lists`, with `from` and `to`")
        hint = _hint(name, [*block.lists, *self.document.lists, *self._supplied], "{}")
        problem = f"there is no list {{{name}}}, or it is empty{hint}"
        raise MissingList(place.entry.place, problem, name)

    def _read_list(self, name: str, block: Block) -> list[Source]:
        def spell(entry: Entry) -> tuple[str, ...]:
            return self.speller.forms(self._tree(_Place(entry, block, (), None), 0) or "")

        entries = [block.lists[name]] if name in block.lists else self.document.lists.get(name)
        own = lists.own_list(entries, spell) if entries else Values([])
        values = lists.supplied_values(self._supplied.get(name, []))
        if not isinstance(own, Values):
            return [own, Values(values)] if values else [own]
        values += own.values + lists.fixture_values(self._fixtures.get(name, []), spell)
        return [Values(values)] if values else []


def _hint(name: str, known: Iterable[str], brackets: str) -> str:
    close = difflib.get_close_matches(name, set(known) - {name}, 1, 0.75)
    return f" (there is {brackets[0]}{close[0]}{brackets[1]})" if close else ""
