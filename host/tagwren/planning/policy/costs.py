"""What each job of a day really takes, simulated only when it is asked for."""

from collections.abc import Sequence

from tagwren.io import Progress, silent
from tagwren.power.profile import Profile, Step
from tagwren.sim.counting import count, in_parallel
from tagwren.sim.job import Passage
from tagwren.tagging.tagger import Tagger

_BATCH = 10


class Costs:
    def __init__(
        self,
        taggers: Sequence[Tagger],
        passages: Sequence[Passage],
        profile: Profile,
        progress: Progress,
    ) -> None:
        self._taggers, self._passages, self._profile = taggers, passages, profile
        self._seconds: dict[tuple[int, int, float], float] = {}
        # The oracle tries the best model on every job, so those can run side by side.
        jobs = range(len(passages))
        in_parallel(
            lambda batch, watch: self._count(batch, 0, profile.steps, watch),
            [jobs[start : start + _BATCH] for start in jobs[::_BATCH]],
            profile,
            "Simulating the jobs",
            progress,
        )

    def at_steps(self, job: int, model: int, steps: Sequence[Step]) -> list[float]:
        """Seconds, from cold caches."""
        if unknown := [step for step in steps if (job, model, step.mhz) not in self._seconds]:
            self._count([job], model, unknown, silent)
        return [self._seconds[job, model, step.mhz] for step in steps]

    def _count(
        self, jobs: Sequence[int], model: int, steps: Sequence[Step], progress: Progress
    ) -> None:
        cores = [self._profile.core_at(step) for step in steps]
        passages = [self._passages[job] for job in jobs]
        counted = count(self._taggers[model], passages, cores, progress=progress)
        for step, passes in zip(steps, counted, strict=True):
            for job, one in zip(jobs, passes, strict=True):
                self._seconds[job, model, step.mhz] = one.counters.cycles / (step.mhz * 1e6)
