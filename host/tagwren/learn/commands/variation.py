"""Varied copies of the training utterances, and made-up chatter to reject.

Names and numbers are swapped, so that the model trusts the lists and the context, and not the
words that it happened to see.
"""

import functools
import random
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tagwren.corpus.slots import Slots
from tagwren.learn.commands.scheme import Scheme, is_digits
from tagwren.learn.commands.utterances import Run, Utterance
from tagwren.modelfile.commands.number_words import Kind
from tagwren.text.tokeniser import COMMAND_RULES, split_words

_Words = tuple[str, ...]
_Added = list[tuple[int, str]]

_LEAST_UTTERANCES, _MOST_COPIES, _FEW_COPIES_ABOVE = 24_000, 60, 30_000
_MOST_LISTED = 2000
_CHATTER = 0.12
"""As a share of the utterances. The rest are the chances of each change."""
_NEW_NAME, _NEW_FIXED_WORD, _UNLISTED, _IN_TWO_LISTS = 0.45, 0.06, 0.1, 0.1
_OTHER_SPAN, _OTHER_NUMBER, _FILLER = 0.25, 0.15, 0.08


class Variation:
    def __init__(
        self, scheme: Scheme, slots: Slots, utterances: Sequence[Utterance], seed: int
    ) -> None:
        self._scheme, self._model, self._utterances = scheme, scheme.model, utterances
        self._random = random.Random(seed)
        self._split = functools.cache(lambda text: tuple(split_words(text, *COMMAND_RULES)))
        self._listed: dict[int, list[_Words]] = {}
        for slot, label in enumerate(self._model.slots):
            if self._model.types[slot].is_open:
                names = slots.names.get(label, [])
                some = self._random.sample(names, min(len(names), _MOST_LISTED))
                self._listed[slot] = [self._split(name.spoken) for name in some]
        self._seen = defaultdict[int | None, list[_Words]](list)
        for utterance in utterances:
            for run in utterance.runs:
                self._seen[run.type].append(run.tokens)
        self._words = [word for runs in self._seen.values() for run in runs for word in run]
        self._outside = sorted({word.lower() for run in self._seen[None] for word in run})
        self._in_names = [word for names in self._listed.values() for n in names for word in n]

    def __iter__(self) -> Iterator[Utterance]:
        """The corpus, its copies and the chatter."""
        count = len(self._utterances)
        is_large = count > _FEW_COPIES_ABOVE
        plain = self._utterances[:: 1 + is_large]
        copies = 1 if is_large else min(max(_LEAST_UTTERANCES // count, 2), _MOST_COPIES)
        yield from plain
        for _ in range(copies):
            yield from map(self._vary, self._utterances)
        for _ in range(int(_CHATTER * (len(plain) + copies * count))):
            yield self._chatter()

    def _vary(self, utterance: Utterance) -> Utterance:
        added: _Added = []
        runs = [run._replace(tokens=self._fill(run, added)) for run in utterance.runs]
        if self._chance(_FILLER):
            filler = Run(self._made_up(self._random.randint(1, 3)))
            runs.insert(self._random.choice([0, len(runs)]), filler)
        # A corpus's own tokens, such as what's, may be coarser than those of raw text.
        if self._chance(0.6):
            runs = [run._replace(tokens=self._split(" ".join(run.tokens))) for run in runs]
        if self._chance(0.4):
            runs = [run._replace(tokens=_as_recognised(run.tokens)) for run in runs]
        return utterance._replace(runs=runs, added=added)

    def _chatter(self) -> Utterance:
        """Unknown words, among known ones in no order."""
        unknown, words = self._random.uniform(0.3, 1), list(self._made_up(1))
        for _ in range(int(self._random.triangular(0, 23, 0))):
            words += self._made_up(1) if self._chance(unknown) else self._any_of(self._words)
        self._random.shuffle(words)
        return Utterance([Run(tuple(words))], len(self._model.intents))

    def _fill(self, run: Run, added: _Added) -> _Words:
        if run.type is None:
            return run.tokens
        kind, is_listed = self._model.types[run.type], self._scheme.is_listed(run)
        if kind.reading != "text" and not is_listed:
            return tuple(word for token in run.tokens for word in self._number(token))
        if kind.is_open and self._chance(_NEW_NAME):
            return self._new_name(kind.slot, added)
        if kind.is_open and self._listed[kind.slot] and not is_listed and self._chance(0.5):
            return self._random.choice(self._listed[kind.slot])
        if is_listed and not kind.is_open and not kind.sense and self._chance(_NEW_FIXED_WORD):
            added.append((kind.slot, " ".join(name := self._made_up(self._random.randint(1, 2)))))
            return name
        if not is_listed and self._chance(_OTHER_SPAN):
            return self._random.choice(self._seen[run.type])
        return run.tokens

    def _number(self, token: str) -> Sequence[str]:
        """A token of a number, in digits or in words, and perhaps another number."""
        numbers = self._model.number_words
        if not is_digits(token):
            kind, value = numbers.words.get(token.lower(), (Kind.AND, 0))
            if kind > Kind.HUNDREDS or self._chance(0.7):
                return [token]
            token = str(value)
        if self._chance(_OTHER_NUMBER):
            sign, whole = "-" * self._chance(0.3), int(10 ** self._random.uniform(0, 3.5))
            token = f"{sign}{whole}" + f".{self._random.randrange(100)}" * self._chance(0.3)
        return (self._chance(0.5) and numbers.spell(token, joined=self._chance(0.5))) or [token]

    def _new_name(self, slot: int, added: _Added) -> _Words:
        """Users' names mix new words with those of other names, and of the commands themselves."""
        sources = [[], [], [], self._in_names, self._in_names, self._outside]
        words = list(self._made_up(1))
        for _ in range(self._random.choice([0, 0, 1, 1, 1, 2, 2, 3])):
            words += self._any_of(self._random.choice(sources))
        self._random.shuffle(words)
        if not self._chance(_UNLISTED):
            others = [self._random.choice(list(self._listed))] * self._chance(_IN_TWO_LISTS)
            added += [(listing, " ".join(words)) for listing in [slot, *others]]
        return tuple(map(str.capitalize, words)) if self._chance(0.3) else tuple(words)

    def _any_of(self, words: Sequence[str]) -> _Words:
        return (self._random.choice(words),) if words else self._made_up(1)

    def _made_up(self, count: int) -> _Words:
        choose = self._random.choices
        lengths = choose(range(4, 10), k=count)
        return tuple("".join(choose(string.ascii_lowercase, k=length)) for length in lengths)

    def _chance(self, share: float) -> bool:
        return self._random.random() < share


def _as_recognised(tokens: _Words) -> _Words:
    """As a speech recogniser writes them."""
    return tuple(token.lower() for token in tokens if token not in (",", ".", "?", "!"))
