"""Made-up utterances that are no command, so that a model rejects even with no such examples."""

from tagwren.learn.commands.utterances import Utterance
from tagwren.learn.commands.words import Words

_RARE = 0.4
_SMALL_VOCABULARY = 300


def chatter(words: Words) -> tuple[str, ...]:
    """Unknown words, rare ones, and scraps of commands that tell no intent."""
    # The fewer words a corpus has, the more of any talk is unknown to it.
    unknown = words.random.uniform(-0.3, 0.6 + max(1 - len(words.distinct) / _SMALL_VOCABULARY, 0))
    length = int(words.random.triangular(1, 24, 3))
    said: list[str] = []
    while len(said) < length:
        if words.chance(unknown):
            said.append(words.made_up())
        elif words.chance(_RARE):
            said.append(words.any_of(words.distinct))
        else:
            start = words.random.randrange(len(words.running))
            for word in words.running[start : start + words.random.randint(1, 3)]:
                if not words.chance((1 - words.telling.get(word.lower(), 0)) ** 2):
                    break
                said.append(word)
    return tuple(said)


def near_miss(words: Words, command: Utterance) -> tuple[str, ...]:
    """A command with a telling word unknown: "turn on the radio", where only lights exist."""
    outside = [word.lower() for run in command.runs if run.type is None for word in run.tokens]
    weights = [words.telling[word] for word in outside]
    if not sum(weights):
        return words.some_made_up(3)
    lost = words.random.choices(outside, weights, k=words.random.randint(1, 2))
    return tuple(
        words.made_up() if run.type is None and word.lower() in lost else word
        for run in command.runs
        for word in run.tokens
    )
