"""A token on each line, in columns separated by tabs or by spaces."""

import re

from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.tables import delimited
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.names import is_tag_like
from tagwren.corpus.tables.sentence_rows import listing_columns
from tagwren.corpus.tables.table import Table
from tagwren.text.tokeniser import Rules

_WORDING = re.compile(r"[^\W\d] | [^\W\d]|[:.,;)]$")


def _has_tab(line: str) -> bool:
    return "\t" in line.strip()


def _is_prose(head: Head) -> bool:
    """Text with tabs in it. As a sheet it would lose words, since only one column is tagged."""
    rows = [[cell.strip() for cell in line.split("\t") if cell.strip()] for line in head.content]
    worded = [row for row in rows if any(cell.count(" ") >= 2 for cell in row)]
    if 2 * len(worded) <= len(rows) or listing_columns(_widest(rows)):
        return False
    # An id or a speaker's name is no loss, and a token may have a remark after its tag.
    tagged = sum(len(row) > 2 and " " not in row[0] and is_tag_like(row[1]) for row in worded)
    lost = (cell for row in rows for cell in sorted(row, key=len)[:-1])
    loses_words = any(map(_WORDING.search, lost)) or len(_widest(rows)) < len(rows)
    return loses_words and 2 * tagged < len(worded)


def _widest(rows: list[list[str]]) -> list[list[str]]:
    width = max(map(len, rows))
    return [row for row in rows if len(row) == width]


def _match(head: Head) -> Match:
    if head.has_header("\t"):
        return Match.STRONG
    if head.share(_has_tab) >= 0.5:
        return Match.STRONG if head.labelled or head.asked or not _is_prose(head) else Match.NONE
    return Match.POSSIBLE if head.is_table(None) or head.is_token_list() else Match.NONE


def _table(head: Head, rules: Rules) -> Table:
    return delimited.table(head.lines, "\t" if head.share(_has_tab) else None, head.asked)


COLUMNS = TableFormat(_match, _table, is_sheet=True)
