"""A sentence on each line, with its spans marked in place: `fly to [Oslo](city)`."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence

from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.marks.labelling import label_block
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Block, Table, sentence_per_line, shorten
from tagwren.text.spans import Span
from tagwren.text.tokeniser import Rules

# Rasa's files may give a value after the type, as in (city:oslo); (https://…) is a link.
_TYPE = r"\w(?:[\w.-]|[^\x00-\x7f\s\w])*"  # `\w` alone misses Hindi's vowel signs.
_MARKED = r"(?<!\\)\[([^\[\]]*)\]"
_MARK = re.compile(rf"{_MARKED}\(\s*({_TYPE})\s*(?::(?!//)[^()]*)?\)")
_RASA_MARK = re.compile(rf'{_MARKED}\{{[^{{}}]*?"entity"\s*:\s*"({_TYPE})"[^{{}}]*\}}')
_STRAY_BRACKET = re.compile(r"(?<!\\)[\[\]]")
_BULLET = re.compile(r"\s*[-*]\s+")
_HEADING = re.compile(r"\s*(#+(\s|$)|(-\s+)?(version|nlu|intent|examples):)")
_SECTION = re.compile(r"(?:\s*-|##)\s+(intent|synonym|regex|lookup):")


def _match(head: Head) -> Match:
    is_rasa = any(map(_SECTION.match, head.lines))
    marked = any(map(_has_mark, head.lines)) if head.labelled else head.share(_has_mark) >= 0.25
    return Match.STRONG if is_rasa or marked else Match.NONE


def _table(head: Head, rules: Rules) -> Table:
    rows_of = functools.partial(_rows, rules)
    return Table(
        lambda lines: sentence_per_line(rows_of, _HEADING, _examples(lines)),
        text_of=lambda line: _unmarked(line)[0].strip(),
    )


def _has_mark(line: str) -> bool:
    return bool(_MARK.search(line) or _RASA_MARK.search(line))


def _examples(lines: Iterable[str]) -> Iterator[str]:
    """Blanks Rasa's synonyms, patterns and lookup tables, which are not sentences."""
    wanted = True
    for line in lines:
        if section := _SECTION.match(line):
            wanted = section[1] == "intent"
        yield _RASA_MARK.sub(r"[\1](\2)", line) if wanted else ""


def _rows(rules: Rules, block: Block) -> Iterable[Sequence[str]]:
    return zip(*label_block(block, *_unmarked(block.source), rules, by_offsets=False), strict=True)


def _unmarked(line: str) -> tuple[str, list[Span]]:
    if bullet := _BULLET.match(line):
        line = line[bullet.end() :]
    text, spans = "", []
    parts = [*_MARK.split(line), "", ""]
    for plain, marked, kind in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if broken := _STRAY_BRACKET.search(plain):
            near = shorten(plain[max(broken.start() - 15, 0) :])
            raise ValueError(f"near {near}, write a mark like [Oslo](city), or a bracket as \\[")
        text += plain.replace("\\[", "[").replace("\\]", "]")
        if kind:
            spans.append(Span(len(text), len(text) + len(marked), kind))
            text += marked
    return text, spans


MARKUP = TableFormat(_match, _table, has_columns=False)
