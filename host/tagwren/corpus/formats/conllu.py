"""CoNLL-U, the format of Universal Dependencies.

Only what could make us misread a word or a tag is checked: the ids and the count of columns.
"""

import functools
import re
from collections.abc import Iterable, Iterator

from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.tables.delimited import METADATA, NON_WORD_ID
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Block, Table, shorten
from tagwren.text.tokeniser import Rules

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
SPAN_KEY = "NER"
"""CoNLL-U has no column for span labels, so they go in MISC under this key."""

_SPAN_LABEL = re.compile(rf"(?:^|[|\s]){SPAN_KEY}=([^|]*)")
_TO_ESCAPE = re.compile(r"\\(?=[p\\|])|\|")
_ESCAPED = re.compile(r"\\([p\\])")


def misc_value(text: str) -> str:
    """A bar would end the value, so it is written `\\p`, as UDPipe does."""
    return _TO_ESCAPE.sub(lambda found: r"\p" if found[0] == "|" else r"\\", text)


def _span_label(misc: str) -> str:
    found = _SPAN_LABEL.search(misc)
    label = found[1] if found else "_"
    return _ESCAPED.sub(lambda escape: escape[1].replace("p", "|"), label)


def spaced_text(lines: Iterable[str]) -> str | None:
    """A sentence's words, with spaces where MISC has them. None if MISC never says."""
    text, stated, attached_ids = "", False, set()
    for cells in (line.split("\t") for line in lines if not line.startswith("#")):
        if "SpaceAfter=No" in cells[-1].split("|"):
            stated = True
            attached_ids.add(cells[0].rpartition("-")[2])
        if cells[0].isdecimal():
            text += cells[1] + " " * (cells[0] not in attached_ids)
    return text.strip() if stated else None


def _is_row(line: str) -> bool:
    cells = line.rstrip().split("\t") if "\t" in line.strip() else line.split()
    if len(cells) != len(COLUMNS) or not re.fullmatch(r"[0-9]+([-.][0-9]+)?", cells[0]):
        return False
    return "\t" in line or "_" in cells


def _match(head: Head) -> Match:
    only_comments = not head.content and any(map(METADATA.match, head.lines))
    return Match.CERTAIN if only_comments or head.share(_is_row) >= 0.3 else Match.NONE


def _table(head: Head, rules: Rules) -> Table:
    separator = "\t" if any("\t" in line.strip() for line in head.lines) else None
    spans = any(_SPAN_LABEL.search(line) for line in head.lines if not line.startswith("#"))
    names = (*COLUMNS, SPAN_KEY) if spans else COLUMNS
    return Table(
        functools.partial(_parse, separator, spans), names, frozenset({0}), holds_tokens=True
    )


def _parse(separator: str | None, spans: bool, lines: Iterable[str]) -> Iterator[Block]:
    kept: list[str] = []
    block, words = Block(conllu=kept), 0
    last_range = (0, 0)  # The highest word id that a range covers, and that range's line.

    def ended() -> Block:
        range_end, range_line = last_range
        if range_end > words:
            block.refuse(range_line, f"the range runs to word {range_end}, which is missing")
        return block

    for number, line in enumerate(lines, 1):
        line = line.lstrip(" ")
        if not line or line.isspace():
            if kept:
                yield ended()
                block = Block(conllu=(kept := []))
            words, last_range = 0, (0, 0)
            continue
        if block.full:
            block.continues = True
            yield block
            block = Block(conllu=(kept := []))
        block.characters += len(line)
        if line[0] == "#":
            block.comments.append(line)
            kept.append(line)
            continue
        cells = line.split(separator)
        if len(cells) != len(COLUMNS) or separator is None:
            if len(cells) < len(COLUMNS) or "".join(cells[len(COLUMNS) :]).strip():
                block.refuse(number, f"CoNLL-U has 10 columns, but this line has {len(cells)}")
            cells = (cells + ["_"] * len(COLUMNS))[: len(COLUMNS)]
            line = "\t".join(cells)
        kept.append(line)
        if cells[0] == str(words + 1):
            words += 1
            if " " in cells[3] and " " in cells[3].strip():
                block.refuse(number, f"the tag {shorten(cells[3])} holds a space")
            if spans:
                cells.append(_span_label(cells[9]))
            block.add(cells, number)
        elif other := NON_WORD_ID.fullmatch(cells[0]):
            last_range = max(last_range, (int(other[1] or 0), number))
        else:
            block.refuse(number, f"the id is {shorten(cells[0])} where {words + 1} should come")
    if kept:
        yield ended()


CONLLU = TableFormat(_match, _table)
