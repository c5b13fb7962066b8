"""How templates map onto the runtime's slots, window rows and look-up groups, and back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tagwren.modelfile import header
from tagwren.modelfile.templates import (
    CAPITAL,
    CLASS,
    FIRST,
    FIRST_AFFIX,
    PREVIOUS_TAG,
    PROPERTIES,
    TAG,
    WORD,
    Atom,
    Template,
)

_MAX_CELLS = 255


@dataclass(frozen=True)
class Group:
    """Templates that differ only by a shift. `rows` gives the window row of each, by its index."""

    slots: tuple[int, ...]
    rows: dict[int, int]
    direct: bool

    @property
    def first_row(self) -> int:
        return min(self.rows.values(), default=0)

    @property
    def row_count(self) -> int:
        return max(self.rows.values(), default=0) - self.first_row + 1

    @property
    def needs_affixes(self) -> bool:
        return any(FIRST_AFFIX <= slot < len(PROPERTIES) for slot in self.slots)


@dataclass(frozen=True)
class Arrangement:
    groups: tuple[Group, ...]
    transitions: Group | None
    earlier: tuple[int, ...]
    reach: int

    @property
    def window_rows(self) -> int:
        return max([self.reach + 1, *(g.first_row + g.row_count for g in self.groups)])

    @property
    def all_groups(self) -> tuple[Group, ...]:
        return (*self.groups, self.transitions) if self.transitions else self.groups


def arrange(
    templates: dict[int, Template], tag_count: int, *, lexicon: bool, viterbi: bool
) -> Arrangement:
    """Groups `templates`, which are keyed by index. With a lexicon, group 0 is the word's."""
    transitions = None
    if viterbi:
        rows = {index: 0 for index, template in templates.items() if template == PREVIOUS_TAG}
        transitions = Group((TAG,), rows, direct=True)
        templates = {index: t for index, t in templates.items() if index not in rows}
    reach = max([0, *(atom.offset for template in templates.values() for atom in template)])

    earlier: list[int] = []
    shifts: dict[tuple[int, ...], dict[int, int]] = defaultdict(dict)
    if lexicon:
        shifts[WORD,] = {}
    for index, template in templates.items():
        # A token's tag is known only after the `reach` tokens that follow it have arrived.
        arrivals = [atom.offset + (reach + 1) * (atom.slot == TAG) for atom in template]
        slots = tuple(
            _delayed(atom.slot, max(arrivals) - arrival, earlier)
            for atom, arrival in zip(template, arrivals, strict=True)
        )
        shifts[slots][index] = reach - max(arrivals)

    max_rows = max(1, _MAX_CELLS // header.stride(tag_count))
    groups = [
        Group(slots, part, direct=slots in ((CAPITAL,), (FIRST,), (CLASS,), (TAG,)))
        for slots, rows in shifts.items()
        for part in _split(rows, max_rows)
    ]
    groups.sort(key=lambda group: group.needs_affixes)
    return Arrangement(tuple(groups), transitions, tuple(earlier), reach)


def _delayed(slot: int, steps: int, earlier: list[int]) -> int:
    for _ in range(steps):
        if slot not in earlier:
            earlier.append(slot)
        slot = len(PROPERTIES) + earlier.index(slot)
    return slot


def _split(rows: dict[int, int], max_rows: int) -> list[dict[int, int]]:
    parts: list[dict[int, int]] = [{}]
    for index, row in sorted(rows.items(), key=lambda item: item[1]):
        if parts[-1] and row - min(parts[-1].values()) >= max_rows:
            parts.append({})
        parts[-1][index] = row
    return parts


def templates_in(data: bytes) -> list[Template]:
    """The templates that the groups of a checked model file cover."""
    head = header.read_header(data)
    earlier = data[head.earlier_offset : head.names_offset]
    records = header.GROUP.iter_unpack(data[head.groups_offset : head.earlier_offset])
    return [
        tuple(
            _atom(slot, head.reach - row, earlier, head.reach)
            for slot in slots
            if slot != header.NO_ATOM
        )
        for slots, _, first_row, rows, _, _ in records
        for row in reversed(range(first_row, first_row + rows))
    ]


def _atom(slot: int, offset: int, earlier: Sequence[int], reach: int) -> Atom:
    while slot >= len(PROPERTIES):
        slot, offset = earlier[slot - len(PROPERTIES)], offset - 1
    return Atom(slot, offset - (reach + 1) * (slot == TAG))
