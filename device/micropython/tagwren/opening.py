"""Opening a model of any version. Only the code that it needs is imported, to save RAM."""

from .model import INTENTS, SPANS, whole_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _classes_for(head: memoryview) -> "tuple[Any, Any]":
    if head[4] == 1:
        from .linear import LinearModel
        from .window import ScoreWindow

        return LinearModel, ScoreWindow
    if head[6] & INTENTS:
        from .commands import CommandModel
        from .commands_utterance import Utterance

        return CommandModel, Utterance
    from .cascade import CascadeModel

    if head[6] & SPANS:
        from .cascade_spans import SpanDecoder

        return CascadeModel, SpanDecoder
    from .cascade_words import WordDecoder

    return CascadeModel, WordDecoder


def open_model(data: "bytes | memoryview") -> "tuple[Any, Any]":
    """The checked model, and the class that decodes one sentence with it."""
    view = whole_file(data)
    loader, decoder = _classes_for(view)
    return loader(view), decoder
