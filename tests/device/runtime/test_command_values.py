"""The format's rules for numbers give what a speaker means, in the reference and in C."""

from fractions import Fraction

import pytest

from support.random_commands import Commands
from support.reference_commands import TYPE
from support.runtimes import Case, run_reference

HOUR = 3600
MEANINGS = {
    1: {
        "twenty one": 21,
        "two thousand and five": 2005,
        "one million two hundred thousand": 1_200_000,
        "minus two point zero five": Fraction("-2.05"),
        "one and half million": 1_500_000,
        "3 quarter": Fraction("0.75"),
        "5 3/4": Fraction("5.75"),
        "5 ¼": Fraction("5.25"),
        "1,200.50": Fraction("1200.5"),
        "2147483647": 2**31 - 1,
        "2147483648": None,
        "one two": None,
    },
    2: {
        "an hour and half": 1.5 * HOUR,
        "half an hour": 0.5 * HOUR,
        "1 3/4 hour": 1.75 * HOUR,
        "one hour twenty": HOUR + 1200,
        "2 minutes and 5 seconds": 125,
        "owl minutes": None,
    },
    3: {
        "quarter to one pm": 12.75 * HOUR,
        "twelve am": 0,
        "12:30 pm": 12.5 * HOUR,
        "nine zero five": 9 * HOUR + 300,
        "five minutes to midnight": 24 * HOUR - 300,
        "five minutes": None,
    },
}


@pytest.mark.parametrize("reading", MEANINGS)
def test_the_value_of_a_phrase(c_api, reading):
    model = Commands(0, reading=reading)
    model.decimal_mark = ord(".")
    model.sections |= {"listed": b"", "types": TYPE.pack(0, reading, 0, 0, 1, 0) * model.types}
    cases = [Case(model.file(), [phrase.split() for phrase in MEANINGS[reading]])]
    for [outcome] in (run_reference(cases), c_api(cases)):
        found = zip(MEANINGS[reading], outcome.commands, strict=True)
        assert {phrase: heard.slots[0][-1] for phrase, heard in found} == MEANINGS[reading]
