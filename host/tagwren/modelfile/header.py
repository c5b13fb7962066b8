"""The fixed parts of a version 1 .twm file, as docs/model-format-1.md defines them."""

import enum
import struct
import zlib
from dataclasses import dataclass
from typing import NamedTuple

MAGIC = b"\x89TWM"
FORMAT_VERSION = 1
MAX_TAGS = 255
MAX_MODEL_BYTES = 256 << 20
# These three are stored by number. Any other is NAMED_LEARNER; its name follows the label's.
NUMBERED_LEARNERS, NAMED_LEARNER = ("nb", "maxent", "crf"), 255
LAYOUTS = ("packed", "dense")
KERNELS = ("PACKED", "DENSE", "CASCADE", "SPAN_CASCADE", "COMMANDS")  # As in TW_NO_ macros.
NORMALISATIONS = ("none", "speech")
CONTRACTIONS = ("english", "none")
SCALE_UNIT = 1 << 16
NO_ATOM = 255

HEADER = struct.Struct("<4sHBBIIIIIHH11Bx16s")
GROUP = struct.Struct("<3sBBBHI")
CRC_FIELD = slice(12, 16)


class ModelFlag(enum.IntFlag):
    SPEECH = 1
    CONTRACTIONS = 2
    SPANS = 4
    LEXICON = 8
    COMMANDS = 16


class GroupFlag(enum.IntFlag):
    NARROW = 1
    LONG_FINGERPRINT = 2
    DIRECT = 4
    LONG_OFFSETS = 8


class Header(NamedTuple):
    magic: bytes
    version: int
    flags: int
    learner: int
    size: int
    crc32: int
    feature_count: int
    dense_offset: int
    scale: int
    names_size: int
    beam_margin: int
    tag_count: int
    first_inside: int
    filler_tag: int
    affix_below: int
    group_count: int
    common_groups: int
    earlier_count: int
    reach: int
    window_rows: int
    beam_width: int
    lookahead: int
    levels: bytes

    @property
    def groups_offset(self) -> int:
        return HEADER.size + 2 * stride(self.tag_count)

    @property
    def earlier_offset(self) -> int:
        return self.groups_offset + GROUP.size * (self.group_count + bool(self.beam_width))

    @property
    def names_offset(self) -> int:
        return self.earlier_offset + self.earlier_count


def stride(tag_count: int) -> int:
    return tag_count + tag_count % 2


def sealed(data: bytes) -> bytes:
    """A file of any version, with its CRC filled in."""
    before, after = data[: CRC_FIELD.start], data[CRC_FIELD.stop :]
    return before + zlib.crc32(after, zlib.crc32(before)).to_bytes(4, "little") + after


def version_of(data: bytes) -> int:
    return int.from_bytes(data[4:6], "little")


def has_intents(data: bytes) -> bool:
    return bool(data[6] & ModelFlag.COMMANDS)


def read_header(data: bytes) -> Header:
    return Header(*HEADER.unpack_from(data))


@dataclass(frozen=True)
class ModelInfo:
    """The facts in a model file's header. `ram_bytes` is its workspace on a 32-bit board."""

    bytes: int
    ram_bytes: int
    features: int
    tags: tuple[str, ...]
    crc32: str
    format_version: int
    layout: str
    learner: str
    decoder: str
    label: str
    spans: bool
    normalise: str
    contractions: str
    intents: tuple[str, ...] = ()
    threshold: float | None = None
    """With intents: the confidence below which an utterance is rejected."""
    reject: str | None = None
    """The training label that meant none of the intents."""
    most_words: int | None = None
    """With intents: a longer utterance is rejected."""


def metric_of(info: ModelInfo) -> str:
    return "command_accuracy" if info.intents else "f1" if info.spans else "accuracy"


def kernel_of(info: ModelInfo) -> str:
    return "SPAN_CASCADE" if info.layout == "cascade" and info.spans else info.layout.upper()


def describe(data: bytes, ram_bytes: int) -> ModelInfo:
    """For a file that the runtime has already accepted."""
    header = read_header(data)
    block = data[header.names_offset :][: header.names_size]
    names = block.decode(errors="replace").split("\0")
    learner = dict(enumerate(NUMBERED_LEARNERS)).get(header.learner, names[header.tag_count + 1])
    return ModelInfo(
        bytes=header.size,
        ram_bytes=ram_bytes,
        features=header.feature_count,
        tags=tuple(names[: header.tag_count]),
        crc32=f"{header.crc32:08x}",
        format_version=header.version,
        layout="dense" if header.dense_offset else "packed",
        learner=learner or "unknown",
        decoder="viterbi" if header.beam_width else "greedy",
        label=names[header.tag_count],
        spans=bool(header.flags & ModelFlag.SPANS),
        normalise="speech" if header.flags & ModelFlag.SPEECH else "none",
        contractions="english" if header.flags & ModelFlag.CONTRACTIONS else "none",
    )
