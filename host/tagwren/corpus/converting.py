"""A corpus in one of the three formats that keep every token as it is."""

import itertools
import logging
from pathlib import PurePath

from tagwren.corpus import writing
from tagwren.corpus.document import HEAD_LINES
from tagwren.corpus.formats.conllu import SPAN_KEY
from tagwren.corpus.labelled import labels_of
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.survey import Survey
from tagwren.corpus.tables import delimited
from tagwren.corpus.tables.choice import Columns
from tagwren.io import TagwrenError
from tagwren.io.output import EMPTY_FILE
from tagwren.text.passage import Passage
from tagwren.text.spans import OUTSIDE

CONVERTED_FILE = EMPTY_FILE
"""A corpus that is there may be someone's only copy, so replacing it takes `--force`."""

_SUFFIXES = {".conllu": "conllu", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
_MISLEADING = (".csv", ".xlsx", ".xml", ".yaml", ".yml", ".gz", ".zip", ".ann", ".spacy")

_log = logging.getLogger(__name__)


def format_named(path: PurePath) -> str:
    if (suffix := path.suffix.lower()) in _MISLEADING:
        raise TagwrenError(
            f"A corpus cannot be written as {suffix}. End the name in .conllu, .tsv or .jsonl, or "
            "give --to."
        )
    return _SUFFIXES.get(suffix, "columns")


def converted(found: Survey, to: str) -> str:
    """CoNLL-U stays whole as CoNLL-U. Otherwise the tokens, labels and intents are written."""
    if to == "conllu" and found.conllu:
        return found.conllu
    sentences = found.sentences
    values = sum(value is not None for sentence in sentences for value in sentence.values)
    if values or found.names:
        _log.warning(f"Slots' values ({values:,}) and names ({found.names:,}) are not written.")
    if to == "jsonl":
        return "".join(map(_as_json_line, sentences))
    if to == "columns":
        return _as_columns(sentences)
    labels = sorted(labels_of(sentences))
    column = SPAN_KEY if labels == [OUTSIDE] else writing.conllu_column(labels, found.label or "")
    return "".join(
        _intent_line(s) + writing.as_conllu(Passage(list(s.tokens)), s.labels, column)
        for s in sentences
    )


def _intent_line(sentence: Sentence) -> str:
    return writing.intent_comment(sentence.intent) if sentence.intent else ""


def _as_columns(sentences: list[Sentence]) -> str:
    """With a header only if the first rows would be misread without one."""
    text = "".join(_intent_line(s) + writing.format_columns(s.tokens, s.labels) for s in sentences)
    for written in text, f"word\ttag\n{text}":
        if _tokens_in(written) == [sentence.tokens for sentence in sentences]:
            return written
    raise TagwrenError(
        "Some tokens would not read back from columns, such as an empty one or -DOCSTART-. Write "
        "JSON Lines, with a name that ends in .jsonl."
    )


def _tokens_in(text: str) -> list[tuple[str, ...]] | None:
    lines = text.split("\n")
    table = delimited.table(lines[:HEAD_LINES], "\t", ())
    blocks = [block.rows for block in table.parse(lines)]
    first_rows = list(itertools.islice(itertools.chain.from_iterable(blocks), HEAD_LINES))
    if table.keys or Columns("", table, list(zip(*first_rows, strict=True)), True).word(None):
        return None
    return [tuple(row[0] for row in rows if row[0]) for rows in blocks]


def _as_json_line(sentence: Sentence) -> str:
    intent = {"intent": sentence.intent} if sentence.intent else {}
    return writing.json_line({"tokens": sentence.tokens, "tags": sentence.labels} | intent)
