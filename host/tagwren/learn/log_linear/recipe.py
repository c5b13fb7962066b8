"""How `maxent` and `crf` spend a budget. The figures were chosen on dev data."""

import math

LARGE_CORPUS = 60_000
LEXICON_ENTRY_BYTES = 4.0


class Recipe:
    """The settings that follow from the budget and the size of the corpus, never its language."""

    def __init__(self, spare_bytes: int, tokens: int, lexicon_share: float, cycle_weight: float):
        """`spare_bytes` is what the budget leaves after the header and the tags."""
        kilobytes = spare_bytes / 1024
        self.spare_bytes = spare_bytes
        self.lexicon_words = int(lexicon_share * spare_bytes / LEXICON_ENTRY_BYTES)
        # A word in this many of the corpus's blocks is common: it is tagged without its affixes.
        self.common_spread = min(max(3, round(kilobytes / 2.7)), 50)
        self.common_classes = min(round(36 + kilobytes), 100)
        self.rare_classes = min(round(12 + 0.8 * kilobytes), 100)
        # How often a rare word is trained with its class from the lexicon. A small corpus has too
        # few other examples of those classes.
        self.own_class_rate = min(0.5, 3000 / tokens)
        # How many bytes to give up in order to save one cycle per word.
        self.bytes_per_cycle = cycle_weight * min(0.8 * kilobytes, 45, tokens / 3000)
        # A small corpus needs larger steps and more passes for its weights to converge.
        shortfall = max(0.0, 1 - tokens / LARGE_CORPUS)
        self.rate = 0.17 + 0.25 * shortfall**2
        self.l2 = 0.5 - 0.4 * shortfall**2
        self.repeats = min(math.ceil(LARGE_CORPUS / tokens), 4)
        # 4-bit weights and 12-bit fingerprints help until nearly all the features fit anyway.
        self.narrow = spare_bytes < max(tokens, 48 << 10)
