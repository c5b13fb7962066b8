"""What a format must provide."""

import enum
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Notes
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Table
from tagwren.text.passage import Passage
from tagwren.text.tokeniser import Rules


class Match(enum.IntEnum):
    """How strongly a file's first lines suggest a format. The strongest wins."""

    NONE = 0
    FALLBACK = 1
    POSSIBLE = 2
    LIKELY = 3
    STRONG = 4
    CERTAIN = 5


@dataclass(frozen=True)
class TableFormat:
    """A format that can hold labels. It is parsed into a row for each token."""

    match: Callable[[Head], Match]
    table: Callable[[Head, Rules], Table]
    """Also takes the tokeniser's rules. A ValueError says what is wrong with the file."""
    has_columns: bool = True
    """Whether the user can choose columns, and so is told which were used."""
    is_sheet: bool = False
    """Whether a cell may hold a whole phrase. In other formats, a cell is always one token."""


@dataclass(frozen=True)
class PlainFormat:
    """A format with no labels, whose lines may be of any length."""

    match: Callable[[Head], Match]
    passages: Callable[[Iterable[str], Rules], Iterator[Passage]]
    """Takes the text in pieces, and the tokeniser's rules."""


@dataclass(frozen=True)
class DocumentFormat:
    """A format that is a whole document, or a folder. It is parsed into examples of raw text."""

    match: Callable[[Document], Match]
    """A folder that no format claims is searched for files that one does."""
    read: Callable[[Sequence[Document], Notes], Iterator[Example]]
    """Takes one document, or all that belong together. The notes are whole once it is exhausted."""
    refines: tuple[str, ...] = ()
    """More general formats that a user may name for such a file."""
    joins: bool = False
    """Whether files named in a row belong together, as intents and their entities do."""
    columns: tuple[str, ...] = ()
    """The names of the cells in its examples' rows, if the user can choose among labels."""
    has_intents: bool = False
    """Whether it is a format of commands."""
