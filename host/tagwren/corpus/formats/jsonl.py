"""JSON Lines: a sentence on each line, as lists of tokens and tags or as text with spans."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from tagwren.corpus.example import as_name
from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.marks.labelling import label_block
from tagwren.corpus.marks.offsets import in_characters, misplaced
from tagwren.corpus.tables import names
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Block, Table, sentence_per_line
from tagwren.text.spans import Span
from tagwren.text.tokeniser import COMMAND_RULES, Rules

_JSON_LINE = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*(\{|\["|"[^"]*"\s*[,\]]|\]\s*$|$))')
_DOCUMENT = re.compile(r"\s*(\[\s*[{\[]|[{\[] *\n)")  # A list of objects, or one over many lines.
_SPAN_KEYS = ("spans", "entities", "label", "labels")
_TEXT_KEYS = ("text", "utterance", "sentence")
_INTENT_KEYS = ("intent", "label", "category")
_NOT_ACCEPTED = {"reject": "rejected answers", "ignore": "ignored answers"}
_SURROGATE = re.compile("[\ud800-\udfff]")


def _match(head: Head) -> Match:
    found = _JSON_LINE.match("".join(head.content[:1])) or head.share(_JSON_LINE.match) > 0.5
    return Match.CERTAIN if found else Match.NONE


def _table(head: Head, rules: Rules) -> Table:
    if _DOCUMENT.match("\n".join(head.lines)):
        raise ValueError(
            "is one JSON document, but not in the shape of any tool that is known. The nearest "
            'format is JSON Lines, with an object like {"tokens": ["Hi"], "tags": ["UH"]} on each '
            "line. Write it so, or give --format text."
        )
    keys: dict[str, None] = {}
    for line in head.lines:
        with suppress(ValueError):
            keys |= dict.fromkeys(_columns(parse_line(line), Block(), head, rules))
    header = tuple(keys)

    def rows_of(block: Block) -> Iterable[Sequence[str]]:
        record = parse_line(block.source)
        if head.labelled and (refused := not_accepted(record)):
            block.left_out.append(refused)
            return ()
        found = _columns(record, block, head, rules)
        if header and header[0] not in found:
            raise ValueError(f"there is no list of {header[0]!r} here, as there is in other lines")
        absent = ["_"] * len(next(iter(found.values())))
        return zip(*(found.get(key, absent) for key in header or found), strict=True)

    def parse(lines: Iterable[str]) -> Iterator[Block]:
        for block in sentence_per_line(rows_of, None, lines):
            if not block.fault and (head.intents or '"intent"' in block.source):
                try:
                    block.intent = intent_in(parse_line(block.source))
                except ValueError as error:
                    if head.intents:
                        block.refuse((block.lines or [1])[0], str(error))
            yield block

    return Table(parse, header, empty_words=True, text_of=_text)


def not_accepted(record: dict[str, Any]) -> str | None:
    """What to count the record as, if Prodigy's `answer` says that its labels are not gold."""
    return _NOT_ACCEPTED.get(str(record.get("answer")))


def intent_in(record: dict[str, Any], key: str | None = None) -> str | None:
    found = (
        record.get(k) for k in (key or "", *_INTENT_KEYS) if not isinstance(record.get(k), list)
    )
    intent = next((intent for intent in found if intent not in (None, "")), None)
    intent = intent.get("name") if isinstance(intent, dict) else intent
    return None if intent is None else as_name(intent, "the intent")


def has_tokens(record: dict[str, Any]) -> bool:
    flat = [key for key, value in record.items() if _is_flat_list(value)]
    return names.find(flat, names.WORD) is not None


def _is_flat_list(value: object) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | dict) for item in value)


def _text(line: str) -> str | None:
    return text_in(parse_line(line))


def text_in(record: dict[str, Any], key: str | None = None) -> str | None:
    keys = (key or "", *_TEXT_KEYS)
    return next((_cell(record[k]) for k in keys if isinstance(record.get(k), str)), None)


def spans_in(record: dict[str, Any], *more_keys: str) -> list[Any] | None:
    keys = (*_SPAN_KEYS, *more_keys)
    return next((record[key] for key in keys if isinstance(record.get(key), list)), None)


