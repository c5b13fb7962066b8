"""Lines of cells with a separator between: finding the header, the sentences and the rows."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tagwren.corpus.tables import names
from tagwren.corpus.tables.sentence_rows import expanded, listing_columns
from tagwren.corpus.tables.table import Block, Table, shorten

CSV_SEPARATORS = (",", ";", "|")
DOCUMENT_MARKER = "-DOCSTART-"
METADATA = re.compile(r"#\s*(?:new(?:doc|par)\b|[\w.-]+\s*=\s)")
"""A comment even where it could pass for a token's line."""

NON_WORD_ID = re.compile(r"[0-9]{1,9}(?:-([0-9]{1,9})|\.[0-9]+)")
"""The id of a range or an empty node."""

_MAX_COMMENTS = 20
_MAX_TITLE_LINES = 12
_MAX_HEADER_CHARACTERS = 2000
_LINES_TO_JUDGE = 200
_DECLARED_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_RULE = re.compile(r"[|\s]*(?::?-{3,}:?[|\s]+)+:?-{3,}:?[|\s]*")
"""The line under a Markdown table's header."""
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def split(line: str, separator: str | None) -> list[str]:
    """The line's cells. None stands for runs of spaces."""
    if separator is None:
        return [cell for cell in line.replace("\t", " ").split(" ") if cell]
    if separator == "\t" or '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:  # An unescaped quotation mark, which is then a token.
        return line.split(separator)


def quoted(cell: str) -> str:
    """Escapes a cell whose own quotation marks would be taken for a spreadsheet's.

    A byte-order mark at a line's start would be dropped, so that is quoted too.
    """
    needs_quotes = _QUOTED.fullmatch(cell) or cell.startswith("\ufeff")
    return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell


def _unquoted(cells: Iterable[str]) -> list[str]:
    return [
        found[1].replace('""', '"') if (found := _QUOTED.fullmatch(cell.strip())) else cell
        for cell in cells
    ]


def _used_cells(cells: Sequence[str]) -> int:
    """The number of cells, not counting empty ones at the end."""
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def _is_padded_comment(line: str, cells: Sequence[str]) -> bool:
    """A spreadsheet pads a comment with empty cells, and quotes one that holds a separator."""
    return _used_cells(cells) == 1 and METADATA.match(line.removeprefix('"')) is not None


def find_header(head: Sequence[str], separator: str | None, asked: Sequence[str]) -> int | None:
    """The line, perhaps under a title, that names two kinds of column that we know."""
    kinds = [names.WORD, names.LABEL, names.SENTENCE, names.OTHER]
    kinds += [(name,) for name in {*map(names.plain, asked)}.difference(*kinds) if name.isalpha()]
    lasts: dict[int, str] = {}
    for index, line in enumerate(head[:_MAX_TITLE_LINES]):
        cells = [
            cell.strip() for cell in split(line[:_MAX_HEADER_CHARACTERS], separator) if cell.strip()
        ]
        plains = set(map(names.plain, cells))
        if sum(not plains.isdisjoint(kind) for kind in kinds) >= 2:
            # After other tagged rows of this width, `word POS` is a token, not a header.
            return None if names.is_tag_like(lasts.get(len(cells), "title")) else index
        if index == 0 and len(cells) > 1 and _is_asked_for(cells, asked):
            return index
        if cells and not names.is_number(cells[-1].replace("-", "").replace("/", "")):
            lasts[len(cells)] = cells[-1]
    return None


def _is_asked_for(cells: Sequence[str], asked: Sequence[str]) -> bool:
    """Whether the user named one of these cells, and they are not a token with its tag."""
    named = names.find(cells, (name for name in asked if not name.isdecimal()))
    return named is not None and not names.is_tag_like(cells[-1])


