"""`tagwren.simulate` and `tagwren.plan`: the two commands, with values as people type them."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tagwren.io import Progress, StrPath, silent
from tagwren.io.settings import JOULES, SECONDS, SHARE, argument
from tagwren.planning.firmness import Doubt
from tagwren.planning.options import Limits, Option
from tagwren.planning.plan import make_plan, taggers_to_rank
from tagwren.power.battery import Battery, parse_battery
from tagwren.power.energy import Deadline
from tagwren.power.profile_file import load_profile
from tagwren.sim.job import JobText, RawJobText
from tagwren.sim.limits import DEFAULT_BOARD, JOB_WORDS
from tagwren.sim.simulate import Simulation, simulate_text
from tagwren.sim.utterances import Utterances, read_jobs
from tagwren.tagging.loading import load
from tagwren.tagging.manifest import read_models
from tagwren.tagging.passages import rules_of
from tagwren.tagging.tagger import Tagger
from tagwren.text.passage import Passage
from tagwren.text.tokeniser import Rules, split_text
from tagwren.text.tokens import as_tokens

Text = StrPath | Iterable[Sequence[str]] | None


@dataclass(frozen=True)
class Planned:
    """What `plan` gives."""

    rows: list[Option]
    """Each model at each step, the best score first."""
    choice: Option | None
    """None if nothing fits."""
    why: str
    doubts: list[Doubt]
    caveats: list[str]


def _job_text(
    text: Text, words: int | None, passages: int | None, taggers: Sequence[Tagger], raw: bool
) -> JobText:
    if text is None or isinstance(text, str | os.PathLike):
        return read_jobs(taggers, text, words, passages, raw=raw)
    typed = (" ".join(as_tokens(sentence)) + "\n" for sentence in text)
    rules = Rules(**rules_of(taggers[0]))
    if taggers[0].info.intents:
        lines = split_text(typed, *rules) if raw else (Passage([*as_tokens(one)]) for one in text)
        return Utterances(lines, taggers, words, passages, raw=raw)
    words = JOB_WORDS if words is None else words
    return (
        RawJobText(typed, words, passages, rules=rules) if raw else JobText(text, words, passages)
    )


def simulate(
    model: Tagger | StrPath,
    text: Text = None,
    *,
    board: StrPath = DEFAULT_BOARD,
    words: int | None = None,
    passages: int | None = None,
    warm: bool = False,
    raw: bool = False,
    progress: Progress = silent,
) -> Simulation:
    """Counts a model's cycles on a built-in board, or on a profile's file. `rows` has the steps.

    `text` is a file, or sentences as lists of tokens; by default, the bundled sample. With `raw`,
    a job starts from the bytes of the text, and includes the tokeniser. A job has 200 words by
    default. With intents it is one whole utterance, and `text` must hold the model's commands.
    """
    tagger, profile = model if isinstance(model, Tagger) else load(model), load_profile(board)
    job = _job_text(text, words, passages, [tagger], raw)
    return simulate_text(tagger, job, profile, warm=warm, progress=progress)


def plan(
    models: StrPath,
    text: Text = None,
    *,
    deadline: float | str,
    period: float | str | None = None,
    margin: float | str = 0.0,
    board: StrPath = DEFAULT_BOARD,
    words: int | None = None,
    passages: int | None = None,
    min_score: float | str | None = None,
    max_energy: float | str | None = None,
    max_labelling: float | str | None = None,
    battery: str | None = None,
    raw: bool = False,
    progress: Progress = silent,
) -> Planned:
    """Chooses a model in a folder, a step and a rest. `rows` has every model at every step.

    Quantities are numbers in SI units, or text such as "20ms". If nothing fits, `choice` is None.
    """
    seconds = argument("deadline", deadline, SECONDS)
    limits = Limits(
        Deadline(
            seconds,
            seconds if period is None else argument("period", period, SECONDS),
            argument("margin", margin, SHARE, zero=True),
        ),
        None if min_score is None else argument("min_score", min_score, SHARE, zero=True),
        None if max_energy is None else argument("max_energy", max_energy, JOULES),
        Battery() if battery is None else parse_battery(str(battery)),
        None if max_labelling is None else argument("max_labelling", max_labelling, SECONDS),
    )
    manifest, profile = read_models(models), load_profile(board)
    job = _job_text(text, words, passages, taggers_to_rank(manifest), raw)
    made = make_plan(manifest, profile, job, limits, progress)
    return Planned(made.rows, made.choice, made.why, made.doubts, made.caveats)
