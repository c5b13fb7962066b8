"""Counting how often each feature meets each tag."""

from collections.abc import Iterable, Sequence

import numpy as np

from tagwren.learn.features import Labels, View
from tagwren.modelfile.linear import Features, Weights
from tagwren.modelfile.templates import ABSENT, Template


def count_pairs(
    views: Iterable[View], labels: Labels, templates: Sequence[Template]
) -> tuple[Features, Weights]:
    """Every feature of the labelled tokens; a "weight" is its count with that tag, in all views."""
    views, labelled = list(views), labels >= 0
    pairs, counts = [], []
    for index, template in enumerate(templates):
        values = np.concatenate([view.column(template)[labelled] for view in views])
        keys = values.astype(np.int64) << 8 | np.tile(labels[labelled], len(views))
        unique, count = np.unique(keys[values != ABSENT], return_counts=True)
        pairs.append(unique | index << 40)
        counts.append(count)
    keys, count = np.concatenate(pairs), np.concatenate(counts)
    opens = np.diff(keys >> 8, prepend=-1) != 0
    feature, first = np.cumsum(opens) - 1, keys[opens]
    totals = np.bincount(feature, count).astype(np.int64)
    features = Features(first >> 40, (first >> 8).astype(np.uint32), totals)
    return features, Weights(feature, keys.astype(np.uint8), count.astype(np.float32))
