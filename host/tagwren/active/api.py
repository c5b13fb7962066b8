"""The page's requests: JSON in, JSON out. Tags travel as numbers, so renaming breaks nothing."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from tagwren.active import records
from tagwren.active.desk import Desk
from tagwren.active.ledger import keep_ledger
from tagwren.active.project import Project, standing
from tagwren.active.records import Answer, Offer, PoolSentence
from tagwren.active.rounds import NothingToSelectError
from tagwren.active.store import letters_hash
from tagwren.errors import TagwrenError

Json = Mapping[str, Any]

_HISTORY_ROWS = 100


def _field(request: Json, name: str, *kinds: type) -> Any:
    if type(request.get(name)) not in kinds:
        raise TagwrenError(f"The request's {name} is missing or of the wrong kind.")
    return request.get(name)


def _list(request: Json, name: str, kind: type) -> list[Any]:
    values = _field(request, name, list)
    if any(type(value) is not kind for value in values):
        raise TagwrenError(f"The request's {name} holds a value of the wrong kind.")
    return values


def _seconds(request: Json, name: str) -> float | None:
    value = _field(request, name, int, float, type(None))
    return None if value is None else float(value)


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
    }


def _answer_json(answer: Answer, revision: int) -> Json:
    return {
        **_sentence_json(answer.sentence, revision),
        "state": answer.state,
        "tokens": answer.tokens,
        "tags": answer.tags,
        "by_person": answer.by_person,
    }


def _labels(project: Project) -> Json:
    scheme = project.scheme()
    return {"labels": scheme.names, "spans": scheme.spans}


def _progress(desk: Desk, project: Project, request: Json) -> Json:
    log = project.log()
    return {
        "name": project.path.name,
        "labelled": sum(answer.state == "labelled" for answer in standing(log)),
        "seconds": keep_ledger(log).seconds,
        "budget_seconds": project.settings.budget_seconds,
    }


def _next(desk: Desk, project: Project, request: Json) -> Json:
    try:
        offer = desk.next_offer(project, _field(request, "tab", str))
    except NothingToSelectError as error:
        return {**_labels(project), "item": None, "reason": str(error)}
    # Read now, the revision could belong to an answer that came just after the offer was made.
    earlier = project.log_of(offer.sentence.id)
    while earlier and earlier[-1].state != "withdrawn":
        earlier.pop()
    return {**_labels(project), "item": _offer_json(offer, len(earlier))}


def _answer(desk: Desk, project: Project, request: Json) -> Json:
    sentence = project.sentence(_field(request, "sentence", int))
    if sentence is None or _field(request, "letters", str) != str(letters_hash(sentence.tokens)):
        raise TagwrenError("That sentence is from another project. Reload the page.")
    state, seconds = _field(request, "state", str), _seconds(request, "seconds")
    if state == "labelled":
        answer = records.labelled(
            sentence,
            project.scheme(),
            tokens=_list(request, "tokens", str),
            tags=_list(request, "tags", int),
            by_person=_list(request, "by_person", bool),
            suggested=_list(request, "suggested", int),
            seconds=seconds,
            predicted_seconds=_seconds(request, "predicted_seconds"),
        )
    elif state in ("skipped", "withdrawn"):
        answer = records.no_labels(sentence, state, seconds)
    else:
        raise TagwrenError("An answer's state is labelled, skipped or withdrawn.")
    return {"revision": desk.record(project, answer, _field(request, "revision", int))}


def _history(desk: Desk, project: Project, request: Json) -> Json:
    """The latest answers whose text or labels hold the search."""
    search, scheme, log = _field(request, "search", str).casefold(), project.scheme(), project.log()
    revisions = Counter(answer.sentence.id for answer in log)

    def matches(answer: Answer) -> bool:
        labels = filter(None, scheme.labels(answer.tags))
        return search in " ".join([*answer.tokens, *labels, answer.state]).casefold()

    found = [answer for answer in reversed(standing(log)) if matches(answer)]
    items = [_answer_json(a, revisions[a.sentence.id]) for a in found[:_HISTORY_ROWS]]
    return {**_labels(project), "items": items, "found": len(found)}


def _label(desk: Desk, project: Project, request: Json) -> Json:
    name, old = _field(request, "name", str), _field(request, "replacing", str, type(None))
    if old is None:
        project.change_labels(add=[name])
    else:
        project.change_labels(rename=[(old, name)])
    return _labels(project)


ROUTES: dict[str, Callable[[Desk, Project, Json], Json]] = {
    "/api/next": _next,
    "/api/answer": _answer,
    "/api/history": _history,
    "/api/label": _label,
    "/api/progress": _progress,
}
