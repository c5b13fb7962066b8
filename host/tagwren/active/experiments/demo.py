"""A few minutes of simulated labelling, for the demo."""

from collections.abc import Sequence
from dataclasses import dataclass

from tagwren.active.experiments.simulation import Experiment, SimulatedLabelling, Split
from tagwren.active.selection.strategies import parse_strategy
from tagwren.corpus.sentence import Sentence
from tagwren.io import TagwrenError


@dataclass(frozen=True)
class BriefLabelling:
    sentences: list[Sentence]
    """What was labelled, ready for `tagwren.train`."""
    seconds: float
    """Modelled, with the assumed costs."""
    tokens: int
    metric: str
    score: float
    random_score: float
    """The score of random sentences labelled for as long."""


def label_briefly(
    sentences: Sequence[Sentence], *, seconds: float = 600.0, seed: int = 0
) -> BriefLabelling:
    """Answers `recommended`'s questions from the corpus's labels, and scores Naive Bayes."""
    split = Split(Experiment(sentences, "nb"), [seed])
    chosen, chance = (
        SimulatedLabelling(split, parse_strategy(name)) for name in ("recommended", "random")
    )
    ours, theirs = list(chosen.rounds(seconds)), list(chance.rounds(seconds))
    if not ours:
        raise TagwrenError(f"{seconds:g} s is too short to label a sentence.")
    last = ours[-1]
    scores = last.score, theirs[-1].score
    return BriefLabelling(
        chosen.sentences(), last.seconds, int(last.tokens), split.scheme.metric, *scores
    )
