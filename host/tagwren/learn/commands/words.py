"""Words to vary utterances with: a corpus's own, and made-up ones."""

import random
import string
from collections import Counter, defaultdict
from collections.abc import Sequence

from tagwren.learn.commands.utterances import Utterance

_ENOUGH_TO_SPLICE = 500


class Words:
    def __init__(self, utterances: Sequence[Utterance], seed: int) -> None:
        self.random = random.Random(seed)
        self.running = [word for one in utterances for run in one.runs for word in run.tokens]
        self.distinct = sorted({word.lower() for word in self.running if word.isalpha()})
        self.telling = _telling_words(utterances)
        """For each word outside the slots, how far it belongs to one intent, from 0 to 1."""

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def any_of(self, words: Sequence[str]) -> str:
        return self.random.choice(words) if words else self.made_up()

    def made_up(self) -> str:
        """Real unknown words often start and end as known ones do."""
        if len(self.distinct) >= _ENOUGH_TO_SPLICE and self.chance(0.5):
            start, end = self.random.choices(self.distinct, k=2)
            return start[:4] + self.random.choice("aeiouqxz") + end[-3:]
        return "".join(self.random.choices(string.ascii_lowercase, k=self.random.randint(4, 9)))

    def some_made_up(self, most: int) -> tuple[str, ...]:
        return tuple(self.made_up() for _ in range(self.random.randint(1, most)))


def _telling_words(utterances: Sequence[Utterance]) -> dict[str, float]:
    intents = Counter(utterance.intent for utterance in utterances)
    uses = defaultdict[str, Counter[int]](Counter)
    for utterance in utterances:
        outside = (word for run in utterance.runs if run.type is None for word in run.tokens)
        for word in dict.fromkeys(map(str.lower, outside)):
            uses[word][utterance.intent] += 1
    telling = {}
    for word, counts in uses.items():
        shares = [count / intents[intent] for intent, count in counts.items()]
        telling[word] = max(shares) / sum(shares) if word.isalpha() else 0
    return telling
