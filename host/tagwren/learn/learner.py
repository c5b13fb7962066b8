"""What a learner is given, and what it must provide. The table of them is in `learners/`."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from tagwren.learn.dev import DevSet
from tagwren.learn.examples import Examples
from tagwren.learn.limit import Limit
from tagwren.modelfile.linear import Metadata
from tagwren.modelfile.templates import PROPERTIES, Template, spell
from tagwren.tagging.command_scores import TradeOff

Templates = tuple[Template, ...]
Report = Callable[[float], None]
"""Called with the share of the work that is done."""

PAPER_TEMPLATES = "word word[-1] capital"

_log = logging.getLogger(__name__)


def within_ram(templates: Templates, kept: Templates) -> Templates:
    """`kept`, after a notice of the others."""
    if left_out := [spell(template) for template in templates if template not in kept]:
        _log.info("To fit the RAM, these templates are left out: %s.", " ".join(left_out))
    return kept


@dataclass(frozen=True)
class Learned:
    """A model's file. The scores are of a model that has not seen the dev set."""

    data: bytes
    dev_score: float | None
    float_score: float | None = None
    clipped: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    """What the learner chose, for the manifest."""
    curve: Sequence[TradeOff] = ()


@dataclass(frozen=True)
class Learner(ABC):
    """One corpus, from which `train` makes models of any size. Each must carry `metadata`."""

    examples: Sequence[Examples]
    """The first leaves out the dev set. The last is for the final model, and may be the same."""
    dev: DevSet
    templates: Templates
    metadata: Metadata
    layout: str
    seed: int

    rich_templates: ClassVar[str]
    paper_templates: ClassVar[str] = PAPER_TEMPLATES
    properties: ClassVar[tuple[str, ...]] = PROPERTIES
    default_limit: ClassVar[Limit] = Limit(budget=256 << 10)
    layouts: ClassVar[tuple[str, ...]] = ("packed",)
    format_version: ClassVar[int] = 1

    @classmethod
    def adapt_templates(cls, templates: Templates) -> Templates:
        """Refuses a user's templates that it cannot train, and adds any that it needs."""
        return templates

    @classmethod
    def stand_in(cls, spans: bool) -> str | None:
        """The `LinearLearner` that chooses sentences to label for it, if it is not one itself."""
        return None

    @abstractmethod
    def train(self, limit: Limit, report: Report) -> Learned: ...
