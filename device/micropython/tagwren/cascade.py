"""Opening a version 2 file. Every offset and index is checked here, so the kernel checks none."""

import struct
from array import array

from micropython import const

from .emitter import load_kernel
from .model import SPANS, require
from .sections import read_names, read_table

kernel = load_kernel("cascade_kernel")

SURE = const(6)
_SETTINGS = const(0)
_NAMES = const(1)
_PILOTS = const(2)
_ENTRIES = const(3)
_CELLS = const(4)
_CANDIDATES = const(5)
_TEMPLATES = const(6)
_WEIGHTS = const(7)
_CURVES = const(8)
_CONTINUING = const(9)
_CURVE_POINTS = const(32)


class CascadeModel:
    """A checked model, read in place. The names of its fields are the format's."""

    def __init__(self, data: memoryview) -> None:
        self.data, self.flags = data, data[6]
        self.crc32 = struct.unpack_from("<I", data, 12)[0]
        offsets, sizes = read_table(data)
        require(self.flags < 8 and sizes[_SETTINGS] >= 32)
        settings = bytes(data[offsets[_SETTINGS] : offsets[_SETTINGS] + 32])
        self.tag_count, self.first_inside, self.filler_tag, self.reach = settings[:4]
        guess_classes, word_classes, guess_count = settings[4:7]
        self.beam_width, self.beam_margin, self.most_held = settings[7:10]
        self.plans, self.exit_margin = settings[10:17], settings[17]
        self.continuing, self._curves = offsets[_CONTINUING], offsets[_CURVES]

        classes = guess_classes + word_classes
        require(self.filler_tag < self.tag_count and self.reach <= 3)
        require(guess_count <= 3 and guess_classes and classes <= 255)
        self._check_decoding(sizes[_CONTINUING])
        self._check_plans(sizes[_TEMPLATES])
        rows = sizes[_WEIGHTS] // 4 - (self.tag_count + 7) // 8 + 1
        counts = [sizes[_PILOTS], sizes[_ENTRIES] // 2, rows]
        require(min(counts) >= 1 and max(counts) <= 0xFFFF)
        require(sizes[_CURVES] >= 7 * _CURVE_POINTS and sizes[_CELLS] >= 8 * classes)
        names = data[offsets[_NAMES] : offsets[_NAMES] + sizes[_NAMES]]
        self.tags = read_names(names, self.tag_count, self.flags)
        self._check_cells(offsets[_CELLS], 2 * classes, sizes[_CANDIDATES] // 2)
        for index in range(sizes[_CANDIDATES] // 2):
            require(data[offsets[_CANDIDATES] + 2 * index] < self.tag_count)

        # All that the kernel needs, in the order that cascade_kernel.py numbers.
        self.layout = array("I", offsets[_PILOTS : _WEIGHTS + 1] + counts + list(settings[4:7]))
        self.layout.extend(array("I", settings[20:]))
        first = offsets[_TEMPLATES]
        self.layout.extend(array("I", bytes(data[first : first + 24 * self.plans[SURE]])))

    def _check_decoding(self, continuing_bytes: int) -> None:
        if self.flags & SPANS:
            require(self.first_inside <= self.tag_count < 2 * self.first_inside)
            require(self.filler_tag == 0 and self.beam_width and 1 <= self.most_held <= 8)
            require(continuing_bytes >= self.tag_count)
        else:
            require(self.first_inside == self.tag_count)

    def _check_plans(self, template_bytes: int) -> None:
        plans = self.plans
        for plan in range(SURE):
            first = plans[plan if self.flags & SPANS else plan & ~1]  # A word's plans run in twos.
            require(plans[plan] <= plans[plan + 1] <= first + 8)
        require(24 * plans[SURE] <= template_bytes)

    def _check_cells(self, first: int, count: int, candidates: int) -> None:
        for index in range(count):
            guess, work, at = struct.unpack_from("<BBH", self.data, first + 4 * index)
            if work & 7 == SURE:
                require(guess < self.first_inside and at < 2 * _CURVE_POINTS)
            else:
                require(work & 7 < SURE and guess < self.tag_count)
                require(0 < work >> 3 <= candidates - at)

    def percent(self, curve: int, margin: int) -> int:
        return self.data[self._curves + _CURVE_POINTS * curve + min(margin >> 1, _CURVE_POINTS - 1)]
