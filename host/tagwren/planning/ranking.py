"""Which models can be ranked by their scores, and the order. Plans and reports share it."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple, Protocol, TypeVar

from tagwren.text.spans import OUTSIDE


class Scored(Protocol):
    """A model, as a manifest or a run records it."""

    @property
    def name(self) -> str: ...
    @property
    def task(self) -> str: ...
    @property
    def metric(self) -> str: ...
    @property
    def tags(self) -> tuple[str, ...]: ...
    @property
    def dev_score(self) -> float | None: ...
    @property
    def dev_digest(self) -> str | None: ...


class Candidate(NamedTuple):
    """One model at one step, for one deadline."""

    model: str
    mhz: float
    score: float | None
    met: bool
    period_energy_j: float
    worst_seconds: float
    rest: str


class Rankable(Protocol):
    @property
    def score(self) -> float | None: ...
    @property
    def period_energy_j(self) -> float: ...


_R = TypeVar("_R", bound=Rankable)


def _classes(model: Scored) -> set[str]:
    if model.metric != "accuracy":
        return {tag.partition("-")[2] for tag in model.tags if tag != OUTSIDE}
    return set(model.tags)


def _same_task(one: Scored, other: Scored) -> bool:
    """A smaller corpus lacks some rare tags, so most of the smaller set in common is enough."""
    if one.metric != other.metric:
        return False
    if not (one.tags and other.tags):  # The first release's runs hold only the task's label.
        return one.task.partition(" (")[0] == other.task.partition(" (")[0]
    own, others = _classes(one), _classes(other)
    if not (own or others):  # Intents alone. The task holds a digest of their names.
        return one.task == other.task or one.dev_digest == other.dev_digest is not None
    return 2 * len(own & others) > min(len(own), len(others))


def refusal(models: Sequence[Scored]) -> str | None:
    """Why these models cannot be ranked against one another, if they cannot."""
    for one, other in combinations(models, 2):
        if not _same_task(one, other):
            return (
                f"Cannot rank {one.name} against {other.name}: their tasks differ "
                f"({one.task} and {other.task}). Keep each task in a folder of its own."
            )
    return None


def caveats(models: Sequence[Scored]) -> list[str]:
    """What may make their ranking unfair."""
    found = []
    scored = [model for model in models if model.dev_score is not None]
    if len(models) > 1 and (unscored := [model for model in models if model not in scored]):
        found.append(f"These have no dev score, so they rank last: {_names(unscored)}.")
    digests = dict.fromkeys(model.dev_digest for model in scored if model.dev_digest)
    if len(digests) > 1:
        groups = (_names(m for m in scored if m.dev_digest == digest) for digest in digests)
        found.append(
            "The scores come from different dev data, so the ranking may be unfair: "
            f"{' against '.join(groups)}. Sweep them all with one --dev."
        )
    if len(scored) > 1 and (unknown := [model for model in scored if not model.dev_digest]):
        found.append(
            f"There is no record of the dev data that scored {_names(unknown)}, so the ranking "
            "may be unfair. Sweeping them again records it."
        )
    return found


def _names(models: Iterable[Scored]) -> str:
    return ", ".join(model.name for model in models)


def by_score(candidate: Rankable) -> float:
    """A key that sorts the best first, and one with no score last."""
    return 1.0 if candidate.score is None else -candidate.score


def best(candidates: Iterable[_R], *, energy_first: bool = False) -> _R | None:
    """The best score and then the least period energy, or the other way round."""
    if energy_first:
        return min(candidates, key=lambda c: (c.period_energy_j, by_score(c)), default=None)
    return min(candidates, key=lambda c: (by_score(c), c.period_energy_j), default=None)