@dataclass(frozen=True)
class Dialect:
    """How one file lays out its rows and sentences."""

    separator: str | None
    width: int = 0
    skip: int = 0
    """Lines of title and header."""
    header: tuple[str, ...] = ()
    header_guessed: bool = False
    quoted: bool = False
    last_cells: frozenset[str] = frozenset()
    sentence_column: int | None = None
    index_column: int | None = None
    unquoted_pairs: bool = False
    """Whether rows are `word,tag` with no more commas, so that `,,,` is a comma and its tag."""
    sentence_per_row: bool = False
    numbered: bool = False
    """Whether rows start with a number, so that no row starts with `#`."""

    @property
    def keys(self) -> frozenset[int]:
        return frozenset(c for c in (self.sentence_column, self.index_column) if c is not None)

    def cells(self, line: str) -> list[str]:
        cells = split(line, self.separator)
        return _unquoted(cells) if self.quoted and '"' in line else cells

    def is_blank(self, cells: list[str]) -> bool:
        """Ignores pandas's unnamed index column, which numbers even the empty rows."""
        numbered = self.header[:1] == ("",) and _is_count("".join(cells[:1]))
        return not "".join(cells[1:] if numbered else cells).strip()

    def is_comment(self, line: str, cells: list[str]) -> bool:
        """For a line above a sentence: `#Lyon` and `#` are tokens if a row has their shape."""
        if self.numbered or METADATA.match(line):
            return True
        if self.width == 1:
            return line.startswith("# ")
        if self.separator is not None:
            return len(cells) == 1 or (_used_cells(cells) == 1 and " " in cells[0].strip())
        tagged = cells[-1] in self.last_cells or names.is_tag_like(cells[-1])
        return len(cells) != self.width or (cells[0] == "#" and not tagged)

    def parse(self, lines: Iterable[str]) -> Iterator[Block]:
        block, sentence, width = Block(), "", self.width
        last_key, next_number = max(self.keys, default=-1), 1
        for index, line in enumerate(lines):
            # A record of CSV may span lines.
            number, next_number = next_number, next_number + 1 + line.count("\n")
            if index < self.skip:
                continue
            cells = self.cells(line)
            if "#" in line and self.separator and _is_padded_comment(line, cells):
                line = _unquoted(cells[:1])[0]
                cells = [line]
            blank = self.is_blank(cells)
            if blank and line == ",,," and self.unquoted_pairs:
                cells, blank = [",", ","], False
            ends = self.sentence_per_row or (blank and self.sentence_column is None)
            if DOCUMENT_MARKER in line and any(c.startswith(DOCUMENT_MARKER) for c in cells[:2]):
                blank = ends = True
            elif self.header and tuple(cell.strip() for cell in cells[:width]) == self.header:
                blank = ends = True  # Files joined with `cat` repeat their header.
            elif line[:1] == "#" and not block.rows and self.is_comment(line, cells):
                block.comments = [*block.comments[-_MAX_COMMENTS:], line]
                continue
            elif not blank and 0 <= last_key < len(cells) and len(cells) > 1:
                if self.index_column is not None and block.rows:
                    ends = cells[self.index_column] == block.rows[0][self.index_column]
                # A sheet may name a sentence in its first row only.
                if self.sentence_column is not None and (id := cells[self.sentence_column].strip()):
                    ends, sentence = ends or id != sentence, id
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
            if len(cells) < self.width or _used_cells(cells) > self.width:
                expected = "the header has" if self.header else "most lines have"
                count = f"{len(cells)} column" + "s" * (len(cells) != 1)
                problem = f"this line has {count} where {expected} {self.width}"
                if self.separator in CSV_SEPARATORS and len(cells) > self.width:
                    problem += f' (write a token that is the separator as "{self.separator}")'
                elif self.separator and "".join(cells).count('"') % 2:
                    problem += " (a quotation mark is not closed)"
                block.refuse(number, problem)
            cells = (cells + [""] * self.width)[: self.width]
        if self.index_column is None or not NON_WORD_ID.fullmatch(cells[self.index_column]):
            block.add(cells, number)


def table(head: Sequence[str], separator: str | None, asked: Sequence[str]) -> Table:
    """`asked` holds the columns that the user named, which help to find the header."""
    dialect = _with_header(head, Dialect(separator), asked)
    guessed = head[dialect.skip - 1] if dialect.header_guessed else ""
    warning = guessed and f"{shorten(guessed)} is taken for a header."
    if dialect.header and dialect.skip < len(head) and _RULE.fullmatch(head[dialect.skip]):
        dialect = replace(dialect, skip=dialect.skip + 1)
    if separator == "," and dialect.width == 2:
        pairs = sum(line.count(",") == 1 for line in head)
        dialect = replace(dialect, unquoted_pairs=pairs > len(head) / 2)

    by_row = replace(dialect, sentence_per_row=True).parse
    rows = [block.rows[0] for block in by_row(head[:_LINES_TO_JUDGE]) if not block.fault]
    if separator and (listing := listing_columns(rows)):
        keys = frozenset(range(dialect.width)).difference(listing)
        return Table(
            lambda lines: expanded(by_row(lines), listing), dialect.header, keys, warning=warning
        )

    blocks = [block.rows for block in dialect.parse(head) if not block.fault]
    sentence_column = names.find(dialect.header, names.SENTENCE)
    if sentence_column is not None and _is_the_text(dialect.header, rows, sentence_column):
        sentence_column = None
    index_column = None
    for column in range(min(dialect.width - 1, 3)):
        runs = [[row[column].strip() for row in rows] for rows in blocks]
        if column != sentence_column and _counts_tokens(runs):
            index_column = column
        elif sentence_column is None and column < dialect.width - 2 and _counts_sentences(runs):
            sentence_column = column
    dialect = replace(dialect, sentence_column=sentence_column, index_column=index_column)
    return Table(dialect.parse, dialect.header, dialect.keys, warning=warning)


