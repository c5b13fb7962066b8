"""The runtime's own hashing, applied to arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tagwren.modelfile.linear import Indices, Values
from tagwren.modelfile.templates import PROPERTIES
from tagwren.text.tokens import encode_token
from tagwren.toolchain.native import library


def end_to_end(tokens: Sequence[str]) -> tuple[bytes, Indices]:
    """The tokens' bytes, and where each starts and the last ends."""
    encoded = [encode_token(token) for token in tokens]
    return b"".join(encoded), np.cumsum([0, *map(len, encoded)], dtype=np.int64)


def read_tokens(tokens: Sequence[str], speech: bool) -> tuple[Values, NDArray[np.bool_]]:
    """A row of slot values for each token, and whether a model reads that token at all."""
    text, starts = end_to_end(tokens)
    values = np.zeros((len(tokens), len(PROPERTIES)), np.uint32)
    lengths = np.zeros(len(tokens), np.uint32)
    library().twh_read_tokens(
        text, starts.ctypes, len(tokens), speech, values.ctypes, lengths.ctypes
    )
    return values, (lengths > 0) | (not speech)


def join(left: Values, right: Values) -> Values:
    joined, right = np.array(left, np.uint32), np.ascontiguousarray(right, np.uint32)
    library().twh_join(joined.ctypes.data, right.ctypes.data, len(joined))
    return joined


def identify(values: Values, buckets: int) -> Values:
    """Each value's bucket in the upper half, and its long fingerprint in the lower."""
    identities = np.array(values, np.uint32)
    library().twh_identify(identities.ctypes.data, len(identities), buckets)
    return identities
