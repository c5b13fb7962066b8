"""A document's examples as blocks of tokens, which is what a table's lines become too."""

from collections.abc import Iterable, Iterator

from tagwren.corpus.example import Example, Notes
from tagwren.corpus.marks.labelling import label_block
from tagwren.corpus.tables.table import Block
from tagwren.text.passage import MAX_SENTENCE_TOKENS
from tagwren.text.spans import Span
from tagwren.text.tokeniser import Rules

_LINE_BREAKS = str.maketrans("\n\r", "  ")


def blocks_of(
    examples: Iterable[Example], notes: Notes, rules: Rules, width: int, *, with_marks: bool
) -> Iterator[Block]:
    """Each row has `width` cells."""
    for example in examples:
        if example.left_out:
            notes.left_out[example.left_out] += 1
        elif (block := _block(example, rules, width, with_marks)).rows or block.fault:
            yield block
        else:
            notes.left_out["empty sentences"] += 1


def _block(example: Example, rules: Rules, width: int, with_marks: bool) -> Block:
    # A line break within an utterance must not end it.
    text = example.text.translate(_LINE_BREAKS)
    block = Block(source=text, intent=example.intent, place=example.place)
    block.held_out, block.values = example.part == "dev", example.values()
    spans = sorted(Span(*mark[:3]) for mark in example.marks if with_marks)
    try:
        if example.fault:
            raise ValueError(example.fault)
        rows = example.rows or list(
            zip(*label_block(block, text, spans, rules, by_offsets=example.by_offsets), strict=True)
        )
        if len(rows) > MAX_SENTENCE_TOKENS:
            raise ValueError(f"this sentence is over the limit of {MAX_SENTENCE_TOKENS:,} tokens")
        block.rows = [[*row, *"_" * (width - len(row))] for row in rows]
        block.lines = [example.number] * len(rows)
    except ValueError as error:
        block.refuse(example.number, str(error))
    block.cuts = [cut._replace(start=cut.start + example.offset) for cut in block.cuts]
    return block
