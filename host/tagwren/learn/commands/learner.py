"""The learner for intents: from sentences and lists to a file within its limits."""

import functools
import logging
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

from tagwren.corpus.sentence import Sentence
from tagwren.corpus.slots import Slots
from tagwren.io import TagwrenError, format_size
from tagwren.learn.commands.examples import read_examples
from tagwren.learn.commands.fitting import Recipe, fit
from tagwren.learn.commands.recipes import SLOW_TO_QUICK, for_closed_vocabulary
from tagwren.learn.commands.scheme import Scheme
from tagwren.learn.commands.threshold import choose_threshold
from tagwren.learn.commands.variation import Variation
from tagwren.learn.cycles import HEADROOM, cycles_per_word
from tagwren.learn.dev import digest_of
from tagwren.learn.examples import tenth_held_out
from tagwren.learn.learner import Learned, Report
from tagwren.learn.limit import Limit
from tagwren.modelfile.commands.extending import with_threshold
from tagwren.modelfile.commands.model import CommandModel, write_commands
from tagwren.modelfile.commands.names import hash_of
from tagwren.modelfile.commands.number_words import NumberWords
from tagwren.sim.job import first_words, spread
from tagwren.sim.limits import JOB_WORDS
from tagwren.tagging.command_scores import (
    hear_all,
    score_commands,
    trade_off,
    warn_of_other_intents,
)
from tagwren.tagging.scoring import score
from tagwren.tagging.tagger import Tagger

_FEW_FOR_AN_INTENT = 500
_LEAST_FOR_WEIGHTS = 1024
_FEWEST_WORDS = 8
_LIFELIKE_DEV, _MOST_DEV = 300, 5000
_TELLING_DEV = 30

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CommandOptions:
    slots: Slots
    numbers: NumberWords
    reject: str | None
    threshold: int | None
    """In percent. None chooses it on the dev set."""
    speech: bool
    label: str
    seed: int


