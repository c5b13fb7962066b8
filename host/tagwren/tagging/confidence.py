"""The probability of each tag of a version 1 model, from the scores that the runtime summed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tagwren.modelfile import header
from tagwren.modelfile.tagset import TagSet
from tagwren.tagging import chain
from tagwren.tagging.stream import Stream
from tagwren.toolchain.native import library


def tag_with_confidence(
    model: Any, data: bytes, names: tuple[str, ...], tokens: Sequence[str], read: list[bool] | None
) -> tuple[list[str], list[float]]:
    """`read` marks the tokens that a speech model reads; None means all."""
    head = header.read_header(data)
    places = np.arange(len(tokens)) if read is None else np.flatnonzero(read)
    scores = np.zeros((len(places), len(names)), np.int16)
    stream = Stream(model, names)
    library().twh_keep_scores(stream.session, scores.ctypes.data)
    tags = stream.feed([tokens], finish=True)
    number = {name: index for index, name in enumerate(names)}
    chosen = np.array([number[tags[place]] for place in places], np.int64)

    nat = np.float32(head.scale / header.SCALE_UNIT)
    allowed = TagSet(names, False, head.first_inside).allowed()
    if head.beam_width:
        transitions = np.zeros((len(names) + 1, header.stride(len(names))), np.int16)
        for previous, row in enumerate(transitions, -1):
            library().twh_transitions(stream.session, previous, row.ctypes.data)
        whole = np.array([0, len(places)])
        table = transitions[:, : len(names)] / nat
        marginals = chain.decode(scores / nat, whole, table, allowed).marginals
    else:
        marginals = chain.softmax(scores / nat, allowed[np.append(0, chosen + 1)[:-1]])
    confidence = np.ones(len(tokens))
    confidence[places] = marginals[np.arange(len(places)), chosen]
    return tags, np.minimum(confidence, 1).tolist()