def _with_header(head: Sequence[str], dialect: Dialect, asked: Sequence[str]) -> Dialect:
    rows = {
        index: split(line, dialect.separator)
        for index, line in enumerate(head)
        if not line.startswith(("# ", '"# ', DOCUMENT_MARKER, "sep="))
    }
    rows = {index: cells for index, cells in rows.items() if _used_cells(cells)}
    if not rows:
        return replace(dialect, width=1)
    plain = {index: cells for index, cells in rows.items() if not cells[0].startswith("#")}
    if len(plain) < len(rows) and _are_numbered(list(plain.values())):
        rows, dialect = plain, replace(dialect, numbered=True)
    start = find_header(head, dialect.separator, asked)
    if start is None and _starts_with_header([_unquoted(cells) for cells in rows.values()]):
        start, dialect = min(rows), replace(dialect, header_guessed=True)
    dialect = replace(dialect, last_cells=frozenset(cells[-1] for cells in rows.values()))
    if start is not None:
        cells = _unquoted(split(head[start], dialect.separator))
        header = tuple(cell.strip() for cell in cells[: _used_cells(cells)])
        quoted = dialect.separator == "\t"
        return replace(dialect, width=len(header), skip=start + 1, header=header, quoted=quoted)

    widths = Counter(map(len, rows.values()))
    usual = max(widths, key=lambda width: (widths[width], width))
    width = max(_used_cells(cells) for cells in rows.values() if len(cells) == usual)
    lasts = [cells[width - 1].strip() for cells in rows.values() if len(cells) == usual]
    quoted_lasts = sum(1 for cell in lasts if _QUOTED.fullmatch(cell))
    quoted = dialect.separator == "\t" and 2 * quoted_lasts > len(lasts)
    declared = found[1].split() if (found := _DECLARED_COLUMNS.match(head[0])) else []
    header = tuple(declared) if len(declared) == width else ()
    return replace(dialect, width=width, header=header, quoted=quoted)


def _are_numbered(rows: Sequence[Sequence[str]]) -> bool:
    counted = [row for row in rows if _is_count(row[0].strip()) and _used_cells(row) > 2]
    return bool(counted) and len(counted) >= 0.9 * len(rows)


def _starts_with_header(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row differs enough from the rest to be a header with unknown names."""
    first = [cell.strip() for cell in rows[0][: _used_cells(rows[0])]]
    rest = [row for row in rows[1:] if len(row) == len(rows[0])]
    if len(rest) < 3 or not all(cell[:1].isalpha() for cell in first):
        return False
    columns = [[row[column].strip() for row in rest] for column in range(len(first))]
    # `word;category` is a header if no other token has that tag, but `word NN` is a token.
    named = names.plain(first[0]) in names.WORD and first[-1] not in (first[0], *columns[-1])
    if named and (first[0].isupper() or not names.is_tag_like(first[-1])):
        return True
    worded = [not names.is_tag_like(names.capitalised(cell)) for cell in first]
    if worded[0] and worded[-1] and all(map(names.is_number, columns[0])):
        return True
    return any(worded[c] and all(map(names.is_tag_like, columns[c])) for c in range(1, len(first)))


def _is_the_text(header: Sequence[str], rows: Sequence[Sequence[str]], column: int) -> bool:
    """Whether a column named like `sentence` is all the text there is, as in `id,sentence`."""
    phrases = {row[column] for row in rows if " " in row[column].strip()}
    return names.find(header, names.WORD) is None and len(phrases) > 0.6 * len(rows)


def _counts_tokens(runs: Sequence[Sequence[str]]) -> bool:
    """Whether the cells go 1, 2, 3, … and start again with each sentence."""
    cells = [cell for run in runs for cell in run if not NON_WORD_ID.fullmatch(cell)]
    if not cells or cells[0] not in ("0", "1") or not all(map(_is_count, cells)):
        return False
    steps = list(itertools.pairwise(map(int, cells)))
    counting = sum(after == before + 1 for before, after in steps)
    restarting = sum(after == int(cells[0]) for _, after in steps)
    orderly = counting + restarting >= 0.95 * len(steps)
    return orderly and (3 * counting >= restarting or len(cells) == len(runs))


def _counts_sentences(runs: Sequence[Sequence[str]]) -> bool:
    """Whether the cells are ids, each of which fills one unbroken run of rows."""
    cells = [cell for run in runs for cell in run]
    ids = [key for key, _ in itertools.groupby(filter(None, cells))]
    return (
        0 < len(ids) == len(set(ids)) <= 0.7 * len(cells)
        and all(any(map(str.isdigit, key)) for key in ids)
        and len(ids) >= len(runs) / 2
    )


def _is_count(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 10
