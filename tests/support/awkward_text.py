"""Seeded text that brings the tokeniser's patterns together in every order."""

import random

_SPELLINGS = (
    ". . ' ' - - , : / @ & # ; ) ( \" ] ! ? _ * = < > + $ % ~ ... :// a A i I n N t T s S m d re "
    "ve ll LL e E non mid anti can not cannot do nt Dont n't mr Mrs ms dr prof st vs etc inc "
    "www am pm 1 2 12 123 2024 word Word é É \u0301 ’ ´ ʼ ” 。 中 \u200d 🦉"
)
_PIECES = [
    *_SPELLINGS.encode().split(),
    *(
        b"\n",
        b"\r",
        b"\t",
        b"\0",
        b"\x7f",
        b"\xc2\xa0",
        b"\xff",
        b"\xe2\x80",
        b"x" * 55,
        b"a/" * 27,
    ),
]


def awkward_text(stretches, seed=0):
    """Each stretch repeats a few pieces, which makes long patterns far likelier than chance."""
    rng, text = random.Random(seed), bytearray()
    for _ in range(stretches):
        few = rng.choices(_PIECES, k=rng.choice((2, 3, 5, 50)))
        text += b"".join(rng.choices(few, k=rng.choice((1, 2, 2, 3, 3, 4, 5, 7, 12)))) + b" "
    return bytes(text)
