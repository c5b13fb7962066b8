"""Scoring a tagger on labelled sentences."""

import functools
import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from tagwren.corpus.sentence import Sentence, checked_sentences
from tagwren.io import TagwrenError
from tagwren.tagging.passages import TagMany
from tagwren.tagging.scoring import Scores, score
from tagwren.tagging.tagger import Tagger

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation(Scores):
    """Scores, with the accuracy on unseen words: those that have no entry in the model."""

    sentences: int
    unseen_tokens: int
    unseen_accuracy: float | None

    def to_json(self) -> dict[str, Any]:
        return {
            "sentences": self.sentences,
            "unseen_tokens": self.unseen_tokens,
            "unseen_accuracy": self.unseen_accuracy,
        } | super().to_json()


def evaluate(
    tagger: Tagger, sentences: Iterable[Sentence], *, tag_many: TagMany | None = None
) -> Evaluation:
    """Tags the sentences, here or through `tag_many`, and scores the labelled tokens."""
    sentences = checked_sentences(sentences)
    gold = [sentence.labels for sentence in sentences]
    predicted = (tag_many or tagger.tag_many)([sentence.tokens for sentence in sentences])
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
