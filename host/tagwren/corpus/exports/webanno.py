"""WebAnno TSV 3, which INCEpTION writes too: a token a line, and a column for each feature."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tagwren.corpus.example import Mark
from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.marks.sentences import OVERLAPS, without_overlaps
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Block, Table
from tagwren.text.spans import OUTSIDE, Span, to_labels
from tagwren.text.tokeniser import Rules

_FORMAT = re.compile(r"\s*#FORMAT=WebAnno TSV 3")
_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_TOKEN = re.compile(r"(\d+)-\d+(\.\d+)?\t(\d+)-(\d+)\t")
_STACKED = re.compile(r"(?:\\.|[^\\|])+")
_VALUE = re.compile(r"((?:\\.|[^\\])*?)(?:\[(\d+)\])?")
_ESCAPE = re.compile(r"\\(.)")
_TAG_LAYERS = ("POS", "Lemma", "Stem", "MorphologicalFeatures")
_MAIN_FEATURES = ("value", "PosValue")
_ROWS_TO_TELL_TAGS = 12


class _Column(NamedTuple):
    name: str
    place: int
    is_spans: bool
    default_type: str
    """The type of a span with no value: the layer's name, if none of its spans has one."""
    is_main: bool = True
    """False for a feature, such as a name's link, of a layer that has a `value`."""


def _match(head: Head) -> Match:
    found = any(map(_FORMAT.match, head.lines[:20])) or head.share(_TOKEN.match) > 0.6
    return Match.CERTAIN if found else Match.NONE


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: " " if found[1] in "tnr" else found[1], text)


def _values(cell: str) -> list[tuple[str, str | None]]:
    """Each annotation's value, still escaped, and the id that ties its tokens together."""
    found = map(_VALUE.fullmatch, _STACKED.findall(cell) if cell != "_" else [])
    return [(value[1], value[2]) for value in found if value]


def _layout(lines: Sequence[str]) -> tuple[list[_Column], int, list[str]]:
    """The columns of labels, the count of all cells, and the layers that are not read."""
    rows = [line.rstrip().split("\t") for line in lines if _TOKEN.match(line)]
    columns, width, others = [], 3, []
    header = itertools.takewhile(lambda line: not _TOKEN.match(line), lines)
    for layer in filter(None, map(_LAYER.match, header)):
        path, *features = layer[2].strip().rstrip("|").split("|")
        name, first, width = path.rpartition(".")[2], width, width + max(len(features), 1)
        if layer[1] != "SP":
            others.append(name)
            continue
        # A link takes two columns, and the second is named for the layer that it points to.
        plain = [
            (first + n, feature)
            for n, feature in enumerate(features or [""])
            if not feature.startswith("ROLE_") and "." not in feature
        ]
        cells = {n: [_values(row[n]) for row in rows if n < len(row)] for n, _ in plain}
        used = [(n, f) for n, f in plain if any(v != "*" for cell in cells[n] for v, _ in cell)]
        for index, feature in used or plain[-1:]:
            is_single = all(len(cell) == 1 and not cell[0][1] for cell in cells[index])
            is_tags = name != "NamedEntity" and is_single and len(rows) >= _ROWS_TO_TELL_TAGS
            title = name if len(used) < 2 or feature in _MAIN_FEATURES else f"{name}.{feature}"
            is_main = title == name or not any(f in _MAIN_FEATURES for _, f in used)
            is_spans = not (name in _TAG_LAYERS or (is_tags and used))
            columns.append(_Column(title, index, is_spans, "" if used else name, is_main))
    return columns, width, others


def _table(head: Head, rules: Rules) -> Table:
    if head.labelled and not any(map(_FORMAT.match, head.lines)):
        raise ValueError(
            "has WebAnno's rows, but not the line #FORMAT=WebAnno TSV 3 and the layers below it. "
            "Export it as WebAnno TSV 3."
        )
    columns, width, others = _layout(head.lines)
    # A document with nothing marked has no layer.
    names = ("word", *(column.name for column in columns or [_Column("label", 0, True, "")]))
    return Table(
        functools.partial(_parse, columns, width if head.labelled else None, others),
        names,
        labels=[n for n, column in enumerate(columns, 1) if column.is_main] or [1],
        holds_tokens=True,
    )


def _parse(
    columns: list[_Column], width: int | None, others: list[str], lines: Iterable[str]
) -> Iterator[Block]:
    block, sentence = Block(left_out=[f"the layer {name}" for name in others]), ""
    for number, line in enumerate(lines, 1):
        if _FORMAT.match(line):  # Files joined with `cat` count their sentences afresh.
            sentence = ""
        if not line.strip() or line.startswith("#"):
            continue
        token, cells = _TOKEN.match(line), line.rstrip().split("\t")
        if token and block.lines and (token[1] != sentence or block.full):
            block.continues = token[1] == sentence
            yield _labelled(block, columns)
            block = Block()
        sentence = token[1] if token else sentence
        if token and token[2] and token[3] == token[4]:
            block.left_out.append("spans of no length")
            continue
        if not token or len(cells) < 3:
            block.refuse(number, "a token's line should start like 1-2⇥3-7⇥Oslo")
        elif width and len(cells) != width:
            block.refuse(number, f"this line has {len(cells)} columns, and the layers need {width}")
        elif token[2] and block.rows:
            _add_part(block, [cells[column.place] for column in columns if width])
            continue
        cells += ["_"] * (max([2, *(column.place for column in columns)]) + 1 - len(cells))
        block.add([_unescaped(cells[2]), *(cells[column.place] for column in columns)], number)
    if block.lines:
        yield _labelled(block, columns)


def _add_part(block: Block, cells: list[str]) -> None:
    """A span on part of a token takes the whole token."""
    row = block.rows[-1]
    for column, cell in enumerate(cells, 1):
        if cell != "_":
            block.remarks.append("spans on part of a word take the whole word")
            row[column] = cell if row[column] == "_" else f"{row[column]}|{cell}"


def _labelled(block: Block, columns: list[_Column]) -> Block:
    for place, column in enumerate(columns, 1):
        cells = [_values(row[place]) for row in block.rows]
        if column.is_spans:
            labels = _span_labels(cells, column.default_type, block)
        else:
            labels = [_name(cell[0][0], "") or "_" if cell else "_" for cell in cells]
        for row, label in zip(block.rows, labels, strict=True):
            row[place] = label
    if not columns:
        block.rows = [[*row, OUTSIDE] for row in block.rows]
    return block


def _name(value: str, default_type: str) -> str:
    return default_type if value == "*" else _unescaped(value)


def _span_labels(
    cells: list[list[tuple[str, str | None]]], default_type: str, block: Block
) -> list[str]:
    """A span with no type leaves its words unlabelled."""
    spans: dict[object, Mark] = {}
    for index, cell in enumerate(cells):
        for value, id in cell:
            start = spans[id].start if id in spans else index
            spans[id or (index, value)] = Mark(start, index + 1, _name(value, default_type))
    kept, dropped = without_overlaps(spans.values())
    block.left_out += [OVERLAPS] * dropped
    labels = to_labels((Span(*mark[:3]) for mark in kept), len(cells))
    return ["_" if label in ("B-", "I-") else label for label in labels]


WEBANNO = TableFormat(_match, _table)
