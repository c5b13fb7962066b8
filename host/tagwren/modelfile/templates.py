"""Feature templates, such as `suffix3` or `word[-1]+word`, and their written form."""

import re
from typing import NamedTuple

from tagwren.io import TagwrenError

# In the order of the runtime's slots.
PROPERTIES = (
    *("word", "shape", "capital", "first", "class", "tag"),
    *(f"prefix{length}" for length in range(1, 5)),
    *(f"suffix{length}" for length in range(1, 6)),
)
CASCADE_PROPERTIES = (*PROPERTIES, "prefix5", "guess", "opener")
WORD, SHAPE, CAPITAL, FIRST, CLASS, TAG, FIRST_AFFIX = range(7)
ABSENT, BOUNDARY, NUMBER = range(3)
MAX_OFFSET = 4
MAX_ATOMS = 3
MAX_TEMPLATES = 48

_ATOM = re.compile(r"([a-z]+[0-9]?)(?:\[([-+]?[0-9]{1,4})\])?")


class Atom(NamedTuple):
    """One property of the token `offset` places from the one being tagged."""

    slot: int
    offset: int

    def __str__(self) -> str:
        return CASCADE_PROPERTIES[self.slot] + (f"[{self.offset:+d}]" if self.offset else "")


Template = tuple[Atom, ...]
PREVIOUS_TAG: Template = (Atom(TAG, -1),)


def reads(template: Template, slot: int) -> bool:
    return any(atom.slot == slot for atom in template)


def spell(template: Template) -> str:
    return "+".join(map(str, template))


def parse_templates(text: str, properties: tuple[str, ...] = PROPERTIES) -> tuple[Template, ...]:
    """Templates separated by commas, spaces or lines. `#` starts a comment."""
    text = re.sub(r"#.*", "", text).lower()
    text = re.sub(r"\[[^\]]{0,20}\]", lambda offset: "".join(offset[0].split()), text)
    text = "+".join(part.strip() for part in text.split("+"))
    written = re.findall(r"[^\s,;]+", text)
    templates = tuple(dict.fromkeys(_parse_template(one, properties) for one in written))
    if not 0 < len(templates) <= MAX_TEMPLATES:
        raise TagwrenError(f"Give 1 to {MAX_TEMPLATES} templates, not {len(templates)}.")
    return templates


def _parse_template(text: str, properties: tuple[str, ...]) -> Template:
    atoms = set()
    for part in re.split(r"(?<!\[)\+", text):
        match = _ATOM.fullmatch(part)
        if not match or match[1] not in properties:
            raise TagwrenError(
                f"{text[:60]!r} is not a template. Write them like word[-1] or shape+first, "
                f"from: {', '.join(properties)}."
            )
        atom = Atom(properties.index(match[1]), int(match[2] or 0))
        if abs(atom.offset) > MAX_OFFSET:
            raise TagwrenError(f"In the template {text}, offsets go up to ±{MAX_OFFSET}.")
        if atom.slot == TAG and atom.offset >= 0:
            raise TagwrenError(f"In the template {text}, only earlier tags are known: tag[-1].")
        atoms.add(atom)
    if len(atoms) > MAX_ATOMS:
        raise TagwrenError(f"The template {text} joins more than {MAX_ATOMS} properties.")
    return tuple(sorted(atoms))
