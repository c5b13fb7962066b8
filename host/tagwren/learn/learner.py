"""What a learner is given, and what it must provide. The table of them is in `learners/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from tagwren.learn.dev import DevSet
from tagwren.learn.examples import Examples
from tagwren.learn.limit import Limit
from tagwren.modelfile.linear import LinearModel, Metadata
from tagwren.modelfile.templates import Template

Templates = tuple[Template, ...]
Report = Callable[[float], None]
"""Called with the share of the work that is done."""

PAPER_TEMPLATES = "word word[-1] capital"


@dataclass(frozen=True)
class Fitted:
    """`scored` has not seen the dev set, and `unrounded` is it before its weights were rounded."""

    unrounded: LinearModel
    scored: LinearModel
    final: LinearModel
    settings: dict[str, Any] = field(default_factory=dict)
    """What the learner chose, for the manifest."""


@dataclass(frozen=True)
class Learner(ABC):
    """One corpus, from which `fit` trains models of any size. Each must carry `metadata`."""

    examples: Sequence[Examples]
    """The first leaves out the dev set. The last is for the final model, and may be the same."""
    dev: DevSet
    templates: Templates
    metadata: Metadata
    layout: str
    seed: int

    rich_templates: ClassVar[str]
    paper_templates: ClassVar[str] = PAPER_TEMPLATES
    default_limit: ClassVar[Limit] = Limit(budget=256 << 10)
    layouts: ClassVar[tuple[str, ...]] = ("packed",)

    @classmethod
    def adapt_templates(cls, templates: Templates) -> Templates:
        """Refuses a user's templates that it cannot train, and adds any that it needs."""
        return templates

    @abstractmethod
    def fit(self, limit: Limit, report: Report) -> Fitted: ...

    @classmethod
    @abstractmethod
    def refit(
        cls, examples: Examples, templates: Templates, earlier: LinearModel | None, seed: int
    ) -> LinearModel:
        """A quick, unpruned model for active learning. It may start from the last round's."""
