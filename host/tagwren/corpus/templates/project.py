"""A set of template files, read with the names that fill their lists."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from tagwren.corpus.slots import Slots, read_names
from tagwren.corpus.templates import files, lists
from tagwren.corpus.templates.document import read_document
from tagwren.corpus.templates.entry import Entry, Fault, Skipped
from tagwren.corpus.templates.grammar import Grammar, Template, Use
from tagwren.corpus.templates.tree import MAX_FORMS, Range, Values, Wildcard
from tagwren.io import StrPath, TagwrenError

_log = logging.getLogger(__name__)


class Project:
    """A supplied list takes the place of the fixtures' list, unless it is read `for_tests`."""

    def __init__(
        self,
        path: Path,
        supplied: Mapping[str, StrPath],
        encoding: str | None,
        skip_bad: bool,
        for_tests: Path | None = None,
    ) -> None:
        self.path, self._supplied = path, supplied
        self.document = read_document(files.template_files(path), encoding)
        self._fixtures_file = file = files.fixtures_file(for_tests or path)
        fixtures = lists.read_fixtures(file, encoding) if file else {}
        self._fixtures = {k: v for k, v in fixtures.items() if for_tests or k not in supplied}
        names = {name: read_names(file, encoding) for name, file in supplied.items()}
        self.grammar = Grammar(self.document, names, self._fixtures)
        self.skipped = Skipped(skip_bad, "template")
        self.templates: list[Template] = []
        self._unfit: list[Entry] = []
        self._resolve()
        if not skip_bad:
            self._check_rules()
        if not self.templates:
            raise self.nothing_left()

    def _resolve(self) -> None:
        for block in self.document.blocks:
            for entry in block.sentences:
                try:
                    template = self.grammar.template(entry, block)
                except Fault as fault:
                    self.skipped.add(fault)
                    continue
                if template:
                    self.templates.append(template)
                else:
                    self._unfit.append(entry)

    def _check_rules(self) -> None:
        """hassil refuses an unbalanced rule even if no template uses it."""
        for rules in (self.document.rules, *(block.rules for block in self.document.blocks)):
            for entry in rules.values():
                self.grammar.parse(entry)

    def nothing_left(self) -> TagwrenError:
        if self.skipped.faults:
            return TagwrenError(f"{self.path} has no template left: {self.skipped.summary()}")
        if self._unfit:
            return self._unfit[0].fault("no name suits this template's context. Add one that does")
        return TagwrenError(f"{self.path} holds no templates. Write them under `intents`.")

    @property
    def uses(self) -> list[Use]:
        return list(dict.fromkeys(use for template in self.templates for use in template.uses))

    def slots(self) -> Slots:
        slots = Slots()
        sources: dict[str, set[type]] = {}
        for list_name, slot, source in self.uses:
            if slot is None:
                continue
            sources.setdefault(slot, set()).add(type(source))
            if isinstance(source, Values):
                if supplied := lists.names_of(x for x in source.values if x.supplied):
                    slots.add_list(list_name, supplied, [slot])
                slots.add_names(slot, lists.names_of(x for x in source.values if not x.supplied))
        for slot, kinds in sources.items():
            if Range in kinds or kinds == {Wildcard}:
                slots.kinds[slot] = "number" if Range in kinds else "text"
        return slots

    def report(self) -> None:
        """Says where names came from, and what was left out."""
        named = self.grammar.lists_named
        if taken := [f"{{{name}}}" for name in self._fixtures if name in named]:
            _log.info(f"{self.path}: took {_listing(taken)} from {self._fixtures_file}.")
        for name in self._supplied:
            if name not in named:
                _log.warning(
                    f"{self.path}: no template uses {{{name}}}, so --list {name} fills none. "
                    f"Check its spelling; the templates' lists are {_listing(named) or 'none'}."
                )
        if self.skipped.faults:
            _log.warning(f"{self.path}: {self.skipped.summary()}")
        if self._unfit:
            _log.warning(
                f"{self.path}: left out {len(self._unfit):,} of the templates, as no name suits "
                f"their context; the first is at {self._unfit[0].place}. Add names with --list."
            )
        fixed = {slot for template in self.templates for slot in template.block.fixed}
        captures = {use.list_name for use in self.uses if use.slot is None}
        keys = self.document.unused_keys
        left_out = [
            fixed and f"the slots that a block fixes, which are not spoken ({_listing(fixed)})",
            captures and f"captures, which get no label ({_listing(captures)})",
            self.grammar.speller.has_cut and f"all but {MAX_FORMS} ways to say any one value",
            keys and f"the keys {_listing(keys)}",
        ]
        if said := [part for part in left_out if isinstance(part, str)]:
            _log.info(f"{self.path}: left out {'; '.join(said)}.")


def _listing(names: Iterable[str]) -> str:
    ordered = sorted(names)
    return ", ".join(ordered[:12]) + f" and {len(ordered) - 12} more" * (len(ordered) > 12)
