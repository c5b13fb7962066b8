"""Numbering the tags so that a word's candidates lie in few eights, since each costs a pass."""

import numpy as np

from tagwren.modelfile.linear import Indices, Mask


def order_in_eights(candidates: Mask, uses: Indices) -> Indices:
    """`candidates` has a row of tags for each kind of word, which occurs `uses` times."""
    tags = candidates.shape[1]
    wanted = candidates.astype(np.int8)
    eight_of = np.arange(tags) // 8
    held = np.add.reduceat(wanted, np.arange(0, tags, 8), axis=1, dtype=np.int8)
    improved = True
    while improved:
        improved = False
        for tag in np.flatnonzero(candidates.any(axis=0)):
            own, others = held[:, [eight_of[tag]]], held[:, eight_of]
            moved = wanted - wanted[:, [tag]]
            change = (own + moved > 0) * 1 - (own > 0) + (others - moved > 0) - (others > 0)
            passes = np.where(eight_of == eight_of[tag], 0, uses @ change)
            if passes.min() < 0:
                swapped = [tag, passes.argmin()]
                held[:, eight_of[swapped]] += moved[:, swapped[1:]] * np.array([1, -1], np.int8)
                eight_of[swapped], improved = eight_of[swapped[::-1]], True

    # Rows overlap, so tags eight apart share weights. The busiest tag gets the quietest place.
    order, load, busy = np.zeros(tags, np.int64), np.zeros(8), uses @ wanted
    for eight in range(eight_of.max() + 1):
        members = np.flatnonzero(eight_of == eight)
        members = members[np.argsort(-busy[members], kind="stable")]
        places = np.argsort(load[: len(members)], kind="stable")
        order[8 * eight + places] = members
        load[places] += busy[members]
    return order
