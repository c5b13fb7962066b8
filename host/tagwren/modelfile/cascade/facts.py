"""What a cascade's file says of itself. Tagging needs this, so it does not import numpy."""

from tagwren.modelfile.header import ModelFlag, ModelInfo
from tagwren.modelfile.sections import VERSION, Section, read_sections, read_strings


def describe_cascade(data: bytes, ram_bytes: int) -> ModelInfo:
    """For a file that the runtime has already accepted."""
    flags, size, crc, sections = read_sections(data)
    label, learner, *_ = *sections.get(Section.ABOUT, b"").split(b"\0"), b""
    return ModelInfo(
        bytes=size,
        ram_bytes=ram_bytes,
        features=len(sections[Section.ENTRIES]) // 2,
        tags=read_strings(sections[Section.NAMES], sections[Section.SETTINGS][0]),
        crc32=f"{crc:08x}",
        format_version=VERSION,
        layout="cascade",
        learner=learner.decode(errors="replace") or "unknown",
        decoder="viterbi" if flags & ModelFlag.SPANS else "greedy",
        label=label.decode(errors="replace"),
        spans=bool(flags & ModelFlag.SPANS),
        normalise="speech" if flags & ModelFlag.SPEECH else "none",
        contractions="english" if flags & ModelFlag.CONTRACTIONS else "none",
    )
