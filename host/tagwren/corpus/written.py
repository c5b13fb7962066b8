"""A sentence as it was written, from a file that holds it as tokens."""

import re
from collections.abc import Iterable, Sequence

from tagwren.corpus.formats.conllu import spaced_text
from tagwren.corpus.tables.table import Block, Table
from tagwren.text.offsets import spells

_TEXT_COMMENT = re.compile(r"#\s*text\s*= ?(.*)")


def text_comments(comments: Iterable[str]) -> list[str]:
    """What each `# text` line among these says."""
    return [found[1] for found in map(_TEXT_COMMENT.match, comments) if found]


def written_text(table: Table, block: Block, tokens: Sequence[str]) -> str | None:
    """The first text that the file gives and that spells the tokens."""
    texts = [table.text_of(block.source)] if table.text_of else []
    texts += text_comments(block.comments)
    if stated := next((text for text in texts if text and spells(text, tokens)), None):
        return stated
    spaced = spaced_text(block.conllu) if block.conllu else None
    return spaced if spaced and spells(spaced, tokens) else None
