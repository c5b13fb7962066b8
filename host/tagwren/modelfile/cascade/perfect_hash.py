"""The lexicon's table: two bytes a key, found in two reads and with no search."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tagwren.modelfile.cascade.records import fold
from tagwren.modelfile.linear import Indices, Values

MAX_SLOTS = 0xFFFF
KEYS_PER_BUCKET = 3.5
BYTES_PER_SLOT = 2 + 1 / KEYS_PER_BUCKET

_SCRAMBLE = np.uint32(0x85EBCA6B)
_PILOTS = np.arange(256, dtype=np.uint32)[:, None]


class PerfectHash(NamedTuple):
    pilots: NDArray[np.uint8]
    entries: NDArray[np.uint16]


def build_table(
    keys: Values, numbers: Indices, worth: NDArray[np.floating], slots: int
) -> PerfectHash:
    """A table that gives each key's number. Where two keys clash, the one worth less is lost.

    The fullest buckets go first, and each takes the pilot that loses the least.
    """
    buckets = max(1, int(slots / KEYS_PER_BUCKET))
    bucket_of = (keys >> 16) * np.uint32(buckets) >> 16
    order = np.lexsort((worth, bucket_of))
    members = np.split(order, np.searchsorted(bucket_of[order], np.arange(1, buckets)))
    pilots, entries = np.zeros(buckets, np.uint8), np.zeros(slots, "<u2")
    held, folded = np.zeros(slots), fold(keys)
    for bucket in sorted(range(buckets), key=lambda number: -len(members[number])):
        own = members[bucket]
        if not len(own):
            break
        places = ((folded[own] ^ _PILOTS) * _SCRAMBLE >> 16) * np.uint32(slots) >> 16
        lost = np.minimum(held[places], worth[own])
        # Keys rise in worth, so one that shares a slot with a later key loses it.
        beaten = np.triu(places[:, :, None] == places[:, None, :], 1).any(axis=2)
        pilots[bucket] = pilot = np.where(beaten, worth[own], lost).sum(axis=1).argmin()
        for key, place in zip(own, places[pilot], strict=True):
            if worth[key] >= held[place]:
                held[place], entries[place] = worth[key], (folded[key] + numbers[key]) & 0xFFFF
    return PerfectHash(pilots, entries)
