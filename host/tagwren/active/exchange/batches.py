"""Sending batches and answers out in files, and taking answers back."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tagwren.active.exchange import label_studio, tables, workbook
from tagwren.active.exchange.entries import ASKED, Outgoing
from tagwren.active.exchange.importing import Importer, total_seconds
from tagwren.active.exchange.layout import write_layout
from tagwren.active.exchange.reading import read_entries, sid_of
from tagwren.active.exchange.replacing import batch_file
from tagwren.active.project.project import Project, open_project
from tagwren.active.project.records import Answer, Offer
from tagwren.active.project.rounds import Selector
from tagwren.active.project.time_spent import account_time
from tagwren.active.selection.scheme import Scheme
from tagwren.corpus.public import catalog
from tagwren.io import Output, Progress, StrPath, TagwrenError, silent

_log = logging.getLogger(__name__)

_WRITERS: dict[str, Callable[[Sequence[Outgoing], Scheme], str | bytes]] = {
    "columns": tables.format_columns,
    "conllu": tables.format_conllu,
    "label-studio": label_studio.format_tasks,
    "xlsx": workbook.format_workbook,
}
_OTHER_SPREADSHEETS = (".csv", ".xls", ".ods")


@dataclass(frozen=True)
class BatchSummary:
    sentences: int
    held_out: int
    tokens: int
    """Those asked."""
    format: str
    intents: int = 0
    """Those asked."""


@dataclass(frozen=True)
class Imported:
    added: int = 0
    corrected: int = 0
    skipped: int = 0
    unchanged: int = 0
    unanswered: int = 0


def _format_for(out: StrPath, format: str | None) -> str:
    if not format and Path(out).suffix.lower() in _OTHER_SPREADSHEETS:
        stem = Path(out).stem
        raise TagwrenError(f"For a spreadsheet, call it {stem}.xlsx, or {stem}.tsv for plain text.")
    by_suffix = {".conllu": "conllu", ".json": "label-studio", ".xlsx": "xlsx"}
    if (chosen := format or by_suffix.get(Path(out).suffix.lower(), "columns")) not in _WRITERS:
        raise TagwrenError(f"There is no format {format!r}. Use one of {', '.join(_WRITERS)}.")
    return chosen


def select_batch(
    path: StrPath,
    out: StrPath,
    *,
    size: int = 20,
    format: str | None = None,
    strategy: str | None = None,
    reclaim: bool = False,
    progress: Progress = silent,
) -> BatchSummary:
    """Writes the next batch to `out`, whose suffix gives the format unless `format` does.

    Its sentences are not chosen again while they are out, unless `reclaim` is set.
    A file at `out` is replaced only if the project holds all of its answers.
    """
    format, output = _format_for(out, format), Output.of(out)
    with open_project(path) as project:
        kind = batch_file(project, reclaim)
        output.check(kind)
        budget = project.settings.budget_seconds
        if budget and account_time(project.log()).seconds >= budget:
            _log.warning("The time budget is spent. `tagwren active status` says if more pays.")
        # Label Studio has no way to mark the tokens asked, so its user checks whole sentences.
        whole = format == "label-studio"
        selector, entries = Selector(strategy), list[Outgoing]()
        while not entries:
            taken_before = project.taken()
            offers = selector.choose(project, size, whole=whole, reclaim=reclaim, progress=progress)
            # Choosing is slow and holds no lock, so another command may have taken some since.
            with project.transaction():
                if (project.taken() - taken_before).isdisjoint(o.sentence.id for o in offers):
                    output.check(kind)
                    project.record_batch(offers, reclaiming=reclaim)
                    entries = [_outgoing(project, offer) for offer in offers]
                    text = _WRITERS[format](entries, project.scheme())
                    output.write(text, batch_file(project, reclaim=True))
                    project.record_import(output, {})
        _write_layout(output, format, project.scheme())
    held_out = sum(entry.sentence.held_out for entry in entries)
    tokens = sum(sum(entry.asked) for entry in entries)
    return BatchSummary(len(entries), held_out, tokens, format, len(entries) * project.has_intents)


def _outgoing(project: Project, offer: Offer) -> Outgoing:
    sentence, scheme, length = offer.sentence, project.scheme(), len(offer.tags)
    return Outgoing(
        sid_of(project, sentence),
        sentence,
        sentence.tokens,
        (None,) * length,
        scheme.labels(offer.tags),
        offer.asked if scheme.names else (False,) * length,
        intent=ASKED if scheme.intents else None,
        suggested_intent=scheme.intent(offer.intent),
    )


def _write_layout(output: Output, format: str, scheme: Scheme) -> None:
    if format == "label-studio" and (path := write_layout(output, scheme)):
        _log.info("Paste %s into Label Studio as the labelling interface.", path)


def export_answers(
    path: StrPath, out: StrPath, *, format: str | None = None, held_out: bool | None = None
) -> int:
    """Writes the labelled sentences, or with `held_out` one kind of them. Returns how many."""
    format, output = _format_for(out, format), Output.of(out)
    with open_project(path) as project:
        scheme, logs = project.scheme(), defaultdict[int, list[Answer]](list)
        for answer in project.log():
            logs[answer.sentence.id].append(answer)
        entries = [
            _exported(project, scheme, log)
            for log in logs.values()
            if log[-1].state == "labelled" and held_out in (None, log[-1].sentence.held_out)
        ]
        if not entries:
            raise TagwrenError(f"{path} has no such answers yet, so there is nothing to export.")
        output.write(_WRITERS[format](entries, scheme), batch_file(project, False))
    _write_layout(output, format, scheme)
    return len(entries)


def _exported(project: Project, scheme: Scheme, log: Sequence[Answer]) -> Outgoing:
    answer = log[-1]
    return Outgoing(
        sid_of(project, answer.sentence),
        answer.sentence,
        answer.tokens,
        scheme.labels(answer.persons_tags),
        scheme.labels(answer.models_tags),
        (False,) * len(answer.tokens),
        total_seconds(log),
        # The first answers of a version 1 project have always gone out with no revision.
        len(log) if project.version > 1 or len(log) > 1 else None,
        scheme.intent(answer.intent),
    )


def import_answers(
    path: StrPath,
    files: Sequence[StrPath],
    *,
    accept: bool = False,
    restore: bool = False,
    **reading: Any,
) -> Imported:
    """Takes in every answer in `files` or, if one is refused, none.

    With `accept`, the user confirms that each `?` left in a batch stands for its suggestion.
    With `restore`, even an old file's answers replace the corrections made since.
    `reading` holds `read_corpus`'s `word`, `label`, `format`, `encoding` and `skip_bad`.
    """
    with open_project(path) as project:
        # Before the transaction, since a pipe's writer may be waiting for the project.
        read = [(file, list(read_entries(project, file, **reading))) for file in files]
        importer = Importer(project, accept, restore)
        with project.transaction():
            for file, entries in read:
                resolved = catalog.resolve(file)
                importer.take(resolved if resolved.is_file() else None, entries)
    if places := list(importer.outdated.values()):
        _log.warning(
            f"Answers left out because they have been corrected since: {len(places):,}, the first "
            f"at {places[0]}. To go back to them, give --restore."
        )
    if places := list(importer.restored.values()):
        _log.info(
            f"Corrections back to an earlier answer: {len(places):,}, the first at {places[0]}."
        )
    return Imported(**importer.outcomes)
