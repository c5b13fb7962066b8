"""A model's facts, as `train` and `inspect` show them."""

from dataclasses import asdict
from typing import Any

from tagwren.io import format_size
from tagwren.modelfile.arrangement import templates_in
from tagwren.modelfile.templates import spell
from tagwren.tagging.tagger import Tagger


def templates_of(tagger: Tagger) -> list[str]:
    return [spell(template) for template in templates_in(tagger.data)]


def json_of(tagger: Tagger) -> dict[str, Any]:
    return asdict(tagger.info) | {"templates": templates_of(tagger)}


def facts_of(tagger: Tagger) -> list[tuple[str, str]]:
    info = tagger.info
    kind = "span labels" if info.spans else "tags"
    return [
        ("Learner", f"{info.learner}, {info.layout}, {info.decoder}"),
        (
            "Task",
            f"{len(info.tags)} {kind}" + (f", from column {info.label}" if info.label else ""),
        ),
        ("Features", f"{info.features:,}"),
        ("File", f"{format_size(info.bytes)} ({info.bytes:,} bytes), CRC {info.crc32}"),
        ("Workspace", f"{info.ram_bytes:,} bytes of RAM on a 32-bit board"),
    ]
