"""The vertical files of Sketch Engine, CWB and TreeTagger: columns, between lines like `<s>`.

They need not be well-formed XML, so no XML parser reads them, and no entity is ever defined.
"""

import functools
import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.tables.delimited import split
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Block, Table
from tagwren.text.tokeniser import Rules

_ELEMENT = re.compile(r"\s*(?:<(/?)([^\W\d][\w:.-]*)(?: [^\t]*|/)?>|<[?!][^\t]*|\]>)\s*")
_SENTENCES = {"s", "sentence", "seg", "u"}
_DIVISIONS = {"doc", "text", "corpus", "p", "paragraph", "div", "head"}
_DECLARED = re.compile(r"<!-- #vrt positional-attributes:(.*)-->")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


def _elements(lines: Iterable[str]) -> set[str]:
    return {(found[2] or "").lower() for found in map(_ELEMENT.fullmatch, lines) if found}


def _tokens(head: Head) -> list[str]:
    return [line.strip() for line in head.content if not _ELEMENT.fullmatch(line)]


def _match(head: Head) -> Match:
    if not _elements(head.content) & {*_SENTENCES, *_DIVISIONS, "g"}:
        return Match.NONE
    tokens = _tokens(head)
    rows = sum("\t" in line or (" " not in line and "</" not in line) for line in tokens)
    is_spaced = "s" in _elements(head.content) and Head(tokens).is_table(None)
    return Match.CERTAIN if is_spaced or rows >= max(0.8 * len(tokens), 1) else Match.NONE


def _table(head: Head, rules: Rules) -> Table:
    tokens = _tokens(head)
    separator = "\t" if any("\t" in line for line in tokens) else None
    widths = Counter(len(split(line, separator)) for line in tokens)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    declared = next(filter(None, map(_DECLARED.match, head.lines)), None)
    names = tuple(declared[1].replace("/", "").split()) if declared else ()
    has_sentences = bool(_elements(head.lines) & _SENTENCES)
    parse = functools.partial(_parse, separator, width, has_sentences)
    return Table(parse, names if len(names) == width else (), holds_tokens=True)


def _parse(
    separator: str | None, width: int, has_sentences: bool, lines: Iterable[str]
) -> Iterator[Block]:
    """With no `<s>`, a sentence ends at an empty line, or at TreeTagger's tag `SENT`."""
    block = Block()
    for number, line in enumerate(lines, 1):
        if element := _ELEMENT.fullmatch(line):
            name = (element[2] or "g").lower()
            ends = name in _SENTENCES or name in _DIVISIONS
            if not ends and name != "g" and not element[1]:
                block.left_out.append(f"<{name[:40]}> elements")
        elif line.strip():
            cells = split(line.strip(" "), separator)
            if len(cells) < width or "".join(cells[width:]).strip():
                block.refuse(number, f"most lines have {width} columns, and this has {len(cells)}")
            block.add([_unescaped(cell) for cell in (cells + [""] * width)[:width]], number)
            ends = not has_sentences and "SENT" in cells[1:]
        else:
            ends = not has_sentences
        if block.rows and (ends or block.full):
            block.continues = not ends
            yield block
            block = Block()
    if block.rows:
        yield block


def _unescaped(cell: str) -> str:
    return _ENTITY.sub(lambda found: html.unescape(found[0]), cell) if "&" in cell else cell


VERTICAL = TableFormat(_match, _table)
