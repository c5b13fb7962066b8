"""What a model with intents says of itself. Tagging needs this, so it does not import numpy."""

import struct

from tagwren.modelfile.header import ModelFlag, ModelInfo
from tagwren.modelfile.sections import VERSION, Section, read_sections, read_strings

THRESHOLD_AT = 5  # In the settings.


def describe_commands(data: bytes, ram_bytes: int) -> ModelInfo:
    """For a file that the runtime has already accepted."""
    flags, size, crc, sections = read_sections(data)
    settings = sections[Section.SETTINGS]
    about = sections.get(Section.ABOUT, b"").decode(errors="replace").split("\0")
    label, learner, reject, *_ = *about, "", ""
    return ModelInfo(
        bytes=size,
        ram_bytes=ram_bytes,
        features=_count_features(sections[Section.DIRECTORY], sections.get(Section.FEATURES, b"")),
        tags=read_strings(sections[Section.NAMES], settings[0]),
        crc32=f"{crc:08x}",
        format_version=VERSION,
        layout="commands",
        learner=learner or "unknown",
        decoder="viterbi",
        label=label,
        spans=True,
        normalise="speech" if flags & ModelFlag.SPEECH else "none",
        contractions="commands",
        intents=read_strings(sections[Section.INTENTS], settings[1]),
        threshold=settings[THRESHOLD_AT] / 100,
        reject=reject or None,
        most_words=settings[4],
    )


def slots_of(info: ModelInfo) -> list[str]:
    """The slots' names, in the order of their numbers."""
    return [tag[2:] for tag in info.tags[1 : 1 + len(info.tags) // 2]]


def _count_features(directory: bytes, features: bytes) -> int:
    starts = struct.unpack_from(f"<{len(directory) // 2}H", directory)
    halves = struct.unpack_from(f"<{len(features) // 2}H", features)
    at, count = starts[0], 0
    while at < starts[-1]:
        at += 1 + (halves[at] & 15 or 1 + halves[at + 1])
        count += 1
    return count
