"""Varied words for a wildcard, which can hold anything."""

import re
from collections.abc import Sequence
from random import Random

from tagwren.corpus.public import catalog
from tagwren.corpus.sentence import Sentence
from tagwren.io import textfile

_LENGTHS = (1, 1, 1, 2, 2, 2, 3, 3, 4, 5)
_BORROWED, _RUNNING, _MADE_UP, _CAPITALISED = 0.2, 0.2, 0.35, 0.15
_ONSETS = ("", *"bcdfghjklmnprstvwz", "br", "ch", "cl", "dr", "fl", "gr", "pl", "sh", "st", "th")
_VOWELS = (*"aaeeiioou", "ai", "ea", "ee", "oo", "ou", "y")
_ENDINGS = ("", "", "", *"dklmnrsst", "ck", "er", "ing", "nd", "ng")


class Filler:
    def __init__(self, random: Random) -> None:
        self._random = random
        columns = textfile.read_text(catalog.resolve("sample:pos"))
        commands = re.sub(
            r"(?m)^#.*|\(\w+\)", "", textfile.read_text(catalog.resolve("sample:slots"))
        )
        text = " ".join([*re.findall(r"(?m)^# text = (.*)", columns), commands])
        self._running = re.findall(r"[a-z][a-z']*", text.lower())
        self._vocabulary = sorted(set(self._running))

    def words(self, others: Sequence[Sentence]) -> str:
        """One to five words, which may come from one of the other sentences."""
        random = self._random
        count, chance = random.choice(_LENGTHS), random.random()
        if chance < _BORROWED and others:
            words = [word for word in random.choice(others).tokens if word.isalnum()]
            if words:
                return " ".join(words[: max(_LENGTHS)])
        if chance > 1 - _RUNNING:
            start = random.randrange(len(self._running) - count)
            return " ".join(self._running[start : start + count])
        words = [self._word() for _ in range(count)]
        return " ".join(map(str.capitalize, words) if random.random() < _CAPITALISED else words)

    def _word(self) -> str:
        choose = self._random.choice
        if self._random.random() >= _MADE_UP:
            return choose(self._vocabulary)
        syllables = [choose(_ONSETS) + choose(_VOWELS) for _ in range(choose((1, 2, 2, 3)))]
        return "".join(syllables) + choose(_ENDINGS)
