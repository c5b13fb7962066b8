"""A sentence on each line, with spaces between its tokens. It is never guessed."""

from collections.abc import Iterable, Iterator

from tagwren.corpus.formats.format import Match, PlainFormat
from tagwren.corpus.tables.delimited import split
from tagwren.io.textfile import MAX_LINE_CHARACTERS
from tagwren.text.passage import MAX_SENTENCE_TOKENS, Passage
from tagwren.text.tokeniser import Rules


def _split_at_spaces(pieces: Iterable[str], rules: Rules) -> Iterator[Passage]:
    tokens: list[str] = []
    rest, size = "", 0
    for piece in pieces:
        *ended, rest = (rest + piece).split("\n")
        for line in ended:
            if tokens := tokens + split(line, None):
                yield Passage(tokens)
            tokens, size = [], 0
        cut = max(rest.rfind(" "), rest.rfind("\t")) + 1
        cut = len(rest) if len(rest) - cut > MAX_LINE_CHARACTERS else cut
        tokens, rest, size = tokens + split(rest[:cut], None), rest[cut:], size + cut
        if len(tokens) > MAX_SENTENCE_TOKENS or (size > MAX_LINE_CHARACTERS and len(tokens) > 1):
            yield Passage(tokens[:-1], continues=True)
            tokens, size = tokens[-1:], 0
    if tokens := tokens + split(rest, None):
        yield Passage(tokens)


TOKENS = PlainFormat(lambda head: Match.NONE, _split_at_spaces)
