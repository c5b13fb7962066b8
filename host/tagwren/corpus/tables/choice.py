"""Which of a table's columns hold the words and the labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tagwren.corpus.tables import names
from tagwren.corpus.tables.table import Table
from tagwren.io import TagwrenError
from tagwren.text.spans import OUTSIDE, is_span_label, is_span_labels, to_iob2

_HEADER_EXAMPLE = "a header like sentence,word,tag"
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "NC", "VC", "PC"}


class NoLabelsError(TagwrenError):
    """The file holds text, but no label for its words."""


@dataclass(frozen=True)
class Columns:
    """A table's columns, with the cells of its first rows."""

    file: str
    table: Table
    cells: Sequence[Sequence[str]]
    has_sentences: bool
    """Whether those rows are known to be tokens in sentences, rather than a plain list."""

    def name(self, column: int) -> str:
        """What `--word` and `--label` take to mean this column."""
        name = self.table.names[column] if self.table.names else ""
        return name if name and self.find(name) == column else str(column + 1)

    def describe(self, column: int) -> str:
        return f"column {self.name(column)}"

    def find(self, asked: str) -> int | None:
        asked = asked.strip()
        if asked.isdecimal() and len(asked) < 10:
            return int(asked) - 1 if 1 <= int(asked) <= len(self.cells) else None
        if asked in self.table.names:
            return self.table.names.index(asked)
        return names.find(self.table.names, [asked])

    def require(self, asked: str, option: str) -> int:
        if (column := self.find(asked)) is None:
            raise TagwrenError(
                f"{self.file} has no column {asked!r}. Give {option} one of {self.listing()}."
            )
        return column

    def word(self, asked: str | None) -> int:
        """The column of tokens or, where `holds_text` says so, of raw text."""
        if asked is not None:
            return self.require(asked, "--word")
        if (named := names.find(self.table.names, names.WORD)) is not None:
            return named
        named = names.find(self.table.names, names.SENTENCE)
        if named is not None and named in self._data_columns() and self.holds_text(named):
            return named
        textual = [c for c in self._data_columns() if not self._is_numeric(c)]
        if textual == [len(self.cells) - 1] != [0] and is_span_labels(self._values(textual[0])):
            return textual[0] - 1  # The words are all numbers.
        if len(textual) > 1 and self._tags_come_first(*textual[:2]):
            return textual[1]
        if len(textual) > 1 and all(map(self.holds_text, textual[1:])):
            return textual[-1]  # A speaker or a time, and then what was said.
        return next(iter(textual or self._data_columns()), 0)

    def holds_text(self, column: int) -> bool:
        """Whether the cells are phrases, rather than tokens of which a few hold a space."""
        values = self._values(column)
        if 2 * sum(value.count(" ") >= 2 for value in values) > len(values):
            return True
        # Commands can be as short as `lights on`, but so can a tag, like `proper noun`.
        spaced = 0 if self.has_sentences else sum(" " in value for value in values)
        return spaced >= 2 and spaced > 0.6 * len(values) and not names.repeat(values)

    def _tags_come_first(self, first: int, second: int) -> bool:
        tags, words = self._values(first), self._values(second)
        if not all(map(names.is_tag_like, tags)) or all(map(names.is_tag_like, words)):
            return False
        return is_span_labels(tags) or len(set(tags)) < len(set(words))

    def label(self, asked: str | None, word: int, usual: str, tags: Collection[str]) -> int:
        """With no column `asked` for, prefers one named `usual`, then one that holds `tags`."""
        if self.holds_text(word) and not self.table.holds_tokens:
            raise NoLabelsError(
                f"{self.file} has whole phrases in {self.describe(word)}, with no tag for each "
                f"word. It needs one token in each row, under {_HEADER_EXAMPLE}; or give --word "
                f"another of {self.listing()}. If each phrase has an intent, give --intents."
            )
        candidates = self.label_candidates(word)
        if asked is not None:
            # So that one --label works for a treebank and a two-column file read together.
            if not self.table.names and len(candidates) == 1 and names.plain(asked) in names.LABEL:
                return candidates[0]
            if (column := self.require(asked, "--label")) == word:
                raise TagwrenError(
                    f"In {self.file}, {self.describe(word)} holds the words. Give --label another "
                    f"of {self.listing()}."
                )
            return column
        if not candidates:
            raise NoLabelsError(
                f"{self.file} has words but no labels. It needs a column of tags beside them (in a "
                f"spreadsheet, {_HEADER_EXAMPLE}), or --label to say which of {self.listing()} "
                "that is. If its sentences have intents alone, give --intents."
            )
        return max(candidates, key=lambda column: (self._rank(column, word, usual, tags), column))

    def slots(self, asked: str | None, word: int) -> int | None:
        """The labels' column for a model with intents, which needs none but one of spans."""
        if asked is not None or (self.holds_text(word) and not self.table.holds_tokens):
            return self.label(asked, word, "", ())
        others = (c for c in self._data_columns() if c not in (word, self.intent))
        spans = [c for c in others if self._holds_spans(c)]
        return max(spans, key=lambda c: (self._rank(c, word, "", ()), c), default=None)

    @property
    def intent(self) -> int | None:
        return names.find(self.table.names, ["intent"])

    def _holds_spans(self, column: int) -> bool:
        values = [names.capitalised(value) for value in self._values(column)]
        return bool(values) and sum(map(is_span_label, values)) >= 0.8 * len(values)

    def label_candidates(self, word: int) -> list[int]:
        if self.table.labels:
            return [c for c in self.table.labels if c != word]
        columns = [c for c in self._data_columns() if c != word]
        named = [c for c in columns if self._label_name(c) is not None]
        others = [c for c in columns if not self.holds_text(c)]
        tagged = [c for c in others if not self._is_numeric(c)]
        return named or tagged or others

    def is_fullest(self, column: int, word: int) -> bool:
        """Whether it has more words in spans than another column of spans has."""
        others = (c for c in self.label_candidates(word) if c != column and self._is_entities(c))
        return self._is_entities(column) and any(
            self._tokens_in_spans(c) < self._tokens_in_spans(column) for c in others
        )

    def _rank(self, column: int, word: int, usual: str, tags: Collection[str]) -> tuple[float, ...]:
        values = self._values(column)
        inside = [value for value in to_iob2(values) if value != OUTSIDE]
        known = sum(value in tags for value in inside)
        # A column's number says little of another file, unless that column has such tags too.
        is_alike = 2 * known > len(inside) or (
            bool(inside) and is_span_labels(tags) and self._is_entities(column)
        )
        is_usual = self.find(usual) == column and (is_alike or not usual.isdecimal())
        place = self._label_name(column)
        treebank = self.table.names[:2] == ("id", "form")
        spans = self._is_spans(column) and not treebank
        return (
            is_usual,
            known / (len(values) or 1),
            bool(values),
            spans,
            spans and self._is_entities(column),
            0 if place is None or self.table.labels else (column == 3 if treebank else -place),
            self._tokens_in_spans(column) if spans else 0,
            any(value[0].isalpha() for value in values),
            sum(map(names.is_tag_like, values)) >= 0.9 * len(values),
            not self._is_lemmas(column, word),
            -column if self.table.labels and not spans else 0,
        )

    def _is_spans(self, column: int) -> bool:
        values = self._values(column)
        return bool(values) and sum(map(is_span_label, values)) >= 0.9 * len(values)

    def _is_entities(self, column: int) -> bool:
        """Chunks are spans too, and fill their column, but beside names they are not the task."""
        kinds = [value[2:] for value in self._values(column) if value != OUTSIDE]
        return self._is_spans(column) and 2 * sum(kind in _PHRASES for kind in kinds) <= len(kinds)

    def _tokens_in_spans(self, column: int) -> int:
        return sum(value != OUTSIDE for value in self._values(column))

    def _is_lemmas(self, column: int, word: int) -> bool:
        pairs = zip(self.cells[column], self.cells[word], strict=True)
        alike = sum(cell[:3].casefold() == token[:3].casefold() for cell, token in pairs)
        return 2 * alike > len(self.cells[word])

    def _label_name(self, column: int) -> int | None:
        """The index of this column's name in `names.LABEL`."""
        return names.find(names.LABEL, self.table.names[column : column + 1])

    def _values(self, column: int) -> list[str]:
        return [cell for cell in map(str.strip, self.cells[column]) if cell not in names.BLANK]

    def has_values(self, column: int) -> bool:
        return bool(self._values(column))

    def _is_numeric(self, column: int) -> bool:
        return all(map(names.is_number, self._values(column)))

    def _data_columns(self) -> list[int]:
        return [column for column in range(len(self.cells)) if column not in self.table.keys]

    def listing(self) -> str:
        if self.table.names:
            return "its columns (" + ", ".join(name[:30] for name in self.table.names[:20]) + ")"
        return f"its columns (1 to {len(self.cells)})"
