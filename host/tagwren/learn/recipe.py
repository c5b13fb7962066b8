"""The settings of `maxent` and `crf` training, chosen on dev data. None depends on the language."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    # The lexicon. A word is common if it occurs in `common_spread` of the corpus's 60 blocks.
    common_spread: int
    classes: int
    rare_classes: int
    recall: float
    cycle_price: float
    lexicon_share: float = 0.35
    class_share: float = 0.1
    word_discount: float = 0.7
    word_bonus: float = 0.1
    word_dropout: float = 0.25
    views: int = 3

    rate: float = 0.17
    l2: float = 0.5
    dropout: float = 0.05
    first_epochs: int = 3
    last_epochs: int = 4
    step_epochs: int = 1
    loosening: float = 1.0
    rivals: int = 20
    rival_count: int = 30
    tag_noise: float = 1

    rare_discount: float = 0.95
    shrink: float = 0.75
    wide_direct: bool = False
    long_fingerprints: bool = False
    heat: float = 0.4
    act: bool = False


def recipe_for(spare: int, tokens: int) -> Recipe:
    kb = spare / 1024
    return Recipe(
        common_spread=min(max(3, round(kb / 2.7)), 50),
        classes=min(round(36 + kb), 100),
        rare_classes=min(round(12 + 0.8 * kb), 100),
        recall=min(0.5, 5000 / tokens),
        cycle_price=min(0.0008, 45 / max(spare, 1)),
    )
