"""The train, dev and test parts of a file or folder that holds several."""

import logging
import re
from collections import Counter

from tagwren.corpus.example import Example
from tagwren.io import TagwrenError

PARTS = ("train", "dev", "test")

_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "devel", "development"), "dev"),
    **dict.fromkeys(("val", "valid", "validate", "validation"), "dev"),
    **dict.fromkeys(("test", "tests", "testing", "testset"), "test"),
}

_log = logging.getLogger(__name__)


def part_named(name: str) -> str:
    """The part that a name like `oos_val` or `data/train.json` speaks of last, or else ""."""
    words = re.findall(r"[a-z]+", name.lower())
    return next((_NAMES[word] for word in reversed(words) if word in _NAMES), "")


def choose(examples: list[Example], part: str, file: str, others: Counter[str]) -> list[Example]:
    """The part asked for, with the dev part too if that is `train`. Only those keep the part `dev`.

    Among examples with parts, one with none is for training. The parts that are not chosen are
    counted in `others`.
    """
    held = {example.part or "train" for example in examples if example.part or not example.fault}
    if len(held) < 2:
        if named := {example.part for example in examples} - {""}:
            _log.info(f"{file}: reading its only part, {named.pop()}.")
        wanted = held
    elif part not in held:
        raise TagwrenError(f"{file} has no {part} part, only {' and '.join(sorted(held))}.")
    else:
        wanted = {part, "dev"} & held if part == "train" else {part}
        dev = ", with its dev part held out" * (len(wanted) > 1)
        _log.info(f"{file}: reading its {part} part{dev}.")
    chosen = [e for e in examples if (e.part or "train") in wanted or (e.fault and not e.part)]
    others.update(e.part or "train" for e in examples if (e.part or "train") not in wanted)
    for example in chosen if len(wanted) < 2 else []:
        example.part = ""
    return chosen
