"""Tagwren for MicroPython: tags text with a .twm model, exactly as the C runtime does."""

from . import store
from .model import ModelError
from .tagger import Tagger

__all__ = ["ModelError", "Tagger", "load"]


def load(path: "str | None" = None) -> Tagger:
    """The model that `tagwren flash` put on this board, or the one in the file `path`."""
    if path is None:
        slots = store.slots()
        if not slots:
            raise ModelError("This board holds no model. Put one on it with `tagwren flash`.")
        path = slots[0].path
    return Tagger(store.read_whole(path))
