"""One group's table: placing its entries in buckets, and laying out their bytes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagwren.io import TagwrenError
from tagwren.modelfile.hashing import identify
from tagwren.modelfile.header import GroupFlag
from tagwren.modelfile.linear import Indices, Mask, Values
from tagwren.modelfile.quantise import nearest

# Entries to a bucket. Fewer are quicker to search, and each bucket costs two bytes.
BUCKET_LOAD = 2
_MAX_BUCKETS = 0xFFFF
_MAX_LOAD = 32
_LONG_ROW = 15
_PLACEMENT_TRIES = 12


@dataclass(frozen=True)
class Entries:
    """A group's values with their use in training, and its weights, each naming its `entry`."""

    values: Values
    counts: Indices
    classes: NDArray[np.uint8] | None
    entry: Indices
    cells: Indices
    weights: Indices


@dataclass(frozen=True)
class Placement:
    """`order` lists the entries that stay, by bucket and with the most used first in each."""

    buckets: int
    identities: Values
    order: Indices

    def placed(self) -> Mask:
        return np.bincount(self.order, minlength=len(self.identities)) > 0


def place(entries: Entries, flags: GroupFlag) -> Placement:
    """Of two entries that a fingerprint cannot tell apart, the less used is lost."""
    values = entries.values
    if flags & GroupFlag.DIRECT:
        return Placement(int(values.max(initial=1)), values, np.argsort(values))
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
    return Placement(buckets, identities, kept[np.argsort(identities[kept] >> 16, kind="stable")])


def encode(
    entries: Entries, placement: Placement, flags: GroupFlag, levels: NDArray[np.int8]
) -> tuple[bytes, GroupFlag]:
    """The directory and the buckets, and `flags` with long offsets added if they need them."""
    order, direct = placement.order, bool(flags & GroupFlag.DIRECT)
    rank = np.full(len(entries.values), -1)
    rank[order] = np.arange(len(order))
    kept = np.flatnonzero(rank[entries.entry] >= 0)
    kept = kept[np.lexsort((entries.cells[kept], rank[entries.entry[kept]]))]
    owner, cells, weights = rank[entries.entry[kept]], entries.cells[kept], entries.weights[kept]
    lengths = np.bincount(owner, minlength=len(order))

    heads = _heads(entries, placement, lengths, flags)
    head_sizes = (heads >= 0).sum(axis=1)
    row_sizes = lengths + (lengths + 1) // 2 if flags & GroupFlag.NARROW else 2 * lengths
    starts = np.concatenate([[0], np.cumsum(head_sizes + row_sizes)])
    body = np.zeros(starts[-1], np.int64)
    body[(starts[:-1, None] + np.cumsum(heads >= 0, axis=1) - 1)[heads >= 0]] = heads[heads >= 0]

    row_start = (starts[:-1] + head_sizes)[owner]
    position = np.arange(len(owner)) - (np.cumsum(lengths) - lengths)[owner]
    if flags & GroupFlag.NARROW:
        unit, second = row_start + position // 2 * 3, position % 2
        alone = (position == lengths[owner] - 1) & (second == 0)
        body[unit + second] = cells
        body[unit[alone] + 1] = weights[alone]
        np.add.at(body, unit[~alone] + 2, nearest(levels, weights[~alone]) << 4 * second[~alone])
    else:
        body[row_start + 2 * position] = cells
        body[row_start + 2 * position + 1] = weights

    identities = placement.identities[order]
    bucket = identities - 1 if direct else identities >> 16
    directory = starts[np.searchsorted(bucket, np.arange(placement.buckets + 1))]
    width = 2 if 2 * len(directory) + len(body) <= 0xFFFF else 4
    offsets = (directory + width * len(directory)).astype(f"<u{width}")
    if width == 4:
        flags |= GroupFlag.LONG_OFFSETS
    return offsets.tobytes() + body.astype(np.uint8).tobytes(), flags


def _heads(entries: Entries, placement: Placement, lengths: Indices, flags: GroupFlag) -> Indices:
    """The up to four bytes before each entry's row, with -1 for those that it lacks."""
    heads = np.full((len(lengths), 4), -1)
    if flags & GroupFlag.DIRECT:
        return heads
    fingerprints = placement.identities[placement.order].astype(np.int64) & 0xFFFF
    heads[:, 0], heads[:, 1], heads[:, 2] = fingerprints >> 8, fingerprints & 255, lengths
    if not flags & GroupFlag.LONG_FINGERPRINT:
        heads[:, 1] |= np.minimum(lengths, _LONG_ROW)
        heads[lengths < _LONG_ROW, 2] = -1
    if entries.classes is not None:
        heads[:, 3] = entries.classes[placement.order]
    return heads
