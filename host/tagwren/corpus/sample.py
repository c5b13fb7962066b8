"""Two small bundled corpora, written and labelled by a language model.

They serve to try commands with no download. They are too small to train a useful tagger, and
their labels are not a standard to score against.
"""

from pathlib import Path

_FOLDER = Path(__file__).with_name("samples")

POS = _FOLDER / "pos.conllu"
"""Everyday English, with universal tags in UPOS and Penn tags in XPOS."""

SLOTS = _FOLDER / "slots.txt"
"""Voice commands, with their slots marked as in `[Oslo](city)`."""
