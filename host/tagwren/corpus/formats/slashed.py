"""A sentence on each line, as `Owls/NNS hunt/VBP` or `Owls_NNS hunt_VBP`."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.tables import names
from tagwren.corpus.tables.delimited import METADATA, Dialect, split
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Block, Table, sentence_per_line, shorten
from tagwren.text.tokeniser import Rules

_SEPARATORS = ("/", "_", "|")
_COMMENT = re.compile(f"# |{METADATA.pattern}")


def _pair(item: str, separator: str) -> list[str] | None:
    """Splits at the last separator that leaves a tag: `1/2/CD`, and `owls__` for no tag."""
    place = item.rfind(separator, 1, -1)
    return [item[:place], item[place + 1 :]] if place > 0 else None


def _tags(lines: Sequence[str]) -> tuple[str, list[str]]:
    """The likeliest separator, and the tags that it would give."""
    items = [item for line in lines for item in split(line, None)]
    found = {s: [pair[1] for item in items if (pair := _pair(item, s))] for s in _SEPARATORS}
    return max(found.items(), key=lambda entry: len(entry[1]))


def _items(head: Head) -> int:
    return sum(len(split(line, None)) for line in head.content)


def tagged_share(head: Head) -> float:
    """Of the items, those that end in what is plainly a tag."""
    tags = _tags(head.content)[1]
    return sum(names.is_tag_like(tag) and tag[0].isalpha() for tag in tags) / max(_items(head), 1)


def _match(head: Head) -> Match:
    tags = _tags(head.content)[1]
    if len(tags) < 0.75 * _items(head) or not any(tag[0].isalpha() for tag in tags):
        return Match.NONE
    tag_like = names.repeat(tags) or (len(tags) > 1 and all(map(names.is_tag_like, tags)))
    return Match.STRONG if head.labelled or tag_like else Match.NONE


def _table(head: Head, rules: Rules) -> Table:
    separator = _tags(head.content)[0]
    # As in spaCy's `Oslo|NNP|B-LOC`.
    bars = [item.count("|") for line in head.content for item in split(line, None)]
    has_two_tags = separator == "|" and sum(count > 1 for count in bars) > 0.9 * len(bars)

    def as_columns(line: str) -> str:
        return "\t".join(_pair(line.strip(), separator) or [line])

    def rows_of(block: Block) -> Iterator[list[str]]:
        for item in split(block.source, None):
            if not (pair := _pair(item, separator)):
                raise ValueError(f"{shorten(item)} has no tag: write it as word{separator}TAG")
            if has_two_tags:
                pair = [*(_pair(pair[0], separator) or [pair[0], "_"]), pair[1]]
            yield pair

    if head.is_token_list():
        return Table(lambda lines: Dialect("\t", width=2).parse(map(as_columns, lines)))
    return Table(partial(sentence_per_line, rows_of, _COMMENT))


SLASHED = TableFormat(_match, _table, has_columns=False)
