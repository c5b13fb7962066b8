"""A model's tags, in the order that lets the runtime keep span labels valid."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tagwren.io import TagwrenError
from tagwren.modelfile.header import MAX_TAGS
from tagwren.text.spans import is_span_labels

MAX_TAG_BYTES = 200


@dataclass(frozen=True)
class TagSet:
    """With spans: `O`, the B- tags, and from `first_inside` the I- tags of the first B- tags."""

    names: tuple[str, ...]
    spans: bool
    first_inside: int

    def __len__(self) -> int:
        return len(self.names)

    def allowed(self) -> NDArray[np.bool_]:
        """Whether each tag may follow the start (row 0) or tag t (row t + 1)."""
        table = np.ones((len(self) + 1, len(self)), bool)
        table[:, self.first_inside :] = False
        for inside in range(self.first_inside, len(self)):
            table[[inside + 1, inside - self.first_inside + 2], inside] = True
        return table


def order_tags(counts: Mapping[str, int]) -> TagSet:
    """Commoner tags come first: they win ties, and the runtime finds the best tag sooner."""
    names = tuple(sorted(counts, key=lambda name: (-counts[name], name)))
    tags = _order_span_tags(counts) if is_span_labels(names) else TagSet(names, False, len(names))
    if len(tags) > MAX_TAGS:
        raise TagwrenError(
            f"The corpus has {len(tags):,} tags, and a model holds at most {MAX_TAGS}. "
            "Check that --label names the right column, or merge rare tags."
        )
    for name in tags.names:
        if "\0" in name or len(name.encode()) > MAX_TAG_BYTES:
            raise TagwrenError(
                f"The tag {name[:40]!r} holds a NUL or is over {MAX_TAG_BYTES} bytes. "
                "Check that --label names the right column."
            )
    return tags


def _order_span_tags(counts: Mapping[str, int]) -> TagSet:
    types: Counter[str] = Counter()
    for name in counts.keys() - {"O"}:
        types[name[2:]] += counts[name]
    ranked = sorted(types, key=lambda kind: (f"I-{kind}" not in counts, -types[kind], kind))
    insides = [f"I-{kind}" for kind in ranked if f"I-{kind}" in counts]
    return TagSet(("O", *(f"B-{kind}" for kind in ranked), *insides), True, len(types) + 1)
