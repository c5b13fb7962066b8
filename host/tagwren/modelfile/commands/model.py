"""A model with intents, and its bytes, as docs/model-format-commands.md defines them."""

import itertools
import json
import struct
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagwren.modelfile.commands.names import ENTRY, Senses, hash_of, write_filter, write_names
from tagwren.modelfile.commands.number_words import NumberWords
from tagwren.modelfile.header import ModelFlag
from tagwren.modelfile.sections import Section, write_sections, write_strings

LEARNER = "commands"
MAX_INTENTS, MAX_TYPES, MAX_WORDS = 255, 127, 250
MAX_FEATURE_BYTES = 2 * 0xFFFF
READINGS = ("text", "number", "duration", "time")
LEVELS = 16
FIRST_WORD_CODE = 512
"""Lower codes are for the whole utterance."""
SHORT_COUNT = 15
"""A feature with more weights than this takes two bytes more."""


class SpanType(NamedTuple):
    """What the decoder may give a span: a slot, and one way to find its value."""

    slot: int
    reading: str
    is_open: bool
    sense: int = 0
    factor: tuple[int, int] = (1, 0)
    """A number is multiplied by the first, and divided by ten to the second."""


@dataclass(frozen=True)
class Weights:
    """One of each array for each weight, in order of key and then of code."""

    keys: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))
    halves: NDArray[np.uint16] = field(default_factory=lambda: np.zeros(0, np.uint16))
    """A weight as it is stored: its code, and its level."""
    uses: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    """How often its key came in training."""
    levels: bytes = bytes(2 * LEVELS)
    buckets: int = 1


@dataclass(frozen=True)
class CommandModel:
    """The first types are the slots' own, in their order."""

    intents: tuple[str, ...]
    slots: tuple[str, ...]
    types: tuple[SpanType, ...]
    allowed: tuple[tuple[int, ...], ...]
    """The types of each intent."""
    senses: Senses
    lists: dict[str, list[str]]
    """The slots that each open list fills."""
    number_words: NumberWords
    most_words: int
    speech: bool
    is_rich: bool = True
    """Whether words have affixes, and are also joined with the intent."""
    label: str = ""
    reject: str | None = None
    threshold: int = 0
    weights: Weights = Weights()


def write_commands(model: CommandModel) -> bytes:
    tags = ["O", *(f"{prefix}-{slot}" for prefix in "BI" for slot in model.slots)]
    counts = len(tags), len(model.intents), len(model.types), max(map(len, model.allowed))
    mark = model.number_words.decimal_mark.encode()
    settings = struct.pack("<6Bc?", *counts, model.most_words, model.threshold, mark, model.is_rich)
    types = (
        struct.pack("<4BhBx", t.slot, READINGS.index(t.reading), t.sense, t.is_open, *t.factor)
        for t in model.types
    )
    starts = itertools.accumulate(map(len, model.allowed), initial=2 * len(model.allowed) + 2)
    allowed = np.array(list(starts), "<u2").tobytes() + b"".join(map(bytes, model.allowed))
    directory, features = _write_features(model.weights)
    listed, forms = write_names(model.senses)
    number_words = _write_number_words(model.number_words)
    # What an utterance needs comes first, since the runtime reads the table in order.
    sections = {
        Section.SETTINGS: settings + model.weights.levels,
        Section.TYPES: b"".join(types),
        Section.ALLOWED: allowed,
        Section.DIRECTORY: directory,
        Section.FEATURES: features,
        Section.FILTER: write_filter(number_words, listed),
        Section.NUMBER_WORDS: number_words,
        Section.LISTED_NAMES: listed,
        Section.NAME_FORMS: forms,
        Section.NAMES: write_strings(tags),
        Section.INTENTS: write_strings(model.intents),
        Section.ABOUT: f"{model.label}\0{LEARNER}\0{model.reject or ''}\0".encode(),
        Section.LISTS: json.dumps(model.lists, separators=(",", ":"), sort_keys=True).encode(),
    }
    flags = ModelFlag.COMMANDS | ModelFlag.SPANS | ModelFlag.SPEECH * model.speech
    return write_sections(flags, sections)


def _write_number_words(number_words: NumberWords) -> bytes:
    about = {hash_of(word): kind << 28 | n for word, (kind, n) in number_words.words.items()}
    keys = sorted(key for key in about if key is not None)
    return b"".join(ENTRY.pack(key, about[key]) for key in keys)


def _write_features(weights: Weights) -> tuple[bytes, bytes]:
    """The most used come first in a bucket. Of two with one fingerprint, the less used is lost."""
    keys, firsts, counts = np.unique(weights.keys, return_index=True, return_counts=True)
    bucket_of = (keys >> 16).astype(np.int64) * weights.buckets >> 16
    halves, sizes, taken = list[int](), np.zeros(weights.buckets + 1, "<u2"), set[tuple[int, int]]()
    stored = weights.halves.tolist()
    for index in np.lexsort((-weights.uses[firsts], bucket_of)).tolist():
        bucket, fingerprint, count = int(bucket_of[index]), int(keys[index] & 0xFFF0), counts[index]
        if (bucket, fingerprint) not in taken:
            taken.add((bucket, fingerprint))
            head = [fingerprint | count] if count <= SHORT_COUNT else [fingerprint, count]
            halves += head + stored[firsts[index] : firsts[index] + count]
            sizes[bucket + 1] += len(head) + count
    return sizes.cumsum(dtype="<u2").tobytes(), np.array(halves, "<u2").tobytes()
