"""Replaying a day against a policy, and against an oracle that knows what each job will cost."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any

from tagwren.io import Progress, TagwrenError, silent
from tagwren.planning.policy.costs import Costs
from tagwren.planning.policy.day import Day, cut_passages
from tagwren.planning.policy.ledger import Done, Ledger, Way
from tagwren.planning.policy.table import word_bytes
from tagwren.power.energy import period_energy
from tagwren.power.figure import weakest
from tagwren.power.policy import Policy
from tagwren.power.profile import Profile, Rest, Step
from tagwren.sim.job import JobText
from tagwren.sim.policy_call import Answer, PolicyCall, Request
from tagwren.tagging.tagger import Tagger

_CALL_ALLOWANCE = 2


@dataclass(frozen=True)
class Replay:
    policy: Policy
    profile: Profile
    day: Day
    chosen: Ledger
    oracle: Ledger
    """The best model that fits, whatever the charge."""
    answers: list[Answer]

    @property
    def avoidable_misses(self) -> int:
        """The deadlines that the policy missed and the oracle met."""
        pairs = zip(self.chosen.done, self.oracle.done, strict=True)
        return sum(best.met and not own.met for own, best in pairs)

    @property
    def provenance(self) -> str:
        figures = [f for step in self.profile.steps for f in (step.busy_power_w, step.idle_power_w)]
        figures += [f for rest in self.profile.rests for f in (rest.power_w, rest.wake_energy_j)]
        energy = weakest("simulated", *(figure.source for figure in figures))
        return f"simulated time, {energy} energy, {self.profile.rail} rail"

    def summary(self, ledger: Ledger) -> dict[str, Any]:
        done, models = ledger.done, self.policy.models
        scores = [models[job.model].score for job in done]

        def shares(key: Callable[[Done], object], names: Sequence[object]) -> dict[object, float]:
            counts = Counter(map(key, done))
            return {name: counts[name] / len(done) for name in names}

        rests = [rest.name for rest in self.profile.rests_at(self.profile.steps[-1])]
        return {
            "missed": sum(not job.met for job in done),
            "mean_score": None if None in scores else fmean(score or 0 for score in scores),
            "energy_j": ledger.used_j,
            "added_energy_j": ledger.used_j - self.profile.lowest_power.value * ledger.now,
            "lasted": ledger.flat_at_s is None,
            "flat_at_s": ledger.flat_at_s,
            "charge_left_j": ledger.charge_j,
            "models": shares(lambda job: models[job.model].name, [model.name for model in models]),
            "steps": shares(lambda job: f"{job.mhz:g}", [f"{mhz:g}" for mhz in self.policy.clocks]),
            "rests": shares(lambda job: job.rest, rests),
        }

    def to_json(self) -> dict[str, Any]:
        cycles = [answer.cycles for answer in self.answers]
        return {
            "board": self.profile.name,
            "rail": self.profile.rail,
            "source": self.provenance,
            "metric": self.policy.metric,
            "jobs": len(self.day.jobs),
            "duration_s": self.day.seconds,
            "battery_j": self.chosen.battery_j,
            "avoidable_misses": self.avoidable_misses,
            **self.summary(self.chosen),
            "oracle": self.summary(self.oracle),
            "mean_call_cycles": fmean(cycles),
            "worst_call_cycles": max(cycles),
            "log": [
                asdict(job)
                | asdict(done)
                | {"model": self.policy.models[done.model].name, "outlook": answer.outlook}
                for job, done, answer in zip(
                    self.day.jobs, self.chosen.done, self.answers, strict=True
                )
            ],
        }


def replay(
    policy: Policy,
    taggers: Sequence[Tagger],
    profile: Profile,
    day: Day,
    text: JobText,
    *,
    battery_j: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Replay:
    """Every call of the policy and every job runs as ARM code, from cold caches."""
    _check_board(policy, profile)
    profile = profile.for_jobs(raw=False)
    call = PolicyCall(policy, profile.simulated_core())
    passages = cut_passages(day, text, seed)
    # The text may have no utterance of a job's length.
    pairs = zip(day.jobs, passages, strict=True)
    day = replace(day, jobs=[replace(job, words=sum(map(len, own))) for job, own in pairs])
    costs = Costs(taggers, passages, profile, progress)
    chosen, oracle = (Ledger(profile, battery_j or policy.battery_j) for _ in range(2))
    answers = []
    for number, job in enumerate(day.jobs):
        answer = _ask(call, chosen, day, number, word_bytes(passages[number]))
        answers.append(answer)
        step = profile.steps[answer.step]
        seconds = costs.at_steps(number, answer.model, [step])[0]
        busy = profile.busy_power(step, policy.models[answer.model].crc32).value
        chosen.do(job, Way(answer.model, step, _rest(answer, profile), seconds, busy))
        oracle.do(job, _best_way(policy, costs, oracle, day, number))
        progress("Replaying the day", number + 1, len(day.jobs))
    for ledger in (chosen, oracle):
        ledger.rest_until(day.seconds)
    return Replay(policy, profile, day, chosen, oracle, answers)


def _check_board(policy: Policy, profile: Profile) -> None:
    own = policy.clocks, [rest.name for rest in policy.rests], bool(policy.step_change)
    clocks = [step.mhz for step in profile.steps]
    if own != (clocks, [rest.name for rest in profile.rests], bool(profile.step_change)):
        raise TagwrenError(
            f"The policy was made for other steps or rests than {profile.name} has. Give the "
            "board that it was made for, or run `plan --policy` again."
        )


def _ask(call: PolicyCall, ledger: Ledger, day: Day, number: int, text_bytes: int) -> Answer:
    """Asks as soon as the last job is done, as firmware does that knows its next job."""
    job, step = day.jobs[number], ledger.step
    core, hz = ledger.profile.core_at(step), step.mhz * 1e6

    def ask(call_s: float) -> Answer:
        wait_s = job.time_s - ledger.now - call_s
        request = Request(
            words=job.words,
            bytes=text_bytes,
            deadline_us=int((job.deadline_s + min(wait_s, 0)) * 1e6),
            wait_ms=int(wait_s * 1e3),
            step=ledger.profile.steps.index(step),
            charge_mj=int(ledger.charge_j * 1e3),
            last_s=max(1, math.ceil(day.seconds - ledger.now)),
            draw_uw=math.ceil(ledger.used_j / ledger.now * 1e6) if ledger.now else 0,
        )
        return call.choose(request, core)

    # Firmware takes the call's own time off what is left. The first call stands in for knowing it.
    answer = ask(ask(0).cycles * _CALL_ALLOWANCE / hz)
    ledger.spend(answer.cycles / hz, step.busy_power_w.value * answer.cycles / hz)
    return answer


def _rest(answer: Answer, profile: Profile) -> Rest:
    if answer.rest:
        return profile.rests[answer.rest - 1]
    rests = profile.rests_at(profile.steps[answer.step])
    return rests[0 if answer.wait_step == answer.step else 1 + answer.wait_step]


def _best_way(policy: Policy, costs: Costs, ledger: Ledger, day: Day, number: int) -> Way:
    """The best model that fits, at its cheapest step; or else the quickest. Its cheapest rest."""
    job, profile = day.jobs[number], ledger.profile
    wait_s = max(0.0, job.time_s - ledger.now)

    def ways(model: int, steps: Sequence[Step]) -> list[Way]:
        found = []
        for step, seconds in zip(steps, costs.at_steps(number, model, steps), strict=True):
            busy = profile.busy_power(step, policy.models[model].crc32).value
            idle, *others = profile.rests_at(step)
            lower = [rest for rest in others if wait_s and rest.power_w.value < idle.power_w.value]
            found += [Way(model, step, rest, seconds, busy) for rest in (idle, *lower)]
        return found

    def energy(way: Way) -> float:
        job_j = way.busy_w * way.seconds + ledger.change(way)[1]
        return period_energy(job_j, way.seconds, way.rest, wait_s)

    quick = []
    for model in range(len(policy.models)):
        # No step is quicker than the highest, unless it is the one that needs no change.
        quick += ways(
            model, list(dict.fromkeys([ledger.step] * (not wait_s) + [profile.steps[-1]]))
        )
        if any(ledger.is_met(job, way) for way in quick):
            return min((w for w in ways(model, profile.steps) if ledger.is_met(job, w)), key=energy)
    soonest = min(quick, key=lambda way: ledger.finish(job, way))
    return min(ways(soonest.model, [soonest.step]), key=energy)
