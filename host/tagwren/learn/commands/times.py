"""Made-up durations and times of day, so that a few examples teach every form that is read."""

from random import Random

from tagwren.modelfile.commands.number_words import Kind, NumberWords


class Times:
    """A word that the language's file lacks comes out empty."""

    def __init__(self, numbers: NumberWords, random: Random) -> None:
        self._numbers, self._random = numbers, random

    def duration(self) -> list[str]:
        unit, one, joining = self._any(Kind.UNIT), self._any(Kind.AND), self._all(Kind.AND)[:2]
        half, count = self._any(Kind.FRACTION), self._number(1, 90)
        more = [*joining[: self._random.randrange(2)], *self._number(1, 59), self._any(Kind.UNIT)]
        forms = [[*count, unit]] * 4 + [[*count, unit, *more], [*count, *joining, half, unit]]
        forms += [[half, one, unit], [one, unit], [one, unit, *joining, half]]
        return self._random.choice(forms)

    def time(self) -> list[str]:
        hour, minutes = self._number(1, 12), self._number(10, 59)
        clock = [f"{self._random.randrange(24)}:{self._random.randrange(60):02}"]
        around = self._any(self._random.choice([Kind.PAST, Kind.TO]))
        forms = [hour, hour, clock, clock, [*hour, *minutes], [self._any(Kind.CLOCK)]]
        forms += [[*minutes, around, *hour], [self._any(Kind.FRACTION), around, *hour]]
        # The first two are those that follow a time directly, as am and pm do.
        parts = self._all(Kind.PART_OF_DAY)[:2]
        return self._random.choice(forms) + self._random.choice([[], *([part] for part in parts)])

    def _all(self, kind: Kind) -> list[str]:
        words = self._numbers.words
        return [word for word in words if words[word][0] == kind and word.isalpha()] or [""]

    def _any(self, kind: Kind) -> str:
        return self._random.choice(self._all(kind))

    def _number(self, least: int, most: int) -> list[str]:
        digits = str(self._random.randint(least, most))
        return (self._random.random() < 0.5 and self._numbers.spell(digits)) or [digits]
