"""A token's record, which is four words, and templates as masks over two such words."""

import functools
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tagwren.io import TagwrenError
from tagwren.modelfile.hashing import end_to_end
from tagwren.modelfile.linear import Values
from tagwren.modelfile.templates import CASCADE_PROPERTIES, TAG, Atom, Template, spell
from tagwren.toolchain.native import library

WORDS, KINDS, ENDING, BEGINNING = range(4)
HASH, SHAPE = range(2)  # A spelling has these, and then the ending and the beginning.
STARTS_UPPER, STARTS_SENTENCE = 1, 128
AFFIX_LETTERS, MAX_BACK, MAX_REACH = 5, 4, 3

_RECORD_WORDS = 4


def ending_mask(letters: int) -> int:
    return (1 << 6 * letters) - 1


_LENGTHS = range(AFFIX_LETTERS, 0, -1)
# Each property's word and mask. Where one mask holds another, the wider comes first.
_FIELDS = {
    "word": (WORDS, 0xFFFF),
    "opener": (WORDS, 0xFFFF << 16),
    "class": (KINDS, 0xFF),
    "guess": (KINDS, 0xFF << 8),
    "shape": (KINDS, 0x7F << 16),
    "capital": (KINDS, STARTS_UPPER << 16),
    "first": (KINDS, STARTS_SENTENCE << 16),
    "tag": (KINDS, 0xFF << 24),
    **{f"suffix{n}": (ENDING, ending_mask(n)) for n in _LENGTHS},
    **{f"prefix{n}": (BEGINNING, ending_mask(n) << 6 * (AFFIX_LETTERS - n)) for n in _LENGTHS},
}


def spell_tokens(tokens: Sequence[str], speech: bool) -> Values:
    """A row for each token: its hash, shape, ending and beginning."""
    text, starts = end_to_end(tokens)
    spellings = np.zeros((len(tokens), 4), np.uint32)
    library().twh_spell(text, starts.ctypes, len(tokens), speech, spellings.ctypes)
    return spellings


def guess_keys(spellings: Values, letters: int) -> Values:
    """What the lexicon is asked for unknown words: their shape and their last letters."""
    keys, rows = np.zeros(len(spellings), np.uint32), np.ascontiguousarray(spellings)
    library().twh_guess_keys(rows.ctypes, len(rows), ending_mask(letters), keys.ctypes)
    return keys


def fold(keys: Values) -> Values:
    return keys ^ keys >> np.uint32(16)


def reach_of(template: Template) -> int:
    return max(0, *(atom.offset for atom in template))


@functools.cache
def pack_template(template: Template) -> tuple[int, int, int]:
    """The three numbers that stand for a template in the file."""
    masks: dict[int, int] = {}
    for atom in template:
        word, mask = _FIELDS[CASCADE_PROPERTIES[atom.slot]]
        place = (atom.offset + (atom.slot == TAG)) * _RECORD_WORDS + word
        masks[place] = masks.get(place, 0) | mask
    if reach_of(template) > MAX_REACH:
        raise TagwrenError(f"In the template {spell(template)}, a cascade sees up to +{MAX_REACH}.")
    if len(masks) > 2:
        raise TagwrenError(
            f"The template {spell(template)} joins too much for a cascade. Join two properties; "
            "class, guess, shape, capital, first and the tag before count as one for a token."
        )
    (one, first), (other, second) = [*sorted(masks.items()), (0, 0)][:2]
    # The second word is rotated to where it overlaps the first least.
    rotation = min(range(32), key=lambda n: (first & (second >> n | second << 32 - n)).bit_count())
    seed = zlib.crc32(spell(template).encode()) & 0xFF0000E0
    return first, second, seed | 4 * other % 256 << 16 | 4 * one % 256 << 8 | rotation


def pack_templates(templates: Sequence[Template]) -> NDArray[np.uint32]:
    return np.array([pack_template(t) for t in templates], "<u4").reshape(-1, 3)


def unpack_template(first: int, second: int, places: int) -> Template:
    atoms = []
    for mask, place in ((first, places >> 8), (second, places >> 16)):
        offset, word = divmod(((place + 128) % 256 - 128) // 4, _RECORD_WORDS)
        for name, field in _FIELDS.items():
            if field[0] == word and mask & field[1] == field[1]:
                mask ^= field[1]
                atoms.append(Atom(CASCADE_PROPERTIES.index(name), offset - (name == "tag")))
    return tuple(sorted(atoms))
