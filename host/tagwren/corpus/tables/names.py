"""What people call their columns, and what their cells look like."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from tagwren.text.spans import is_span_label

# The likeliest first, in the form that `plain` gives.
WORD = (
    *("form", "word", "token", "words", "tokens", "wordform", "tok", "text"),
    *("mot", "wort", "woord", "palabra", "palavra", "parola", "słowo", "kelime", "слово"),
    *("词", "詞", "単語", "단어", "كلمة", "शब्द"),
)
LABEL = (
    *("label", "labels", "tag", "tags", "ner", "nertag", "nertags", "netags", "slot", "slots"),
    *("bio", "iob", "iob2", "entity", "upos", "pos", "postag", "postags", "xpos"),
    *("partofspeech", "étiquette", "etikett", "wortart", "etiqueta", "etichetta", "тег", "метка"),
    *("标签", "词性", "ラベル", "品詞"),
)
SENTENCE = (
    *("sentenceid", "sentid", "sentenceidx", "sentenceno", "sentencenumber", "sentence", "sent"),
    *("sid", "utteranceid", "utterance"),
    *("satz", "frase", "oración", "предложение", "句子"),
)
INTENT = (
    *("intent", "intentname", "intentlabel", "intents", "labeltext", "label", "category"),
    *("class", "labels", "tag", "target"),
)
OTHER = ("id", "intent", "speaker")
BLANK = ("", "_")
INTENT_COMMENT = re.compile(r"#\s*intent\s*[=:](.*)")

_MAX_NAME_CHARACTERS = 200
_IGNORED_IN_NAMES = re.compile(r"[\s\x00-/:-@\[-`{-\xbf\u2000-\u214f\ufeff]+")
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")


def plain(name: str) -> str:
    """`Sentence #` and `sentence` are one name, as are `ner_tags` and `NER tags`."""
    letters = unicodedata.normalize("NFC", name[:_MAX_NAME_CHARACTERS]).casefold()
    return _IGNORED_IN_NAMES.sub("", letters) or name.strip()


def find(names: Sequence[str], wanted: Iterable[str]) -> int | None:
    """The index in `names` of the first of `wanted` that is there."""
    plains = [plain(name) for name in names]
    return next((plains.index(name) for name in map(plain, wanted) if name in plains), None)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def is_tag_like(cell: str) -> bool:
    """Like `NNS`, `.` or `B-city`, rather than a word of running text."""
    capitals = cell == cell.upper() if cell.isascii() else cell.isupper()
    return is_span_label(cell) or (capitals and " " not in cell)


def repeat(cells: Sequence[str]) -> bool:
    """Whether many cells have few values, as tags do in whatever case they are written."""
    return len(cells) >= 12 and len(set(cells)) <= len(cells) / 2


def capitalised(label: str) -> str:
    """`b-city` as `B-city`, and `o` as `O`."""
    return label[:1].upper() + label[1:]
