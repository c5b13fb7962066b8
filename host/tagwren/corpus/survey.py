"""What is understood of any one file, with or without labels, for `data show` and `convert`."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tagwren.corpus.corpus import Corpus
from tagwren.corpus.documents.hassil import HASSIL
from tagwren.corpus.formats.format import DocumentFormat
from tagwren.corpus.labelled import choose_columns, open_labelled, read_file
from tagwren.corpus.passages import passages_of
from tagwren.corpus.reading import MAX_CORPUS_TOKENS, read_drawn, without_collecting
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.sources.source import Source
from tagwren.corpus.tables import names
from tagwren.corpus.tables.choice import NoLabelsError
from tagwren.corpus.tables.table import Block
from tagwren.io import StrPath, TagwrenError, textfile
from tagwren.io.files import is_special
from tagwren.text.spans import is_span_labels, to_spans
from tagwren.text.tokeniser import COMMAND_RULES, Rules
from tagwren.text.tokens import composed

_FIRST_SENTENCES = 5


@dataclass(frozen=True)
class Survey:
    format: str
    title: str
    sentences: list[Sentence]
    left_out: dict[str, int]
    columns: list[str] = field(default_factory=list)
    """Empty, as the next two are None, in a format that has none to choose from."""
    word: str | None = None
    label: str | None = None
    names: int = 0
    """How many names of slots came with the sentences."""
    conllu: str | None = None
    """The sentences of a CoNLL-U file, as they stood."""

    def to_json(self) -> dict[str, Any]:
        sentences = self.sentences
        labels = Counter(label for s in sentences for label in s.labels if label)
        spans = [to_spans(s.labels) for s in sentences] if is_span_labels(labels) else []
        tokens = sum(len(sentence.tokens) for sentence in sentences)
        return {
            "format": self.format,
            "columns": self.columns,
            "word": self.word,
            "label": self.label,
            "sentences": len(sentences),
            "tokens": tokens,
            "unlabelled_tokens": tokens - labels.total(),
            "labels": dict(labels.most_common()),
            "spans": dict(Counter(span.type for found in spans for span in found).most_common()),
            "intents": dict(Counter(s.intent for s in sentences if s.intent).most_common()),
            "left_out": self.left_out,
            "first_sentences": [
                {"tokens": s.tokens, "labels": s.labels, "intent": s.intent}
                for s in sentences[:_FIRST_SENTENCES]
            ],
        }


@without_collecting()
def survey(
    path: StrPath,
    *,
    word: str | None = None,
    label: str | None = None,
    intents: bool = False,
    part: str = "train",
    lists: dict[str, Path] | None = None,
    **reading: Any,
) -> Survey:
    """Reads the file as `train` would, with its intents if it has any, or else as `tag` would."""
    with _rereadable(path, reading) as (path, reading):

        def labelled(intents: bool) -> Survey:
            asked = [word, label]
            source = Source(path, asked=asked, labelled=True, intents=intents, part=part, **reading)
            if source.format is HASSIL:
                options = reading.get("encoding"), reading.get("skip_bad", False)
                return _survey(source, read_drawn(source, part, lists, 0, *options))
            if not intents and _is_commands(source):
                return labelled(True)
            return _read_labelled(source, word, label)

        try:
            return labelled(intents)
        except NoLabelsError:
            # A sheet of phrases has labels only if they are intents.
            with suppress(TagwrenError):
                if _is_sheet_of_commands(path, [word, label], reading):
                    return labelled(True)
            if label or intents:
                raise
        return _read_unlabelled(Source(path, asked=[word], labelled=False, **reading), word)


@contextmanager
def _rereadable(path: StrPath, reading: dict[str, Any]) -> Iterator[tuple[StrPath, dict[str, Any]]]:
    """A pipe is copied, since a file may be opened more than once."""
    if str(path) != "-" and not is_special(Path(path)):
        yield path, reading
        return
    with tempfile.TemporaryDirectory() as folder:
        text = textfile.read_text(path, encoding=reading.get("encoding"))
        (copy := Path(folder, "copy")).write_text(text, "utf-8")
        yield copy, reading | {"encoding": None, "name": textfile.display_name(path)}


def _is_commands(source: Source) -> bool:
    if isinstance(source.format, DocumentFormat):
        return source.format.has_intents
    return source.format_name == "jsonl" and any('"intent"' in x for x in source.head.content)


def _is_sheet_of_commands(path: StrPath, asked: list[str | None], reading: dict[str, Any]) -> bool:
    source = Source(path, asked=asked, labelled=True, intents=True, **reading)
    has_comments = any(map(names.INTENT_COMMENT.match, source.head.lines))
    if has_comments or source.format_name != "intent-csv":
        return has_comments
    # With no header, a cell beside the text is an id unless it comes again.
    cells = [cell for line in source.head.content for cell in re.split("[\t,;|]", line)]
    single = [cell for cell in map(str.strip, cells) if cell and " " not in cell]
    return names.find(single[:20], names.INTENT) is not None or len(set(single)) < len(single)


def _read_labelled(source: Source, word: str | None, label: str | None) -> Survey:
    columns, blocks = open_labelled(source, COMMAND_RULES if source.head.intents else Rules("none"))
    words, labels = choose_columns(source, columns, word, label)
    kept: list[str] = []
    limits = MAX_CORPUS_TOKENS, MAX_CORPUS_TOKENS
    corpus = read_file(source, columns, _keeping(blocks, kept), words, labels, None, *limits)
    found = _survey(source, corpus)
    if not source.has_columns:
        return found
    return replace(
        found,
        columns=[columns.name(column) for column in range(len(columns.cells))],
        word=columns.name(words),
        label=None if labels is None else columns.name(labels),
        conllu="".join(kept) or None,
    )


def _keeping(blocks: Iterable[Block], kept: list[str]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if block.conllu and not block.fault:
            kept.append("\n".join(block.conllu) + "\n\n")


def _survey(source: Source, corpus: Corpus) -> Survey:
    parts = source.other_parts + Counter(dev=len(corpus.dev))
    broken = "broken templates" if source.format is HASSIL else "broken sentences"
    left_out = source.notes.left_out + Counter({broken: corpus.dropped})
    left_out += Counter({f"sentences of the {part} part": n for part, n in parts.items()})
    count = sum(map(len, corpus.slots.names.values()))
    return Survey(
        source.format_name, source.format_title, corpus.sentences, dict(left_out), names=count
    )


def _read_unlabelled(source: Source, word: str | None) -> Survey:
    sentences, kept, count = [], [], 0
    for passage in passages_of(source, word, Rules("english"), False):
        if (count := count + len(passage.tokens)) > MAX_CORPUS_TOKENS:
            raise TagwrenError(f"{source.name} is over the limit of {MAX_CORPUS_TOKENS:,} tokens.")
        if tokens := tuple(map(composed, passage.tokens)):
            sentences.append(Sentence(tokens, (None,) * len(tokens)))
        kept += [*passage.conllu, ""] if passage.conllu else []
    found = _survey(source, Corpus(sentences, "", False, dropped=source.dropped))
    return replace(found, conllu="".join(line + "\n" for line in kept) or None)
