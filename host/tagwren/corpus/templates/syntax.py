"""One template's text, checked and then parsed by hassil."""

import re
from dataclasses import dataclass

from hassil.expression import Expression
from hassil.parse_expression import parse_sentence
from hassil.parser import ParseError

from tagwren.corpus.tables.table import shorten
from tagwren.corpus.templates.entry import Entry

MAX_BRACKETS = 30
MAX_TEMPLATE_CHARACTERS = 100_000

_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_SYNTAX = re.compile(r"\\.?|[()\[\]{}<>|;]", re.S)


@dataclass
class _Bracket:
    opener: str
    start: int
    separator: str = ""


def parse(entry: Entry) -> Expression:
    text = entry.text().strip()
    if problem := _problem(text):
        raise entry.fault(problem)
    try:
        return parse_sentence(text).expression
    except (ParseError, AssertionError) as error:
        raise entry.fault(f"hassil cannot parse {shorten(text)}. Check its brackets") from error


def _problem(text: str) -> str | None:
    """hassil gives no position, takes `{a(}` for a name, and misreads `(a;b|c)` in silence."""
    if not text:
        return "the template is empty. Write its words, or remove it"
    if len(text) > MAX_TEMPLATE_CHARACTERS:
        return f"the template is over {MAX_TEMPLATE_CHARACTERS:,} characters. Split it"
    stack = [_Bracket("", 0)]
    for found in _SYNTAX.finditer(text):
        sign, inner = found[0], stack[-1]
        if sign == "\\":
            return "the template ends in a backslash. Remove it, or write two"
        if sign[0] == "\\":
            continue
        if sign == _CLOSERS.get(inner.opener):
            if found.start() == inner.start + 1:
                return f"{inner.opener}{sign} is empty. Fill it, or remove it"
            stack.pop()
        elif inner.opener in ("{", "<") or (sign in ")]}>" and inner.opener):
            break
        elif sign in _CLOSERS:
            stack.append(_Bracket(sign, found.start()))
            if len(stack) > MAX_BRACKETS + 1:
                return f"the brackets are nested over {MAX_BRACKETS} deep. Flatten them"
        elif sign not in "|;":
            near = shorten(text[max(found.start() - 15, 0) :])
            return f"the {sign} in {near} was never opened. Open it, or write it as \\{sign}"
        elif inner.separator not in ("", sign):
            near = shorten(text[inner.start :])
            return f"{near} mixes | and ;. Put brackets round each set of alternatives"
        else:
            inner.separator = sign
    if opener := stack[-1].opener:
        near = shorten(text[stack[-1].start :])
        return f"the {opener} of {near} is never closed. Add its {_CLOSERS[opener]}"
    return None
