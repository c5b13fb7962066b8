"""Scoring a tagger on labelled sentences."""

import functools
import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tagwren.corpus.sentence import Sentence, checked_sentences
from tagwren.io import TagwrenError
from tagwren.tagging.command_scores import (
    CommandScores,
    hear_all,
    score_commands,
    warn_of_other_intents,
)
from tagwren.tagging.passages import TagMany
from tagwren.tagging.scoring import Scores, score
from tagwren.tagging.stream import Percents
from tagwren.tagging.tagger import Tagger

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation(Scores):
    """Scores, with the accuracy on unseen words: those that have no entry in the model."""

    sentences: int
    unseen_tokens: int
    unseen_accuracy: float | None
    commands: CommandScores | None = None
    """For a model with intents."""

    @property
    def intent_accuracy(self) -> float | None:
        return self.commands.intent_accuracy if self.commands else None

    @property
    def rejected_recall(self) -> float | None:
        return self.commands.rejected_recall if self.commands else None

    @property
    def command_accuracy(self) -> float | None:
        return self.commands.command_accuracy if self.commands else None

    @property
    def metric(self) -> str:
        return "command_accuracy" if self.commands else super().metric

    @property
    def main(self) -> float:
        return (self.command_accuracy or 0.0) if self.commands else super().main

    def to_json(self) -> dict[str, Any]:
        return (
            {
                "sentences": self.sentences,
                "unseen_tokens": self.unseen_tokens,
                "unseen_accuracy": self.unseen_accuracy,
            }
            | (self.commands.to_json() if self.commands else {})
            | super().to_json()
        )


def evaluate(
    tagger: Tagger,
    sentences: Iterable[Sentence],
    *,
    tag_many: TagMany | None = None,
    reject: str | None = None,
) -> Evaluation:
    """Tags the sentences, here or through `tag_many`, and scores the labelled tokens.

    Sentences whose intent is `reject`, or by default the model's own such label, are out of scope.
    """
    sentences = checked_sentences(sentences)
    tokens = [sentence.tokens for sentence in sentences]
    if tagger.info.intents and not tag_many:
        return evaluate_commands(tagger, sentences, hear_all(tagger, tokens), reject)
    return _evaluate_tags(tagger, sentences, (tag_many or tagger.tag_many)(tokens))


def evaluate_commands(
    tagger: Tagger, sentences: Sequence[Sentence], found: Sequence[Percents], reject: str | None
) -> Evaluation:
    """Scores what a model with intents made of the sentences, here or on a board."""
    reject = reject or tagger.info.reject
    warn_of_other_intents(tagger.info.intents, sentences, reject)
    if len(tagger.tags) > 1 and {label for s in sentences for label in s.labels} == {"O"}:
        _log.warning("These sentences mark no slot, so each one found makes its command wrong.")
    tags = _evaluate_tags(tagger, sentences, [one.tags for one in found])
    return replace(tags, commands=score_commands(sentences, found, reject))


def _evaluate_tags(
    tagger: Tagger, sentences: Sequence[Sentence], predicted: list[list[str]]
) -> Evaluation:
    gold = [sentence.labels for sentence in sentences]
    scores = score(gold, predicted)
    if not scores.tokens:
        raise TagwrenError("There is no labelled token to score the model on.")
    _warn_of_other_tags(tagger, scores)

    knows = functools.cache(tagger.knows)
    unseen = [
        label == tag
        for sentence, tags in zip(sentences, predicted, strict=True)
        for token, label, tag in zip(sentence.tokens, sentence.labels, tags, strict=True)
        if label is not None and not knows(token)
    ]
    return Evaluation(
        **vars(scores),
        sentences=len(sentences),
        unseen_tokens=len(unseen),
        unseen_accuracy=sum(unseen) / len(unseen) if unseen else None,
    )


def _warn_of_other_tags(tagger: Tagger, scores: Scores) -> None:
    foreign = [mistake for mistake in scores.confusions if mistake.gold not in tagger.tags]
    count = sum(mistake.tokens for mistake in foreign)
    if count > 0.02 * scores.tokens:
        _log.warning(
            f"{count:,} of {scores.tokens:,} tokens have a label that the model lacks, such as "
            f"{foreign[0].gold}. Check that --label names the column that it was trained on."
        )
