"""The runtime's own hashing, applied to arrays."""

import ctypes
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tagwren import native
from tagwren.modelfile.linear import Values
from tagwren.modelfile.tagger import encode_token
from tagwren.modelfile.templates import PROPERTIES

_POINTER, _SIZE = ctypes.c_void_p, ctypes.c_size_t


def read_tokens(tokens: Sequence[str], speech: bool) -> tuple[Values, NDArray[np.bool_]]:
    """A row of slot values for each token, and whether a model reads that token at all."""
    encoded = [encode_token(token) for token in tokens]
    starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    values = np.zeros((len(tokens), len(PROPERTIES)), np.uint32)
    lengths = np.zeros(len(tokens), np.uint32)
    native.function(
        "twh_read_tokens", None, ctypes.c_char_p, _POINTER, _SIZE, ctypes.c_int, _POINTER, _POINTER
    )(
        b"".join(encoded),
        starts.ctypes.data,
        len(tokens),
        speech,
        values.ctypes.data,
        lengths.ctypes.data,
    )
    return values, (lengths > 0) | (not speech)


def join(left: Values, right: Values) -> Values:
    joined, right = np.array(left, np.uint32), np.ascontiguousarray(right, np.uint32)
    native.function("twh_join", None, _POINTER, _POINTER, _SIZE)(
        joined.ctypes.data, right.ctypes.data, len(joined)
    )
    return joined


def identify(values: Values, buckets: int) -> Values:
    """Each value's bucket in the upper half, and its long fingerprint in the lower."""
    identities = np.array(values, np.uint32)
    native.function("twh_identify", None, _POINTER, _SIZE, ctypes.c_uint32)(
        identities.ctypes.data, len(identities), buckets
    )
    return identities
