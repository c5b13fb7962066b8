"""A token on each line: columns parted by tabs or spaces, and spreadsheets' CSV."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tagwren.corpus.formats import names
from tagwren.corpus.formats.conllu import NOT_A_WORD
from tagwren.corpus.formats.table import Block, Table

CSV_SEPARATORS = (",", ";", "|")
DOCUMENT_MARKER = "-DOCSTART-"
METADATA = re.compile(r"#\s*(?:new(?:doc|par)\b|[\w.-]+\s*=\s)")
"""A comment even where it could pass for a token's line."""

_MOST_TITLE_LINES = 12
_DECLARED_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def split(line: str, separator: str | None) -> list[str]:
    """The line's cells. None stands for runs of spaces."""
    if separator is None:
        return [cell for cell in line.replace("\t", " ").split(" ") if cell]
    if separator == "\t" or '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # A lone quotation mark, typed as the token that it is.
        return line.split(separator)


def _unquoted(cells: Iterable[str]) -> list[str]:
    return [
        found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell.strip())) else cell
        for cell in cells
    ]


def _used(cells: Sequence[str]) -> int:
    """How many cells there are, but for empty ones at the end."""
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def find_header(head: Sequence[str], separator: str | None, asked: Sequence[str]) -> int | None:
    """The line, perhaps under a title, that names two columns which we know or were asked for."""
    known = {*names.WORD, *names.LABEL, *names.SENTENCE, "id"}
    known.update(names.plain(name) for name in asked if not name.isdecimal())
    for index, line in enumerate(head[:_MOST_TITLE_LINES]):
        cells = [names.plain(cell) for cell in split(line, separator) if cell.strip()]
        # `word NER` may be a token with its tag, but then it would not be the first to be one.
        if len(known.intersection(cells)) >= 2 and (separator or known.issuperset(cells)):
            if any(
                len(split(above, separator)) == len(cells)
                and names.is_tag_like(split(above, separator)[-1].strip() or "x")
                for above in head[:index]
            ):
                return None
            return index
    return None


@dataclass(frozen=True)
class _Layout:
    separator: str | None
    width: int = 0
    skip: int = 0
    """Lines of title and header."""
    header: tuple[str, ...] = ()
    quoted: bool = False
    sentence_column: int | None = None
    index_column: int | None = None

    def cells(self, line: str) -> list[str]:
        cells = split(line, self.separator)
        return _unquoted(cells) if self.quoted and '"' in line else cells

    def is_comment(self, line: str, cells: list[str]) -> bool:
        """For a line above a sentence: `#Lyon` and `#` are tokens if a row has their shape."""
        if METADATA.match(line):
            return True
        if self.separator is not None:
            return line.startswith("# ") if self.width == 1 else _used(cells) == 1
        return len(cells) != self.width or (cells[0] == "#" and cells[-1].islower())

    def parse(self, lines: Iterable[str]) -> Iterator[Block]:
        block, sentence, width = Block(), "", self.width
        for number, line in itertools.islice(enumerate(lines, 1), self.skip, None):
            cells = self.cells(line)
            blank = not "".join(cells).strip()
            ends = blank and self.sentence_column is None
            if DOCUMENT_MARKER in line and DOCUMENT_MARKER in map(str.strip, cells[:2]):
                blank = ends = True
            elif self.header and tuple(cell.strip() for cell in cells[:width]) == self.header:
                blank = ends = True  # Files joined with `cat` repeat their header.
            elif blank:
                pass
            elif line[0] == "#" and not block.rows and self.is_comment(line, cells):
                block.comments = [*block.comments[-20:], line]
                continue
            elif self.sentence_column is not None:
                named = "".join(cells[self.sentence_column : self.sentence_column + 1]).strip()
                if named and len(cells) > 1:  # Sheets may name a sentence in its first row only.
                    ends, sentence = named != sentence, named
            elif self.index_column is not None and block.rows and len(cells) >= width:
                ends = cells[self.index_column] == block.rows[0][self.index_column]
            if block.rows and (ends or (block.full and not blank)):
                block.continues = not ends
                yield block
                block = Block()
            if not blank:
                self._add(block, cells, number)
                block.characters += len(line)
        if block.rows:
            yield block

    def _add(self, block: Block, cells: list[str], number: int) -> None:
        if len(cells) != self.width:
            if len(cells) < self.width or _used(cells) > self.width:
                expected = "the header has" if self.header else "most lines have"
                count = f"{len(cells)} column" + "s" * (len(cells) != 1)
                block.refuse(number, f"this line has {count} where {expected} {self.width}")
            cells = (cells + [""] * self.width)[: self.width]
        if self.index_column is None or not NOT_A_WORD.fullmatch(cells[self.index_column]):
            block.add(cells, number)


