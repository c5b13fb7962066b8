"""Telling a file's format from its first lines."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from tagwren.corpus.formats import columns, conllu, jsonl, markup, names, slashed
from tagwren.corpus.formats.table import Table
from tagwren.corpus.spans import is_span_labels

_JSON_LINE = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*(\{|\["|"[^"]*"\s*[,\]]|\]\s*$|$))')
_LINES_TO_JUDGE = 300
_LONGEST_JUDGED = 2000


def content_lines(head: Sequence[str]) -> list[str]:
    """The first lines that are neither blank, nor comments, nor document markers."""
    return [
        line[:_LONGEST_JUDGED]
        for line in head
        if line.strip()
        and not line.startswith(("# ", "## ", columns.DOCUMENT_MARKER))
        and not columns.METADATA.match(line.removeprefix('"'))
    ][:_LINES_TO_JUDGE]


def detect(head: Sequence[str], asked: Sequence[str], labelled: bool) -> str:
    """The format's name. `labelled` says that raw text is not expected, which settles doubts."""
    lines = content_lines(head)
    if not lines:
        return "conllu" if any(map(columns.METADATA.match, head)) else "text"

    def share(test: Callable[[str], object]) -> float:
        return sum(1 for line in lines if test(line)) / len(lines)

    if _JSON_LINE.match(lines[0]) or share(_JSON_LINE.match) > 0.5:
        return "jsonl"
    if conllu.fits(lines) >= 0.3:
        return "conllu"
    if share(lambda line: "\t" in line.strip()) >= 0.5 or _has_header(head, "\t", asked):
        return "columns"
    if any(_has_header(head, separator, asked) for separator in columns.CSV_SEPARATORS):
        return "csv"
    if markup.is_rasa(head) or (labelled and any(map(markup.has_mark, head))):
        return "markup"
    if share(markup.has_mark) >= 0.25:
        return "markup"
    if _is_slashed(lines, labelled):
        return "slashed"
    if _is_table(lines, _csv_separator(head, asked), labelled):
        return "csv"
    if _is_table(lines, None, labelled) or _is_token_list(head, lines):
        return "columns"
    return "text"


def open_table(format: str, head: Sequence[str], asked: Sequence[str], contractions: str) -> Table:
    match format:
        case "conllu":
            return conllu.table(head)
        case "jsonl":
            return jsonl.table(head, asked, contractions)
        case "slashed":
            lines = content_lines(head)
            return slashed.table(lines, token_a_line=_is_token_list(head, lines))
        case "markup":
            return markup.table(contractions)
        case "csv":
            return columns.table(head, _csv_separator(head, asked), asked)
    tabbed = any("\t" in line.strip() for line in content_lines(head))
    return columns.table(head, "\t" if tabbed else None, asked)


def _has_header(head: Sequence[str], separator: str, asked: Sequence[str]) -> bool:
    return columns.find_header(head, separator, asked) is not None


def _csv_separator(head: Sequence[str], asked: Sequence[str]) -> str:
    lines = content_lines(head)
    return max(
        (*columns.CSV_SEPARATORS, "\t"),
        key=lambda s: (_has_header(head, s, asked), sum(s in line for line in lines)),
    )


def _is_slashed(lines: Sequence[str], labelled: bool) -> bool:
    items = sum(len(columns.split(line, None)) for line in lines)
    tags = slashed.tags(lines)[1]
    if len(tags) < 0.75 * items or not any(tag[0].isalpha() for tag in tags):
        return False
    return labelled or names.repeat(tags) or (len(tags) > 1 and all(map(names.is_tag_like, tags)))


def _is_table(lines: Sequence[str], separator: str | None, labelled: bool) -> bool:
    """Whether most lines have as many cells as each other, with tags in a column."""
    rows = [[cell.strip() for cell in columns.split(line, separator)] for line in lines]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or count < (0.6 if labelled else 0.9) * len(rows):
        return False
    rows = [row for row in rows if len(row) == width]
    if separator and sum(" " in cell for row in rows for cell in row[-2:]) > count / 2:
        return False
    if labelled and count > 1 and (separator or width == 2):
        return True
    tagged = [column for column in list(zip(*rows, strict=True))[1:] if _holds_tags(column)]
    if labelled or not tagged:
        return bool(tagged)
    # To read raw text as columns would lose words, so that takes more evidence.
    if any(map(is_span_labels, tagged)):
        return count > 1
    return count >= (2 if width == 2 else 8) and not all(line.isupper() for line in lines)


def _holds_tags(column: Sequence[str]) -> bool:
    tags = [cell for cell in column if names.is_tag_like(cell)]
    lettered = sum(tag[:1].isalpha() for tag in tags)
    return len(tags) >= 0.75 * len(column) and lettered >= len(column) / 2


def _is_token_list(head: Sequence[str], lines: Sequence[str]) -> bool:
    """A token on each line, and an empty line after each sentence."""
    sentences = re.split(r"\n\s*\n", "\n".join(head).strip())
    return 1 < len(sentences) < len(lines) and all(len(line.split()) == 1 for line in lines)
