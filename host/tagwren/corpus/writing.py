"""Writing tagged sentences as columns, CoNLL-U or JSON Lines, all of which can be read back."""

import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tagwren.corpus.formats.conllu import COLUMNS, SPAN_KEY, misc_value
from tagwren.corpus.sentence import Sentence
from tagwren.io import StrPath, write_bytes
from tagwren.text.command import Answer
from tagwren.text.passage import Passage
from tagwren.text.spans import is_span_labels, to_spans

OUTPUTS = ("columns", "conllu", "json")

_Chances = Sequence[float] | None
_UNIVERSAL_TAGS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"}
    | {"PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"}
)
_BREAKS = re.compile(r"[\t\n\r]")
# JSON allows these bare, but many readers of JSON Lines would break the line at them.
_LINE_SEPARATORS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def _cell(text: str | None) -> str:
    return "_" if text is None else _BREAKS.sub(" ", text)


def format_columns(
    tokens: Sequence[str], labels: Sequence[str | None], continues: bool = False
) -> str:
    """Token, tab, label on each line, and an empty line unless the sentence `continues`."""
    rows = [f"{token}\t{label or '_'}\n" for token, label in zip(tokens, labels, strict=True)]
    text = "".join(rows)
    if text.count("\t") + text.count("\n") != 2 * len(rows) or "\r" in text:
        text = "".join(f"{_cell(t)}\t{_cell(x)}\n" for t, x in zip(tokens, labels, strict=True))
    return text if continues else text + "\n"


def write_columns(path: StrPath, sentences: Iterable[Sentence]) -> None:
    write_bytes(path, "".join(format_columns(s.tokens, s.labels) for s in sentences).encode())


def conllu_column(tags: Sequence[str], label: str = "") -> str:
    """Where CoNLL-U takes these tags, which came from a column called `label`."""
    if is_span_labels(tags):
        return SPAN_KEY
    if label.lower() in ("upos", "xpos"):
        return label.lower()
    return "upos" if _UNIVERSAL_TAGS.issuperset(tags) else "xpos"


def as_conllu(
    passage: Passage, labels: Sequence[str | None], column: str, words_before: int = 0
) -> str:
    """A passage that came as CoNLL-U changes only in `column`."""
    remaining = iter(labels)
    lines = []
    for line in passage.conllu or _new_conllu(passage, words_before):
        cells = line.split("\t")
        if cells[0].isdecimal():
            label = next(remaining)
            if column == SPAN_KEY:
                misc = [x for x in cells[-1].split("|") if x != "_" and x[:4] != f"{SPAN_KEY}="]
                misc += [f"{SPAN_KEY}={misc_value(label)}"] if label else []
                cells[-1] = "|".join(misc) or "_"
            else:
                cells[COLUMNS.index(column)] = _cell(label)
        lines.append("\t".join(cells) + "\n")
    return "".join(lines) + "\n" * (bool(lines) and not passage.continues)


def _new_conllu(passage: Passage, words_before: int) -> list[str]:
    whole = passage.text and not words_before and not passage.continues
    lines = [f"# text = {_cell(passage.text)}"] if whole else []
    starts = passage.starts
    for index, token in enumerate(passage.tokens):
        attached = index + 1 < len(starts) and starts[index + 1] == starts[index] + len(token)
        misc = "SpaceAfter=No" if attached else "_"
        lines.append(
            "\t".join([str(words_before + index + 1), _cell(token) or "_", *"_" * 7, misc])
        )
    return lines


def _as_json(
    passage: Passage,
    tags: Sequence[str],
    confidence: _Chances,
    of_spans: _Chances,
    answer: Answer | None,
    spans: bool,
) -> dict[str, Any]:
    """Offsets count the characters of `text`, which for bare tokens is them with spaces between."""
    tokens, text, starts = passage.tokens, passage.text, passage.starts
    if text is None:
        text = " ".join(tokens)
        starts = list(itertools.accumulate((len(token) + 1 for token in tokens), initial=0))
    ranges = [(start, start + len(token)) for token, start in zip(tokens, starts, strict=False)]
    found, chances, values = [], iter(of_spans or ()), iter(answer.values if answer else ())
    for first, after, kind in to_spans(tags) if spans else []:
        start, end = ranges[first][0], ranges[after - 1][1]
        span: dict[str, Any] = {"type": kind, "text": text[start:end], "start": start, "end": end}
        if answer:
            span["value"] = span["text"] if (value := next(values, None)) is None else value
        found.append(span | {"confidence": next(chances, None)})
    whole = {"intent": answer.intent, "intent_confidence": answer.percent / 100} if answer else {}
    return {
        "text": text,
        "text_start": passage.offset,
        **whole,
        "tokens": tokens,
        "offsets": ranges,
        "tags": list(tags),
        "confidence": None if confidence is None else [round(c, 4) for c in confidence],
        "spans": found,
    } | ({"continues": True} if passage.continues else {})


def intent_comment(intent: str | None) -> str:
    return f"# intent = {_cell(intent)}\n"


def json_line(record: dict[str, Any]) -> str:
    return json.dumps(record, ensure_ascii=False).translate(_LINE_SEPARATORS) + "\n"


def format_tagged(
    tagged: Iterable[tuple[Passage, Sequence[str], _Chances, _Chances, Answer | None]],
    output: str,
    tag_set: Sequence[str],
    label: str = "",
) -> Iterator[str]:
    """The text of each tagged passage in one of `OUTPUTS`, for a model trained on `label`.

    A passage comes with its tags, any confidences of its words and of its spans, and any answer.
    """
    column = conllu_column(tag_set, label)
    words_before = 0
    for passage, tags, confidence, of_spans, answer in tagged:
        if answer and passage.tokens and output != "json" and not words_before:
            yield intent_comment(answer.intent)
        if output == "conllu":
            yield as_conllu(passage, tags, SPAN_KEY if answer else column, words_before)
        elif passage.conllu and not passage.tokens:
            continue  # Comments alone are not a sentence.
        elif output == "json":
            record = _as_json(passage, tags, confidence, of_spans, answer, spans=column == SPAN_KEY)
            yield json_line(record)
        else:
            yield format_columns(passage.tokens, tags, passage.continues)
        words_before = words_before + len(tags) if passage.continues else 0
