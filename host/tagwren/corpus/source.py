"""An open file of text in any format, read a sentence at a time."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence

from tagwren.corpus import catalog, detection, parts
from tagwren.corpus.document import HEAD_LINES, Document
from tagwren.corpus.example import Example, Notes
from tagwren.corpus.formats import FORMATS
from tagwren.corpus.formats.format import DocumentFormat, Match, PlainFormat, TableFormat
from tagwren.corpus.formats.markup import label_text
from tagwren.corpus.tables.choice import Columns
from tagwren.corpus.tables.table import Block, Table
from tagwren.io import StrPath, TagwrenError, textfile
from tagwren.text.passage import MAX_SENTENCE_TOKENS
from tagwren.text.spans import Span
from tagwren.text.tokeniser import Rules

_LINE_BREAKS = str.maketrans("\n\r", "  ")

_log = logging.getLogger(__name__)


class Source:
    """Detects the format from the content, and refuses or drops broken sentences.

    `asked` holds the columns that the user named. `lenient` reads on through invalid UTF-8.
    `intents` says that the text is for a model with intents. Without a `part`, all are read.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        asked: Sequence[str | None],
        labelled: bool,
        format: str | None = None,
        encoding: str | None = None,
        skip_bad: bool = False,
        lenient: bool = False,
        intents: bool = False,
        part: str = "",
    ) -> None:
        is_plain = format is not None and isinstance(FORMATS[format], PlainFormat)
        self.name = textfile.display_name(path)
        self.notes = Notes()
        self._skip_bad = skip_bad
        self._dropped = 0
        self._first_fault = ""
        found = catalog.locate(path, intents=intents)
        self.path, self._part = found.path, found.part or part
        self._document = document = Document(
            found.path,
            self.name,
            asked=asked,
            labelled=labelled,
            intents=intents,
            encoding=encoding,
            lenient=lenient,
            published=found.published,
            peek=not is_plain,
        )
        self._head = document.head
        self.guessed = format is None
        self._format_name, self._files = detection.detect(document, format)
        self.format = FORMATS[self._format_name]
        self.format_title = FORMATS.titles[self._format_name]
        self.is_document = isinstance(self.format, DocumentFormat)
        if not self.is_document:
            document.require_valid_bytes()
        self.pieces = document.pieces

    @property
    def is_certain(self) -> bool:
        return (
            self.is_document or detection.match(self._format_name, self._document) == Match.CERTAIN
        )

    def join(self, other: "Source") -> bool:
        """Takes over the next file, if it is of a format whose files are read together."""
        joins = isinstance(self.format, DocumentFormat) and self.format.joins
        if not joins or other.format is not self.format or other._part != self._part:
            return False
        self.name = self.name.removesuffix(" and others") + " and others"
        self._files += other._files
        return True

    def describe(self, columns: Columns | None, **chosen: int) -> str:
        """Says how the file is read, given the columns chosen for `word` and perhaps `label`."""
        summary = f"{self.name}: read as {self.format_title}"
        if columns is None:
            return f"{summary}, with no tokens"
        if not isinstance(self.format, TableFormat) or not self.format.has_columns:
            return summary
        uses = (f"{use}s from {columns.describe(column)}" for use, column in chosen.items())
        return f"{summary}, with {' and '.join(uses)}"

    @property
    def is_blank(self) -> bool:
        lines = self._head.lines
        is_short = not self.is_document and len(lines) < HEAD_LINES
        return self.guessed and is_short and not "".join(lines).strip()

    def open_table(self, rules: Rules) -> tuple[Columns | None, Iterator[Block]]:
        """The columns, or None if no sentence shows them, and every block of the file."""
        if self.is_blank or isinstance(self.format, PlainFormat):
            return None, iter(())
        if isinstance(self.format, DocumentFormat):
            table = Table(lambda lines: iter(()), empty_words=True, holds_tokens=True, text_of=str)
            examples = self.format.read(self._files, self.notes)
            return Columns(self.name, table, [(), ()], True), self._blocks(examples, rules)
        try:
            table = self.format.table(self._head, rules)
        except ValueError as error:
            raise TagwrenError(f"{self.name} {error}") from error
        if table.warning:
            _log.warning(f"{self.name}: {table.warning}")
        blocks = table.parse(textfile.split_lines(self.pieces, self.name))
        valid = [block.rows for block in table.parse(self._head.lines) if not block.fault]
        rows = list(itertools.chain.from_iterable(valid))
        seen: list[Block] = []
        while not rows and (block := next(blocks, None)):
            if self.accepts(block):
                rows = block.rows
                seen.append(block)
        one_row_each = bool(table.names) and len(valid) == len(rows)
        has_sentences = not self.format.is_sheet or (len(valid) > 1 and not one_row_each)
        columns = Columns(self.name, table, list(zip(*rows, strict=True)), has_sentences)
        return columns if rows else None, itertools.chain(seen, blocks)

    def _blocks(self, examples: Iterable[Example], rules: Rules) -> Iterator[Block]:
        if self._part:
            examples = parts.choose(list(examples), self._part, self.name)
        # A command is to be tagged as a board would split it, with no help from its marks.
        cuts_at_marks = self._head.labelled or not self._head.intents
        for example in examples:
            if (block := _block(example, rules, cuts_at_marks)).rows or block.fault:
                yield block
            else:
                self.notes.left_out["empty sentences"] += 1
        left_out = [f"{what} ({n:,})" for what, n in self.notes.left_out.items() if n]
        if not self._document.published and (others := self._document.passed_over):
            left_out.append(f"other files ({', '.join(others[:5])}{', …' * (len(others) > 5)})")
        if left_out and self._head.labelled:
            _log.info(f"{self.name}: left out {'; '.join(left_out)}.")

    def words(self, block: Block, column: int, table: Table) -> list[str]:
        if table.empty_words:
            return [row[column] for row in block.rows]
        words = [row[column].strip(" ") or row[column] for row in block.rows]
        if "" in words:
            block.refuse(block.lines[words.index("")], "the word is missing")
        if "\n" in "".join(words):
            line = next(n for n, word in zip(block.lines, words, strict=True) if "\n" in word)
            block.refuse(line, "the word holds a line break (is its quotation mark closed?)")
        return words

    def accepts(self, block: Block) -> bool:
        """Whether the block is valid. A broken one raises, or with `skip_bad` is counted."""
        if block.fault is None:
            return True
        line, problem = block.fault
        place = block.place or f"{self.name}, line {line}"
        if not self._skip_bad:
            guess = f" The file was read as {self.format_title}; --format changes that."
            raise TagwrenError(
                f"{place}: {problem}. Fix it, or drop such sentences with --skip-bad."
                + guess * (self.guessed and not self.is_document)
            )
        self._dropped += 1
        self._first_fault = (
            self._first_fault or f"{place.removeprefix(f'{self.name}, ')}: {problem}"
        )
        return False

    def report_dropped(self) -> int:
        if self._dropped:
            count = f"{self._dropped:,} broken sentence" + "s" * (self._dropped > 1)
            _log.warning(f"{self.name}: dropped {count}; the first is at {self._first_fault}.")
        return self._dropped


def _block(example: Example, rules: Rules, cuts_at_marks: bool) -> Block:
    # A line break within an utterance must not end it.
    text = example.text.translate(_LINE_BREAKS)
    block = Block(source=text, intent=example.intent, place=example.place)
    block.held_out, block.values = example.part == "dev", example.values()
    spans = sorted(Span(*mark[:3]) for mark in example.marks if cuts_at_marks)
    try:
        if example.fault:
            raise ValueError(example.fault)
        rows = example.rows or list(zip(*label_text(text, spans, rules), strict=True))
        if len(rows) > MAX_SENTENCE_TOKENS:
            raise ValueError(f"this sentence is over the limit of {MAX_SENTENCE_TOKENS:,} tokens")
        block.rows, block.lines = list(map(list, rows)), [example.number] * len(rows)
    except ValueError as error:
        block.refuse(example.number, str(error))
    return block
