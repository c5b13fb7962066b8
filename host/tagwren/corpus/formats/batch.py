"""The columns that `tagwren active` writes. Their layout is known, so nothing is guessed.

Any row with a label or a suggestion is a token, even `-DOCSTART-` or `# a = b`.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.tables import delimited
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Block, Table
from tagwren.text.tokeniser import Rules

HEADER = ("word", "label", "suggestion")

_HEADER_LINE = re.compile(r'"?word"?([\t,;])"?label"?\1"?suggestion"?\1*\s*')
_COMMENT = re.compile(r"#.*(=| \S)")
_SID_LINE = re.compile(r'"?# sent_id = tw[0-9a-f]{8}-')


def _header(head: Head) -> re.Match[str] | None:
    return _HEADER_LINE.fullmatch(next(filter(str.strip, head.lines), ""))


def _match(head: Head) -> Match:
    ours = _header(head)
    return Match.CERTAIN if ours and any(map(_SID_LINE.match, head.lines)) else Match.NONE


def _table(head: Head, rules: Rules) -> Table:
    if not (header := _header(head)):
        raise ValueError(f"does not start with a batch's header: {', '.join(HEADER)}.")
    dialect = delimited.Dialect(header[1], quoted=header[1] == "\t")

    def cells(line: str) -> list[str]:
        # In a file whose tabs were simply replaced, the text may hold bare separators.
        is_text = dialect.separator != "\t" and line.startswith("# text = ")
        return [line] if is_text else dialect.cells(line)

    return Table(lambda lines: blocks(map(cells, lines), HEADER), HEADER, holds_tokens=True)


def blocks(rows: Iterable[Sequence[str]], header: Sequence[str]) -> Iterator[Block]:
    """The sentences in a sheet's rows."""
    block, width = Block(), len(header)
    for number, row in enumerate(rows, 1):
        cells = [*row, *[""] * width][:width]
        first, has_rest = cells[0], bool("".join(row[1:]).strip())
        is_blank = not has_rest and not first.strip()
        is_comment = not has_rest and _COMMENT.match(first) is not None
        if block.rows and (is_blank or (is_comment and _SID_LINE.match(first)) or block.full):
            block.continues = not (is_blank or is_comment)
            yield block
            block = Block()
        if is_comment:
            block.comments.append(first)
        # Files joined with `cat` repeat their header.
        elif not is_blank and (
            block.rows or block.comments or list(map(str.strip, cells)) != list(header)
        ):
            block.add(cells, number)
            if "".join(row[width:]).strip():
                block.refuse(number, f"this line has more cells than the header's {width}")
    if block.rows:
        yield block


BATCH = TableFormat(_match, _table)
