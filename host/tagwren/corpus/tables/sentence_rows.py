"""A sheet with a sentence in each row: `fly to Oslo,O O B-city`, or lists as pandas writes them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

from tagwren.corpus.tables import names
from tagwren.corpus.tables.table import Block

_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\d+"""
_LIST = re.compile(rf"\[\s*(?:(?:{_ITEM})(?:[,\s]+|(?=\])))+\]")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)")


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else escape[1]


def _items(cell: str) -> list[str]:
    if not _LIST.fullmatch(cell.strip()):
        return cell.split()
    quoted = (item if item.isdecimal() else item[1:-1] for item in re.findall(_ITEM, cell))
    # JSON escapes a character beyond the first plane as a surrogate pair.
    halves = (_ESCAPE.sub(_unescaped, item).encode("utf-16", "surrogatepass") for item in quoted)
    return [item.decode("utf-16", "replace") for item in halves]


def listing_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """The columns that hold a sentence's tokens and its tags, if the sheet is of this kind."""
    columns = [list(map(_items, cells)) for cells in zip(*rows, strict=True)]
    several = [
        c for c, lists in enumerate(columns) if 3 * sum(len(x) > 1 for x in lists) > len(rows)
    ]
    for column in several:
        partners = [other for other in several if _same_lengths(columns[column], columns[other])]
        tags, *others = (set(chain.from_iterable(columns[c])) for c in (column, *partners))
        few = any(2 * len(tags) < len(words) for words in others)
        if len(partners) > 1 and (few or all(map(names.is_tag_like, tags))):
            return partners
    return []


def _same_lengths(ours: Sequence[list[str]], theirs: Sequence[list[str]]) -> bool:
    """Whether most rows that have several items in either column have as many in both."""
    counts = [(len(a), len(b)) for a, b in zip(ours, theirs, strict=True) if len(a + b) > 2]
    return sum(a == b for a, b in counts) > 0.7 * len(counts)


def expanded(blocks: Iterable[Block], listing: Collection[int]) -> Iterator[Block]:
    """Turns blocks of one row into a row per token. Other columns go with the first token."""
    for block in blocks:
        [row], [line] = block.rows, block.lines
        lists = [_items(cell) if c in listing else [cell] for c, cell in enumerate(row)]
        counts = sorted({len(lists[column]) for column in listing} - {0})
        if len(counts) > 1:
            block.refuse(line, f"one cell has {counts[0]} tokens or tags, and another {counts[-1]}")
        length = max(counts, default=0)
        padded = ((cells + [""] * length)[:length] for cells in lists)
        block.rows, block.lines = list(map(list, zip(*padded, strict=True))), [line] * length
        yield block
