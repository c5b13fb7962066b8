"""A task's labels, and the tag numbers that stand for them."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagwren.active.selection.layout import Ints, Layout, Mask
from tagwren.corpus.sentence import Sentence
from tagwren.io import TagwrenError
from tagwren.modelfile.commands.model import MAX_INTENTS
from tagwren.modelfile.header import MAX_TAGS
from tagwren.text.spans import is_span_labels

UNLABELLED = -1
OUTSIDE = 0
_MAX_NAME_BYTES = 60
_PLACEHOLDERS = ("_", "?")


@dataclass(frozen=True)
class Scheme:
    """Plain tags, or span types whose tags are O, then B- and I- of each type in turn.

    Adding a name at the end, or changing one, leaves every tag's number as it was. The same holds
    for intents. With intents alone there are no span types, so every token is O.
    """

    names: tuple[str, ...]
    spans: bool
    intents: tuple[str, ...] = ()

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "Scheme":
        """The scheme of a labelled corpus, whose spans are in IOB2."""
        labels = {label for sentence in sentences for label in sentence.labels if label}
        if is_span_labels(labels):
            return cls(tuple(sorted({label[2:] for label in labels - {"O"}})), spans=True)
        return cls(tuple(sorted(labels)), spans=False)

    @classmethod
    def typed(cls, text: str, *, spans: bool, intents: str = "") -> "Scheme":
        """Names separated by commas or, so that a comma can be a tag, by spaces.

        A list like `O,B-PER,I-PER` means spans, whatever `spans` says.
        """
        names = _typed_names(text)
        if is_span_labels(names):
            names, spans = tuple(dict.fromkeys(name[2:] for name in names if name != "O")), True
        return cls(names, spans, _typed_names(intents.replace(",", " ")))

    @cached_property
    def tags(self) -> tuple[str, ...]:
        if not self.spans:
            return self.names
        return ("O", *(prefix + name for name in self.names for prefix in ("B-", "I-")))

    @property
    def metric(self) -> str:
        return "f1" if self.spans else "accuracy"

    def intent(self, number: int | None) -> str | None:
        return None if number is None else self.intents[number]

    def as_json(self) -> dict[str, object]:
        intents = {"intents": self.intents} if self.intents else {}
        return {"labels": self.names, "spans": self.spans, **intents}

    @cached_property
    def _numbers(self) -> dict[str | None, int]:
        return {None: UNLABELLED} | {tag: number for number, tag in enumerate(self.tags)}

    def knows(self, label: str | None) -> bool:
        return label in self._numbers

    def numbers(self, labels: Iterable[str | None]) -> list[int]:
        return [self._numbers[label] for label in labels]

    def labels(self, numbers: Iterable[int]) -> tuple[str | None, ...]:
        return tuple(None if number == UNLABELLED else self.tags[number] for number in numbers)

    def check(self) -> None:
        """Refuses names that a model, or a batch in a file, could not hold."""
        _check_names(self.names, "a label", (*_PLACEHOLDERS, "O") if self.spans else _PLACEHOLDERS)
        _check_names(self.intents, "an intent", _PLACEHOLDERS)
        if self.intents and not self.spans:
            raise TagwrenError("A command's slots are spans: give --spans, or --intents alone.")
        if len(self.intents) == 1 and not self.names:
            raise TagwrenError("Labelling intents alone needs at least two of them.")
        if len(self.intents) > MAX_INTENTS:
            raise TagwrenError(f"A project holds {MAX_INTENTS} intents: give fewer.")
        self.check_size()

    def check_size(self) -> None:
        if len(self.tags) < 2 and not self.intents:
            raise TagwrenError("Labelling needs at least two tags, or one span type.")
        if len(self.tags) > MAX_TAGS:
            raise TagwrenError(f"A model holds {MAX_TAGS} tags or {MAX_TAGS // 2} span types.")


def changed_names(
    names: Sequence[str], add: Sequence[str], rename: Sequence[tuple[str, str]], kind: str
) -> tuple[str, ...]:
    """The names of labels or of intents, renamed from old to new, and then with others added."""
    new_names = {unicodedata.normalize("NFC", old): new for old, new in rename}
    if unknown := [old for old in new_names if old not in names]:
        known = f"The {kind}s are {', '.join(names)}." if names else "Add one first."
        raise TagwrenError(f"There is no {kind} {unknown[0]}. {known}")
    renamed = (new_names.get(name, name) for name in names)
    return tuple(unicodedata.normalize("NFC", name) for name in (*renamed, *add))


def _typed_names(text: str) -> tuple[str, ...]:
    words = unicodedata.normalize("NFC", text).split()
    names = (name for word in words for name in (word.split(",") if word != "," else [word]))
    return tuple(filter(None, names))


def _check_names(names: Sequence[str], one: str, reserved: Sequence[str]) -> None:
    kind = one.split()[1]
    for position, name in enumerate(names):
        if name.split() != [name] or not name.isprintable():
            raise TagwrenError(f"{name!r} cannot be {one}: use one word, with no spaces.")
        if name in reserved:
            raise TagwrenError(f"{name} stands for no {kind} in files: choose another name.")
        if len(name.encode()) > _MAX_NAME_BYTES:
            raise TagwrenError(f"The {kind} {name} is over {_MAX_NAME_BYTES} bytes: shorten it.")
        if name in names[:position]:
            raise TagwrenError(f"There is {one} {name} already: choose another name.")


def stray_insides(tags: Ints, layout: Layout) -> Mask:
    """The I- tags that continue nothing. One that follows an unlabelled token might."""
    before = layout.previous(tags, OUTSIDE)
    inside = (tags > OUTSIDE) & (tags % 2 == 0)
    return inside & (before != UNLABELLED) & (before != tags) & (before != tags - 1)


def entity_numbers(tags: Ints, layout: Layout) -> Ints:
    """For each token, its entity's number from 1, or 0 outside them all."""
    named = tags > OUTSIDE
    after_gap = layout.previous(tags, OUTSIDE) == UNLABELLED
    starts = named & ((tags % 2 == 1) | after_gap | stray_insides(tags, layout))
    return np.cumsum(starts) * named


def without_clashes(tags: Ints, by_person: Mask, layout: Layout) -> Ints:
    """The span tags, with the model's removed wherever they would break IOB2."""
    stray = stray_insides(tags, layout)
    clashing = stray | layout.following(stray & by_person, False)
    return np.where(clashing & ~by_person, UNLABELLED, tags)


def flatten(rows: Iterable[Sequence[int]]) -> Ints:
    return np.fromiter((number for row in rows for number in row), dtype=np.int32)
