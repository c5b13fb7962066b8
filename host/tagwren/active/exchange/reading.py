"""Reading the sentences of a file that came back, and finding each in the project's pool."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

from tagwren.active.exchange import label_studio, tables, workbook
from tagwren.active.exchange.entries import Incoming
from tagwren.active.project.project import Project
from tagwren.active.project.records import PoolSentence
from tagwren.active.project.store import letters_of
from tagwren.corpus.public import catalog
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.sources.source import Source
from tagwren.io import StrPath, TagwrenError, textfile
from tagwren.io.records import parse_record
from tagwren.text.tokens import composed

SID = re.compile(r"tw([0-9a-f]{8})-([0-9]{1,12})")

_LABEL_STUDIO = re.compile(r'\s*(\[\s*(\{\s*"|\]\s*$)|\{(?=.*"data"\s*:\s*\{))', re.DOTALL)
_NOTE = re.compile(r'^"?#\s*(intent\s*=|sent_id = tw)', re.MULTILINE)
_WITH_NOTES = ("batch", "columns", "conllu")
_CONVERTIBLE = re.compile(r"""[-+=@'"]|.*\d|(true|false)$""", re.IGNORECASE)


def sid_of(project: Project, sentence: PoolSentence) -> str:
    return f"tw{project.pool_name}-{sentence.id}"


def read_entries(project: Project, file: StrPath, **options: Any) -> Iterator[Incoming]:
    word, label = options.pop("word", None), options.pop("label", None)
    path = catalog.resolve(file)
    is_table = options.get("format") in _WITH_NOTES or not (options.get("format") or path.is_dir())
    # A pipe can be read only once, so it is never tested for being a workbook or a list of tasks.
    if not options.get("format") and path.is_file():
        if workbook.is_workbook(path):
            versions = partial(_versions, project)
            return workbook.read_workbook(path, project.scheme(), versions, word, label)
        encoding = options.get("encoding")
        start = "".join(islice(textfile.iter_text(path, encoding=encoding), 16))
        if _LABEL_STUDIO.match(start):
            return _read_tasks(project, file, encoding)
        is_table = bool(_NOTE.search(start))
    if project.has_intents and not is_table:
        return _read_commands(file, word=word, label=label, **options)
    source = Source(file, asked=[word, label], labelled=True, **options)
    return tables.read_table(source, project.scheme(), word, label)


def _read_commands(file: StrPath, **options: Any) -> Iterator[Incoming]:
    """A corpus that gives its intents in some other way than by comments."""
    name = textfile.display_name(file)
    for number, one in enumerate(read_corpus(file, intents=True, **options).sentences, 1):
        place = f"{name}, sentence {number}"
        places = (place,) * len(one.tokens)
        yield Incoming(place, None, one.tokens, one.labels, places, None, intent=one.intent)


def _by_sid(project: Project, sid: str | None) -> PoolSentence | None:
    ours = SID.fullmatch(sid or "")
    return project.sentence(int(ours[2])) if ours and ours[1] == project.pool_name else None


def _versions(project: Project, sid: str | None) -> list[tuple[str, ...]]:
    """The ways in which a sentence has been split, the latest first."""
    if (sentence := _by_sid(project, sid)) is None:
        return []
    return [*(answer.tokens for answer in reversed(project.log_of(sentence.id))), sentence.tokens]


def _read_tasks(project: Project, file: StrPath, encoding: str | None) -> Iterator[Incoming]:
    def tokens_now(sid: str | None, text: str, place: str) -> Sequence[str]:
        sentence = _by_sid(project, sid)
        if sentence and text == (sentence.text or " ".join(sentence.tokens)):
            return sentence.tokens
        words = list(map(composed, text.split()))
        sentence = locate(project, sid, words, place)
        versions = _versions(project, sid_of(project, sentence))
        return max(versions, key=lambda tokens: " ".join(tokens).split() == words)

    name, text = textfile.display_name(file), textfile.read_text(file, encoding=encoding)
    tasks = parse_record(object, text, f"{name} is not valid JSON.")
    return label_studio.read_tasks(tasks, name, project.scheme(), tokens_now)


def locate(project: Project, sid: str | None, tokens: Sequence[str], place: str) -> PoolSentence:
    """Finds a sentence by our id for it or, in a file from elsewhere, by its text."""
    if (ours := SID.fullmatch(sid or "")) and ours[1] != project.pool_name:
        raise TagwrenError(f"{place}: {sid} is from another pool than {project.path}'s.")
    sentence = _by_sid(project, sid) if ours else project.find(tokens)
    if sentence and letters_of(sentence.tokens) == letters_of(tokens):
        return sentence
    if sentence and len(sentence.tokens) == len(tokens):
        changed = [pair for pair in zip(sentence.tokens, tokens, strict=True) if pair[0] != pair[1]]
        if all(_CONVERTIBLE.match(before) for before, _ in changed):
            raise TagwrenError(
                f"{place}: in this sentence, {changed[0][0]!r} has become {changed[0][1]!r}, as "
                "happens in a spreadsheet. Put it back. A batch written as .xlsx keeps its text."
            )
    raise TagwrenError(
        f"{place}: the sentence that starts {' '.join(tokens[:6])!r} is not in "
        f"{project.path}'s pool. It is from another pool, or its text was changed."
    )


def tokens_of(entry: Incoming, sentence: PoolSentence) -> tuple[str, ...]:
    """The entry's tokens as a project holds them: with no spaces but those of the pool's own."""
    known = {letters_of([token]): token for token in sentence.tokens}
    return tuple(
        token if token in sentence.tokens else known.get(letters := letters_of([token]), letters)
        for token in entry.tokens
    )