def table(head: Sequence[str], separator: str | None, asked: Sequence[str]) -> Table:
    """`asked` holds the columns that the user named, which help to find the header."""
    layout = _with_header(head, _Layout(separator), asked)
    blocks = [block.rows for block in layout.parse(head) if not block.fault]
    sentence_column = names.find(layout.header, names.SENTENCE)
    index_column = None
    for column in range(min(layout.width - 1, 3)):
        runs = [[row[column].strip() for row in rows] for rows in blocks]
        if _counts_tokens(runs):
            index_column = column
        elif sentence_column is None and column < layout.width - 2 and _counts_sentences(runs):
            sentence_column = column
    layout = replace(layout, sentence_column=sentence_column, index_column=index_column)
    keys = frozenset(key for key in (sentence_column, index_column) if key is not None)
    return Table(layout.parse, layout.header, keys)


def _with_header(head: Sequence[str], layout: _Layout, asked: Sequence[str]) -> _Layout:
    rows = {
        index: split(line, layout.separator)
        for index, line in enumerate(head)
        if not line.startswith(("# ", DOCUMENT_MARKER, "sep="))
    }
    rows = {index: cells for index, cells in rows.items() if _used(cells)}
    if not rows:
        return replace(layout, width=1)
    start = find_header(head, layout.separator, asked)
    if start is None and _stands_apart([_unquoted(cells) for cells in rows.values()]):
        start = min(rows)
    if start is not None:
        cells = _unquoted(split(head[start], layout.separator))
        header = tuple(cell.strip() for cell in cells[: _used(cells)])
        quoted = layout.separator == "\t"
        return replace(layout, width=len(header), skip=start + 1, header=header, quoted=quoted)

    widths = Counter(map(len, rows.values()))
    usual = max(widths, key=lambda width: (widths[width], width))
    width = max(_used(cells) for cells in rows.values() if len(cells) == usual)
    lasts = [cells[width - 1].strip() for cells in rows.values() if len(cells) == usual]
    quoted = layout.separator == "\t" and all(map(_QUOTED.fullmatch, lasts))
    declared = found[1].split() if (found := _DECLARED_COLUMNS.match(head[0])) else []
    header = tuple(declared) if len(declared) == width else ()
    return replace(layout, width=width, header=header, quoted=quoted)


def _stands_apart(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row is a header in words that we don't know: words above tags."""
    first, rest = rows[0], [row for row in rows[1:] if len(row) == len(rows[0])]
    return (
        len(rest) >= 3
        and all(cell.strip()[:1].isalpha() for cell in first[: _used(first)])
        and any(
            not names.is_tag_like(cell.strip())
            and all(names.is_tag_like(row[column].strip()) for row in rest)
            and (column > 0 or all(names.is_number(row[column]) for row in rest))
            for column, cell in enumerate(first)
        )
        and (len(first) > 2 or not names.is_tag_like(first[-1].strip()))
    )


def _counts_tokens(runs: Sequence[Sequence[str]]) -> bool:
    """Whether the cells go 1, 2, 3, … and start again with each sentence."""
    cells = [cell for run in runs for cell in run if not NOT_A_WORD.fullmatch(cell)]
    if not cells or cells[0] not in ("0", "1") or not all(map(_is_count, cells)):
        return False
    steps = list(itertools.pairwise(map(int, cells)))
    counting = sum(after == before + 1 for before, after in steps)
    restarting = sum(after == int(cells[0]) for _, after in steps)
    return counting + restarting >= 0.95 * len(steps) and (counting > 0 or len(cells) == len(runs))


def _counts_sentences(runs: Sequence[Sequence[str]]) -> bool:
    """Whether the cells are ids that each stay for a while and never come back."""
    cells = [cell for run in runs for cell in run]
    ids = [key for key, _ in itertools.groupby(filter(None, cells))]
    return (
        0 < len(ids) == len(set(ids)) <= 0.7 * len(cells)
        and all(any(map(str.isdigit, key)) for key in ids)
        and len(ids) >= len(runs) / 2
    )


def _is_count(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 10
