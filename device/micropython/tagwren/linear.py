"""Opening a version 1 file. Every offset and index is checked here, so the kernel checks none."""

import struct
from array import array

from micropython import const

from .emitter import load_kernel
from .model import SPANS, decode_names, require

kernel = load_kernel("kernel")

HEADER_BYTES = const(60)
LEXICON = const(8)
SLOTS = const(15)
_NO_ATOM = const(255)
_DIRECT = const(4)
_LONG_OFFSETS = const(8)
_HAS_CLASS = const(16)  # Not in the file: it marks the lexicon for the kernel.


class LinearModel:
    """A checked model, read in place. The names of its fields are the format's."""

    flags: int
    crc32: int
    dense_offset: int
    beam_margin: int

    def __init__(self, data: memoryview) -> None:
        self.data = data
        self.flags = data[6]
        self.crc32, features, self.dense_offset, scale, names_size, self.beam_margin = (
            struct.unpack_from("<IIIIHH", data, 12)
        )
        self.tag_count, self.first_inside, self.filler_tag, self.affix_below = data[32:36]
        self.group_count, self.common_groups, earlier_count, self.reach = data[36:40]
        self.window_rows, self.beam_width, self.lookahead = data[40:43]
        self.stride = self.tag_count + 1 & ~1
        groups_at = HEADER_BYTES + 2 * self.stride
        sources_at = groups_at + 12 * (self.group_count + (self.beam_width != 0))
        names_at = sources_at + earlier_count
        require(scale and names_at + names_size <= len(data))
        self._check_header()

        self.bias = struct.unpack_from("<%dH" % self.stride, data, HEADER_BYTES)
        self.sources = bytes(data[sources_at:names_at])
        require(all(source < SLOTS + index for index, source in enumerate(self.sources)))
        self.tags = self._read_names(bytes(data[names_at : names_at + names_size]))
        # The transitions are looked up like any group, through a slot and a row of their own.
        self.transition_slot = SLOTS + earlier_count
        self.transition_row = self.window_rows * self.stride
        self.groups = array("I")
        for index, at in enumerate(range(groups_at, sources_at, 12)):
            self._read_group(index, at)
        self.dense_end = self._check_dense(features) if self.dense_offset else 0

    def _check_header(self) -> None:
        require(self.flags < 16 and self.beam_margin <= 0x7FFF)
        if self.flags & SPANS:
            require(self.first_inside <= self.tag_count < 2 * self.first_inside)
            require(self.filler_tag == 0)
        else:
            require(self.filler_tag < self.first_inside == self.tag_count)
        require(bool(self.flags & LEXICON) <= self.common_groups <= self.group_count <= 64)
        require(self.reach < self.window_rows <= 9 and self.lookahead <= 7)

    def _read_names(self, block: bytes) -> "list[str]":
        names = block.split(b"\0")
        require(len(names) >= self.tag_count + 2)
        return decode_names(names[: self.tag_count], self.flags)

    def _read_group(self, index: int, at: int) -> None:
        first, second, third, flags, first_row, rows, buckets, offset = struct.unpack_from(
            "<6BHI", self.data, at
        )
        slots = SLOTS + len(self.sources)
        require(first < slots and all(a < slots or a == _NO_ATOM for a in (second, third)))
        require(flags < 16 and buckets and rows and first_row + rows <= self.window_rows)
        first_cell = first_row * self.stride
        if index == 0 and self.flags & LEXICON:
            require(not flags & _DIRECT)
            first, second, flags = 0, _NO_ATOM, flags | _HAS_CLASS
        elif index == self.group_count:
            require(rows == 1)
            first, second, first_cell = self.transition_slot, _NO_ATOM, self.transition_row
        if not self.dense_offset:
            width, room = 4 if flags & _LONG_OFFSETS else 2, len(self.data) - offset
            require(offset % width == 0 and (buckets + 1) * width <= room)
            cells = rows * self.stride
            require(kernel.check_table(self.data, offset, room, buckets, flags, cells))
        for field in (first, second, third, flags, first_cell, buckets, offset, 0):
            self.groups.append(field)

    def _check_dense(self, features: int) -> int:
        """Returns where the features end."""
        size = 8 + (self.tag_count + 3 & ~3)
        end = self.dense_offset + features * size
        require(self.dense_offset % 4 == 0 and not self.beam_width and not self.flags & LEXICON)
        require(not features or end <= len(self.data))
        for feature in range(features):
            at = self.dense_offset + feature * size
            require(struct.unpack_from("<I", self.data, at + 4)[0] < self.group_count)
        return end

    def continuation(self, tag: int) -> int:
        """The one I- tag that may follow `tag`, or 0 for none."""
        inside = tag + self.first_inside - 1 if tag < self.first_inside else tag
        return inside if tag and inside < self.tag_count else 0
