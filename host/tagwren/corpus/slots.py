"""What a corpus or a user says of the slots, beside the sentences: names, and kinds of value."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from tagwren.corpus.sentence import Value
from tagwren.io import StrPath, TagwrenError, textfile
from tagwren.text.tokens import composed

VALUE_KINDS = ("text", "number", "duration", "time")
_NOT_A_TAB = re.compile(r"\D[,;]|\S {2,}\S")

_log = logging.getLogger(__name__)


class Name(NamedTuple):
    """One way to say a value: a name itself, or a synonym."""

    spoken: str
    value: Value


@dataclass
class Slots:
    """Each table but `lists` is keyed by a slot's type, as in its label `B-type`."""

    names: dict[str, list[Name]] = field(default_factory=dict)
    """A spoken form may stand twice with different values. Context then chooses between them."""
    kinds: dict[str, str] = field(default_factory=dict)
    """One of `VALUE_KINDS`, where it is declared."""
    lists: dict[str, set[str]] = field(default_factory=dict)
    """The slots that each open list fills. Such a list holds names that vary from user to user,
    such as rooms, and not a product's fixed words, such as on and off."""

    def add_list(self, name: str, names: Iterable[Name], slots: Iterable[str] = ()) -> None:
        """Adds an open list, which fills the slot of its own name unless `slots` are given."""
        self.lists.setdefault(name, set()).update(slots := list(slots) or [name])
        names = list(names)
        for slot in slots:
            self.add_names(slot, names)

    def add_names(self, slot: str, names: Iterable[Name]) -> None:
        self.names[slot] = list(dict.fromkeys([*self.names.get(slot, []), *names]))

    def update(self, other: "Slots") -> None:
        for slot, names in other.names.items():
            self.add_names(slot, names)
        for name, slots in other.lists.items():
            self.lists.setdefault(name, set()).update(slots)
        self.kinds |= other.kinds


def read_names(path: StrPath, encoding: str | None = None) -> list[Name]:
    """A list's file: a name on each line, and then any synonyms after tabs."""
    file = textfile.display_name(path)
    names, doubted, lines = [], [], dict[str, tuple[str, int]]()
    text = textfile.iter_text(path, encoding=encoding)
    for number, line in enumerate(textfile.split_lines(text, file), 1):
        forms = [composed(" ".join(cell.split())) for cell in line.split("\t") if cell.strip()]
        if len(forms) == 1 and _NOT_A_TAB.search(line):
            doubted.append(number)
        for form in forms:
            meaning, first = lines.setdefault(form.casefold(), (forms[0], number))
            if meaning.casefold() != forms[0].casefold():
                raise TagwrenError(
                    f"{file}, line {number}: {form!r} already stands for {meaning!r}, at line "
                    f"{first}. Keep it on one line."
                )
            names.append(Name(form, meaning))
    if not names:
        raise TagwrenError(f"{file} holds no names. Write one on each line.")
    if doubted:
        _log.warning(f"{file}, line {doubted[0]}: this is read as one name. Synonyms follow tabs.")
    return names
