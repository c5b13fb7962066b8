"""A corpus's intents and values: finding them in a table, and keeping or leaving them out."""

import logging
from dataclasses import replace

from tagwren.corpus.corpus import Corpus
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.slots import Name, Slots
from tagwren.corpus.tables.names import BLANK, INTENT_COMMENT
from tagwren.corpus.tables.table import Block, shorten
from tagwren.io import TagwrenError
from tagwren.text.spans import OUTSIDE, to_spans
from tagwren.text.tokens import composed

_UNSTATED = (*BLANK, "?")  # A batch asks with a question mark.
_log = logging.getLogger(__name__)


def stated_intent(block: Block, column: int | None) -> str | None:
    """From a comment like `# intent = greet`, or else from the column of intents."""
    stated = [found[1] for found in map(INTENT_COMMENT.match, reversed(block.comments)) if found]
    if column is not None:
        stated += [row[column] for row in block.rows]
    return next((composed(s.strip()) for s in stated if s.strip() not in _UNSTATED), None)


def check(corpus: Corpus, file: str) -> None:
    """Whether the file suits a model with intents."""
    labels = {label for s in corpus.sentences for label in s.labels if label} - {OUTSIDE}
    if labels and not corpus.spans:
        raise TagwrenError(
            f"{file} has labels like {shorten(min(labels))}, and --intents needs slots like "
            "B-city. Choose their column with --label, or leave --intents out."
        )
    if lacking := sum(s.intent is None for s in corpus.sentences):
        _log.warning(f"{file}: sentences with no intent: {lacking:,} of {len(corpus.sentences):,}.")


def add_synonyms(corpus: Corpus) -> None:
    """Makes a name of each span's words and value, unless one already says as much."""
    known = {
        (slot, _letters(name.spoken), name.value)
        for slot, names in corpus.slots.names.items()
        for name in names
    }
    found: dict[str, list[Name]] = {}
    for sentence in (sentence for sentence in corpus.sentences if sentence.values):
        for span, value in zip(to_spans(sentence.labels), sentence.values, strict=False):
            spoken = " ".join(sentence.tokens[span.start : span.end])
            if value is not None and (key := (span.type, _letters(spoken), value)) not in known:
                known.add(key)
                found.setdefault(span.type, []).append(Name(spoken, value))
    for slot, names in found.items():
        corpus.slots.add_names(slot, names)


def _letters(text: str) -> str:
    return "".join(text.split()).casefold()


def left_out(corpus: Corpus, file: str) -> Corpus:
    """The file as a model with no intents needs it."""
    if not any(sentence.intent or sentence.values for sentence in corpus.sentences):
        return replace(corpus, slots=Slots())
    names = ", names and values" if corpus.slots.names or corpus.slots.kinds else ""
    slotless = not any(set(s.labels) - {OUTSIDE, None} for s in corpus.sentences)
    _log.info(
        f"{file}: its intents{names} were left out{', and it has no slots' * slotless}. "
        "--intents learns them."
    )
    sentences, dev = (
        [Sentence(s.tokens, s.labels) for s in part] for part in (corpus.sentences, corpus.dev)
    )
    return replace(corpus, sentences=sentences, dev=dev, slots=Slots())


def require_intents(sentences: list[Sentence], files: str) -> None:
    if not any(sentence.intent for sentence in sentences):
        raise TagwrenError(
            f"No sentence in {files} has an intent. Give each one, as in a sheet of text,intent or "
            "a line `# intent = greet` above it, or leave --intents out."
        )
