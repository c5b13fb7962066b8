"""The page's requests: JSON in, JSON out. Tags travel as numbers, so renaming breaks nothing."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tagwren.active.project import records
from tagwren.active.project.project import Project, latest_answers
from tagwren.active.project.records import Answer, Offer, PoolSentence, State
from tagwren.active.project.rounds import NothingToSelectError
from tagwren.active.project.store import letters_hash
from tagwren.active.web.offers import OfferQueue
from tagwren.active.web.totals import Totals
from tagwren.io import TagwrenError

Json = Mapping[str, Any]

_HISTORY_ROWS = 100


@dataclass(frozen=True)
class Shared:
    """What the server keeps between requests."""

    offers: OfferQueue
    totals: Totals


@dataclass(frozen=True)
class _NextRequest:
    tab: str


@dataclass(frozen=True)
class _AnswerRequest:
    sentence: int
    letters: str
    revision: int
    state: State
    seconds: float | None = None
    tokens: tuple[str, ...] = ()
    tags: tuple[int, ...] = ()
    by_person: tuple[bool, ...] = ()
    suggested: tuple[int, ...] = ()
    predicted_seconds: float | None = None
    intent: int | None = None
    suggested_intent: int | None = None


@dataclass(frozen=True)
class _HistoryRequest:
    search: str
    state: State | None = None


@dataclass(frozen=True)
class _LabelRequest:
    name: str
    replacing: str | None = None
    intent: bool = False


def _sentence_json(sentence: PoolSentence, revision: int) -> Json:
    return {
        "sentence": sentence.id,
        "letters": str(letters_hash(sentence.tokens)),
        "held_out": sentence.held_out,
        "revision": revision,
    }


def _offer_json(offer: Offer, revision: int) -> Json:
    return {
        **_sentence_json(offer.sentence, revision),
        "state": "withdrawn",
        "tokens": offer.sentence.tokens,
        "tags": offer.tags,
        "confidence": offer.confidence,
        "by_person": offer.asked,
        "predicted_seconds": offer.predicted_seconds,
        "intent": offer.intent,
        "intent_confidence": offer.intent_confidence,
        "likeliest_intents": offer.intents,
    }


def _answer_json(answer: Answer, revision: int) -> Json:
    return {
        **_sentence_json(answer.sentence, revision),
        "state": answer.state,
        "tokens": answer.tokens,
        "tags": answer.tags,
        "by_person": answer.by_person,
        "intent": answer.intent,
    }


def _labels(project: Project) -> Json:
    return project.scheme().as_json()


def _progress(shared: Shared, project: Project, request: Json) -> Json:
    labelled, seconds = shared.totals.of(project)
    return {
        **_labels(project),
        "name": project.path.name,
        "labelled": labelled,
        "seconds": seconds,
        "budget_seconds": project.settings.budget_seconds,
    }


def _next(shared: Shared, project: Project, request: _NextRequest) -> Json:
    try:
        offer = shared.offers.next_offer(project, request.tab)
    except NothingToSelectError as error:
        return {**_labels(project), "item": None, "reason": str(error)}
    # An answer may have come since the offer was made. It must not count in the revision.
    earlier = project.log_of(offer.sentence.id)
    while earlier and earlier[-1].state != "withdrawn":
        earlier.pop()
    return {**_labels(project), "item": _offer_json(offer, len(earlier))}


def _answer(shared: Shared, project: Project, request: _AnswerRequest) -> Json:
    sentence = project.sentence(request.sentence)
    if sentence is None or request.letters != str(letters_hash(sentence.tokens)):
        raise TagwrenError("That sentence is from another project. Reload the page.")
    if request.state == "labelled":
        answer = records.labelled(
            sentence,
            project.scheme(),
            tokens=request.tokens,
            tags=request.tags,
            by_person=request.by_person,
            suggested=request.suggested,
            seconds=request.seconds,
            predicted_seconds=request.predicted_seconds,
            intent=request.intent,
            suggested_intent=request.suggested_intent,
        )
    else:
        answer = records.no_labels(sentence, request.state, request.seconds)
    return {"revision": shared.offers.record(project, answer, request.revision)}


def _history(shared: Shared, project: Project, request: _HistoryRequest) -> Json:
    """The latest answers whose text holds the search, or with a label or intent of that name."""
    search, scheme, log = request.search.casefold(), project.scheme(), project.log()
    revisions = Counter(answer.sentence.id for answer in log)

    def names(tag: str) -> set[str]:
        return {tag, tag[2:]} - {"o", ""} if scheme.spans else {tag}

    named = {n for n, tag in enumerate(scheme.tags) if search.strip() in names(tag.casefold())}
    intents = {n for n, name in enumerate(scheme.intents) if search.strip() == name.casefold()}

    def matches(answer: Answer) -> bool:
        in_text = search in " ".join(answer.tokens).casefold()
        by_name = bool(named & {*answer.tags}) or answer.intent in intents
        return request.state in (None, answer.state) and (in_text or by_name)

    found = [answer for answer in reversed(latest_answers(log)) if matches(answer)]
    items = [_answer_json(a, revisions[a.sentence.id]) for a in found[:_HISTORY_ROWS]]
    return {**_labels(project), "items": items, "found": len(found)}


def _label(shared: Shared, project: Project, request: _LabelRequest) -> Json:
    add = [request.name] if request.replacing is None else []
    rename = [] if request.replacing is None else [(request.replacing, request.name)]
    if request.intent:
        project.change_labels(add_intent=add, rename_intent=rename)
    else:
        project.change_labels(add=add, rename=rename)
    return _labels(project)


ROUTES: dict[str, tuple[Callable[[Shared, Project, Any], Json], type]] = {
    "/api/next": (_next, _NextRequest),
    "/api/answer": (_answer, _AnswerRequest),
    "/api/history": (_history, _HistoryRequest),
    "/api/label": (_label, _LabelRequest),
    "/api/progress": (_progress, dict),
}