class CommandLearner:
    """One corpus, from which `train` makes models of any size."""

    def __init__(
        self, sentences: Sequence[Sentence], dev: Sequence[Sentence] | None, options: CommandOptions
    ) -> None:
        self._options = options
        sentences = [s for s in sentences if s.intent and any(map(hash_of, s.tokens))]
        self._scheme = Scheme(sentences, options.slots, options.numbers, options.reject)
        self._is_closed = _has_closed_vocabulary(
            [sentence for sentence in sentences if sentence.intent != options.reject]
        )
        self._parts: list[Sequence[Sentence]] = [sentences]
        if dev is None:
            part, dev = tenth_held_out(sentences, options.seed)
            # Sentences from templates repeat each other, so nine tenths teach as much as all.
            self._parts = [part] if self._is_closed or not dev else [part, sentences]
            if dev:
                _log.info(f"With no dev data, a tenth is held out to score on: {len(dev):,}.")
        dev = [sentence for sentence in dev if sentence.intent]
        self.dev = spread(dev, min(len(dev), _MOST_DEV))  # Files are often sorted by intent.
        warn_of_other_intents(self._scheme.model.intents, self.dev, options.reject)
        if not self.dev:
            _log.warning("There is no dev sentence to score the model on.")
        elif len(self.dev) < _TELLING_DEV:
            _log.warning(f"With under {_TELLING_DEV} dev sentences, the scores mean little.")
        capitals = sum(sentence.tokens[0][:1].isupper() for sentence in sentences)
        speech = options.speech or self._is_closed or 4 * capitals < len(sentences)
        self._blank = replace(self._scheme.model, speech=speech, label=options.label)

    @property
    def dev_digest(self) -> str | None:
        return digest_of((s.tokens, s.labels, s.intent) for s in self.dev)

    def train(self, limit: Limit, report: Report) -> Learned:
        if limit.budget is None:
            raise TagwrenError("A model with intents is trained to a --budget, not to --features.")
        blank = limit.first_within_ram(self._shorter_and_shorter(), write_commands)
        room = _room_for_weights(blank, limit.budget)

        @functools.cache
        def fitted(part: int, recipe: Recipe) -> Tagger:
            model = replace(blank, is_rich=recipe.is_rich)
            if recipe.is_rich and len(self._parts[-1]) < _FEW_FOR_AN_INTENT * len(model.intents):
                recipe = replace(recipe, dropout=0.45, margin=2)  # So few are easily overfitted.
            return self._fit(
                model, part, recipe, room, lambda n: report((part + n) / len(self._parts))
            )

        recipe, scored, settings = self._quick_enough(lambda recipe: fitted(0, recipe), limit)
        curve = trade_off(scored, self.dev, self._options.reject)
        threshold = self._options.threshold
        if threshold is None:
            is_lifelike = not self._is_closed and len(self.dev) >= _LIFELIKE_DEV
            threshold = choose_threshold(curve, is_lifelike)
        scored = Tagger(with_threshold(scored.data, threshold))
        final = fitted(1, recipe) if len(self._parts) > 1 else scored
        scores = self._dev_scores(scored)
        return Learned(
            with_threshold(final.data, threshold),
            scores.get("command_accuracy"),
            settings=settings | {"threshold": threshold / 100, "dev": scores},
            curve=curve,
        )

    def _shorter_and_shorter(self) -> Iterator[CommandModel]:
        most = self._blank.most_words
        if not self._is_closed:  # People may say more than any of these did.
            most = max(most, 32)
        return (replace(self._blank, most_words=n) for n in range(most, _FEWEST_WORDS - 1, -1))

    def _fit(
        self, model: CommandModel, part: int, recipe: Recipe, room: int, report: Report
    ) -> Tagger:
        seed, utterances = self._options.seed, list(map(self._scheme.utterance, self._parts[part]))
        examples = read_examples(
            model, Variation(self._scheme, self._options.slots, utterances, self._is_closed, seed)
        )
        if not (examples.intents < len(model.intents)).any():
            raise TagwrenError(f"No sentence has from 1 to {model.most_words} words to learn from.")
        weights = fit(model, examples, recipe, room, seed, report)
        return Tagger(write_commands(replace(model, weights=weights)))

    def _recipes(self, fitted: Callable[[Recipe], Tagger]) -> Sequence[Recipe]:
        """From the most accurate to the quickest."""
        if not self._is_closed:
            return SLOW_TO_QUICK
        return for_closed_vocabulary(fitted, self._parts[0], self._options.reject)

    def _quick_enough(
        self, fitted: Callable[[Recipe], Tagger], limit: Limit
    ) -> tuple[Recipe, Tagger, dict[str, Any]]:
        """The most accurate recipe that keeps to the cycles."""
        cycles = math.inf
        for recipe in self._recipes(fitted):
            tagger = fitted(recipe)
            if not limit.cycles:
                return recipe, tagger, {}
            assert limit.core
            sentences = [sentence.tokens for sentence in self.dev or self._parts[0]]
            text = first_words(cycle(sentences), 10 * JOB_WORDS)
            cycles = cycles_per_word(tagger, text, limit.core)
            if cycles * HEADROOM <= limit.cycles:
                return recipe, tagger, {"simulated_cycles": round(cycles)}
        raise TagwrenError(
            f"No model of these intents takes {limit.cycles:,} cycles a word. The least that works "
            f"is --cycles {math.ceil(cycles * HEADROOM)}."
        )

    def _dev_scores(self, tagger: Tagger) -> dict[str, Any]:
        found = hear_all(tagger, [sentence.tokens for sentence in self.dev])
        whole = score_commands(self.dev, found, self._options.reject)
        slots = score([s.labels for s in self.dev], [one.tags for one in found], spans=True)
        return {
            "intent_accuracy": whole.intent_accuracy,
            "rejected_recall": whole.rejected_recall,
            "f1": slots.f1 if slots.by_type else None,
            "command_accuracy": whole.command_accuracy,
        }


def _has_closed_vocabulary(sentences: Sequence[Sentence]) -> bool:
    """Whether hardly a word outside the slots comes only once, as in sentences from templates."""
    counts = Counter(
        token.lower()
        for sentence in sentences
        for token, label in zip(sentence.tokens, sentence.labels, strict=True)
        if label == "O"
    )
    return len(sentences) >= 1000 and 1000 * sum(n == 1 for n in counts.values()) < counts.total()


def _room_for_weights(blank: CommandModel, budget: int) -> int:
    smallest = len(write_commands(blank))
    if budget < smallest + _LEAST_FOR_WEIGHTS:
        names = smallest - len(write_commands(replace(blank, senses={})))
        lists = f" The lists' names take {format_size(names)}." * (4 * names > smallest)
        raise TagwrenError(
            f"No model of these intents fits {budget:,} bytes.{lists} The smallest budget that "
            f"works is {smallest + _LEAST_FOR_WEIGHTS} bytes; a useful model needs a few KB more."
        )
    return budget - smallest
