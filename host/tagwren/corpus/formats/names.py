"""What people call their columns, and what their cells look like."""

import re
from collections.abc import Iterable, Sequence

from tagwren.corpus.spans import is_span_label

# The likeliest first, in the form that `plain` gives.
WORD = ("form", "word", "token", "words", "tokens", "wordform", "tok", "text")
LABEL = (
    *("label", "labels", "tag", "tags", "ner", "nertag", "nertags", "netags", "slot", "slots"),
    *("bio", "iob", "iob2", "entity", "upos", "pos", "postag", "postags", "xpos"),
)
SENTENCE = (
    *("sentenceid", "sentid", "sentenceidx", "sentenceno", "sentencenumber", "sentence", "sent"),
    *("sid", "utteranceid", "utterance"),
)
BLANK = ("", "_")

_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")


def plain(name: str) -> str:
    """`Sentence #` and `sentence` are one name, as are `ner_tags` and `NER tags`."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


def find(names: Sequence[str], wanted: Iterable[str]) -> int | None:
    """The place in `names` of the first of `wanted` that is there."""
    plains = [plain(name) for name in names]
    return next((plains.index(name) for name in map(plain, wanted) if name in plains), None)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def is_tag_like(cell: str) -> bool:
    """Like `NNS`, `.` or `B-city`, as against a word of running text."""
    return is_span_label(cell) or (cell == cell.upper() and cell.isascii() and " " not in cell)


def capitalised(label: str) -> str:
    """`b-city` as `B-city`, and `o` as `O`."""
    return label[:1].upper() + label[1:]
