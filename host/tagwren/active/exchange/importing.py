"""Turning a file's sentences into answers, and telling a correction from an old file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from tagwren.active.exchange.entries import ASKED, Incoming
from tagwren.active.exchange.reading import locate, tokens_of
from tagwren.active.project import records
from tagwren.active.project.project import Project
from tagwren.active.project.records import Answer, Offer, PoolSentence
from tagwren.active.selection.scheme import OUTSIDE, UNLABELLED, Scheme
from tagwren.io import StrPath, TagwrenError
from tagwren.text.spans import is_span_label, to_iob2


@dataclass
class Importer:
    """Records the answers of one command's files, in the caller's transaction."""

    project: Project
    accept: bool
    restore: bool
    outcomes: Counter[str] = field(default_factory=Counter)
    outdated: dict[int, str] = field(default_factory=dict)
    """By sentence, the place of an old answer that was left out."""
    restored: dict[int, str] = field(default_factory=dict)
    """The same for those that went back to an earlier answer."""

    def take(self, file: StrPath | None, entries: Sequence[Incoming]) -> None:
        """`file` is None for a pipe, which has no past."""
        project, scheme = self.project, self.project.scheme()
        given = [(one, _answer_in(project, scheme, one, self.accept)) for one in entries]
        self.outcomes["unanswered"] += sum(answer is None for _, answer in given)
        last = {answer.sentence.id: answer for _, answer in given if answer}
        before = project.imported_from(file) if file else {}
        held = dict(before)
        for entry, answer in given:
            if answer:
                number = answer.sentence.id
                outcome, revision = self._take(entry, answer, before, answer is last[number])
                self.outcomes[outcome] += 1
                held |= {number: revision} if revision else {}
        if file:
            project.record_import(file, held)

    def _take(
        self, entry: Incoming, answer: Answer, before: dict[int, int], is_last: bool
    ) -> tuple[str, int | None]:
        """A field of `Imported`, and the revision that the entry stands for."""
        number = answer.sentence.id
        log = self.project.log_of(number)
        same = [n for n, old in enumerate(log, 1) if _content(old) == _content(answer)]
        had_labels = bool(log) and log[-1].state == "labelled"
        self.outdated.pop(number, None)
        if len(log) in same:
            return "unchanged", len(log)
        if (entry.skipped and had_labels) or (same and not is_last):
            return "unchanged", None
        base = base_revision(entry, before.get(number), log) or _timed_as(answer, same, log)
        if base in same and not self.restore:
            self.outdated[number] = entry.place
            return "unchanged", base
        if same and had_labels:
            self.restored[number] = entry.place
        if entry.revision and entry.seconds == total_seconds(log[: entry.revision]):
            answer = replace(answer, seconds=None)  # An export's time is already counted.
        self.project.record(answer)
        return "skipped" if entry.skipped else "corrected" if had_labels else "added", len(log) + 1


def base_revision(entry: Incoming, imported: int | None, log: Sequence[Answer]) -> int | None:
    """The answer that the entry held when its file was last written or imported, if known."""
    known = (n for n in (entry.revision, imported) if n and 0 < n <= len(log))
    return max(known, default=None)


def _timed_as(answer: Answer, same: Sequence[int], log: Sequence[Answer]) -> int | None:
    """In a file that is new to the project, an answer's time shows that it is a copy.

    If the latest answer has that time too, it was an edit of the same copy, and so may this be.
    """
    if answer.seconds is None or not log or answer.seconds == log[-1].seconds:
        return None
    times = {n: (log[n - 1].seconds, total_seconds(log[:n])) for n in same}
    return next((n for n in same if answer.seconds in times[n]), None)


def total_seconds(log: Sequence[Answer]) -> float | None:
    times = [answer.seconds for answer in log if answer.seconds is not None]
    return sum(times) if times else None


def _answer_in(project: Project, scheme: Scheme, entry: Incoming, accept: bool) -> Answer | None:
    sentence = locate(project, entry.sid, entry.tokens, entry.place)
    entry = replace(entry, tokens=tokens_of(entry, sentence))
    offer = project.offer_for(sentence)
    if offer is None or entry.tokens != sentence.tokens:
        offer = Offer.blank(replace(sentence, tokens=entry.tokens))
    tags = _persons_tags(entry, scheme, offer if accept else None)
    intent = _persons_intent(entry, scheme, offer if accept else None)
    if not scheme.names:  # With intents alone, no token is asked.
        tags = [UNLABELLED if intent is None else OUTSIDE] * len(tags)
    if max(tags) == UNLABELLED and intent is None and not entry.skipped:
        return None
    try:
        return _answer(sentence, scheme, entry, tags, intent, offer)
    except TagwrenError as error:
        raise TagwrenError(f"{entry.place}: {error}") from error


def _answer(
    sentence: PoolSentence,
    scheme: Scheme,
    entry: Incoming,
    tags: list[int],
    intent: int | None,
    offer: Offer,
) -> Answer:
    if entry.skipped:
        return records.no_labels(sentence, "skipped", entry.seconds)
    if intent is not None and max(tags) == UNLABELLED:
        raise TagwrenError(
            "The sentence has its intent, but no token has a label. Put one in place of each ?, "
            "or give --accept."
        )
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
        intent=intent,
        suggested_intent=offer.intent,
    )


def _content(answer: Answer) -> object:
    return answer.state, answer.tokens, answer.persons_tags, answer.intent


def _persons_intent(entry: Incoming, scheme: Scheme, accepted: Offer | None) -> int | None:
    if not scheme.intents or entry.intent is None:
        return None
    if entry.intent == ASKED:
        return accepted.intent if accepted else None
    if entry.intent not in scheme.intents:
        near = get_close_matches(entry.intent, scheme.intents, 1)
        raise TagwrenError(
            f"{entry.place}: {entry.intent!r} is not an intent of this project"
            f"{f', though {near[0]} is' if near else ''}. Correct the file, or add it with "
            "`tagwren active labels --add-intent`."
        )
    return scheme.intents.index(entry.intent)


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
