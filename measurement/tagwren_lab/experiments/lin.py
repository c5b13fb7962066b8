"""The set-up that the three experiments from Lin, Gu and Chakraborty share."""

from collections.abc import Sequence
from dataclasses import dataclass

from tagwren.corpus.public import catalog
from tagwren.corpus.reading import read_corpus
from tagwren.io import Progress, silent
from tagwren.learn.limit import Limit
from tagwren.learn.training import Trainer
from tagwren.power.profile_file import load_profile
from tagwren.sim.counting import in_parallel
from tagwren.sim.job import first_words
from tagwren.sim.limits import JOB_WORDS
from tagwren.sim.simulate import simulate
from tagwren.tagging.evaluation import evaluate
from tagwren.tagging.tagger import Tagger

PAPER = (
    "Lin, Gu and Chakraborty, "
    "“Tuning Machine-Learning Algorithms for Battery-Operated Portable Devices”"
)
MODELS = (
    "The models are Naive Bayes with the paper's three classes of feature, trained on the English "
    "Web Treebank of Universal Dependencies with its Penn tags (XPOS)."
)
FEATURES = 11_000
"""The size at which the paper quotes its figures."""

_PAPERS_MISS_PENALTY = 100
_SIZES = (500, 1000, 2000, 3000, 5000, 8000, FEATURES, 15_000, 20_000)
_QUICK_SIZES = (1000, 3000, FEATURES)


@dataclass(frozen=True)
class Workload:
    """One size of model, with the cycles that each kernel takes over the job."""

    features: int
    accuracy: float
    dense_bytes: int
    packed_bytes: int
    dense_cycles: int
    packed_cycles: int


class PaperSetup:
    """The corpus and the board."""

    def __init__(self, progress: Progress) -> None:
        self.board = load_profile("pxa270").what_if(miss_penalty=_PAPERS_MISS_PENALTY)
        self._progress = progress
        self._parts = {
            part: read_corpus(path, label="xpos").sentences
            for part, path in catalog.get("ewt", progress=progress).items()
        }

    def text(self, words: int) -> list[list[str]]:
        return first_words((sentence.tokens for sentence in self._parts["test"]), words)

    def train(self, sizes: Sequence[int], layout: str, templates: str = "paper") -> list[Tagger]:
        train, dev = self._parts["train"], self._parts["dev"]
        trainer = Trainer(train, dev=dev, templates=templates, layout=layout, label="xpos")
        taggers = []
        for size in sizes:
            taggers.append(trainer.train(Limit(features=size), silent).tagger)
            self._progress(
                f"Training {layout} models, {templates} templates", len(taggers), len(sizes)
            )
        return taggers

    def accuracy(self, tagger: Tagger) -> float:
        return evaluate(tagger, self._parts["test"]).accuracy

    def workloads(self, quick: bool) -> list[Workload]:
        """The dense kernel takes a word at a time, as the paper's Algorithm 1 does."""
        sizes = _QUICK_SIZES if quick else _SIZES
        dense, packed = self.train(sizes, "dense"), self.train(sizes, "packed")
        text = self.text(JOB_WORDS)

        def cycles(tagger: Tagger, progress: Progress) -> int:
            return simulate(tagger, text, self.board, wwin=1, progress=progress).counters.cycles

        counts = in_parallel(cycles, dense + packed, self.board, "Simulating", self._progress)
        return [
            Workload(size, self.accuracy(small), len(large.data), len(small.data), slow, fast)
            for size, large, small, slow, fast in zip(
                sizes, dense, packed, counts[: len(sizes)], counts[len(sizes) :], strict=True
            )
        ]
