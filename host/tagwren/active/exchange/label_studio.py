"""Label Studio's JSON: tasks with predictions out, annotations in."""

import itertools
import json
import logging
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tagwren.active.exchange.entries import Incoming, Labels, Outgoing
from tagwren.active.selection.scheme import Scheme
from tagwren.corpus.exports.label_studio import choices, chosen_annotation, is_span
from tagwren.corpus.marks.offsets import find_quoted
from tagwren.io import TagwrenError
from tagwren.text.offsets import Bounds, bounds_in
from tagwren.text.spans import Span, to_labels, to_spans

_log = logging.getLogger(__name__)

PoolTokens = Callable[[str | None, str, str], Sequence[str]]
"""Gives the project's tokens for a task's id, its text and its place."""


def format_tasks(entries: Sequence[Outgoing], scheme: Scheme) -> str:
    """A person's labels go out as annotations, and the model's only as predictions."""
    tasks = []
    for entry in entries:
        data: dict[str, Any] = {"text": entry.text, "sid": entry.sid}
        task: dict[str, Any] = {"data": data}
        if entry.sentence.held_out:
            data["held_out"] = True
        if entry.tokens != entry.sentence.tokens:
            data["tokens"] = entry.tokens
        if entry.revision:
            data["revision"] = entry.revision
        # A prediction with no region suggests nothing.
        result = _regions(entry, entry.suggestions, scheme, "p")
        if result := result + _choice(entry.suggested_intent, "p"):
            task["predictions"] = [{"model_version": "tagwren", "result": result}]
        if any(entry.labels):
            result = _regions(entry, entry.labels, scheme, "a") + _choice(entry.intent, "a")
            timed = {} if entry.seconds is None else {"lead_time": entry.seconds}
            task["annotations"] = [{"result": result, **timed}]
            if None in entry.labels:
                # Without this, every token outside a region would come back as a person's O.
                data["unanswered"] = [n for n, label in enumerate(entry.labels) if label is None]
                data["continued"] = _continued(entry.labels) if scheme.spans else []
        tasks.append(task)
    return json.dumps(tasks, indent=1, ensure_ascii=False) + "\n"


def _continued(labels: Labels) -> list[int]:
    """Where regions start that carry on a span from a token that was not asked."""
    return [span.start for span in to_spans(labels) if labels[span.start] == f"I-{span.type}"]


def _regions(entry: Outgoing, labels: Labels, scheme: Scheme, prefix: str) -> list[Any]:
    text, bounds = entry.text, bounds_in(entry.text, entry.tokens)
    tagged = [Span(index, index + 1, label) for index, label in enumerate(labels) if label]
    regions = []
    for first, end, name in to_spans(labels) if scheme.spans else tagged:
        start, stop = bounds[first][0], bounds[end - 1][1]
        value = {"start": start, "end": stop, "text": text[start:stop], "labels": [name]}
        names = {"from_name": "label", "to_name": "text", "type": "labels"}
        regions.append({"id": f"{prefix}{first}", **names, "value": value})
    return regions


def _choice(intent: str | None, prefix: str) -> list[Any]:
    names = {"from_name": "intent", "to_name": "text", "type": "choices"}
    return [{"id": f"{prefix}-intent", **names, "value": {"choices": [intent]}}] if intent else []


def read_tasks(
    tasks: Any, name: str, scheme: Scheme, pool_tokens: PoolTokens
) -> Iterator[Incoming]:
    """The answer to each task of an export: its ground truth, or else its newest annotation."""
    for number, task in enumerate(tasks if isinstance(tasks, list) else [tasks], 1):
        place = f"{name}, task {number}"
        try:
            yield _read_task(task, place, scheme, pool_tokens)
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
            raise TagwrenError(
                f"{place} is not as Label Studio writes it: it needs data.text, and annotations "
                "whose results have a start, an end and labels. Export as JSON, not JSON-MIN."
            ) from error


def _read_task(task: Any, place: str, scheme: Scheme, pool_tokens: PoolTokens) -> Incoming:
    data = task["data"]
    sid = None if data.get("sid") is None else str(data["sid"])
    text, tokens = data["text"], tuple(pool_tokens(sid, data["text"], place))
    # Another tool's task may hold tokens of another shape under this name.
    if sid and sid.startswith("tw"):
        tokens = tuple(data.get("tokens", tokens))
    revision = data["revision"] if type(data.get("revision")) is int else None
    labels: Labels = (None,) * len(tokens)
    places = (place,) * len(tokens)
    if not (annotation := chosen_annotation(task)):
        return Incoming(place, sid, tokens, labels, places, None)
    seconds = None if annotation.get("lead_time") is None else float(annotation["lead_time"])
    if annotation.get("was_cancelled"):
        return Incoming(place, sid, tokens, labels, places, seconds, skipped=True)

    bounds = bounds_in(text, tokens)
    values = [region["value"] for region in annotation["result"] if is_span(region)]
    spans = sorted({_span(value, text, bounds, place) for value in values})
    for before, after in itertools.pairwise(spans):
        if after.start < before.end:
            raise TagwrenError(f"{place}: two spans overlap at {tokens[after.start]!r}.")
    unanswered = set(data.get("unanswered", ()))
    if scheme.spans:
        tags = to_labels(spans, len(tokens))
        labels = tuple(
            None if tag == "O" and n in unanswered else tag for n, tag in enumerate(tags)
        )
        continued = {n for n in data.get("continued", ()) if n - 1 in unanswered}
        labels = tuple(
            f"I-{tag[2:]}" if n in continued and tag and tag != "O" and not labels[n - 1] else tag
            for n, tag in enumerate(labels)
        )
    else:
        names = {index: span.type for span in spans for index in range(span.start, span.end)}
        labels = tuple(map(names.get, range(len(tokens))))
    intent = _intent(annotation["result"], place) if scheme.intents else None
    return Incoming(place, sid, tokens, labels, places, seconds, revision=revision, intent=intent)


def _intent(result: Any, place: str) -> str | None:
    if len(names := choices(result)) > 1:
        raise TagwrenError(f"{place} has {len(names)} choices. Keep one, which is its intent.")
    return names[0] if names else None


def _span(value: Any, text: str, bounds: Bounds, place: str) -> Span:
    start, end = _checked_offsets(value, text, place)
    marked = text[start:end]
    where = f"{place}: the span {start} to {end}, {marked!r},"
    # A drag of the mouse often takes in a space.
    start, end = start + len(marked) - len(marked.lstrip()), start + len(marked.rstrip())
    starts, ends = zip(*bounds, strict=True)
    if start not in starts or end not in ends or start >= end:
        raise TagwrenError(f"{where} is off the tokens' edges. Mark whole tokens.")
    if not isinstance(value["labels"], list) or len(value["labels"]) != 1:
        raise TagwrenError(f"{where} needs exactly one label.")
    name = unicodedata.normalize("NFC", value["labels"][0])
    return Span(starts.index(start), ends.index(end) + 1, name)


def _checked_offsets(value: Any, text: str, place: str) -> tuple[int, int]:
    """Offsets in code points. Some versions count UTF-16 units, which the span's text shows."""
    start, end, marked = value["start"], value["end"], value.get("text")
    if (found := find_quoted(text, start, end, marked)) is None:
        raise TagwrenError(
            f"{place}: the span {start} to {end}, {marked!r}, does not match the text."
        )
    if found != (start, end):
        _log.info(
            "%s: the span %d to %d counts UTF-16 units; repaired to %d to %d.",
            *(place, start, end, *found),
        )
    return found
