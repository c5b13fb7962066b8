"""A model's facts, as `train` and `inspect` show them."""

from dataclasses import asdict
from typing import Any

from tagwren.io import format_size
from tagwren.modelfile.arrangement import templates_in
from tagwren.modelfile.templates import spell
from tagwren.tagging.tagger import Tagger


def templates_of(tagger: Tagger) -> list[str]:
    if tagger.info.intents:
        return []  # Its features are fixed.
    from tagwren.modelfile.cascade.model import cascade_templates  # It imports numpy.

    read = templates_in if tagger.info.format_version == 1 else cascade_templates
    return [spell(template) for template in read(tagger.data)]


def json_of(tagger: Tagger) -> dict[str, Any]:
    return asdict(tagger.info) | {"templates": templates_of(tagger)}


def facts_of(tagger: Tagger) -> list[tuple[str, str]]:
    info = tagger.info
    kind = "span labels" if info.spans else "tags"
    task = f"{len(info.tags)} {kind}" + (f", from column {info.label}" if info.label else "")
    if info.intents:
        counts = {"intent": len(info.intents), "slot": len(info.tags) // 2}
        task = " and ".join(f"{n} {name}{'s' * (n != 1)}" for name, n in counts.items())
        task += f", rejecting below {info.threshold:.0%} or above {info.most_words} words"
    return [
        ("Learner", ", ".join(dict.fromkeys([info.learner, info.layout, info.decoder]))),
        ("Task", task),
        ("Lexicon" if info.layout == "cascade" else "Features", f"{info.features:,}"),
        ("File", f"{format_size(info.bytes)} ({info.bytes:,} bytes), CRC {info.crc32}"),
        ("Workspace", f"{info.ram_bytes:,} bytes of RAM on a 32-bit board"),
    ]
