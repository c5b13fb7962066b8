"""Reading labelled sentences from files in any format."""

import functools
import gc
import logging
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager

from tagwren.corpus import commands
from tagwren.corpus.corpus import Corpus as Corpus
from tagwren.corpus.documents.hassil import HASSIL
from tagwren.corpus.labelled import choose_columns, labels_of, open_labelled, read_file
from tagwren.corpus.parts import PARTS
from tagwren.corpus.slots import Slots, read_names
from tagwren.corpus.sources.source import Source
from tagwren.corpus.templates.entry import Fault
from tagwren.corpus.templates.reading import read_templates
from tagwren.io import StrPath, TagwrenError
from tagwren.io.textfile import display_name
from tagwren.text.spans import is_span_labels
from tagwren.text.tokeniser import COMMAND_RULES, Rules

MAX_CORPUS_TOKENS = 20_000_000

_log = logging.getLogger(__name__)


@contextmanager
def without_collecting() -> Iterator[None]:
    """Reading makes many objects and no cycles. Looking for cycles costs a fifth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@without_collecting()
def read_corpus(
    paths: StrPath | Iterable[StrPath],
    *,
    word: str | None = None,
    label: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    number: str | None = None,
    usual_label: str = "",
    tags: Collection[str] = (),
    format_version: int = 1,
    intents: bool = False,
    part: str = "train",
    lists: Mapping[str, StrPath] | None = None,
    seed: int = 0,
) -> Corpus:
    """Reads files, or names like `ewt:train`, finding the format and columns from the content.

    `word`, `label` and `number` are columns' names, or their numbers from 1. Without `label`, a
    column named `usual_label` is preferred, and then the one that holds most of `tags`: so a test
    file is read as the training file was. Raw text among the labels is split as for a model of
    `format_version`.

    With `intents`, sentences keep their intents and values, raw text is split as for a model with
    intents, and a sentence need have no slot. `part` is `train`, `dev` or `test`, for a file that
    holds them all. `lists` gives a file of names for each slot or template's list, and `seed`
    decides which sentences are drawn from templates.
    """
    if part not in PARTS:
        raise TagwrenError(f"There is no part {part!r}. Use one of {', '.join(PARTS)}.")
    word, label = (None if column is None else str(column) for column in (word, label))
    # The markup's language is unknown, so English's contractions stay whole.
    rules = COMMAND_RULES if intents else Rules("none", format_version)
    opened = functools.partial(
        Source,
        asked=[word, label, number],
        labelled=True,
        format=format,
        encoding=encoding,
        skip_bad=skip_bad,
        intents=intents,
        part=part,
    )
    files: list[Corpus] = []
    fills: dict[str, set[str]] = {}
    # Templates take their lists themselves, and may fill slots of other names with them.
    open_lists: Mapping[str, StrPath] = {}
    drawn_on: set[str] = set()
    tokens_left = MAX_CORPUS_TOKENS
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    for source in _joined(map(opened, paths)):
        if source.format is HASSIL:
            read = read_drawn(source, part, lists, seed, encoding, skip_bad)
            drawn_on |= set(read.slots.lists)
        else:
            columns, blocks = open_labelled(source, rules)
            chosen = choose_columns(source, columns, word, label, usual_label, tags)
            read = read_file(
                source, columns, blocks, *chosen, number, tokens_left, MAX_CORPUS_TOKENS
            )
            open_lists = lists or {}
            if intents:
                commands.add_synonyms(read)
        if intents:
            commands.check(read, source.name)
        else:
            read = commands.left_out(read, source.name)
        if not files:
            usual_label, tags = read.label, labels_of(read.sentences)
        elif not intents and read.spans != files[0].spans and labels_of(read.sentences) != {"O"}:
            _log.warning(f"Of {source.name} and the first file, only one has span labels.")
        tokens_left -= sum(len(sentence.tokens) for sentence in read.sentences)
        files.append(read)
        for entity, filled in source.notes.fills.items():
            fills.setdefault(entity, set()).update(filled)
    if not files:
        raise TagwrenError("No file of labelled text was named.")
    sentences, slots = [sentence for read in files for sentence in read.sentences], Slots()
    if intents:
        commands.require_intents(sentences, ", ".join(map(display_name, paths[:3])))
    for read in files:
        slots.update(read.slots)
    for name, file in ((n, f) for n, f in open_lists.items() if n not in drawn_on):
        filled = fills.get(name, set()) | slots.lists.get(name, set())
        slots.add_list(name, read_names(file, encoding), sorted(filled))
    return Corpus(
        sentences,
        files[0].label,
        is_span_labels(labels_of(sentences)),
        [numbers for read in files for numbers in read.numbers],
        sum(read.dropped for read in files),
        slots,
        [sentence for read in files for sentence in read.dev],
    )


def _joined(sources: Iterable[Source]) -> Iterator[Source]:
    """The sources, with those that belong together made one."""
    held = None
    for source in sources:
        if held and held.join(source):
            continue
        if held:
            yield held
        held = source if source.is_document else None
        if not held:
            yield source
    if held:
        yield held


def read_drawn(
    source: Source,
    part: str,
    lists: Mapping[str, StrPath] | None,
    seed: int,
    encoding: str | None,
    skip_bad: bool,
) -> Corpus:
    broken: list[Fault] = []
    drawn, slots = read_templates(
        source.path,
        part=part,
        lists=lists,
        seed=seed,
        encoding=encoding,
        skip_bad=skip_bad,
        broken=broken,
    )
    return Corpus(drawn, "2", is_span_labels(labels_of(drawn)), dropped=len(broken), slots=slots)
