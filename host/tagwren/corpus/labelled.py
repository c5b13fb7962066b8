"""One file's labelled sentences, from its blocks."""

import functools
import logging
import re
import sys
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from tagwren.corpus import commands
from tagwren.corpus.corpus import Corpus
from tagwren.corpus.formats.format import PlainFormat
from tagwren.corpus.sentence import LONG_SENTENCE_TOKENS, Sentence
from tagwren.corpus.sources import misfits
from tagwren.corpus.sources.source import Source
from tagwren.corpus.tables import names
from tagwren.corpus.tables.choice import Columns, NoLabelsError
from tagwren.corpus.tables.table import Block, shorten
from tagwren.io import TagwrenError
from tagwren.text.passage import MAX_SENTENCE_TOKENS
from tagwren.text.spans import OUTSIDE, is_span_label, is_span_labels, to_iob2
from tagwren.text.tokeniser import Rules
from tagwren.text.tokens import composed

_LOOSE_PREFIX = re.compile(r"^([BIESLUM]) ?[-\u2010-\u2014] ?(?=\w)")
"""`B- city`, or `B–city` after a word processor."""
_HOW_TO_SPLIT = "End sentences with empty lines, or in a spreadsheet add a column named sentence."

_log = logging.getLogger(__name__)


def labels_of(sentences: Iterable[Sentence]) -> set[str]:
    found = set(chain.from_iterable(sentence.labels for sentence in sentences))
    return {label for label in found if label is not None}


@functools.lru_cache(maxsize=4096)
def _clean_label(cell: str) -> str | None:
    label = _LOOSE_PREFIX.sub(r"\1-", composed(cell.strip()))
    return None if label in names.BLANK else label


def open_labelled(source: Source, rules: Rules) -> tuple[Columns, Iterator[Block]]:
    if isinstance(source.format, PlainFormat) and not source.is_blank:
        if source.guessed and (nearest := misfits.nearly_labelled(source.head)):
            raise TagwrenError(
                f"{source.name} fits no format well. The nearest is {nearest}. Fix it, or name its "
                "--format."
            )
        raise NoLabelsError(
            f"{source.name} reads as text with no labels. Label it as columns of word and tag, as "
            "word/TAG or as [Oslo](city), or for --intents in a sheet of text,intent; if it is "
            "labelled, name its --format."
        )
    columns, blocks = source.open_table(rules)
    if columns is None:
        source.report_dropped()
        raise TagwrenError(f"{source.name} holds no sentences. Give a file of labelled text.")
    return columns, blocks


def choose_columns(
    source: Source,
    columns: Columns,
    word: str | None,
    label: str | None,
    usual: str = "",
    tags: Collection[str] = (),
) -> tuple[int, int | None]:
    """The columns of the words and the labels. Commands may have no labels."""
    if source.is_document and not source.has_columns:
        _log.info(f"{source.describe(columns)}.")
        return 0, 1
    words = columns.word(word)
    try:
        if source.head.intents:
            labels = columns.slots(label, words)
        else:
            labels = columns.label(label, words, usual, tags)
    except NoLabelsError as error:
        nearest = f" The nearest format is {source.format_title}." * source.guessed
        raise NoLabelsError(f"{error}{nearest}") from None
    if labels is None:
        _log.info(f"{source.describe(columns, word=words)}. No column holds slots like B-city.")
    elif label is None:
        others = [c for c in columns.label_candidates(words) if c != labels]
        offered = [columns.name(c) for c in others if columns.has_values(c)][:4]
        hint = f" (--label can choose {' or '.join(offered)})" if offered else ""
        why = ", the fuller column of spans" * columns.is_fullest(labels, words)
        _log.info(f"{source.describe(columns, word=words, label=labels)}{why}{hint}.")
    return words, labels


def read_file(
    source: Source,
    columns: Columns,
    blocks: Iterable[Block],
    word: int,
    label: int | None,
    number: str | None,
    tokens_left: int,
    limit: int,
) -> Corpus:
    """`tokens_left` is what earlier files have left of the `limit`."""
    number_column = columns.find(number) if number else None
    sentences: list[Sentence] = []
    numbers, comments = [], []
    held_out: set[int] = set()
    intent_column, stated = columns.intent if columns.intent != label else None, None
    first_lines: dict[str | None, tuple[str, int]] = {}
    for block in blocks:
        if block.continues or len(block.rows) > MAX_SENTENCE_TOKENS:
            raise TagwrenError(
                f"{source.name}, line {(block.lines or [1])[0]}: this sentence is over the limit "
                f"of {MAX_SENTENCE_TOKENS:,} tokens. {_HOW_TO_SPLIT}"
            )
        words = source.words(block, word, columns.table)
        comments += block.comments if number else []
        if number and block.rows:
            values, comments = _numbers(block, number, number_column, comments), []
        stated = commands.stated_intent(block, intent_column) or stated
        if block.rows or block.fault:
            block.intent, stated = block.intent or stated, None
        if not source.accepts(block) or not words:
            continue
        if (tokens_left := tokens_left - len(words)) < 0:
            raise TagwrenError(
                f"{source.name} takes the corpus over the limit of {limit:,} tokens."
            )
        if not "".join(words).isascii():
            words = list(map(composed, words))
        labels = tuple(
            [OUTSIDE if label is None else _clean_label(row[label]) for row in block.rows]
        )
        if not first_lines.keys() >= set(labels):
            for name, line in zip(labels, block.lines, strict=True):
                first_lines.setdefault(name, (block.place, line))
        if block.held_out:
            held_out.add(len(sentences))
        sentences.append(
            Sentence(tuple(map(sys.intern, words)), labels, block.intent, block.values)
        )
        if number:
            numbers.append(values)

    if number and number_column is None and all(values[0] is None for values in numbers):
        raise TagwrenError(f"{source.name} has no {number!r} among {columns.listing()}.")
    kept = _normalise_span_labels(source, sentences, first_lines)
    dropped = source.report_dropped()
    dev = [kept.pop(index) for index in sorted(held_out) if index in kept]
    sentences = list(kept.values())
    name = "" if label is None else columns.name(label)
    _check_fit(source, sentences, dropped)
    _check_labels(source.name, sentences, f"column {name}")
    spans = is_span_labels(labels_of(sentences))
    numbers = [numbers[index] for index in kept] if number else []
    return Corpus(sentences, name, spans, numbers, dropped, source.notes.slots, dev)


