"""Utterances as the features that the runtime finds in them."""

import ctypes
from array import array
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagwren.learn.commands.utterances import Utterance
from tagwren.modelfile.commands.model import CommandModel, write_commands
from tagwren.tagging.tagger import Tagger
from tagwren.text.tokens import composed, join_tokens
from tagwren.toolchain.native import aligned_buffer, library

_MAX_KEYS = 24  # Of one word.
_MAX_TOKENS = 1000
_STARTS_SPAN = 256


@dataclass(frozen=True)
class Examples:
    """Each utterance has one more word than was spoken, for its edge."""

    keys: NDArray[np.uint32]
    """Of each feature, in order."""
    uses: NDArray[np.int64]
    features: NDArray[np.int32]
    """Of each word in turn, with -1 for one that came only once."""
    kinds: NDArray[np.uint8]
    word_starts: NDArray[np.int64]
    utterance_starts: NDArray[np.int64]
    labels: NDArray[np.int16]
    intents: NDArray[np.int16]
    unknown: int
    """The feature that stands for any word with no weights."""


def read_examples(model: CommandModel, utterances: Iterable[Utterance]) -> Examples:
    """Leaves out an utterance with no word, or with more than the model holds."""
    native, stream = library(), Tagger(write_commands(model)).stream()
    names, room = aligned_buffer(4096), model.most_words + 1
    found, counts = (ctypes.c_uint32 * (room * _MAX_KEYS))(), (ctypes.c_uint8 * room)()
    places = (ctypes.c_uint16 * room)()
    keys, key_counts = bytearray(), bytearray()
    labels, lengths, intents = array("h"), array("q"), array("h")
    for utterance in utterances:
        tokens = [token for run in utterance.runs for token in run.tokens]
        if len(tokens) > _MAX_TOKENS:
            continue
        native.tw_use_names(stream.handle, names, ctypes.sizeof(names))
        for slot, name in utterance.added:
            native.tw_add_name(stream.handle, slot, composed(name).encode(errors="replace"), b"")
        text = join_tokens([tokens], len(tokens))
        words = native.twh_command_keys(
            stream.handle, *text, len(tokens), utterance.intent, found, counts, places
        )
        if words:
            key_counts += (own := bytes(counts)[: words + 1])
            keys += ctypes.string_at(found, 4 * sum(own))
            labels.extend(_labels_of(utterance, places[:words]))
            lengths.append(words + 1)
            intents.append(utterance.intent)
    unknown = native.twh_unknown_word_key()
    seen = np.frombuffer(keys, np.uint32)
    distinct, uses = np.unique(np.append(seen, np.full(2, unknown, np.uint32)), return_counts=True)
    kept = uses > 1
    numbers = np.where(kept, kept.cumsum() - 1, -1).astype(np.int32)
    return Examples(
        keys=distinct[kept],
        uses=uses[kept],
        features=numbers[np.searchsorted(distinct, seen)],
        kinds=(seen & 15).astype(np.uint8),
        word_starts=np.append(0, np.frombuffer(key_counts, np.uint8).cumsum(dtype=np.int64)),
        utterance_starts=np.append(0, np.cumsum(lengths, dtype=np.int64)),
        labels=np.array(labels, np.int16),
        intents=np.array(intents, np.int16),
        unknown=int(np.searchsorted(distinct[kept], unknown)),
    )


def _labels_of(utterance: Utterance, places: list[int]) -> list[int]:
    """For the tokens at `places`, which are those read, and the edge."""
    if not utterance.has_slots:
        return [-1] * (len(places) + 1)
    owners = [number for number, run in enumerate(utterance.runs) for _ in run.tokens]
    labels, previous = [], None
    for place in places:
        kind = utterance.runs[owner := owners[place]].type
        labels.append(0 if kind is None else kind + 1 + _STARTS_SPAN * (owner != previous))
        previous = owner
    return [*labels, 0]
