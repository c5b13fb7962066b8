"""Active learning's speed and memory.

python benchmarks/active.py round     a round on UNER, beside the same round with python-crfsuite
python benchmarks/active.py million   `active select` on a pool of 1,000,000 sentences
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pycrfsuite

from tagwren.active.exchange.batches import import_answers, select_batch
from tagwren.active.experiments.simulation import Experiment, Split
from tagwren.active.project.project import create_project
from tagwren.active.project.records import Settings
from tagwren.active.selection.costs import ASSUMED
from tagwren.active.selection.layout import Layout
from tagwren.active.selection.ranking import rank, score_sentences
from tagwren.active.selection.scheme import Scheme
from tagwren.active.selection.strategies import parse_strategy
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.writing import write_columns
from tagwren.learn.features import View, read_text
from tagwren.learn.incremental import Prediction
from tagwren.learn.learners import LEARNERS
from tagwren.learn.presets import resolve_templates
from tagwren.modelfile.templates import ABSENT, CLASS, TAG, reads

UNER = ("uner:dev", "uner:test", "uner:pud")
STRATEGY = parse_strategy("lc+bcr")
CRFSUITE = {"c1": 0.0, "c2": 0.1, "max_iterations": 50, "feature.possible_transitions": True}
REPEATS = 3
POOL_SENTENCES = 1_000_000


class Ours:
    """Each round starts from the weights of the round before, as it does in use."""

    def __init__(self, split: Split, labelled: int) -> None:
        self.split, self.learner = split, split.new_learner()
        self._fit(labelled - max(20, labelled // 11))

    def _fit(self, labelled: int) -> None:
        split = self.split
        tags = split.gold[: split.layout.offsets[labelled]]
        self.learner.fit(split.encoded.take(np.arange(labelled)), tags)

    def predict_rest(self, labelled: int) -> Prediction:
        self._fit(labelled)
        rest = np.arange(labelled, len(self.split.pool))
        return self.learner.predict(self.split.encoded.take(rest))


class Crfsuite:
    """L-BFGS on the same features, which are made once and not timed. It has no warm start."""

    def __init__(self, split: Split, folder: Path) -> None:
        self.split, self.path = split, str(folder / "model.crfsuite")
        view = View(read_text([sentence.tokens for sentence in split.pool]))
        templates = [t for t in resolve_templates("rich", LEARNERS["crf"]) if not reads(t, CLASS)]
        columns = np.column_stack([view.column(t) for t in templates if not reads(t, TAG)])
        rows = [
            ["bias", *(f"{n}={value}" for n, value in enumerate(row) if value != ABSENT)]
            for row in columns.tolist()
        ]
        self.items = [pycrfsuite.ItemSequence(part) for part in split.layout.rows(rows)]

    def predict_rest(self, labelled: int) -> Prediction:
        trainer = pycrfsuite.Trainer(params=CRFSUITE, verbose=False)
        for items, sentence in zip(self.items[:labelled], self.split.pool, strict=False):
            trainer.append(items, sentence.labels)
        trainer.train(self.path)
        tagger = pycrfsuite.Tagger()
        tagger.open(self.path)
        tags, confidence, probability = [], [], []
        for items in self.items[labelled:]:
            path = tagger.tag(items)
            tags += self.split.scheme.numbers(path)
            confidence += [tagger.marginal(tag, place) for place, tag in enumerate(path)]
            probability.append(tagger.probability(path))
        sure = np.array(confidence, np.float32)
        # Least confidence needs no margins, so the peer is not made to work them out.
        return Prediction(np.array(tags, np.int32), sure, sure, np.log(probability))


def time_round(
    split: Split, labelled: int, predict_rest: Callable[[int], Prediction]
) -> tuple[float, float]:
    """CPU seconds to retrain and rank the rest of the pool, and the token accuracy on that rest."""
    start = time.process_time()
    prediction = predict_rest(labelled)
    layout = Layout(split.layout.lengths[labelled:])
    scored = score_sentences(prediction, layout, STRATEGY, ASSUMED, spans=True)
    rank(STRATEGY, scored.utility, scored.cost)
    seconds = time.process_time() - start
    return seconds, float(np.mean(prediction.tags == split.gold[-layout.tokens :]))


def rounds(sentences: Sequence[Sentence], folder: Path) -> None:
    split = Split(Experiment(sentences, "crf"), [0])
    peer = Crfsuite(split, folder)
    print("labelled  tagwren  python-crfsuite  ratio  token accuracies")
    for labelled in (100, 500, 1000, 2000):
        ours = [
            time_round(split, labelled, Ours(split, labelled).predict_rest) for _ in range(REPEATS)
        ]
        theirs = [time_round(split, labelled, peer.predict_rest) for _ in range(REPEATS)]
        quick, slow = (statistics.median(row[0] for row in rows) for rows in (ours, theirs))
        print(
            f"{labelled:8}  {quick:5.3f} s  {slow:13.3f} s  {slow / quick:5.1f}  "
            f"{ours[0][1]:.1%}, {theirs[0][1]:.1%}"
        )


def grown(sentences: Sequence[Sentence]) -> Iterator[Sequence[str]]:
    """The sentences, then copies that each have one word changed to a new one."""
    yield from (sentence.tokens for sentence in sentences)
    rng = random.Random(0)
    for number in range(POOL_SENTENCES - len({sentence.tokens for sentence in sentences})):
        tokens = list(rng.choice(sentences).tokens)
        tokens[rng.randrange(len(tokens))] += f"x{number}"
        yield tokens


def million(sentences: Sequence[Sentence], folder: Path) -> None:
    project, settings = folder / "million.db", Settings("crf", "recommended", "seconds", None, 0, 0)
    size = create_project(project, grown(sentences), Scheme.of(sentences), settings)
    write_columns(folder / "answers.tsv", sentences[:1000])
    import_answers(project, [folder / "answers.tsv"])
    # In a process of its own, so that the peak memory is the selection's alone.
    script = f"import sys, {select_batch.__module__} as b; b.select_batch(*sys.argv[1:])"
    process = subprocess.Popen([sys.executable, "-c", script, project, folder / "batch.tsv"])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The selection failed.")
    megabytes = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
    print(f"{size:,} sentences: {usage.ru_utime + usage.ru_stime:.0f} CPU s, {megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Active learning's speed and memory.")
    parser.add_argument("benchmark", choices=["round", "million"])
    chosen = {"round": rounds, "million": million}[parser.parse_args().benchmark]
    with tempfile.TemporaryDirectory() as scratch:
        chosen(read_corpus(UNER).sentences, Path(scratch))
