"""The templates in the form that hassil's recogniser takes."""

from hassil import intents as hassil
from hassil.expression import Sentence

from tagwren.corpus.templates.document import Block
from tagwren.corpus.templates.entry import Entry, Fault
from tagwren.corpus.templates.grammar import Template
from tagwren.corpus.templates.project import Project
from tagwren.corpus.templates.tree import Range, Source, Values, Wildcard

_MAX_SPELLED = 20_000
"""hassil spells out and lists every number of a range, so a longer one is matched in digits."""


def recognisers(project: Project) -> dict[str, hassil.Intents]:
    """For each intent, its templates alone."""
    document = project.document
    sources = {use.source: _slot_list(use.source) for use in project.uses}
    # hassil keeps skip words in a wildcard only if it finds the wildcard among the shared lists.
    wildcards: dict[str, hassil.SlotList] = {
        use.list_name: sources[use.source]
        for use in project.uses
        if isinstance(use.source, Wildcard) and use.list_name in document.lists
    }
    rules = _rules(project, document.rules)
    blocks: dict[Block, list[Template]] = {}
    for template in project.templates:
        blocks.setdefault(template.block, []).append(template)
    intents: dict[str, hassil.Intent] = {}
    for block, templates in blocks.items():
        uses = [use for template in templates for use in template.uses]
        data = hassil.IntentData(
            [template.entry.text() for template in templates],
            requires_context={key: list(x) or None for key, x in block.conditions.required},
            excludes_context={key: list(x) for key, x in block.conditions.excluded},
            expansion_rules=_rules(project, block.rules),
            # Names supplied for a wildcard come after it, and it can match them itself.
            slot_lists={use.list_name: sources[use.source] for use in reversed(uses)},
            wildcard_list_names=set(wildcards),
            required_keywords=block.keywords or None,
            metadata={"fixed": block.fixed},
        )
        intents.setdefault(block.intent, hassil.Intent(block.intent)).data.append(data)
    return {
        name: hassil.Intents(document.language, {name: x}, wildcards, rules, document.skip_words)
        for name, x in intents.items()
    }


def _rules(project: Project, entries: dict[str, Entry]) -> dict[str, Sentence]:
    rules = {}
    for name, entry in entries.items():
        try:
            rules[name] = Sentence(project.grammar.parse(entry))
        except Fault:
            continue  # The templates that use it have been dropped.
    return rules


def _slot_list(source: Source) -> hassil.SlotList:
    if isinstance(source, Values):
        values = (
            (form, form if value.out is None else value.out, dict(value.context))
            for value in source.values
            for form in value.forms
        )
        return hassil.TextSlotList.from_tuples(values, allow_template=False)
    if not isinstance(source, Range):
        return hassil.WildcardSlotList(None)
    whole, fractions = source.whole, source.fractions
    if len(whole) > _MAX_SPELLED:
        return hassil.RangeSlotList(
            None, whole.start, whole[-1], multiplier=source.multiplier, words=False
        )
    return hassil.RangeSlotList(
        None,
        whole.start,
        whole[-1],
        whole.step,
        fraction_type=hassil.RangeFractionType(fractions) if fractions else None,
        multiplier=source.multiplier,
    )
