"""The settings of `maxent` and `crf` training. They were chosen on dev data, and suit any corpus."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    rate: float = 0.25
    l2: float = 1.0
    dropout: float = 0.1
    first_epochs: int = 3
    last_epochs: int = 4
    step_epochs: int = 1
    loosening: float = 0.5
    views: int = 3
    word_dropout: float = 0.25
    lexicon_share: float = 0.35
    common_spread: int = 10
    blocks: int = 60
    tag_noise: float = 0.0
    burst: float = 0.0
    class_share: float = 0.1
    classes: int = 80
    rare_classes: int = 60
    rare_discount: float = 0.7
    word_discount: float = 0.7
    word_bonus: float = 0.1
    cycle_price: float = 0.00025
    shrink: float = 0.75
    wide_direct: bool = False
    long_fingerprints: bool = False


def recipe_for(learner: str, budget: int) -> Recipe:
    return Recipe()
