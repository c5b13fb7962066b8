"""The rules that split commands, as regular expressions. It shares no code with the runtimes."""

import functools
import re

from support.reference import classify

LONGEST_TOKEN, HELD_BYTES = 96, 114
# A letter a character: g gap, l letter, d digit, m mark, z joiner, s minus sign, o other symbol
# beyond ASCII, and x for any other that stands alone. The marks of numbers are themselves.
MARKS = "[mz]*"
OTHER = "(?:z[os]|[mz])*"
TOKEN = re.compile(
    rf"""(?: (?:-{MARKS}|s{OTHER})? (?:\.{MARKS})? | (?:[lmz]+-{MARKS}) )
         d [dmz]* (?: [-,./:]{MARKS} d [dmz]* )*
       | [lmz]+ | [os]{OTHER} | [^g]{MARKS}""",
    re.VERBOSE,
)
ALONE = "\u00b4\u02bc\u2019\u201d\u300d\u061f\u06d4\u0964\u1362\u3002\uff01\uff1f"


@functools.cache
def letter_of(char):
    if char in "-,./:":
        return char
    if char in "_\ufffd" or "\udc80" <= char <= "\udcff":
        return "l"
    if char in ALONE or "\u3041" <= char <= "\u3098" or "\u3400" <= char <= "\u9fff":
        return "x"
    kind = classify(char)[1]
    if kind in ("punctuation", "symbol"):
        return "x" if char.isascii() else "s" if char == "\u2212" else "o"
    return "z" if char == "\u200d" else {"space": "g", "digit": "d", "mark": "m"}.get(kind, "l")


def split_run(run):
    """(token, offset) for bytes with no ASCII space or control among them."""
    text = run.decode(errors="surrogateescape")
    for match in TOKEN.finditer("".join(map(letter_of, text))):
        start, end = (len(text[:at].encode(errors="surrogateescape")) for at in match.span())
        if end - start > LONGEST_TOKEN and len(run) - start >= HELD_BYTES:
            yield run[start:], start  # Its end is out of sight, so it takes the rest of the run.
            return
        yield run[start:end], start


def split_commands(data):
    """Each utterance's (token, offset) pairs."""
    lines = (
        [
            (token, line.start() + run.start() + at)
            for run in re.finditer(rb"[^\0- ]+", line[0])
            for token, at in split_run(run[0])
        ]
        for line in re.finditer(rb"[^\r\n]+", data)
    )
    return [line for line in lines if line]