def _columns(
    record: dict[str, Any], block: Block, head: Head, rules: Rules
) -> dict[str, list[str]]:
    """The line's lists with a value for each token, those of the tokens themselves first."""
    lists = {key: value for key, value in record.items() if _is_flat_list(value)}
    keys, asked = list(lists), head.asked
    place = names.find(keys, (*names.WORD, *asked))
    if place is not None:
        word = keys[place]
        if any(token is None or isinstance(token, bool) for token in lists[word]):
            raise ValueError(f"{word!r} must hold only text")
    elif text_in(record) is not None:
        word = "tokens"
        try:
            lists = _from_text(record, block, rules)
        except ValueError:
            if head.labelled:
                raise
            lists = _from_text({"text": text_in(record)}, block, rules)  # Tagging needs no spans.
    else:
        raise ValueError('this needs a list of "tokens" or a "text", as in {"tokens": ["Hi"]}')

    length = len(lists[word])
    wanted = {*names.LABEL, *map(names.plain, asked)}
    for key, value in record.items():
        if names.plain(key) in wanted and key in lists and len(lists[key]) != length:
            raise ValueError(f"there are {length} of {word!r} but {len(value)} of {key!r}")
        if key in asked and isinstance(value, int | float | str) and key not in lists:
            lists[key] = [value, *[None] * length][:length]
    columns = {word: lists[word]} | {k: v for k, v in lists.items() if len(v) == length}
    return {key: [_cell(value) for value in values] for key, values in columns.items()}


def parse_value(line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"JSON Lines has one whole object on each line ({error.msg})") from error
    except RecursionError as error:
        raise ValueError("this JSON is nested too deeply") from error


def parse_line(line: str) -> dict[str, Any]:
    record = parse_value(line)
    if not isinstance(record, dict | list):
        raise ValueError('this should be an object, like {"tokens": ["Hi"], "tags": ["UH"]}')
    return record if isinstance(record, dict) else {"tokens": record}


def _cell(value: object) -> str:
    return "_" if value is None else _SURROGATE.sub("\ufffd", str(value))


def _from_text(record: dict[str, Any], block: Block, rules: Rules) -> dict[str, list[Any]]:
    text, marked = text_in(record) or "", spans_in(record)
    if marked is None and rules == COMMAND_RULES:
        marked = []  # A command need have no slot.
    nested = (k for k, v in record.items() if v and isinstance(v, list) and not _is_flat_list(v))
    block.left_out += [f"`{key[:40]}` keys" for key in nested if record[key] is not marked]
    spans = read_spans(text, marked or [], block.remarks)
    tokens, labels = label_block(block, text, spans, rules, by_offsets=True)
    return {"tokens": tokens} if marked is None else {"tokens": tokens, "tags": labels}


def read_spans(text: str, items: Sequence[object], remarks: list[str]) -> list[Span]:
    """The spans in order, in characters. One that quotes its words must be where they are."""
    spans = in_characters(text, list(map(as_span, items)), remarks)
    for item, (start, end, _) in zip(items, spans, strict=True):
        quoted = item.get("text") if isinstance(item, dict) else None
        if isinstance(quoted, str) and names.plain(quoted) != names.plain(text[start:end]):
            raise misplaced(text, start, end, quoted)
    return sorted(set(spans))


def as_span(item: object) -> Span:
    match item:
        case (
            [int(start), int(end), str(kind)]
            # Prodigy's relation editor gives each span the type "span", beside its label.
            | {"start": int(start), "end": int(end), "type": "span", "label": str(kind)}
            | {"start": int(start), "end": int(end), "type": str(kind)}
            | {"start": int(start), "end": int(end), "label": str(kind)}
            | {"start": int(start), "end": int(end), "entity": str(kind)}
            | {"start": int(start), "end": int(end), "slot": str(kind)}
            | {"start_offset": int(start), "end_offset": int(end), "label_name": str(kind)}
            | {"start_offset": int(start), "end_offset": int(end), "label": str(kind) | int(kind)}
        ) if str(kind).strip():
            return Span(start, end, as_name(kind, "a span's label"))
    raise ValueError('a span should be like [7, 11, "city"], or have "start", "end" and "type"')


JSON_LINES = TableFormat(_match, _table)
