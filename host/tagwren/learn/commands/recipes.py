"""The settings with which a model with intents is fitted, and which of them to try."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tagwren.corpus.sentence import Sentence
from tagwren.learn.commands.fitting import Recipe
from tagwren.sim.job import spread
from tagwren.tagging.command_scores import hear_all, score_commands
from tagwren.tagging.tagger import Tagger

# For people's own sentences, and for those of templates, which need few weights.
_RICH = Recipe(
    is_rich=True,
    visits=60,
    dropout=0.3,
    word_dropout=0.15,
    rate=0.35,
    rounds=7,
    keys_per_bucket=2.5,
    margin=0,
)
_LEAN = Recipe(
    is_rich=False,
    visits=8,
    dropout=0.05,
    word_dropout=0.05,
    rate=0.5,
    rounds=12,
    keys_per_bucket=1.2,
    margin=0,
)
_AMPLE = replace(_LEAN, visits=20)
SLOW_TO_QUICK = (
    _RICH,
    replace(_RICH, visits=25),
    replace(_RICH, is_rich=False, visits=20),
    _LEAN,
    replace(_LEAN, visits=4),
)
_ENOUGH_TO_CHECK, _FEW_FAULTS = 2000, 0.003
_TIED_PERCENT = 50


def for_closed_vocabulary(
    fitted: Callable[[Recipe], Tagger], sentences: Sequence[Sentence], reject: str | None
) -> Sequence[Recipe]:
    """From the most accurate to the quickest. `sentences` are those that `fitted` learns from.

    Where every word is common, pruning to a few weights can lose all those of a slot. Only a second
    fit tells such faults from those of templates that are ambiguous.
    """
    sample = spread(sentences, min(len(sentences), _ENOUGH_TO_CHECK))
    lean = _faults(fitted(_LEAN), sample, reject)
    needs_more = lean > _FEW_FAULTS and _faults(fitted(_AMPLE), sample, reject) < lean / 10
    return (_AMPLE,) * needs_more + SLOW_TO_QUICK[SLOW_TO_QUICK.index(_LEAN) :]


def _faults(tagger: Tagger, sentences: Sequence[Sentence], reject: str | None) -> float:
    """The share of commands that are wrong, plus the share with a word whose tag is a tie.

    A word with no weights ties. It is right by luck if it is O, and wrong inside a long number.
    """
    found = hear_all(tagger, [sentence.tokens for sentence in sentences])
    wrong = 1 - (score_commands(sentences, found, reject).command_accuracy or 0)
    tied = sum(any(percent <= _TIED_PERCENT for percent in one.words or b"") for one in found)
    return wrong + tied / len(found)
