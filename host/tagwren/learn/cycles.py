"""A model's simulated cycles, for the learners that keep to --cycles."""

from collections.abc import Iterable, Sequence

from tagwren.power.core import Core
from tagwren.sim.counting import count
from tagwren.sim.job import JobText
from tagwren.tagging.tagger import Tagger

HEADROOM = 1.02
"""For text that is a little harder than the dev set's."""


def cycles_per_word(tagger: Tagger, sentences: Iterable[Sequence[str]], core: Core) -> float:
    """The mean over passages of these sentences, as `simulate` counts it."""
    text = JobText(list(sentences))
    [passes] = count(tagger, text.passages(tagger), [core])
    return sum(one.counters.cycles for one in passes) / len(passes) / text.words
