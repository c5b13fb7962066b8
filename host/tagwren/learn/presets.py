"""The named template sets, and a user's own."""

import os
from pathlib import Path

from tagwren.errors import TagwrenError
from tagwren.modelfile.templates import CLASS, PREVIOUS_TAG, TAG, Template, parse_templates, reads
from tagwren.textfile import read_text

NAMED_SETS = ("paper", "rich")
_PAPER = "word word[-1] capital"
_RICH_WORDS = """
    word word[-1] word[+1] word[-2] word[+2]
    shape+first shape[-1]+first[-1] shape[+1]+first[+1]
    suffix1 suffix2 suffix3 suffix4 prefix1 prefix2 prefix3
    suffix2[-1] suffix2[+1] word[-1]+word word+word[+1]
"""
_RICH_CLASSES = """
    class class[-1] class[+1] class[-2] class[+2]
"""
_RICH = {
    "nb": "word word[-1] word[+1] suffix3 shape+first capital[+1] word[-2]",
    "maxent": _RICH_WORDS + _RICH_CLASSES + "tag[-1] tag[-2] tag[-1]+class class+class[+1]",
    "crf": _RICH_WORDS + _RICH_CLASSES + "tag[-1]",
}
_TAGS = {"nb": "", "maxent": " tag[-1] tag[-2]", "crf": " tag[-1]"}
_LARGEST_FILE = 1 << 16


def resolve_templates(choice: str | os.PathLike[str], learner: str) -> tuple[Template, ...]:
    """`paper`, `rich`, the templates written out, or the name of a file that holds them."""
    text = os.fspath(choice)
    named = {"paper": _PAPER + _TAGS[learner], "rich": _RICH[learner]}
    if text.lower() in named:
        return parse_templates(named[text.lower()])
    if os.path.isfile(text) or (len(text) < 256 and Path(text).suffix):  # noqa: PTH113 (long text)
        source, written = f"{text}: ", read_text(text, limit=_LARGEST_FILE)
    else:
        source, written = "", text
    try:
        return _fit_for(learner, parse_templates(written))
    except TagwrenError as error:
        hint = "" if source else " The named sets are paper and rich."
        raise TagwrenError(f"{source}{error}{hint}") from error


def _fit_for(learner: str, templates: tuple[Template, ...]) -> tuple[Template, ...]:
    if learner == "nb" and any(reads(t, TAG) or reads(t, CLASS) for t in templates):
        raise TagwrenError("Templates with `tag` or `class` need --learner maxent.")
    if learner != "crf":
        return templates
    if any(reads(template, TAG) and template != PREVIOUS_TAG for template in templates):
        raise TagwrenError("A CRF takes no tag template but tag[-1]. Use --learner maxent.")
    return tuple(dict.fromkeys((*templates, PREVIOUS_TAG)))
