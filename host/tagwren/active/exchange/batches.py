"""Sending batches and answers out in files, and taking answers back."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from tagwren.active.exchange import label_studio, tables
from tagwren.active.exchange.entries import Incoming, Outgoing
from tagwren.active.exchange.tables import ASKED
from tagwren.active.project import records
from tagwren.active.project.project import Project, latest_answers, open_project
from tagwren.active.project.records import Answer, Offer, PoolSentence
from tagwren.active.project.rounds import Selector
from tagwren.active.project.store import letters_of
from tagwren.active.project.time_spent import account_time
from tagwren.active.selection.scheme import UNLABELLED, Scheme
from tagwren.corpus import catalog
from tagwren.corpus.source import Source
from tagwren.io import OR_FORCE, FileKind, Output, Progress, StrPath, TagwrenError, silent, textfile
from tagwren.io.records import parse_record
from tagwren.text.spans import is_span_label, to_iob2

_log = logging.getLogger(__name__)

_WRITERS = {
    "columns": tables.format_columns,
    "conllu": tables.format_conllu,
    "label-studio": label_studio.format_tasks,
}
_SPREADSHEETS = (".csv", ".xls", ".xlsx", ".ods")
_SID = re.compile(r"tw([0-9a-f]{8})-([0-9]{1,12})")
_LABEL_STUDIO = re.compile(r'\s*(\[\s*(\{\s*"|\]\s*$)|\{(?=.*"data"\s*:\s*\{))', re.DOTALL)


@dataclass(frozen=True)
class BatchSummary:
    sentences: int
    held_out: int
    tokens: int
    """Those asked."""
    format: str


@dataclass(frozen=True)
class Imported:
    added: int = 0
    corrected: int = 0
    skipped: int = 0
    unchanged: int = 0
    unanswered: int = 0


def _format_for(out: StrPath, format: str | None) -> str:
    if not format and Path(out).suffix.lower() in _SPREADSHEETS:
        raise TagwrenError(f"The columns are separated by tabs: call it {Path(out).stem}.tsv.")
    by_suffix = {".conllu": "conllu", ".json": "label-studio"}
    if (chosen := format or by_suffix.get(Path(out).suffix.lower(), "columns")) not in _WRITERS:
        raise TagwrenError(f"There is no format {format!r}. Use one of {', '.join(_WRITERS)}.")
    return chosen


def _sid(project: Project, sentence: PoolSentence) -> str:
    return f"tw{project.pool_name}-{sentence.id}"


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
        kind = _batch_file(project, reclaim)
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
                    output.write(text, _batch_file(project, reclaim=True))
    held_out = sum(entry.held_out for entry in entries)
    return BatchSummary(len(entries), held_out, sum(sum(entry.asked) for entry in entries), format)


def _outgoing(project: Project, offer: Offer) -> Outgoing:
    sentence, suggestions = offer.sentence, project.scheme().labels(offer.tags)
    labels = (None,) * len(offer.tags)
    sid = _sid(project, sentence)
    return Outgoing(sid, sentence.tokens, labels, suggestions, offer.asked, sentence.held_out)


def _batch_file(project: Project, reclaim: bool) -> FileKind:
    """A file from this project may be replaced once the project holds all of its answers."""

    def is_replaceable(path: Path) -> bool:
        try:
            entries = list(_read_entries(project, path))
            sentences = [_locate(project, one.sid, one.tokens, one.place) for one in entries]
        except TagwrenError:
            return False
        if not entries or not all(_SID.fullmatch(entry.sid or "") for entry in entries):
            return False
        if not all(map(partial(_is_imported, project, project.schemes()), entries, sentences)):
            raise TagwrenError(
                f"{path} holds answers or labels that the project lacks. Run `tagwren active "
                f"import` on it first. {OR_FORCE}"
            )
        if not reclaim and project.waiting() & {sentence.id for sentence in sentences}:
            raise TagwrenError(
                f"{path} is a batch that is still out; `select --reclaim` drops those. {OR_FORCE}"
            )
        return True

    return FileKind(f"a batch or an export of {project.path}", is_replaceable)


def _is_imported(
    project: Project, schemes: Sequence[Scheme], entry: Incoming, sentence: PoolSentence
) -> bool:
    given = [None if label == ASKED else label for label in entry.labels]
    answers = project.log_of(sentence.id)
    if not any(given):
        return bool(answers) or not entry.skipped
    labels = to_iob2(given) if schemes[0].spans else given
    # A name in use today has today's meaning, even if it once had another.
    schemes = schemes[:1] if all(map(schemes[0].knows, labels)) else schemes
    held = (s.labels(a.persons_tags) for a in answers if a.tokens == entry.tokens for s in schemes)
    return any(all(a in (None, b) for a, b in zip(labels, row, strict=True)) for row in held)


def export_answers(
    path: StrPath, out: StrPath, *, format: str | None = None, held_out: bool | None = None
) -> int:
    """Writes the labelled sentences, or with `held_out` one kind of them. Returns how many."""
    format = _format_for(out, format)
    with open_project(path) as project:
        log, scheme = project.log(), project.scheme()
        spent: dict[int, float] = {}
        for answer in log:
            if answer.seconds is not None:
                spent[answer.sentence.id] = spent.get(answer.sentence.id, 0) + answer.seconds
        entries = [
            Outgoing(
                _sid(project, answer.sentence),
                answer.tokens,
                scheme.labels(answer.persons_tags),
                scheme.labels(answer.models_tags),
                (False,) * len(answer.tokens),
                answer.sentence.held_out,
                spent.get(answer.sentence.id),
            )
            for answer in latest_answers(log)
            if answer.state == "labelled" and held_out in (None, answer.sentence.held_out)
        ]
        if not entries:
            raise TagwrenError(f"{path} has no such answers yet, so there is nothing to export.")
        Output.of(out).write(_WRITERS[format](entries, scheme), _batch_file(project, False))
    return len(entries)


def import_answers(
    path: StrPath, files: Sequence[StrPath], *, accept: bool = False, **reading: Any
) -> Imported:
    """Takes in every answer in `files` or, if one is refused, none.

    With `accept`, the user confirms that each `?` left in a batch stands for its suggestion.
    `reading` holds `read_corpus`'s `word`, `label`, `format`, `encoding` and `skip_bad`.
    """
    outcomes: Counter[str] = Counter()
    with open_project(path) as project:
        # Before the transaction, since a pipe's writer may be waiting for the project.
        entries = [entry for file in files for entry in _read_entries(project, file, **reading)]
        with project.transaction():
            scheme = project.scheme()
            for entry in entries:
                outcome, answer = _classify(project, scheme, entry, accept)
                outcomes[outcome] += 1
                if answer:
                    project.record(answer)
    return Imported(**outcomes)


def _read_entries(project: Project, file: StrPath, **options: Any) -> Iterator[Incoming]:
    # A pipe can be read only once, so it is never tested for being Label Studio's JSON.
    if not options.get("format") and (path := catalog.resolve(file)).is_file():
        encoding = options.get("encoding")
        if _LABEL_STUDIO.match("".join(islice(textfile.iter_text(path, encoding=encoding), 16))):
            return _read_tasks(project, file, encoding)
    word, label = options.pop("word", None), options.pop("label", None)
    source = Source(file, asked=[word, label], labelled=True, **options)
    return tables.read_table(source, project.scheme(), word, label)


def _read_tasks(project: Project, file: StrPath, encoding: str | None) -> Iterator[Incoming]:
    def tokens_now(sid: str | None, words: Sequence[str], place: str) -> Sequence[str]:
        sentence = _locate(project, sid, words, place)
        versions = [sentence.tokens, *(answer.tokens for answer in project.log_of(sentence.id))]
        return max(reversed(versions), key=lambda tokens: " ".join(tokens).split() == list(words))

    name, text = textfile.display_name(file), textfile.read_text(file, encoding=encoding)
    tasks = parse_record(object, text, f"{name} is not valid JSON.")
    return label_studio.read_tasks(tasks, name, project.scheme(), tokens_now)


def _locate(project: Project, sid: str | None, tokens: Sequence[str], place: str) -> PoolSentence:
    """Finds a sentence by our id for it or, in a file from elsewhere, by its text."""
    if not (ours := _SID.fullmatch(sid or "")):
        sentence = project.find(tokens)
    elif ours[1] == project.pool_name:
        sentence = project.sentence(int(ours[2]))
    else:
        raise TagwrenError(f"{place}: {sid} is from another pool than {project.path}'s.")
    if sentence is None or letters_of(sentence.tokens) != letters_of(tokens):
        raise TagwrenError(
            f"{place}: the sentence that starts {' '.join(tokens[:6])!r} is not in "
            f"{project.path}'s pool. It is from another pool, or its text was changed."
        )
    return sentence


def _classify(
    project: Project, scheme: Scheme, entry: Incoming, accept: bool
) -> tuple[str, Answer | None]:
    """A field of `Imported`, and the entry's answer if the project lacks it."""
    sentence = _locate(project, entry.sid, entry.tokens, entry.place)
    offer = project.offer_for(sentence)
    if offer is None or entry.tokens != sentence.tokens:
        offer = Offer.blank(replace(sentence, tokens=entry.tokens))
    tags = _persons_tags(entry, scheme, offer if accept else None)
    if max(tags) == UNLABELLED and not entry.skipped:
        return "unanswered", None
    try:
        answer = _answer(sentence, scheme, entry, tags, offer)
    except TagwrenError as error:
        raise TagwrenError(f"{entry.place}: {error}") from error

    earlier = project.log_of(sentence.id)
    had_labels = bool(earlier) and earlier[-1].state == "labelled"
    same = [old for old in earlier if _content(old) == _content(answer)]
    # An old file, imported again, must not undo a correction made since.
    repeated = any(old.seconds == answer.seconds or old is earlier[-1] for old in same)
    if repeated or (entry.skipped and had_labels):
        return "unchanged", None
    return "skipped" if entry.skipped else "corrected" if had_labels else "added", answer


