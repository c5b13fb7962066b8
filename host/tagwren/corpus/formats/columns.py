"""A token on each line, in columns separated by tabs or by spaces."""

from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.tables import delimited
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Table
from tagwren.text.tokeniser import Rules


def _has_tab(line: str) -> bool:
    return "\t" in line.strip()


def _match(head: Head) -> Match:
    if head.share(_has_tab) >= 0.5 or head.has_header("\t"):
        return Match.STRONG
    return Match.POSSIBLE if head.is_table(None) or head.is_token_list() else Match.NONE


def _table(head: Head, rules: Rules) -> Table:
    return delimited.table(head.lines, "\t" if head.share(_has_tab) else None, head.asked)


COLUMNS = TableFormat(_match, _table, is_sheet=True)
