"""One group's table: placing its entries in buckets, and laying out their bytes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagwren.io import TagwrenError
from tagwren.modelfile.hashing import identify
from tagwren.modelfile.header import GroupFlag
from tagwren.modelfile.linear import Indices, Values
from tagwren.modelfile.quantise import nearest

# Entries per bucket. Fewer are quicker to search, and each bucket costs two bytes.
BUCKET_LOAD = 2
_MAX_BUCKETS = 0xFFFF
_MAX_LOAD = 32
_LONG_ROW = 15
_PLACEMENT_TRIES = 12


@dataclass(frozen=True)
class Entries:
    """A group's values and their counts in training. Weight i is in `cells[i]` of `entry[i]`."""

    values: Values
    counts: Indices
    classes: NDArray[np.uint8] | None
    entry: Indices
    cells: Indices
    weights: Indices


class HashTable:
    """Entries in buckets. Of two that a fingerprint cannot tell apart, the less used is lost.

    `order` lists the entries that are kept, by bucket and with the most used first in each.
    """

    def __init__(self, entries: Entries, flags: GroupFlag) -> None:
        self.entries, self.flags = entries, flags
        self.buckets, self.identities, self.order = _place(entries, flags)
        self.is_kept = np.bincount(self.order, minlength=len(entries.values)) > 0

    def encode(self, levels: NDArray[np.int8]) -> tuple[bytes, GroupFlag]:
        """The directory and the buckets, and `flags` with long offsets added if they need them."""
        entries, flags, order = self.entries, self.flags, self.order
        rank = np.full(len(entries.values), -1)
        rank[order] = np.arange(len(order))
        kept = np.flatnonzero(rank[entries.entry] >= 0)
        kept = kept[np.lexsort((entries.cells[kept], rank[entries.entry[kept]]))]
        owner = rank[entries.entry[kept]]
        cells, weights = entries.cells[kept], entries.weights[kept]
        lengths = np.bincount(owner, minlength=len(order))

        heads = self._heads(lengths)
        present = heads >= 0
        head_sizes = present.sum(axis=1)
        row_sizes = lengths + (lengths + 1) // 2 if flags & GroupFlag.NARROW else 2 * lengths
        starts = np.concatenate([[0], np.cumsum(head_sizes + row_sizes)])
        body = np.zeros(starts[-1], np.int64)
        body[(starts[:-1, None] + np.cumsum(present, axis=1) - 1)[present]] = heads[present]

        row_start = (starts[:-1] + head_sizes)[owner]
        position = np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
        if flags & GroupFlag.NARROW:
            unit, second = row_start + position // 2 * 3, position % 2
            alone = (position == lengths[owner] - 1) & (second == 0)
            body[unit + second] = cells
            body[unit[alone] + 1] = weights[alone]
            nibbles = nearest(levels, weights[~alone]) << 4 * second[~alone]
            np.add.at(body, unit[~alone] + 2, nibbles)
        else:
            body[row_start + 2 * position] = cells
            body[row_start + 2 * position + 1] = weights

        identities = self.identities[order]
        bucket = identities - 1 if flags & GroupFlag.DIRECT else identities >> 16
        directory = starts[np.searchsorted(bucket, np.arange(self.buckets + 1))]
        width = 2 if 2 * len(directory) + len(body) <= 0xFFFF else 4
        offsets = (directory + width * len(directory)).astype(f"<u{width}")
        if width == 4:
            flags |= GroupFlag.LONG_OFFSETS
        return offsets.tobytes() + body.astype(np.uint8).tobytes(), flags

    def _heads(self, lengths: Indices) -> Indices:
        """The up to four bytes before each entry's row, with -1 for those that it lacks."""
        heads = np.full((len(lengths), 4), -1)
        if self.flags & GroupFlag.DIRECT:
            return heads
        fingerprints = self.identities[self.order].astype(np.int64) & 0xFFFF
        heads[:, 0], heads[:, 1], heads[:, 2] = fingerprints >> 8, fingerprints & 255, lengths
        if not self.flags & GroupFlag.LONG_FINGERPRINT:
            heads[:, 1] |= np.minimum(lengths, _LONG_ROW)
            heads[lengths < _LONG_ROW, 2] = -1
        if self.entries.classes is not None:
            heads[:, 3] = self.entries.classes[self.order]
        return heads


def _place(entries: Entries, flags: GroupFlag) -> tuple[int, Values, Indices]:
    values = entries.values
    if flags & GroupFlag.DIRECT:
        return int(values.max(initial=1)), values, np.argsort(values)
    if len(values) > _MAX_BUCKETS * _MAX_LOAD:
        raise TagwrenError(f"One template has {len(values):,} features. Ask for fewer --features.")
    long = bool(flags & GroupFlag.LONG_FINGERPRINT)
    fewest = min(len(values) // BUCKET_LOAD + 1, _MAX_BUCKETS - _PLACEMENT_TRIES)
    by_use = np.argsort(-entries.counts, kind="stable")
    tried = []
    for buckets in range(fewest, fewest + _PLACEMENT_TRIES):
        identities = identify(values, buckets) & np.uint32(0xFFFFFFFF if long else 0xFFFFFFF0)
        kept = by_use[np.sort(np.unique(identities[by_use], return_index=True)[1])]
        tried.append((-int(entries.counts[kept].sum()), buckets, identities, kept))
        if len(kept) == len(values):
            break
    _, buckets, identities, kept = min(tried, key=lambda attempt: attempt[:2])
    return buckets, identities, kept[np.argsort(identities[kept] >> 16, kind="stable")]
