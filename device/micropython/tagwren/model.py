"""Opening a .twm file. Every offset and index is checked here, so that the kernel checks none."""

import struct
from array import array

from micropython import const

from .crc import crc32
from .emitter import kernel

FORMAT_VERSION = const(1)
HEADER_BYTES = const(60)
SPEECH = const(1)
CONTRACTIONS = const(2)
SPANS = const(4)
LEXICON = const(8)
SLOTS = const(15)
_MAGIC = b"\x89TWM"
_NO_ATOM = const(255)
_DIRECT = const(4)
_LONG_OFFSETS = const(8)
_HAS_CLASS = const(16)  # Not in the file: it marks the lexicon for the kernel.


class ModelError(ValueError):
    """The model is missing or cannot be used."""


def _require(condition: object) -> None:
    if not condition:
        raise ModelError("The model is malformed, although its checksum is right.")


def _whole_file(data: "bytes | memoryview") -> memoryview:
    view = memoryview(data)
    if not _MAGIC.startswith(bytes(view[:4])):
        raise ModelError("This is not a Tagwren model.")
    if len(view) < HEADER_BYTES:
        raise ModelError("The model is cut short.")
    version, _, size, crc = struct.unpack_from("<HHII", view, 4)
    if version != FORMAT_VERSION:
        raise ModelError("The model has format version %d, which this port cannot read." % version)
    if size > len(view):
        raise ModelError("The model is cut short.")
    if size < HEADER_BYTES or crc != crc32(view[16:size], crc32(view[:12], 0)):
        raise ModelError("The model is damaged: its checksum is wrong.")
    return view[:size]


class ModelFile:
    """A checked model, read in place. The names of its fields are the format's."""

    flags: int
    crc32: int
    dense_offset: int
    beam_margin: int

    def __init__(self, data: "bytes | memoryview") -> None:
        self.data = data = _whole_file(data)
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
        _require(scale and names_at + names_size <= len(data))
        self._check_header()

        self.bias = struct.unpack_from("<%dH" % self.stride, data, HEADER_BYTES)
        self.sources = bytes(data[sources_at:names_at])
        _require(all(source < SLOTS + index for index, source in enumerate(self.sources)))
        self.tags = self._read_names(bytes(data[names_at : names_at + names_size]))
        # The transitions are looked up like any group, through a slot and a row of their own.
        self.transition_slot = SLOTS + earlier_count
        self.transition_row = self.window_rows * self.stride
        self.groups = array("I")
        for index, at in enumerate(range(groups_at, sources_at, 12)):
            self._read_group(index, at)
        self.dense_end = self._check_dense(features) if self.dense_offset else 0

    def _check_header(self) -> None:
        _require(self.flags < 16 and self.beam_margin <= 0x7FFF)
        if self.flags & SPANS:
            _require(self.first_inside <= self.tag_count < 2 * self.first_inside)
            _require(self.filler_tag == 0)
        else:
            _require(self.filler_tag < self.first_inside == self.tag_count)
        _require(bool(self.flags & LEXICON) <= self.common_groups <= self.group_count <= 64)
        _require(self.reach < self.window_rows <= 9 and self.lookahead <= 7)

    def _read_names(self, block: bytes) -> "list[str]":
        names = block.split(b"\0")
        _require(len(names) >= self.tag_count + 2)
        names = names[: self.tag_count]
        _require(not self.flags & SPANS or all(len(name) >= 2 for name in names[1:]))
        try:
            return [name.decode() for name in names]
        except UnicodeError:
            raise ModelError("The model is malformed: a tag's name is not UTF-8.")

    def _read_group(self, index: int, at: int) -> None:
        first, second, third, flags, first_row, rows, buckets, offset = struct.unpack_from(
            "<6BHI", self.data, at
        )
        slots = SLOTS + len(self.sources)
        _require(first < slots and all(a < slots or a == _NO_ATOM for a in (second, third)))
        _require(flags < 16 and buckets and rows and first_row + rows <= self.window_rows)
        first_cell = first_row * self.stride
        if index == 0 and self.flags & LEXICON:
            _require(not flags & _DIRECT)
            first, second, flags = 0, _NO_ATOM, flags | _HAS_CLASS
        elif index == self.group_count:
            _require(rows == 1)
            first, second, first_cell = self.transition_slot, _NO_ATOM, self.transition_row
        if not self.dense_offset:
            width, room = 4 if flags & _LONG_OFFSETS else 2, len(self.data) - offset
            _require(offset % width == 0 and (buckets + 1) * width <= room)
            cells = rows * self.stride
            _require(kernel.check_table(self.data, offset, room, buckets, flags, cells))
        for field in (first, second, third, flags, first_cell, buckets, offset, 0):
            self.groups.append(field)

    def _check_dense(self, features: int) -> int:
        """Returns where the features end."""
        size = 8 + (self.tag_count + 3 & ~3)
        end = self.dense_offset + features * size
        _require(self.dense_offset % 4 == 0 and not self.beam_width and not self.flags & LEXICON)
        _require(not features or end <= len(self.data))
        for feature in range(features):
            at = self.dense_offset + feature * size
            _require(struct.unpack_from("<I", self.data, at + 4)[0] < self.group_count)
        return end

    def continuation(self, tag: int) -> int:
        """The one I- tag that may follow `tag`, or 0 for none."""
        inside = tag + self.first_inside - 1 if tag < self.first_inside else tag
        return inside if tag and inside < self.tag_count else 0
