"""What every format is parsed into: a row for each token, in a block for each sentence."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tagwren.corpus.sentence import Value
from tagwren.io.textfile import MAX_LINE_CHARACTERS
from tagwren.text.passage import MAX_SENTENCE_TOKENS


class Cut(NamedTuple):
    """A span with an edge inside a word."""

    start: int
    marked: str
    word: str
    widened: bool


@dataclass(slots=True)
class Block:
    """A sentence, or one part of a sentence that is too long to hold in memory."""

    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    """Each row's line in the file."""
    comments: list[str] = field(default_factory=list)
    conllu: list[str] | None = None
    """The lines as they stood, to write a CoNLL-U file back."""
    source: str = ""
    """The line, in a format with a sentence on each."""
    fault: tuple[int, str] | None = None
    """The first thing wrong: its line and what it is."""
    continues: bool = False
    characters: int = 0
    intent: str | None = None
    values: tuple[Value | None, ...] = ()
    """Empty, or for each span its value, if that differs from its words."""
    place: str = ""
    """The file and the line or record, for a document's example."""
    held_out: bool = False
    """Whether it is of the dev part, read beside the training part."""
    offset_spans: Sequence[str] = ()
    """The text of each span that the file gave by its offsets."""
    cuts: list[Cut] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """These two are counted in the file's `Notes`."""

    @property
    def full(self) -> bool:
        return len(self.rows) >= MAX_SENTENCE_TOKENS or self.characters >= MAX_LINE_CHARACTERS

    def add(self, row: list[str], line: int) -> None:
        self.rows.append(row)
        self.lines.append(line)

    def refuse(self, line: int, problem: str) -> None:
        self.fault = self.fault or (line, problem)


@dataclass(frozen=True)
class Table:
    """How to read one file, as worked out from its first lines."""

    parse: Callable[[Iterable[str]], Iterator[Block]]
    names: tuple[str, ...] = ()
    """The columns' names, where the format or a header gives them."""
    keys: frozenset[int] = frozenset()
    """Columns that number the sentences or tokens, and so hold neither words nor labels."""
    labels: Sequence[int] = ()
    """The columns of labels, where the format says which they are."""
    empty_words: bool = False
    warning: str = ""
    """Tells the user of a guess that may be wrong."""
    holds_tokens: bool = False
    """Whether each word is known to be one token, however many spaces it holds."""
    text_of: Callable[[str], str | None] | None = None
    """Gives the raw text in a valid block's `source`."""


def sentence_per_line(
    rows_of: Callable[[Block], Iterable[Sequence[str]]],
    comment: re.Pattern[str] | None,
    lines: Iterable[str],
) -> Iterator[Block]:
    """Parses a format with a sentence on each line, which is the block's `source`.

    `rows_of` raises ValueError for a bad one.
    """
    for number, line in enumerate(lines, 1):
        if comment and comment.match(line):
            yield Block(comments=[line])
        elif line.strip():
            block = Block(source=line)
            try:
                for row in rows_of(block):
                    block.add(list(row), number)
            except ValueError as error:
                block.refuse(number, str(error))
            yield block


def shorten(text: str) -> str:
    """A user's text, quoted for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "…")
