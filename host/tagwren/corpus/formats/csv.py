"""A spreadsheet's CSV, separated by commas, semicolons or bars."""

import csv
import itertools
import statistics
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.tables import delimited
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Table


def _separator(head: Head) -> str:
    return max(
        (*delimited.CSV_SEPARATORS, "\t"),
        key=lambda s: (head.has_header(s), sum(s in line for line in head.content)),
    )


def _match(head: Head) -> Match:
    if any(map(head.has_header, delimited.CSV_SEPARATORS)):
        return Match.STRONG
    return Match.LIKELY if head.is_table(_separator(head)) else Match.NONE


def _records(lines: Iterable[str], separator: str, width: int) -> Iterator[str]:
    """The lines, with those that a quoted cell spans joined into one."""

    def is_typed_row(line: str) -> bool:
        """A whole row, in which any unescaped quotation mark is part of a token."""
        is_phrase = any('"' in c and " " in c and c.strip() != '"' for c in line.split(separator))
        return not is_phrase and len(delimited.split(line, separator)) == width

    lines = iter(lines)
    while (line := next(lines, None)) is not None:
        if line.count('"') % 2:
            lines, ahead, again = itertools.tee(lines, 3)
            rest = itertools.chain([line], ahead)
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
            with suppress(csv.Error):
                next(reader)
                spanned = [line, *itertools.islice(again, reader.line_num - 1)]
                if not (is_typed_row(line) and is_typed_row(spanned[-1])):
                    line, lines = "\n".join(spanned), again
            del ahead, again, rest, reader  # Otherwise `tee` would buffer every later line.
        yield line


def _table(head: Head, contractions: str) -> Table:
    separator = _separator(head)
    widths = [len(delimited.split(x, separator)) for x in head.content if x.count('"') % 2 == 0]
    records = partial(_records, separator=separator, width=statistics.mode(widths or [0]))
    table = delimited.table(list(records(head.lines)), separator, head.asked)
    return replace(table, parse=lambda lines: table.parse(records(lines)))


CSV = TableFormat(_match, _table, is_sheet=True)
