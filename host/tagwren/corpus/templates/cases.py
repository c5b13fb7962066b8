"""Home Assistant's test files, which give each sentence's intent and values but not its spans."""

import logging
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hassil.intents import Intents
from hassil.recognize import RecognizeResult, recognize_ranked

from tagwren.corpus.sentence import Sentence, Value
from tagwren.corpus.templates import files
from tagwren.corpus.templates.document import context_of
from tagwren.corpus.templates.entry import Entry, Fault, Skipped, read_entries
from tagwren.corpus.templates.grammar import MAX_SAMPLE_CHARACTERS
from tagwren.corpus.templates.labelling import Mark, labelled
from tagwren.corpus.templates.project import Project
from tagwren.corpus.templates.recognising import recognisers
from tagwren.io import TagwrenError

_log = logging.getLogger(__name__)


class _Case(NamedTuple):
    place: str
    text: str
    intent: str
    slots: dict[str, list[Value]]
    """A test may allow a slot any of several values."""
    context: dict[str, str]


def read_cases(
    path: Path, project: Project, encoding: str | None, skipped: Skipped
) -> list[Sentence]:
    by_intent = recognisers(project)
    sentences, unmatched, disputed = [], [], []
    for case in _cases(path, encoding, skipped):
        readings = [_marks(case, result) for result in _results(case, by_intent.get(case.intent))]
        marks, disputes = min(readings, key=lambda x: x[1]) if readings else (_literal(case), 0)
        sentences.append(labelled(case.text, marks, case.intent))
        unmatched += [case.place] * (not readings)
        disputed += [case.place] * bool(disputes)
    if not sentences:
        raise TagwrenError(f"{path} holds no test sentences. Write them under `tests`.")
    _log.info(
        f"{path}: read {len(sentences):,} test sentences, and found their slots with "
        f"{project.path}. Slots that a template fixes or the context supplies are left out."
    )
    for places, problem in (
        (
            unmatched,
            "no template of the intent matches, so only values said as written have labels",
        ),
        (disputed, "the templates give other values than the test, and the test's are kept"),
    ):
        if places:
            _log.warning(
                f"{path}: in {len(places):,} of them {problem}; the first is at {places[0]}."
            )
    for dropped in (project.skipped, skipped):
        if dropped.faults:
            _log.warning(f"{path}: {dropped.summary()}")
    return sentences


def _cases(path: Path, encoding: str | None, skipped: Skipped) -> Iterator[_Case]:
    tops = (top for file in files.yaml_files(path) for top in read_entries(file, encoding))
    for test in (test for top in tops for test in top.get("tests").items()):
        try:
            yield from [
                _case(entry, test.need("intent")) for entry in test.need("sentences").items()
            ]
        except Fault as fault:
            skipped.add(fault)


def _case(entry: Entry, intent: Entry) -> _Case:
    text = " ".join(entry.text().split())
    if not 0 < len(text) <= MAX_SAMPLE_CHARACTERS:
        raise entry.fault(f"write a sentence of 1 to {MAX_SAMPLE_CHARACTERS:,} characters here")
    slots = {
        name: [value for one in allowed.one_or_more() if (value := one.value()) is not None]
        for name, allowed in intent.get("slots").fields().items()
    }
    context = context_of(intent.get("context"))
    return _Case(entry.place, text, intent.need("name").text(), slots, context)


def _results(case: _Case, intents: Intents | None) -> list[RecognizeResult]:
    """Best first, as Home Assistant ranks them."""
    if intents is None:
        return []
    return recognize_ranked(case.text, intents, intent_context=case.context, best_slot_name="name")


def _marks(case: _Case, result: RecognizeResult) -> tuple[list[Mark], int]:
    """The spoken slots with the test's values, and how many slots disagree with the test."""
    marks, disputes = [], 0
    for entity in result.entities_list:
        if entity.text_span is None:
            continue
        found = entity.value.strip() if isinstance(entity.value, str) else entity.value
        allowed = case.slots.get(entity.name, [])
        agreed = [value for value in allowed if _is_same(value, found)]
        disputes += not agreed
        marks.append(Mark(*entity.text_span, entity.name, [*agreed, *allowed, found][0]))
    fixed = (result.intent_metadata or {})["fixed"]
    for name in case.slots.keys() - {mark.slot for mark in marks}:
        if name in fixed:
            values = [one.value() for one in fixed[name].one_or_more()]
            disputes += bool(values) and not any(value in case.slots[name] for value in values)
        else:
            disputes += name not in result.context
    return sorted(marks, key=lambda mark: mark.start), disputes


def _is_same(given: Value, found: Value) -> bool:
    if isinstance(given, str) or isinstance(found, str):
        return given == found
    return math.isclose(given, found)


def _literal(case: _Case) -> list[Mark]:
    """Each value that stands in the sentence as the test writes it, with the longest first."""
    marks: list[Mark] = []
    values = [(name, value) for name, allowed in case.slots.items() for value in allowed]
    for name, value in sorted(values, key=lambda pair: -len(str(pair[1]))):
        for found in re.finditer(rf"(?<!\w){re.escape(str(value))}(?!\w)", case.text, re.I):
            start, end = found.span()
            if all(m.slot != name and (m.end <= start or end <= m.start) for m in marks):
                marks.append(Mark(start, end, name, value))
    return sorted(marks, key=lambda mark: mark.start)
