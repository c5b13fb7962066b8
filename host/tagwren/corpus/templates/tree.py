"""A template with its rules and lists filled in. Parts are shared, and never expanded in full."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple, TypeAlias

from tagwren.corpus.sentence import Value

MAX_FORMS = 200
"""How many ways to say one value of a list are kept."""

_USUAL_SLOT_CHARACTERS = 20


class Listed(NamedTuple):
    """One value of a list, as the ways to say it. With no `out`, each way is its own value."""

    forms: tuple[str, ...]
    out: Value | None
    context: Mapping[str, str]
    supplied: bool = False


@dataclass(frozen=True, eq=False)
class Values:
    values: list[Listed]

    @functools.cached_property
    def longest(self) -> int:
        return max(len(form) for value in self.values for form in value.forms)


@dataclass(frozen=True)
class Range:
    whole: range
    fractions: str | None = None
    multiplier: float | None = None


@dataclass(frozen=True)
class Wildcard:
    pass


Source: TypeAlias = Values | Range | Wildcard


@dataclass(frozen=True, eq=False)
class Slot:
    name: str | None
    """None for a capture, which is spoken but fills no slot."""
    source: Source


@dataclass(eq=False)
class Group:
    items: list["Node"]
    depth: int = field(init=False)
    longest: int = field(init=False)
    """The most characters that it can give, counting one for each empty part."""

    def __post_init__(self) -> None:
        self.depth = 1 + max((x.depth for x in self.items if isinstance(x, Group)), default=0)
        lengths = [longest(item) for item in self.items] or [1]
        self.longest = max(lengths) if isinstance(self, OneOf) else sum(lengths)


class InOrder(Group):
    pass


class AnyOrder(Group):
    pass


class OneOf(Group):
    pass


Node: TypeAlias = str | Slot | Group


def longest(node: Node) -> int:
    if isinstance(node, Group):
        return node.longest
    if isinstance(node, str):
        return max(len(node), 1)
    return node.source.longest if isinstance(node.source, Values) else _USUAL_SLOT_CHARACTERS


class Speller:
    """Lists the ways to say a part that has no slots, keeping a fixed sample of too many."""

    def __init__(self) -> None:
        self._known: dict[Node, list[str]] = {}
        self._random = Random(0)
        self.has_cut = False

    def forms(self, node: Node) -> tuple[str, ...]:
        tidy = (" ".join(form.split()) for form in self._spell(node))
        return tuple(dict.fromkeys(filter(None, tidy)))

    def _spell(self, node: Node) -> list[str]:
        if not isinstance(node, Group):
            return [str(node)]
        if node not in self._known:
            parts = [self._spell(item) for item in node.items]
            if isinstance(node, AnyOrder):
                parts = [self._joined(order) for order in self._orders(parts)]
            is_sequence = isinstance(node, InOrder)
            forms = self._joined(parts) if is_sequence else [*itertools.chain(*parts)]
            if len(forms) > MAX_FORMS:
                forms, self.has_cut = self._random.sample(forms, MAX_FORMS), True
            self._known[node] = forms
        return self._known[node]

    def _orders(self, parts: list[list[str]]) -> list[list[list[str]]]:
        if len(parts) <= 5:
            return [list(order) for order in itertools.permutations(parts)]
        return [self._random.sample(parts, len(parts)) for _ in range(MAX_FORMS + 1)]

    def _joined(self, parts: list[list[str]]) -> list[str]:
        forms = list(itertools.islice(map("".join, itertools.product(*parts)), MAX_FORMS + 1))
        if len(forms) <= MAX_FORMS:
            return forms
        return ["".join(map(self._random.choice, parts)) for _ in forms]
