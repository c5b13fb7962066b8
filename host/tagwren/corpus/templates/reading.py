"""Labelled sentences from hassil templates, or from Home Assistant's test files."""

import logging
from collections.abc import Mapping
from pathlib import Path
from random import Random

from tagwren.corpus.sentence import Sentence
from tagwren.corpus.slots import Slots
from tagwren.corpus.templates import files
from tagwren.corpus.templates.entry import Fault, Skipped
from tagwren.io import StrPath, TagwrenError

_log = logging.getLogger(__name__)


def is_templates(path: StrPath, encoding: str | None = None) -> bool:
    """Whether this is a file or folder of templates or of their tests, or a folder of both."""
    try:
        return files.kind_of(_chosen(Path(path), "train", encoding), encoding) is not None
    except (OSError, ValueError):  # Such as a name that is too long for a file.
        return False


def read_templates(
    path: StrPath,
    *,
    part: str = "train",
    lists: Mapping[str, StrPath] | None = None,
    seed: int = 0,
    encoding: str | None = None,
    skip_bad: bool = False,
    broken: list[Fault] | None = None,
) -> tuple[list[Sentence], Slots]:
    """Draws sentences from templates, or labels the sentences of test files.

    Of a folder with `sentences` and `tests`, the part `test` is the tests. Otherwise each part is
    a draw of its own. `lists` gives a file of names for a template's `{list}`. The templates
    and tests that `skip_bad` drops are added to `broken`.
    """
    from tagwren.corpus.templates.project import Project
    from tagwren.corpus.templates.sampling import Sampler

    path, broken = _chosen(Path(path), part, encoding), [] if broken is None else broken
    if not path.exists():
        raise TagwrenError(f"There is no file or folder {path}. Check its name.")
    if files.kind_of(path, encoding) == "tests":
        from tagwren.corpus.templates.cases import read_cases

        if not (templates := files.sibling(path, "sentences")):
            raise TagwrenError(
                f"{path} holds tests, whose slots are found with their templates. Put those in a "
                "folder named sentences, beside the tests' folder."
            )
        project = Project(templates, lists or {}, encoding, skip_bad, for_tests=path)
        skipped = Skipped(skip_bad, "test")
        sentences = read_cases(path, project, encoding, skipped)
        broken += skipped.faults
        return sentences, project.slots()

    project = Project(path, lists or {}, encoding, skip_bad)
    sampler = Sampler(project.document.skip_words, Random(f"{part} {seed}"))
    sentences = sampler.sample(project.templates)
    for _, template in sorted(sampler.barren.items()):
        lacks = "with one of its `required_keywords`" if template.block.keywords else "with a word"
        project.skipped.add(template.entry.fault(f"this gives no sentence {lacks}. Add one"))
    if not sentences:
        raise project.nothing_left()
    count = len(project.templates) - len(sampler.barren)
    _log.info(
        f"{path}: drew {len(sentences):,} sentences from {count:,} template{'s' * (count > 1)}."
    )
    project.report()
    broken += project.skipped.faults
    return sentences, project.slots()


def _chosen(path: Path, part: str, encoding: str | None) -> Path:
    if files.kind_of(path / "sentences", encoding) != "templates" or not (path / "tests").is_dir():
        return path
    return path / ("tests" if part == "test" else "sentences")
