"""How `maxent` and `crf` spend a budget. The figures were chosen on dev data."""

import math
from dataclasses import dataclass

LARGE_CORPUS = 60_000
LEXICON_ENTRY_BYTES = 4.0


@dataclass(frozen=True)
class Recipe:
    """The settings that follow from the budget and the size of the corpus, never its language."""

    spare_bytes: int
    """What the budget leaves beside the header and the tags."""
    words: int
    """The size of the lexicon."""
    common_spread: int
    """A word in this many of the corpus's blocks is common: it is tagged without its affixes."""
    common_classes: int
    rare_classes: int
    recall: float
    """How often a rare word is shown with the class that the lexicon gives it. A small corpus has
    too few other examples to teach those classes."""
    bytes_per_cycle: float
    """The bytes that are worth giving up to save one cycle a word."""
    rate: float
    l2: float
    repeats: int
    """A small corpus takes larger steps and more passes, or its weights never get far."""
    narrow: bool
    """4-bit weights and 12-bit fingerprints pay until there is room for about all there is."""


def recipe_for(spare_bytes: int, tokens: int, lexicon_share: float, cycle_weight: float) -> Recipe:
    kilobytes = spare_bytes / 1024
    shortfall = max(0.0, 1 - tokens / LARGE_CORPUS)
    return Recipe(
        spare_bytes=spare_bytes,
        words=int(lexicon_share * spare_bytes / LEXICON_ENTRY_BYTES),
        common_spread=min(max(3, round(kilobytes / 2.7)), 50),
        common_classes=min(round(36 + kilobytes), 100),
        rare_classes=min(round(12 + 0.8 * kilobytes), 100),
        recall=min(0.5, 3000 / tokens),
        bytes_per_cycle=cycle_weight * min(0.8 * kilobytes, 45, tokens / 3000),
        rate=0.17 + 0.25 * shortfall**2,
        l2=0.5 - 0.4 * shortfall**2,
        repeats=min(math.ceil(LARGE_CORPUS / tokens), 4),
        narrow=spare_bytes < max(tokens, 48 << 10),
    )
