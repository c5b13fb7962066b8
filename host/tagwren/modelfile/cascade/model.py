"""A cascade in whole numbers, as its file holds it."""

import struct
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np
from numpy.typing import NDArray

from tagwren.modelfile.cascade.perfect_hash import PerfectHash
from tagwren.modelfile.cascade.records import ending_mask, pack_templates, unpack_template
from tagwren.modelfile.header import ModelFlag
from tagwren.modelfile.linear import Indices, Metadata
from tagwren.modelfile.sections import Section, read_sections, write_sections, write_strings
from tagwren.modelfile.tagset import TagSet
from tagwren.modelfile.templates import Template

PLANS, SURE = 6, 6
MAX_PLAN_TEMPLATES, MAX_CANDIDATES, MAX_ROWS = 16, 31, 0xFFFF
CURVE_POINTS, MARGINS_PER_POINT = 32, 2

_SETTINGS = struct.Struct("<10B7BB2x3I")
_CELL = np.dtype([("guess", "u1"), ("work", "u1"), ("at", "<u2")])

Plans = tuple[tuple[Template, ...], ...]


@dataclass(frozen=True)
class Search:
    """How far the kernel looks ahead and, for spans, Viterbi's limits."""

    reach: int
    beam_width: int = 0
    beam_margin: int = 0
    most_held: int = 0
    exit_margin: int = 0
    """In a word model, a lead that makes the second plan needless."""


@dataclass(frozen=True)
class Lexicon:
    """Classes are numbered from those that are guessed. `endings` are tried in their order."""

    table: PerfectHash
    guess_classes: int
    word_classes: int
    endings: tuple[int, ...]


@dataclass(frozen=True)
class Cells:
    """Two for each class: for its words without a capital, and with one.

    Cell c has the candidates tags[starts[c]:starts[c + 1]]. If its plan is `SURE`, that is its
    guess alone, which leads by its margin.
    """

    guesses: Indices
    plans: NDArray[np.uint8]
    margins: Indices
    starts: NDArray[np.int32]
    tags: NDArray[np.uint8]


@dataclass(frozen=True)
class Cascade:
    """`weights` are from 0 to 15, and each candidate has a bias. Plans hold pairs."""

    tags: TagSet
    metadata: Metadata
    lexicon: Lexicon
    cells: Cells
    plans: Plans
    search: Search
    biases: NDArray[np.uint8]
    weights: NDArray[np.uint8]
    continuing: NDArray[np.int8]
    curves: NDArray[np.uint8]


def row_words(tags: TagSet) -> int:
    return -(-len(tags) // 8)


def write_cascade(model: Cascade) -> bytes:
    tags, about, table = model.tags, model.metadata, model.lexicon.table
    cells, candidates = _cells(model)
    halves = model.weights.reshape(-1, 2, 4)
    sections = {
        Section.SETTINGS: _settings(model),
        Section.CURVES: model.curves.tobytes(),
        Section.TEMPLATES: pack_templates(list(chain(*model.plans))).tobytes(),
        **({Section.CONTINUING: model.continuing.tobytes()} if tags.spans else {}),
        Section.CELLS: cells,
        Section.CANDIDATES: candidates,
        Section.PILOTS: table.pilots.tobytes(),
        Section.ENTRIES: table.entries.tobytes(),
        Section.WEIGHTS: (halves[:, 0] | halves[:, 1] << 4).tobytes(),
        Section.NAMES: write_strings(tags.names),
        Section.ABOUT: f"{about.label}\0{about.learner}\0".encode(),
    }
    flags = ModelFlag.SPEECH * about.speech | ModelFlag.CONTRACTIONS * about.contractions
    return write_sections(flags | ModelFlag.SPANS * tags.spans, sections)


def _settings(model: Cascade) -> bytes:
    tags, lexicon, search = model.tags, model.lexicon, model.search
    return _SETTINGS.pack(
        *(len(tags), tags.first_inside, model.metadata.filler_tag, search.reach),
        *(lexicon.guess_classes, lexicon.word_classes, len(lexicon.endings)),
        *(search.beam_width, search.beam_margin, search.most_held),
        *accumulate((len(plan) // 2 for plan in model.plans), initial=0),
        search.exit_margin,
        *[*map(ending_mask, lexicon.endings), 0, 0, 0][:3],
    )


def _cells(model: Cascade) -> tuple[bytes, bytes]:
    cells, lengths = model.cells, np.diff(model.cells.starts)
    scored = cells.plans != SURE
    counts = lengths * scored
    packed = np.zeros(len(counts), _CELL)
    packed["guess"], packed["work"] = cells.guesses, 8 * counts + cells.plans
    packed["at"] = np.where(scored, np.cumsum(counts) - counts, cells.margins)
    pairs = np.column_stack([cells.tags, model.biases])
    return packed.tobytes(), pairs[np.repeat(scored, lengths)].tobytes()


def cascade_templates(data: bytes) -> list[Template]:
    """The templates of all the plans of a checked file."""
    packed = read_sections(data)[3].get(Section.TEMPLATES, b"")
    whole = struct.iter_unpack("<3I", packed[: len(packed) // 12 * 12])
    return list(dict.fromkeys(unpack_template(*numbers) for numbers in whole))
