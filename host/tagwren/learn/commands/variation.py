"""Varied copies of the training utterances, and made-up chatter to reject.

Names and numbers are swapped, so that the model trusts the lists and the context, and not the
words that it happened to see.
"""

import functools
import random
from collections import defaultdict
from collections.abc import Sequence

from tagwren.corpus.slots import Slots
from tagwren.learn.commands.scheme import Scheme, is_digits
from tagwren.learn.commands.utterances import Run, Utterance
from tagwren.text.tokeniser import COMMAND_RULES, split_words

_Words = tuple[str, ...]
_Added = list[tuple[int, str]]
_MOST_LISTED = 2000

P = dict(new=.45, closed=.06, unlisted=.1, two=.1, swap=.25, filler=.08, chatter=.12, listed=.2)


class Variation:
    def __init__(
        self, scheme: Scheme, slots: Slots, utterances: Sequence[Utterance], seed: int
    ) -> None:
        self._scheme, self._model, self._random = scheme, scheme.model, random.Random(seed)
        self._split = functools.cache(lambda text: tuple(split_words(text, *COMMAND_RULES)))
        self._open = sorted({kind.slot for kind in self._model.types if kind.is_open})
        self._listed = {
            slot: [self._split(name.spoken) for name in self._some(slots.names.get(label, []))]
            for slot, label in enumerate(self._model.slots)
            if slot in self._open
        }
        self._seen = defaultdict[int | None, list[_Words]](list)
        for utterance in utterances:
            for run in utterance.runs:
                self._seen[run.type].append(run.tokens)
        self._words = [word for runs in self._seen.values() for run in runs for word in run]
        self._outside = sorted({word.lower() for run in self._seen[None] for word in run})
        self._in_names = [word for names in self._listed.values() for n in names for word in n]

    def vary(self, utterance: Utterance) -> Utterance:
        added: _Added = []
        runs = [self._fill(run, added) for run in utterance.runs]
        if self._chance(P["filler"]):
            place = self._random.choice([0, len(runs)])
            runs.insert(place, Run(self._made_up(self._random.randint(1, 3))))
        # A corpus's own tokens, such as what's, may be coarser than those of raw text.
        if self._chance(0.6):
            runs = [run._replace(tokens=self._split(" ".join(run.tokens))) for run in runs]
        if self._chance(0.4):
            runs = [Run(tuple(t.lower() for t in run.tokens if t not in ",.?!"), run.type) for run in runs]
        return utterance._replace(runs=runs, added=added)

    def chatter(self) -> Utterance:
        """Unknown words, among known ones in no order."""
        unknown, length = self._random.uniform(0.3, 1), int(self._random.triangular(1, 24, 1))
        words = [self._made_up(1)[0]]
        for _ in range(length - 1):
            words += self._made_up(1) if self._chance(unknown) else [self._random.choice(self._words)]
        self._random.shuffle(words)
        return Utterance([Run(tuple(words))], len(self._model.intents))

    def _fill(self, run: Run, added: _Added) -> Run:
        if run.type is None:
            return run
        kind = self._model.types[run.type]
        is_listed = self._scheme.is_listed(run)
        if kind.reading != "text" and not is_listed:
            return Run(tuple(word for token in run.tokens for word in self._number(token)), run.type)
        if kind.is_open and (is_listed or self._model.slots[kind.slot] not in self._wild()):
            if self._chance(P["new"]):
                return Run(self._new_name(kind.slot, added), run.type)
            if not is_listed and self._listed[kind.slot] and self._chance(0.5):
                return Run(self._random.choice(self._listed[kind.slot]), run.type)
        elif is_listed and self._chance(P["closed"]) and not kind.sense:
            added.append((kind.slot, " ".join(name := self._made_up(self._random.randint(1, 2)))))
            return Run(name, run.type)
        if not is_listed and self._chance(P["swap"]):
            return Run(self._random.choice(self._seen[run.type]), run.type)
        return run

    def _wild(self):
        return ()

    def _number(self, token: str) -> Sequence[str]:
        if not is_digits(token):
            word = self._model.number_words.words.get(token.lower())
            is_count = word and word[0] <= 3 and self._chance(0.1)
            return self._number(str(word[1])) if word and is_count else [token]
        if self._chance(0.15):
            token = str(int(10 ** self._random.uniform(0, 3.5)))
            token = "-" * self._chance(0.3) + token + f".{self._random.randrange(100)}" * self._chance(0.3)
        spelt = self._chance(0.5) and self._model.number_words.spell(token, self._chance(0.5))
        return spelt or [token]

    def _new_name(self, slot: int, added: _Added) -> _Words:
        """Users' names mix new words with those of other names, and of the commands themselves."""
        words = []
        for _ in range(self._random.choice([1, 1, 2, 2, 2, 3, 3, 4])):
            source = self._random.choice([None, None, None, self._in_names, self._in_names, self._outside])
            words.append(self._random.choice(source) if source else self._made_up(1)[0])
        words[self._random.randrange(len(words))] = self._made_up(1)[0]
        if not self._chance(P["unlisted"]):
            slots = [slot, *[self._random.choice(self._open)] * self._chance(P["two"])]
            added += [(other, " ".join(words)) for other in slots]
        return tuple(word.capitalize() for word in words) if self._chance(0.3) else tuple(words)

    def _made_up(self, count: int) -> _Words:
        letters, lengths = "abcdefghijklmnopqrstuvwxyz", range(4, 10)
        choose = self._random.choices
        return tuple("".join(choose(letters, k=length)) for length in choose(lengths, k=count))

    def _some(self, names: list) -> list:
        return names if len(names) <= _MOST_LISTED else self._random.sample(names, _MOST_LISTED)

    def _chance(self, share: float) -> bool:
        return self._random.random() < share