def _numbers(
    block: Block, name: str, column: int | None, comments: Iterable[str]
) -> tuple[float | None, ...]:
    """Each row's number. One in a comment, like `# seconds = 3.2`, goes to the first row."""
    if column is not None:
        cells = [row[column].strip() for row in block.rows]
    else:
        settings = (comment.lstrip("# ").partition("=") for comment in comments)
        given = [value.strip() for key, _, value in settings if key.strip() == name]
        cells = (given[-1:] + [""] * len(block.rows))[: len(block.rows)]
    values: list[float | None] = []
    for cell, line in zip(cells, block.lines, strict=True):
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
            block.refuse(line, f"the comma in {cell} could mark decimals or thousands")
        elif not names.is_number(cell) and cell not in (*names.BLANK, "-"):
            block.refuse(line, f"{shorten(cell)} is not a number")
        values.append(float(cell.replace(",", ".")) if names.is_number(cell) else None)
    return tuple(values)


def _normalise_span_labels(
    source: Source, sentences: list[Sentence], first_lines: dict[str | None, tuple[str, int]]
) -> dict[int, Sentence]:
    """The sentences to keep, by index, with span labels in IOB2.

    One stray label would turn a corpus of spans into one of plain tags, so its sentence is broken.
    """
    counts = Counter(chain.from_iterable(sentence.labels for sentence in sentences))
    spelled = {label: names.capitalised(label) for label in counts if label is not None}
    span_labels = {label for label in spelled if is_span_label(spelled[label])}
    share = sum(counts[label] for label in span_labels) / (counts.total() - counts[None] or 1)
    if share < 0.8 or not is_span_labels(spelled[label] for label in span_labels):
        return dict(enumerate(sentences))
    kept = {}
    for index, sentence in enumerate(sentences):
        if stray := [x for x in sentence.labels if x is not None and x not in span_labels]:
            problem = f"the label {shorten(stray[0])} is not O or like B-city, as the others are"
            place, line = first_lines[stray[0]]
            source.accepts(Block(fault=(line, problem), place=place))
        else:
            labels = to_iob2([label and spelled[label] for label in sentence.labels])
            kept[index] = replace(sentence, labels=tuple(x and sys.intern(x) for x in labels))
    return kept


def _check_fit(source: Source, sentences: list[Sentence], dropped: int) -> None:
    """Refuses a guess of the format that what was read does not bear out."""
    if not source.guessed or source.is_certain or source.head.asked:
        return
    total = len(sentences) + dropped
    mostly_broken = dropped > max(2 * len(sentences), 2)
    reason = f"{dropped:,} of its {total:,} sentences are broken" if mostly_broken else None
    if reason := reason or misfits.unlike_a_corpus(sentences):
        raise TagwrenError(
            f"{source.name} fits no format well. The nearest is {source.format_title}, but "
            f"{reason}. To read it so all the same, give --format {source.format_name}."
        )


def _check_labels(file: str, sentences: list[Sentence], column: str) -> None:
    if not sentences:
        raise TagwrenError(f"{file} holds no valid sentences. Fix it, or check its --format.")
    labels = labels_of(sentences)
    if not labels:
        raise NoLabelsError(f"{file} has no labels in {column}. Choose a column with --label.")
    if unlabelled := sum(sentence.labels.count(None) for sentence in sentences):
        count = "1 token is" if unlabelled == 1 else f"{unlabelled:,} tokens are"
        _log.info(f"{file}: {count} unlabelled, and will serve only as context.")
    tokens = sum(len(sentence.tokens) for sentence in sentences)
    if tokens > LONG_SENTENCE_TOKENS * len(sentences):
        _log.warning(f"{file}: the sentences seem to run together. {_HOW_TO_SPLIT}")
    # Hugging Face's data sets keep only each label's number, with 0 for O.
    none = "0" if all(map(str.isdecimal, labels)) else OUTSIDE
    outside = sum(sentence.labels.count(none) for sentence in sentences)
    if len(labels) > 1 and not is_span_labels(labels) and 4 * outside > tokens:
        _log.warning(
            f"{file}: labels like {shorten(min(labels - {none}))} are plain tags, with no spans "
            "and no F1. For names or slots, write them like B-city and I-city."
        )
    spellings: dict[str, str] = {}
    for label in sorted(labels):
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            _log.warning(f"{file}: {other} and {label} differ only in case, and count as two tags.")
            break
