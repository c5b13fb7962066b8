"""Files that fit no format well. They are refused with the nearest one, and never guessed at."""

import re
from collections.abc import Sequence

from tagwren.corpus.formats import slashed
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.tables import names
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import shorten
from tagwren.text.spans import is_span_labels

_FOREIGN = {
    r"\s*(<\?xml[^>]*>\s*)?<xmi:XMI|\s*\{\s*\"(%TYPES|_context)\"": (
        "is a UIMA document. The nearest format is WebAnno TSV 3: export that from INCEpTION"
    ),
    r"\s*<(\?xml|!DOCTYPE|[\w:.-]+(\s[^<>]*)?>( *\n\s*<|<| *<(?s:.*)</[\w:.-]+>))": (
        "is XML or HTML. The nearest format is a vertical file, which has a token and its tag on "
        "each line between <s> and </s>. Convert it to that, or to columns"
    ),
    r"\s*# de\.tudarmstadt\.[^\n]*\||\s*# webanno\.custom\.": (
        "is WebAnno TSV 2. The nearest format is WebAnno TSV 3: export it as that"
    ),
    r'(?s).*""start"": ?\d+, ?""end"": ?\d+.*""labels""': (
        "is Label Studio's CSV. The nearest format is its JSON: export it as that"
    ),
    r"(\s*\[){100}": "nests lists too deeply to be JSON of any format",
}
_FEWEST_TO_JUDGE = 15


def foreign(head: Head, nearest: str) -> str | None:
    """What the file is and what to do, if it is of a kind that is known but not read."""
    start = "" if nearest in ("vertical", "penn", "markup") else "\n".join(head.lines[:20])[:4000]
    return next((what for pattern, what in _FOREIGN.items() if re.match(pattern, start)), None)


def nearly_labelled(head: Head) -> str | None:
    """For what reads as raw text: the format that a good part of it fits, and how much."""
    rows = head.share(lambda line: "\t" in line.strip() and " " not in line.strip())
    shares = {
        "columns, but only {:.0%} of its lines are a word, a tab and a tag": rows,
        "word/TAG, but only {:.0%} of its words have a tag": slashed.tagged_share(head),
    }
    nearest = max(shares, key=shares.__getitem__)
    return nearest.format(shares[nearest]) if shares[nearest] >= 0.25 else None


def unlike_a_corpus(sentences: Sequence[Sentence]) -> str | None:
    """Why these words and labels are unlikely to be that."""
    tokens = [token for sentence in sentences[:200] for token in sentence.tokens]
    labels = [label for sentence in sentences[:200] for label in sentence.labels if label]
    if len(labels) < _FEWEST_TO_JUDGE or is_span_labels(labels):
        return None
    if not any(character.isalpha() for token in tokens for character in token):
        return f"its words, such as {shorten(tokens[0])}, have no letters"
    kinds = set(labels)
    tags = sum(
        label[0].isalpha() and (names.is_tag_like(label) or label[-1].isdigit()) for label in kinds
    )
    # A tag is in capitals or numbered, like NN or class12, or else it comes often.
    if len(kinds) > 0.8 * len(labels) and 2 * tags < len(kinds):
        return f"its labels, such as {shorten(labels[0])}, hardly repeat as tags do"
    return None
