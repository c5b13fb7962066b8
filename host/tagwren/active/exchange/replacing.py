"""Whether a file may be written over without losing someone's answers."""

from collections.abc import Sequence
from pathlib import Path

from tagwren.active.exchange.entries import ASKED, Incoming
from tagwren.active.exchange.importing import base_revision
from tagwren.active.exchange.reading import SID, locate, read_entries, tokens_of
from tagwren.active.project.project import Project
from tagwren.active.project.records import PoolSentence
from tagwren.active.selection.scheme import Scheme
from tagwren.io import OR_FORCE, FileKind, TagwrenError
from tagwren.text.spans import to_iob2


def batch_file(project: Project, reclaim: bool) -> FileKind:
    """A file from this project may be replaced once the project holds all of its answers."""

    def is_replaceable(path: Path) -> bool:
        try:
            entries = list(read_entries(project, path))
            sentences = [locate(project, one.sid, one.tokens, one.place) for one in entries]
        except TagwrenError:
            return False
        if not entries or not all(SID.fullmatch(entry.sid or "") for entry in entries):
            return False
        schemes, imported = project.schemes(), project.imported_from(path)
        pairs = zip(entries, sentences, strict=True)
        if not all(_is_imported(project, schemes, e, s, imported.get(s.id)) for e, s in pairs):
            raise TagwrenError(
                f"{path} holds answers or labels that the project lacks. Run `tagwren active "
                f"import` on it first. {OR_FORCE}"
            )
        if not reclaim and project.waiting() & {sentence.id for sentence in sentences}:
            raise TagwrenError(
                f"{path} is a batch that is still out; `select --reclaim` drops those. {OR_FORCE}"
            )
        return True

    return FileKind(f"a batch or an export of {project.path}", is_replaceable)


def _is_imported(
    project: Project,
    schemes: Sequence[Scheme],
    entry: Incoming,
    sentence: PoolSentence,
    imported: int | None,
) -> bool:
    given = [None if label == ASKED else label for label in entry.labels]
    answers = project.log_of(sentence.id)
    intent = None if entry.intent == ASKED or not project.has_intents else entry.intent
    if not any(given) and not intent:
        return bool(answers) or not entry.skipped
    # An answer from before the file's own is a correction back, which has yet to be imported.
    answers = answers[(base_revision(entry, imported, answers) or 1) - 1 :]
    if intent:
        naming = schemes[:1] if intent in schemes[0].intents else schemes
        answers = [a for a in answers if any(s.intent(a.intent) == intent for s in naming)]
    tokens = tokens_of(entry, sentence)
    labels = to_iob2(given) if schemes[0].spans else given
    # A name in use today has today's meaning, even if it once had another.
    schemes = schemes[:1] if all(map(schemes[0].knows, labels)) else schemes
    held = (s.labels(a.persons_tags) for a in answers if a.tokens == tokens for s in schemes)
    return any(all(a in (None, b) for a, b in zip(labels, row, strict=True)) for row in held)
