"""The C runtime's functions, as ctypes sees them."""

import ctypes
import functools
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from typing import Any, NamedTuple

from tagwren import native

UNREAD, UNKNOWN, KNOWN = range(3)


class Runtime(NamedTuple):
    open_model: Callable[..., int]
    session_bytes: Callable[..., int]
    board_ram_bytes: Callable[..., int]
    start: Callable[..., None]
    feed: Callable[..., int]
    transitions: Callable[..., None]
    acquaintance: Callable[..., int]


@functools.cache
def runtime() -> Runtime:
    bind = native.function
    return Runtime(
        bind("tw_model_open", c_int, c_void_p, c_void_p, c_size_t),
        bind("twh_session_bytes", c_size_t, c_void_p),
        bind("twh_board_ram_bytes", c_size_t, c_void_p),
        bind("twh_start", None, c_void_p, c_void_p, c_void_p),
        bind("twh_feed", c_size_t, c_void_p, c_char_p, c_int, c_void_p, c_size_t, c_int, c_void_p),
        bind("twh_transitions", None, c_void_p, c_int, c_void_p),
        bind("twh_acquaintance", c_int, c_void_p, c_char_p, c_size_t),
    )


def aligned_buffer(size: int) -> Any:
    return (ctypes.c_uint64 * (size // 8 + 1))()
