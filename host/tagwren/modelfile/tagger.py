"""The first release's pickles name this module for `Tagger`."""

import sys
from typing import Any


def __getattr__(name: str) -> Any:
    if name != "Tagger":
        raise AttributeError(name)
    return sys.modules["tagwren"].Tagger
