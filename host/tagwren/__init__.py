"""Text taggers for small ARM boards. The names here are the public API: see docs/python.md."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tagwren.corpus.evaluation import evaluate
    from tagwren.corpus.reading import read_corpus
    from tagwren.corpus.sentence import Sentence
    from tagwren.corpus.tokeniser import tokenise
    from tagwren.errors import TagwrenError
    from tagwren.learn.training import Trained, train
    from tagwren.modelfile.loading import load
    from tagwren.modelfile.tagger import Tagger

__version__ = "0.1.0"
__all__ = [
    "Sentence",
    "Tagger",
    "TagwrenError",
    "Trained",
    "evaluate",
    "load",
    "read_corpus",
    "tokenise",
    "train",
]

# Imported on first use, so that tagging never waits for numpy.
_HOMES = {
    "Sentence": "corpus.sentence",
    "Tagger": "modelfile.tagger",
    "TagwrenError": "errors",
    "Trained": "learn.training",
    "evaluate": "corpus.evaluation",
    "load": "modelfile.loading",
    "read_corpus": "corpus.reading",
    "tokenise": "corpus.tokeniser",
    "train": "learn.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tagwren' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tagwren.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
