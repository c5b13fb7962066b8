"""The utterances to train on: the corpus, varied copies of it, and made-up chatter.

Names and numbers are swapped, so that the model trusts the lists and the context, and not the
words that it happened to see.
"""

import functools
from collections.abc import Iterator, Sequence

from tagwren.corpus.slots import Slots
from tagwren.learn.commands.chatter import chatter, near_miss
from tagwren.learn.commands.scheme import Scheme, is_digits
from tagwren.learn.commands.times import Times
from tagwren.learn.commands.utterances import Run, Utterance
from tagwren.learn.commands.words import Words
from tagwren.modelfile.commands.number_words import Kind
from tagwren.text.tokeniser import COMMAND_RULES, split_words

_Tokens = tuple[str, ...]
_Added = list[tuple[int, str]]

_LEAST_UTTERANCES, _MOST_COPIES, _ONE_COPY_ABOVE = 24_000, 60, 30_000
_MOST_LISTED = 2000
# As shares of the utterances. Chatter counts as two intents would, within these.
_LEAST_CHATTER, _MOST_CHATTER, _NEAR_MISSES = 0.03, 0.15, 0.04
_REJECTED, _MOST_REPEATS = 0.08, 20
# The chances of each change.
_NEW_NAME, _NEW_FIXED_WORD, _UNLISTED, _IN_TWO_LISTS = 0.45, 0.06, 0.1, 0.1
_OTHER_NUMBER, _OTHER_TIME, _FILLER = 0.15, 0.5, 0.08


class Variation:
    """With a closed vocabulary, the corpus has no filler and shows which words are foreign."""

    def __init__(
        self,
        scheme: Scheme,
        slots: Slots,
        utterances: Sequence[Utterance],
        is_closed: bool,
        seed: int,
    ) -> None:
        self._scheme, self._model, self._utterances = scheme, scheme.model, utterances
        self._is_closed, self._words = is_closed, Words(utterances, seed)
        self._random, self._chance = self._words.random, self._words.chance
        self._times = Times(self._model.number_words, self._random)
        self._split = functools.cache(lambda text: tuple(split_words(text, *COMMAND_RULES)))
        self._listed: dict[int, list[_Tokens]] = {}
        for slot, label in enumerate(self._model.slots):
            if self._model.types[slot].is_open:
                names = slots.names.get(label, [])
                some = self._random.sample(names, min(len(names), _MOST_LISTED))
                self._listed[slot] = [self._split(name.spoken) for name in some]
        self._outside = list(self._words.telling)
        self._in_names = [word for names in self._listed.values() for n in names for word in n]

    def __iter__(self) -> Iterator[Utterance]:
        count, none = len(self._utterances), len(self._model.intents)
        is_large = count > _ONE_COPY_ABOVE
        plain = self._utterances[:: 1 + (is_large and self._is_closed)]
        copies = 1 if is_large else min(max(_LEAST_UTTERANCES // count, 2), _MOST_COPIES)
        yield from plain
        for _ in range(copies):
            yield from map(self._vary, self._utterances)
        total = len(plain) + copies * count
        yield from self._more_rejected(total, copies + 1)
        for _ in range(int(total * min(max(2 / none, _LEAST_CHATTER), _MOST_CHATTER))):
            yield Utterance([Run(chatter(self._words))], none)
        for _ in range(int(total * _NEAR_MISSES * self._is_closed)):
            yield Utterance([Run(near_miss(self._words, self._random.choice(plain)))], none)

    def _more_rejected(self, total: int, each: int) -> Iterator[Utterance]:
        """A corpus has far less that is out of scope than a device hears, so it counts for more."""
        rejected = [one for one in self._utterances if one.intent == len(self._model.intents)]
        wanted = min(int(total * _REJECTED / max(len(rejected), 1)), each * _MOST_REPEATS)
        for _ in range(wanted - each):
            yield from map(self._vary, rejected)

    def _vary(self, utterance: Utterance) -> Utterance:
        added: _Added = []
        runs = [run._replace(tokens=self._fill(run, added)) for run in utterance.runs]
        if (self._is_closed or len(self._utterances) < 1000) and self._chance(_FILLER):
            runs.insert(self._random.choice([0, len(runs)]), Run(self._words.some_made_up(3)))
        # A corpus's own tokens, such as what's, may be coarser than those of raw text.
        if self._chance(0.6):
            runs = [run._replace(tokens=self._split(" ".join(run.tokens))) for run in runs]
        if self._chance(0.4):
            runs = [run._replace(tokens=_as_recognised(run.tokens)) for run in runs]
        return utterance._replace(runs=runs, added=added)

    def _fill(self, run: Run, added: _Added) -> _Tokens:
        if run.type is None:
            return run.tokens
        kind, is_listed = self._model.types[run.type], self._scheme.is_listed(run)
        if kind.reading in ("duration", "time") and self._chance(_OTHER_TIME):
            said = self._times.time() if kind.reading == "time" else self._times.duration()
            return tuple(said) if all(said) else run.tokens
        if kind.reading != "text" and not is_listed:
            return tuple(word for token in run.tokens for word in self._number(token))
        if kind.is_open and self._chance(_NEW_NAME):
            return self._new_name(kind.slot, added)
        if kind.is_open and self._listed[kind.slot] and not is_listed and self._chance(0.5):
            return self._random.choice(self._listed[kind.slot])
        if is_listed and not kind.is_open and not kind.sense and self._chance(_NEW_FIXED_WORD):
            added.append((kind.slot, " ".join(name := self._words.some_made_up(2))))
            return name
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

    def _new_name(self, slot: int, added: _Added) -> _Tokens:
        """Users' names mix new words with those of other names, and of the commands themselves."""
        sources = [[], [], [], self._in_names, self._in_names, self._outside]
        more = self._random.choices(sources, k=self._random.choice([0, 0, 1, 1, 1, 2, 2, 3]))
        words = [self._words.made_up(), *map(self._words.any_of, more)]
        self._random.shuffle(words)
        if not self._chance(_UNLISTED):
            others = [self._random.choice(list(self._listed))] * self._chance(_IN_TWO_LISTS)
            added += [(listing, " ".join(words)) for listing in [slot, *others]]
        return tuple(map(str.capitalize, words)) if self._chance(0.3) else tuple(words)


def _as_recognised(tokens: _Tokens) -> _Tokens:
    """As a speech recogniser writes them."""
    return tuple(token.lower() for token in tokens if token not in (",", ".", "?", "!"))