def _answer(
    sentence: PoolSentence, scheme: Scheme, entry: Incoming, tags: list[int], offer: Offer
) -> Answer:
    if entry.skipped:
        return records.no_labels(sentence, "skipped", entry.seconds)
    rows = zip(tags, offer.tags, offer.asked, strict=True)
    return records.labelled(
        sentence,
        scheme,
        tokens=entry.tokens,
        tags=[own if own != UNLABELLED or asked else model for own, model, asked in rows],
        by_person=[tag != UNLABELLED for tag in tags],
        suggested=offer.tags,
        seconds=entry.seconds,
        predicted_seconds=offer.predicted_seconds,
    )


def _content(answer: Answer) -> object:
    return answer.state, answer.tokens, answer.persons_tags


def _persons_tags(entry: Incoming, scheme: Scheme, accepted: Offer | None) -> list[int]:
    labels = list(entry.labels)
    for index, label in enumerate(labels):
        if label == ASKED:
            (suggestion,) = scheme.labels([accepted.tags[index]]) if accepted else (None,)
            labels[index] = suggestion or ("O" if accepted and scheme.spans else None)
        elif label and not _known(scheme, label):
            raise TagwrenError(
                f"{entry.places[index]}: {label!r} on {entry.tokens[index]!r} is not a label of "
                f"this project, whose tags are {', '.join(scheme.tags)}. Correct the file, or add "
                "the label with `tagwren active labels`."
            )
    return scheme.numbers(to_iob2(labels) if scheme.spans else labels)


def _known(scheme: Scheme, label: str) -> bool:
    """Span labels may come in any of the usual notations."""
    in_another_notation = scheme.spans and is_span_label(label) and label[2:] in scheme.names
    return scheme.knows(label) or in_another_notation
