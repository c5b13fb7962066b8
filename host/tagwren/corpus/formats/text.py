"""Raw text, which the tokeniser splits."""

from tagwren.corpus.formats.format import Match, PlainFormat
from tagwren.text.tokeniser import split_text

RAW_TEXT = PlainFormat(
    lambda head: Match.FALLBACK, lambda pieces, rules: split_text(pieces, *rules)
)
