"""The whole main job, with no hardware."""

import logging
import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from tagwren.active.experiments.simulation import Experiment, SimulatedLabelling, Split
from tagwren.active.selection.strategies import parse_strategy
from tagwren.boards.ports import open_board
from tagwren.corpus.public import catalog
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.sentence import Sentence
from tagwren.io import Output, Progress, StrPath, TagwrenError, bundled, silent
from tagwren.io.plotting import PLOT_FILE, save_plot
from tagwren.io.table import TextTable
from tagwren.io.units import format_si, format_size
from tagwren.learn.sweep import sweep
from tagwren.learn.training import train as train_model
from tagwren.planning.options import Limits
from tagwren.planning.plan import Plan, make_plan
from tagwren.planning.plot import plot_plan
from tagwren.power.energy import Deadline
from tagwren.power.profile_file import load_profile
from tagwren.sim.board import SimulatedBoard
from tagwren.sim.job import first_words, read_job_text
from tagwren.sim.limits import DEFAULT_BOARD, JOB_WORDS, TUNING_WORDS
from tagwren.sim.simulate import simulate
from tagwren.sim.tune import tune
from tagwren.sim.tune_plot import heat_map
from tagwren.tagging.loading import MODEL_FILE, load
from tagwren.tagging.manifest import Entry, Manifest, read_models
from tagwren.tagging.tagger import Tagger
from tagwren_lab.bench.session import simulated_run
from tagwren_lab.measuring import rehearse
from tagwren_lab.report import sections, wording

_log = logging.getLogger(__name__)

_EWT_SIZES = (1000, 3000, 11_000)
_SAMPLE_SIZES = (100, 300, 1000)
_DEADLINE = Deadline(0.02, period=1.0, margin=0.1)
_EWT_LABELLING_SECONDS, _SAMPLE_LABELLING_SECONDS = 3600, 900
_SELECTED_FEATURES = 1000
_POOL_SENTENCES = 4000
_MEASURED_MODELS = ("maxent-8KB", "maxent-32KB")
_MEASURED_DEADLINES = (0.0011, 0.0015, 0.0025, 0.005, 0.02)
_PASSAGES = 6
_SENTENCE = ("The", "wren", "was", "singing", "in", "Oslo", "when", "we", "left", ".")


@dataclass(frozen=True)
class Heading:
    """The start of a step, and the equivalent command."""

    title: str
    command: str


Show = Callable[[Heading | str | Plan | TextTable], None]
"""Called with each heading, line, plan and table as it is ready."""


