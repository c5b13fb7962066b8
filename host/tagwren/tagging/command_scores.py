"""Scoring intents, rejections and whole commands."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tagwren.corpus.sentence import Sentence
from tagwren.modelfile.commands.names import hash_of
from tagwren.tagging.stream import Percents
from tagwren.tagging.tagger import Tagger
from tagwren.text.command import NO_ANSWER, Value
from tagwren.text.spans import to_spans

_log = logging.getLogger(__name__)


class IntentConfusion(NamedTuple):
    """None stands for out of scope, or rejected."""

    gold: str | None
    predicted: str | None
    sentences: int


class TradeOff(NamedTuple):
    """The scores at one threshold."""

    threshold: float
    intent_accuracy: float | None
    rejected_recall: float | None


@dataclass(frozen=True)
class CommandScores:
    """Each is None if no sentence counts towards it."""

    in_scope: int
    out_of_scope: int
    intent_accuracy: float | None
    """Of the sentences in scope. A rejection is wrong."""
    rejected_recall: float | None
    command_accuracy: float | None
    """Of the sentences in scope: the intent, and every slot's type and value."""
    intent_confusions: tuple[IntentConfusion, ...]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"intent_confusions": [c._asdict() for c in self.intent_confusions]}


def _share(hits: Sequence[bool]) -> float | None:
    return sum(hits) / len(hits) if hits else None


def warn_of_other_intents(
    intents: Sequence[str], sentences: Sequence[Sentence], reject: str | None
) -> None:
    known = {None, reject, *intents}
    if foreign := Counter(s.intent for s in sentences if s.intent not in known):
        _log.warning(
            f"Sentences with an intent that the model lacks: {foreign.total():,}, such as "
            f"{foreign.most_common(1)[0][0]}. If that means none of them, name it with --reject."
        )


def score_commands(
    sentences: Sequence[Sentence], found: Sequence[Percents], reject: str | None
) -> CommandScores:
    """Sentences whose intent is `reject` are out of scope. Those with none are left out."""
    pairs, whole = list[tuple[str | None, str | None]](), list[bool]()
    for sentence, result in zip(sentences, found, strict=True):
        predicted = (result.answer or NO_ANSWER).intent
        if sentence.intent is not None and sentence.intent == reject:
            pairs.append((None, predicted))
        elif sentence.intent is not None:
            pairs.append((sentence.intent, predicted))
            whole.append(sentence.intent == predicted and _slots_agree(sentence, result))
    mistakes = Counter(pair for pair in pairs if pair[0] != pair[1])
    ranked = sorted(mistakes, key=lambda pair: (-mistakes[pair], str(pair)))
    return CommandScores(
        in_scope=len(whole),
        out_of_scope=len(pairs) - len(whole),
        intent_accuracy=_share(
            [gold == predicted for gold, predicted in pairs if gold is not None]
        ),
        rejected_recall=_share([predicted is None for gold, predicted in pairs if gold is None]),
        command_accuracy=_share(whole),
        intent_confusions=tuple(IntentConfusion(*pair, mistakes[pair]) for pair in ranked),
    )


def _slots_agree(sentence: Sentence, result: Percents) -> bool:
    """Where the corpus gives no value, a slot must have the same words."""
    seen = [None if x is None else tag for x, tag in zip(sentence.labels, result.tags, strict=True)]
    gold, guessed = to_spans(sentence.labels), to_spans(seen)
    if [span.type for span in gold] != [span.type for span in guessed]:
        return False
    wanted = sentence.values if len(sentence.values) == len(gold) else [None] * len(gold)
    starts = (span.start for span in to_spans(result.tags))
    values = dict(zip(starts, (result.answer or NO_ANSWER).values, strict=True))
    for span, guess, value in zip(gold, guessed, wanted, strict=True):
        said, given = " ".join(sentence.tokens[guess.start : guess.end]), values.get(guess.start)
        # A value that only repeats the words does not contradict a number read from them.
        if value is None or (isinstance(given, int | float) and _repeats(value, said)):
            agrees = span == guess
        else:
            agrees = _same(value, said if given is None else given)
        if not agrees:
            return False
    return True


def _repeats(value: Value, said: str) -> bool:
    return isinstance(value, str) and hash_of(value) == hash_of(said)


def _same(gold: Value, value: Value) -> bool:
    """Names are the same whatever their case, spaces and punctuation."""
    try:
        return math.isclose(float(gold), float(value), abs_tol=1e-9)
    except ValueError:
        return gold == value or hash_of(str(gold)) == hash_of(str(value)) is not None


def hear_all(tagger: Tagger, sentences: Sequence[Sequence[str]]) -> list[Percents]:
    return [tagger.stream().feed_with_percents(tokens) for tokens in sentences]


def trade_off(tagger: Tagger, sentences: Sequence[Sentence], reject: str | None) -> list[TradeOff]:
    """The scores at each threshold from 0 to 100%."""
    labelled = [sentence for sentence in sentences if sentence.intent is not None]
    found = hear_all(tagger.with_threshold(0), [s.tokens for s in labelled])
    inside, outside = [], []
    for sentence, result in zip(labelled, found, strict=True):
        intent, percent, _ = result.answer or NO_ANSWER
        if sentence.intent == reject:
            outside.append(-1 if intent is None else percent)
        else:
            inside.append(percent if intent == sentence.intent else -1)
    return [
        TradeOff(
            threshold / 100,
            _share([percent >= threshold for percent in inside]),
            _share([percent < threshold for percent in outside]),
        )
        for threshold in range(101)
    ]
