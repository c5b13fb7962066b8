"""The host's build of the C, and every ctypes signature and structure that Python uses with it."""

import ctypes
import functools
import platform
import sys
from ctypes import c_bool, c_char_p, c_float, c_int, c_int32, c_int64, c_size_t, c_uint32, c_uint64
from ctypes import c_void_p as pointer
from pathlib import Path
from typing import Any

from tagwren.io import bundled


def library_name(system: str = sys.platform) -> str:
    return "libtagwren" + {"darwin": ".dylib", "win32": ".dll"}.get(system, ".so")


class FoundSlot(ctypes.Structure):
    _fields_ = (
        ("start", c_uint32),
        ("end", c_uint32),
        ("name", c_char_p),
        ("number", c_int32),
        *((name, ctypes.c_uint8) for name in ("decimals", "kind", "type", "confidence")),
    )


# Each function's result, and then its arguments.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    # device/runtime
    "tw_model_open": (c_int, pointer, pointer, c_size_t),
    "tw_workspace_size": (c_size_t, pointer, pointer),
    "tw_intent": (c_int, pointer),
    "tw_intent_confidence": (c_int, pointer),
    "tw_get_slot": (c_int, pointer, c_uint32, ctypes.POINTER(FoundSlot)),
    "tw_use_names": (c_int, pointer, pointer, c_size_t),
    "tw_add_name": (c_int, pointer, c_uint32, c_char_p, c_char_p),
    # host/native/bindings
    "twh_hash_name": (c_int, c_char_p, c_size_t, ctypes.POINTER(c_uint32)),
    "twh_command_keys": (c_int, pointer, c_char_p, c_int, c_uint32, c_int, *[pointer] * 3),
    "twh_unknown_word_key": (c_uint32,),
    "twh_session_bytes": (c_size_t, pointer),
    "twh_board_ram_bytes": (c_size_t, pointer),
    "twh_start": (None, pointer, pointer),
    "twh_keep_scores": (None, pointer, pointer),
    "twh_keep_confidences": (None, pointer, pointer, pointer),
    "twh_feed": (c_size_t, pointer, c_char_p, c_int, pointer, c_size_t, c_int, pointer),
    "twh_transitions": (None, pointer, c_int, pointer),
    "twh_look_up_word": (c_int, pointer, c_char_p, c_size_t),
    "twh_read_tokens": (None, c_char_p, pointer, c_size_t, c_int, pointer, pointer),
    "twh_join": (None, pointer, pointer, c_size_t),
    "twh_identify": (None, pointer, c_size_t, c_uint32),
    "twh_spell": (None, c_char_p, pointer, c_size_t, c_int, pointer),
    "twh_guess_keys": (None, pointer, c_size_t, c_uint32, pointer),
    "twh_text_size": (c_size_t,),
    "twh_text_start": (None, pointer, c_int, c_int),
    "twh_text_feed": (c_size_t, pointer, c_char_p, c_size_t, pointer),
    # host/native/learn
    "twl_pass": (c_int, pointer, pointer),
    "twl_cascade_pass": (c_int, pointer, pointer),
    "twl_command_pass": (c_int, pointer, pointer),
    "twl_command_candidates": (None, pointer, pointer, pointer, pointer),
    "twl_add_rows": (None, pointer, pointer, c_size_t, c_size_t, pointer),
    "twl_look_up": (c_int, pointer, pointer, c_size_t, pointer, c_size_t, pointer),
    "twl_softmax_rows": (None, pointer, c_size_t, c_int),
    "twl_decode": (c_int, pointer, pointer, pointer, pointer, pointer, c_size_t, c_int),
    # host/native/timing
    "timing_new": (pointer, c_int),
    "timing_free": (None, pointer),
    "timing_add_cache": (c_bool, pointer, c_int, c_uint32, c_uint32, c_uint32, c_bool),
    "timing_add_memory": (c_bool, pointer, c_uint32, c_uint32, pointer, c_bool),
    "timing_set_wait_states": (None, pointer, c_uint32),
    "timing_enable": (None, pointer, c_bool, c_bool, c_bool),
    "timing_make_cold": (None, pointer),
    "timing_count_by_address": (None, pointer, c_uint32, c_uint32, pointer),
}


