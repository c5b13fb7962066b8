"""What fills a `{list}`: a template's own values or range, a user's names, or the fixtures'."""

from collections.abc import Callable, Iterable
from pathlib import Path

from hassil.util import is_template

from tagwren.corpus.slots import Name
from tagwren.corpus.templates.document import Conditions, context_of
from tagwren.corpus.templates.entry import Entry, read_entries
from tagwren.corpus.templates.tree import Listed, Range, Source, Values, Wildcard
from tagwren.io.yamlfile import Text

FRACTIONS = {"halves": (5,), "tenths": tuple(range(1, 10))}
"""In tenths."""

Spell = Callable[[Entry], tuple[str, ...]]
_FIXTURES = {"name": "entities", "area": "areas", "floor": "floors"}


def own_list(entries: list[Entry], spell: Spell) -> Source:
    """`spell` gives the ways to say a value that is itself a template."""
    if any(entry.has("values") for entry in entries):
        items = [item for entry in entries for item in entry.get("values").items()]
        return Values([_listed(item, spell) for item in items])
    if entries[-1].has("range"):
        return _range(entries[-1].get("range"))
    if entries[-1].get("wildcard").is_true():
        return Wildcard()
    raise entries[-1].fault("this list has no kind. Give it `values`, `range` or `wildcard: true`")


def read_fixtures(path: Path, encoding: str | None) -> dict[str, list[Entry]]:
    """The made-up home that Home Assistant tests with, by the list that each part fills."""
    tops = read_entries(path, encoding)
    found = {
        name: [item for top in tops for item in top.get(key).items()]
        for name, key in _FIXTURES.items()
    }
    return {name: items for name, items in found.items() if items}


def fixture_values(items: Iterable[Entry], spell: Spell) -> list[Listed]:
    values = []
    for item in items:
        domain, dot, _ = item.get("id").text().partition(".")
        context = {"domain": domain} if dot else {}
        context |= context_of(item.get("attributes"))
        values.append(Listed(_forms(item.need("name"), spell), None, context, supplied=True))
    return values


def supplied_values(names: Iterable[Name]) -> list[Listed]:
    """A name with many synonyms is still one value, and is drawn no more often than another."""
    forms: dict[str, list[str]] = {}
    for spoken, value in names:
        forms.setdefault(str(value), []).append(spoken)
    return [Listed(tuple(said), value, {}, supplied=True) for value, said in forms.items()]


def names_of(values: Iterable[Listed]) -> list[Name]:
    return [Name(x, x if value.out is None else value.out) for value in values for x in value.forms]


def fitting(source: Values, conditions: Conditions) -> Values:
    """The values whose context suits a block. One with no context suits all.

    A required key that no value of this list has, such as the speaker's area, comes from elsewhere.
    """
    known = {key for value in source.values for key in value.context}
    required = [(key, wanted) for key, wanted in conditions.required if key in known]
    if not required and not any(key in known for key, _ in conditions.excluded):
        return source

    def fits(value: Listed) -> bool:
        context = value.context
        return not context or (
            all(
                key in context and (not any_of or context[key] in any_of)
                for key, any_of in required
            )
            and not any(context.get(key) in banned for key, banned in conditions.excluded)
        )

    return Values(list(filter(fits, source.values)))


def _listed(item: Entry, spell: Spell) -> Listed:
    if isinstance(item.node, Text):
        forms = _forms(item, spell)
        return Listed(forms, None if is_template(item.node) else item.value(), {})
    forms = _forms(item.need("in"), spell)
    return Listed(forms, item.get("out").value(), context_of(item.get("context")))


def _forms(entry: Entry, spell: Spell) -> tuple[str, ...]:
    text = " ".join(entry.text().split())
    forms = spell(entry) if is_template(text) else (text,)
    if not any(forms):
        raise entry.fault("this value has no words. Write them, or remove it")
    return forms


def _range(entry: Entry) -> Range:
    start, stop = entry.need("from").number(), entry.need("to").number()
    step = entry.get("step").number() if entry.has("step") else 1.0
    if not all(number.is_integer() for number in (start, stop, step)):
        raise entry.fault("a range counts in whole numbers. For decimals, add `fractions: tenths`")
    if start > stop or step < 1:
        raise entry.fault("this range is empty. Make `from` at most `to`, and `step` at least 1")
    fractions = entry.get("fractions")
    if fractions.value() is not None and fractions.text() not in FRACTIONS:
        raise fractions.fault("these fractions are unknown. Write halves or tenths")
    multiplier = entry.get("multiplier")
    if multiplier.value() is not None and abs(multiplier.number()) > 32767:
        raise multiplier.fault("a multiplier is at most 32,767. Multiply in your firmware instead")
    return Range(
        range(int(start), int(stop) + 1, int(step)),
        None if fractions.value() is None else fractions.text(),
        None if multiplier.value() is None else multiplier.number(),
    )
