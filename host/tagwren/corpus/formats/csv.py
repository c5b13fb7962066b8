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
from tagwren.text.tokeniser import Rules


def _separator(head: Head) -> str:
    return max(
        (*delimited.CSV_SEPARATORS, "\t"),
        key=lambda s: (head.has_header(s), sum(s in line for line in head.content)),
    )


def _match(head: Head) -> Match:
    if any(map(head.has_header, delimited.CSV_SEPARATORS)):
        return Match.STRONG
    return Match.LIKELY if head.is_table(_separator(head)) else Match.NONE


def _is_typed(first: str, last: str, separator: str, word: int | None) -> bool:
    """Whether two lines' quotation marks are unescaped tokens, and not the ends of one cell."""
    cells, ends = ([cell.strip() for cell in line.split(separator)] for line in (first, last))
    is_phrase = any('"' in cell and " " in cell for cell in cells + ends)
    alike = len(cells) == len(ends) and not is_phrase and (word is None or '"' in cells)
    return (
        alike
        or len(next(csv.reader([first], delimiter=separator, skipinitialspace=True))) - 1 == word
    )


def records(lines: Iterable[str], separator: str, word: int | None) -> Iterator[str]:
    """The lines, with those that a quoted cell spans joined. No `word` cell spans lines."""
    lines = iter(lines)
    while (line := next(lines, None)) is not None:
        if line.count('"') % 2 and not line.startswith("# "):
            lines, ahead, again = itertools.tee(lines, 3)
            rest = itertools.chain([line], ahead)
            reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
            with suppress(csv.Error):
                next(reader)
                spanned = [line, *itertools.islice(again, reader.line_num - 1)]
                if not _is_typed(line, spanned[-1], separator, word):
                    line, lines = "\n".join(spanned), again
            del ahead, again, rest, reader  # Otherwise `tee` would buffer every later line.
        yield line


def _table(head: Head, rules: Rules) -> Table:
    separator = _separator(head)
    header = delimited.table(head.lines, separator, head.asked).names
    word = names.find(header, (name for name in names.WORD if name != "text"))
    table = delimited.table(list(records(head.lines, separator, word)), separator, head.asked)
    return replace(table, parse=lambda lines: table.parse(records(lines, separator, word)))


CSV = TableFormat(_match, _table, is_sheet=True)