def run_demo(
    out: StrPath,
    *,
    offline: bool = False,
    show: Show = lambda item: None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Trains, simulates, plans, flashes and measures; writes to `out`; returns the main figures.

    With `offline`, or where the English Web Treebank is unavailable, it trains on the bundled
    sample and takes the ready models through the other steps.
    """
    out = Output.of(out)
    out.check_files({"windows.png": PLOT_FILE, "plan.png": PLOT_FILE, "selected.twm": MODEL_FILE})
    ewt = _find_ewt(offline, progress)
    demo = _Demo(out, ewt["dev"] if ewt else None, show, progress)
    train = read_corpus(ewt["train"] if ewt else "sample:pos", label="xpos").sentences
    dev = read_corpus(ewt["dev"], label="xpos").sentences if ewt else None

    swept = demo.sweep(train, dev)
    models = _with_ready(swept if ewt else None)
    demo.simulate(models)
    chosen = demo.plan(models)
    tagger = load(chosen.path)
    demo.tag(tagger)
    demo.flash(tagger)
    demo.select(train, _EWT_LABELLING_SECONDS if ewt else _SAMPLE_LABELLING_SECONDS)
    ready = read_models(bundled("firmware_models", "penn")).models
    demo.measure([*(entry for entry in ready if entry.name in _MEASURED_MODELS), chosen])
    return {"corpus": "ewt" if ewt else "sample", **demo.figures}


def _find_ewt(offline: bool, progress: Progress) -> dict[str, Path] | None:
    instead = "The demo trains on a small bundled sample, and then uses the ready models."
    if offline:
        _log.info("Offline. %s", instead)
        return None
    try:
        return catalog.get("ewt", progress=progress)
    except catalog.UnavailableError as error:
        _log.info("%s\n%s", error, instead)
        return None


def _with_ready(swept: Manifest | None) -> Manifest:
    """Adds the ready models, whose learners would take too long to train here."""
    ready = read_models(bundled("firmware_models", "penn"))
    own = list(swept.models) if swept else []
    known = {entry.name for entry in own}
    return replace(ready, models=(*own, *(e for e in ready.models if e.name not in known)))


def _slashed(tags: Sequence[str]) -> str:
    return " ".join(f"{token}/{tag}" for token, tag in zip(_SENTENCE, tags, strict=True))


class _Demo:
    """One method per step."""

    def __init__(self, out: Output, text: Path | None, show: Show, progress: Progress) -> None:
        self.figures: dict[str, Any] = {}
        self._out, self._show, self._progress = out, show, progress
        self._board = load_profile(DEFAULT_BOARD)
        self._path, self._text = text, read_job_text(text, passages=_PASSAGES)

    def _heading(self, title: str, command: str) -> None:
        self._show(Heading(title, command))

    def sweep(self, train: list[Sentence], dev: list[Sentence] | None) -> Manifest:
        sizes = _EWT_SIZES if dev else _SAMPLE_SIZES
        corpus = "the English Web Treebank" if dev else "the bundled sample (model-labelled)"
        folder = self._out / ("ewt-models" if dev else "sample-models")
        source = "ewt:train --dev ewt:dev" if dev else "sample:pos"
        features = ",".join(map(str, sizes))
        command = f"sweep {source} --label xpos --features {features} -o DIR"
        self._heading(f"Train Naive Bayes on {corpus}", command)
        manifest = sweep(
            train, folder, features=sizes, dev=dev, label="xpos", progress=self._progress
        )
        for entry in manifest.models:
            self._show(
                f"{entry.features:>6,} features in {format_size(entry.bytes):>8}: "
                f"{entry.dev_score:.2%} of dev words right (measured)"
            )
        self._show(f"The models and their plot are in {folder}")
        self.figures["trained"] = {entry.name: entry.dev_score for entry in manifest.models}
        return manifest

    def simulate(self, models: Manifest) -> None:
        dense = next(entry for entry in models.models if entry.layout == "dense")
        packed = min(
            (entry for entry in models.models if entry.layout == "packed"),
            key=lambda one: (one.learner != dense.learner, abs(one.features - dense.features)),
        )
        self._heading(f"Count the cycles of {JOB_WORDS} words as XScale code", "simulate MODEL")
        self.figures["cycles_per_word"] = {}
        for entry in (packed, dense):
            result = simulate(
                load(entry.path), self._text.first, self._board, progress=self._progress
            )
            slowest = result.rows[0]
            self.figures["cycles_per_word"][entry.layout] = result.cycles_per_word
            self._show(
                f"{entry.name}, {entry.layout}: {result.cycles_per_word:,.0f} cycles a word, "
                f"{format_si(slowest.seconds, 's')} at {slowest.mhz:g} MHz (simulated)"
            )

        tuning = tune(
            load(dense.path),
            first_words(self._text.first, TUNING_WORDS),
            self._board.what_if(dcache=4096),
            wwins=(1, 5, 20),
            fwins=(10, 50, 200),
            progress=self._progress,
        )
        save_plot(heat_map(tuning), self._out / "windows.png")
        saved = 1 - tuning.best.dcache_misses / tuning.baseline.dcache_misses
        self._show(
            f"With a 4 KB cache, the dense kernel's best windows avoid {saved:.0%} of its misses: "
            f"{self._out / 'windows.png'}"
        )

    def plan(self, models: Manifest) -> Entry:
        limits = f"--deadline {_DEADLINE.seconds * 1e3:g}ms --period {_DEADLINE.period:g}s"
        command = f"plan DIR {limits} --margin {_DEADLINE.margin:.0%}"
        self._heading("Choose a model, a clock and a rest", command)
        result = make_plan(models, self._board, self._text, Limits(_DEADLINE), self._progress)
        self._show(result)
        if result.choice is None:
            raise TagwrenError(result.why)
        save_plot(plot_plan(result), self._out / "plan.png")
        self._show(f"Accuracy against energy: {self._out / 'plan.png'}")
        self.figures["plan"] = result.to_json()
        return next(entry for entry in models.models if entry.name == result.choice.model)

    def tag(self, tagger: Tagger) -> None:
        self._heading("Tag a sentence with it, as ARM code", "simulate MODEL FILE --json")
        result = simulate(tagger, [_SENTENCE], self._board)
        self._show(_slashed(result.tags))
        self._show(f"That took {result.counters.instructions:,} XScale instructions (simulated).")
        self.figures["tags"] = result.tags

    def flash(self, tagger: Tagger) -> None:
        self._heading("Flash it to a simulated board, and tag there", "flash MODEL --port PORT")
        with SimulatedBoard(self._board) as simulated, open_board(simulated.port) as board:
            sent = board.flash(tagger, self._progress).sent_bytes
            status, [tags] = board.status(), board.tag_many(tagger, [_SENTENCE])
        self._show(
            f"Sent {format_size(sent)} over the serial protocol. "
            f"The {status.board} firmware verified model {status.model_crc32}, and says:"
        )
        self._show(_slashed(tags))
        self.figures["board"] = {"model_crc32": status.model_crc32, "tags": tags}

    def select(self, corpus: list[Sentence], seconds: float) -> None:
        self._heading("Start from unlabelled text instead", "active compare FILE --learner nb")
        split = Split(Experiment(corpus[:_POOL_SENTENCES], "nb"), [0])
        labelling = SimulatedLabelling(split, parse_strategy("recommended"))
        *_, chosen = labelling.rounds(seconds)
        *_, random = SimulatedLabelling(split, parse_strategy("random")).rounds(seconds)
        path = self._out / "selected.twm"
        pool = [sentence.tokens for sentence in split.pool]
        trained = train_model(
            labelling.bought().paid,
            dev=split.test,
            unlabelled=pool,
            features=_SELECTED_FEATURES,
            label="xpos",
        )
        path.write(trained.tagger.data, MODEL_FILE)
        self._show(
            f"In {chosen.seconds / 60:.0f} minutes (assumed costs), a simulated annotator labels "
            f"{chosen.tokens:,} chosen words."
        )
        self._show(
            f"A helper labels the rest. Naive Bayes then gets {chosen.score:.1%} of held-out "
            f"words right, against {random.score:.1%} with random sentences alone (one run each)."
        )
        self._show(
            f"A model trained on those labels, in {format_size(len(trained.tagger.data))}: {path}"
        )
        self.figures["selection"] = {"score": chosen.score, "random_score": random.score}

    def measure(self, entries: list[Entry]) -> None:
        self._heading("Measure it on the simulated lab bench", "measure --sim --models DIR -o DIR")
        # A run never overwrites another's results, so other inputs get a folder of their own.
        inputs = [(entry.name, entry.crc32) for entry in entries], self._board, self._text.first
        models = list(dict.fromkeys(entry.path for entry in entries))
        results = rehearse(
            simulated_run(
                models, text=self._path, passages=_PASSAGES, deadlines=_MEASURED_DEADLINES
            ),
            self._out / f"bench-{zlib.crc32(repr(inputs).encode()):08x}",
            progress=self._progress,
        )
        self._show(f"At every step, from cold caches ({wording.provenance(results.setup)}):\n")
        self._show(sections.choices(results))
        for choice, why in sections.reasons(results):
            self._show(f"\n{choice} {why}")
        chosen = filter(None, map(results.best, _MEASURED_DEADLINES))
        self.figures["choices"] = [asdict(row) for row in chosen]
        self._show(f"\nOpen the report: {results.report}")
        self.figures["report"] = str(results.report)
