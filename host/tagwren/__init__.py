"""Text taggers for small ARM boards. The names here are the public API: see docs/python.md."""

import importlib
from typing import TYPE_CHECKING, Any

from tagwren.io import VERSION

if TYPE_CHECKING:
    from tagwren.active.selection.api import select
    from tagwren.corpus.reading import read_corpus
    from tagwren.corpus.sentence import Sentence
    from tagwren.io import TagwrenError
    from tagwren.learn.trained import Trained
    from tagwren.learn.training import train
    from tagwren.planning.api import plan, simulate
    from tagwren.tagging.evaluation import evaluate
    from tagwren.tagging.loading import load
    from tagwren.tagging.tagger import Tagger
    from tagwren.text.tokeniser import tokenise

__version__ = VERSION
__all__ = [
    "Sentence",
    "Tagger",
    "TagwrenError",
    "Trained",
    "evaluate",
    "load",
    "plan",
    "read_corpus",
    "select",
    "simulate",
    "tokenise",
    "train",
]

# Imported on first use, so that tagging never waits for numpy.
_HOMES = {
    "Sentence": "corpus.sentence",
    "Tagger": "tagging.tagger",
    "TagwrenError": "io.errors",
    "Trained": "learn.trained",
    "evaluate": "tagging.evaluation",
    "load": "tagging.loading",
    "plan": "planning.api",
    "read_corpus": "corpus.reading",
    "select": "active.selection.api",
    "simulate": "planning.api",
    "tokenise": "text.tokeniser",
    "train": "learn.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tagwren' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tagwren.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
