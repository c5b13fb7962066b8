"""The Penn Treebank's brackets. Only the leaves, like `(NNS Owls)`, are read."""

import functools
import re
from collections.abc import Iterable, Iterator

from tagwren.corpus.formats.format import Match, TableFormat
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import Block, Table, shorten
from tagwren.text.tokeniser import Rules

MAX_DEPTH = 500

_TREE = re.compile(r"\(\s*(?:[^\s()]+\s*)?\(\s*[^\s()]*\s*(?:\(|[^\s()]+\s*\))")
_LEAF = re.compile(r"\([^\s()]+\s+[^\s()]+\s*\)")
_COMMENT = re.compile(r"\*x\*|[#;%]|<.*>\s*$")
_ITEM = re.compile(r"[()]|[^\s()]+")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_EMPTY = "-NONE-"


def _match(head: Head) -> Match:
    lines = [line for line in head.content if not _COMMENT.match(line)]
    text = " ".join(lines[:40]).lstrip()
    if not _TREE.match(text):
        return Match.NONE
    # Prose or Lisp may start so, but few of its words are in pairs.
    leaves, words = len(_LEAF.findall(text)), len(re.findall(r"(?<![^\s)])[^\s()]+", text))
    is_nested = text.count("(") > MAX_DEPTH + text.count(")")
    return Match.CERTAIN if is_nested or leaves >= max(0.7 * words, 1) else Match.NONE


def _table(head: Head, rules: Rules) -> Table:
    lines = [line for line in head.lines if line.strip() and not _COMMENT.match(line)]
    is_indented = any(line[0].isspace() for line in lines)
    whole_trees = sum(line.count("(") == line.count(")") > 1 for line in lines)
    opens_whole = not lines or lines[0].count("(") - lines[0].count(")") < 2
    is_one_a_line = opens_whole and whole_trees >= 0.75 * len(lines)
    return Table(functools.partial(_parse, is_indented or is_one_a_line))


def _parse(starts_at_margin: bool, lines: Iterable[str]) -> Iterator[Block]:
    """If only trees start at the margin, an unclosed one spoils no other."""
    block, depth, first = Block(), 0, 0
    atoms: list[str] | None = None  # Those since the last bracket, if it opened.
    for number, line in enumerate(lines, 1):
        if not depth and _COMMENT.match(line):
            continue
        if depth and starts_at_margin and line.startswith("("):
            block.refuse(first, "the tree that starts here is not closed")
            depth = 0
        if not depth and first and line.strip() and not line.lstrip().startswith(")"):
            yield block
            block, first = Block(), 0
        for item in _ITEM.findall(line):
            if item == "(":
                if not depth and first and not block.fault:
                    yield block
                    block, first = Block(), 0
                if atoms and len(atoms) > 1:
                    block.refuse(number, f"{shorten(atoms[1])} has no tag, as (NNS Owls) has")
                depth, first, atoms = depth + 1, first or number, []
                if depth > MAX_DEPTH:
                    raise ValueError(
                        f"nests brackets past the limit of {MAX_DEPTH}, at line {number}."
                    )
            elif item == ")":
                if not depth:
                    block.refuse(number, "a bracket closes here that was never opened")
                elif atoms is not None:
                    _add_leaf(block, atoms, number)
                depth, first, atoms = max(depth - 1, 0), first or number, None
            elif atoms is None:
                block.refuse(number, f"{shorten(item)} has no tag, as (NNS Owls) has")
                first = first or number
            else:
                atoms.append(item)
        if block.full:
            block.continues = True
            yield block
            block = Block()
    if depth:
        block.refuse(first, "the tree that starts here is not closed")
    if first:
        yield block


def _add_leaf(block: Block, atoms: list[str], number: int) -> None:
    if len(atoms) == 2 and atoms[0] == _EMPTY:
        block.left_out.append(f"{_EMPTY} elements")
    elif len(atoms) == 2:
        tag, word = atoms
        block.add([_BRACKETS.get(word) or re.sub(r"\\([/*])", r"\1", word), tag], number)
    elif atoms:  # A parser writes (()) for a sentence that it gave up on.
        block.refuse(number, f"{shorten(' '.join(atoms))} is not a tag and a word, like NNS Owls")


PENN = TableFormat(_match, _table, has_columns=False)