class SparseModel(ctypes.Structure):
    _fields_ = (
        *((name, pointer) for name in ("starts", "tag", "weight", "squares", "decay")),
        *((name, pointer) for name in ("forbidden", "follows")),
        ("tags", c_int32),
        ("bias", c_int32),
    )


class TrainingPass(ctypes.Structure):
    _fields_ = (
        *((name, pointer) for name in ("features", "labels", "offsets", "order")),
        *((name, c_int64) for name in ("sentences", "visits", "width")),
        ("random", c_uint64),
        ("rate", c_float),
        ("dropout", c_float),
        ("saliency", pointer),
    )


class CascadeModel(ctypes.Structure):
    _fields_ = (
        *((name, pointer) for name in ("templates", "plans", "cell_plans", "starts", "candidates")),
        *((name, pointer) for name in ("bias", "bias_squares", "weight", "squares", "shown")),
        *((name, pointer) for name in ("continuing", "continuing_squares")),
        *((name, c_int32) for name in ("tags", "first_inside", "rows")),
        ("limit", c_float),
        ("step", c_float),
    )


class CascadePass(ctypes.Structure):
    _fields_ = (
        *((name, pointer) for name in ("records", "labels", "firsts", "ends", "order")),
        ("visits", c_int64),
        ("random", c_uint64),
        ("rate", c_float),
        ("dropout", c_float),
        ("handicap", c_float),
        ("extras", pointer),
        ("extra_count", c_int64),
        ("extra_rows", c_int64),
        *((name, pointer) for name in ("extra_weights", "extra_squares", "worth")),
    )


class CommandWeights(ctypes.Structure):
    _fields_ = (
        *((name, pointer) for name in ("starts", "codes", "weights", "squares")),
        *((name, pointer) for name in ("allowed_starts", "allowed")),
        *((name, c_int32) for name in ("intents", "types", "unknown")),
    )


class CommandPass(ctypes.Structure):
    _fields_ = (
        *((name, pointer) for name in ("features", "kinds", "word_starts", "utterance_starts")),
        *((name, pointer) for name in ("order", "labels", "intents", "dropout")),
        ("visits", c_int64),
        ("random", c_uint64),
        ("rate", c_float),
        ("margin", c_float),
    )


class TimingState(ctypes.Structure):
    _fields_ = (
        ("counters", c_uint64 * 8),
        ("limit", c_uint64),
        ("read_register", pointer),
        ("stop_emulation", pointer),
        ("register_ids", c_int * 17),
        ("miss_penalty", c_uint32),
        ("return_address", c_uint32),
        ("stop", c_uint32),
        ("fault_address", c_uint32),
        ("prefetches", c_uint32),
        ("flash_is_off", c_uint32),
    )


def build_library(target: str | None = None, system: str = sys.platform) -> Path:
    """For this machine, or for zig's `target`, on which `sys.platform` is `system`."""
    from tagwren.toolchain.compiler import compile_c

    runtime = bundled("device", "runtime")
    sources = sorted(runtime.glob("*.c")) + sorted(bundled("host", "native").rglob("*.c"))
    # No fused multiply-add and no tuning for this CPU: training gives the same bytes anywhere.
    flags = ["-shared", "-fPIC", "-O3", "-s", "-DTW_HOST", "-ffp-contract=off", "-fno-math-errno"]
    if target:
        flags += ["-target", target, "-mcpu=baseline"]
    elif platform.machine() in ("x86_64", "AMD64"):  # zig's baseline ARM is too new for a Pi Zero.
        flags += ["-mcpu=baseline"]
    return compile_c(library_name(system), sources, flags, include=[runtime])


@functools.cache
def library() -> ctypes.CDLL:
    """Calls into it release the GIL. A checkout compiles it again when its C has changed."""
    prebuilt = bundled(library_name())
    loaded = ctypes.CDLL(str(prebuilt if prebuilt.exists() else build_library()))
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def aligned_buffer(size: int) -> Any:
    return (c_uint64 * (size // 8 + 1))()
