"""A spreadsheet's CSV, separated by commas, semicolons or bars."""

import csv
import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.tables import delimited, names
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


def _records(lines: Iterable[str], separator: str) -> Iterator[str]:
    """The lines, with those that a quoted cell spans joined into one."""
    lines = iter(lines)
    while (line := next(lines, None)) is not None:
        *cells, last = line.split(separator)
        # An unescaped quotation mark may be a token, with its tag beside it.
        is_token = '"' in cells or (last and '"' not in last and names.is_tag_like(last))
        if line.count('"') % 2 and not is_token:
            lines, ahead = itertools.tee(lines)
            ended = (f"{each}\n" for each in itertools.chain([line], ahead))
            reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
            with suppress(csv.Error):
                next(reader)
                line = "\n".join([line, *itertools.islice(lines, reader.line_num - 1)])
            del ahead, ended, reader  # Otherwise `tee` would buffer every later line.
        yield line


def _table(head: Head, contractions: str) -> Table:
    separator = _separator(head)
    table = delimited.table(list(_records(head.lines, separator)), separator, head.asked)
    return replace(table, parse=lambda lines: table.parse(_records(lines, separator)))


CSV = TableFormat(_match, _table, is_sheet=True)
