"""One set of features on the simulated XScale: both of our kernels, and two models of emlearn's."""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import ziglang
from scipy.sparse import csr_array

from comparison.results import Result
from tagwren.corpus.sentence import Sentence
from tagwren.learn.examples import prepare
from tagwren.learn.features import FeatureIndex, View, read_text
from tagwren.learn.learners.naive_bayes import DEFAULT_SMOOTHING, FeatureCounts, NaiveBayes
from tagwren.learn.presets import resolve_templates
from tagwren.modelfile.linear import LinearModel
from tagwren.modelfile.quantise import quantise
from tagwren.modelfile.writer import write_model
from tagwren.power.profile_file import load_profile
from tagwren.sim.counting import count
from tagwren.sim.job import read_job_text
from tagwren.sim.limits import JOB_WORDS
from tagwren.sim.program import run_program
from tagwren.tagging.loading import load
from tagwren.tagging.passages import rules_of
from tagwren.tagging.scoring import score
from tagwren.tagging.tagger import Tagger

MISS_PENALTY = 100
BOARDS = ("pxa270", "cortex-m4", "microbit")
FEATURES = 3000
TREE_LEAVES = 2000
LINEAR_WORDS = 20  # Every word costs the linear model the same, and that is a great deal.
_TREE_ON = 2  # emlearn rounds a threshold down to an integer, so 0.5 would not do.


def measure_tagger(name: str, family: str, tagger: Tagger, test: Sequence[Sentence]) -> Result:
    tokens = [sentence.tokens for sentence in test]
    accuracy = score([sentence.labels for sentence in test], tagger.tag_many(tokens)).accuracy
    cycles = mean_cycles(tagger), mean_cycles(tagger, raw=True)
    return Result(name, family, accuracy, tagger.info.bytes, *cycles)


def mean_cycles(
    tagger: Tagger, board: str = "pxa270", raw: bool = False, text: str = "ewt:test"
) -> float:
    """A word's, as `simulate` gives them."""
    profile = load_profile(board)
    profile = profile.what_if(miss_penalty=MISS_PENALTY) if board == "pxa270" else profile
    job = read_job_text(text, raw=raw, **rules_of(tagger))
    [passes] = count(tagger, job.passages(tagger), [profile.simulated_core()])
    return fmean(one.counters.cycles for one in passes) / JOB_WORDS


def on_each_core(name: str, text: str) -> list[float]:
    tagger = load(name)
    return [mean_cycles(tagger, board, raw, text) for board in BOARDS for raw in (False, True)]


def _active_features(model: LinearModel, sentences: Sequence[Sentence]) -> Any:
    """Each token's feature for each template, or FEATURES where it has none."""
    view = View(read_text([sentence.tokens for sentence in sentences]))
    found = FeatureIndex(model.features, model.templates).matrix(view, range(len(model.templates)))
    return np.where(found < 0, FEATURES, found).astype(np.int32)


def _one_hot(active: Any) -> Any:
    starts = np.arange(0, active.size + 1, active.shape[1], dtype=np.int32)
    ones = np.ones(active.size, np.float32)
    return csr_array((ones, active.ravel(), starts), (len(active), FEATURES + 1))[:, :FEATURES]


def _run_emlearn(code: str, input_type: str, on: int, active: Any, tags: Any) -> tuple[int, float]:
    """Its flash in bytes, and its cycles a word."""
    import emlearn

    rows = ", ".join("{" + ", ".join(map(str, row)) + "}" for row in active.tolist())
    macros = {"INPUT": input_type, "ON": on, "FEATURES": FEATURES, "WORDS": len(active)}
    lines = [code, *(f"#define {name} {value}" for name, value in macros.items())]
    lines += [f"static const short active[][3] = {{{rows}}};"]
    lines += [f"static const unsigned char expected[] = {{{', '.join(map(str, tags))}}};"]
    libc = Path(ziglang.__file__).parent / "lib/libc/include"
    headers = (emlearn.includedir, libc / "arm-linux-musl", libc / "generic-musl")
    flags = ["-w", "-fbracket-depth=4096", *(f"-isystem{folder}" for folder in headers)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.h").write_text("\n".join(lines))
        run = run_program(
            [Path(__file__).with_name("emlearn_job.c")],
            load_profile("pxa270").what_if(miss_penalty=MISS_PENALTY).simulated_core(),
            "classify",
            include=[Path(folder)],
            flags=flags,
        )
    if run.result != len(active):
        raise RuntimeError(f"emlearn's C agrees with Python on {run.result} of {len(active)} words")
    return run.code_bytes, run.counters.cycles / len(active)


def _emlearn_results(
    model: LinearModel, train: Sequence[Sentence], labels: Any, test: Sequence[Sentence]
) -> list[Result]:
    import emlearn
    from sklearn.tree import DecisionTreeClassifier

    np.seterr(all="warn", under="ignore")  # Importing emlearn makes every warning an error.
    active = _active_features(model, test)
    gold = np.array([label for sentence in test for label in sentence.labels])

    def result(name: str, code: str, input_type: str, on: int, tags: Any, words: int) -> Result:
        accuracy = float(np.mean(np.array(model.tags.names)[tags] == gold))
        size, cycles = _run_emlearn(code, input_type, on, active[:words], tags[:words])
        return Result(name, "emlearn", accuracy, size, cycles)

    weights = np.zeros((FEATURES, len(model.tags)), np.float32)
    weights[model.weights.feature, model.weights.tag] = model.weights.value
    # emlearn takes no fewer than two layers, so the second passes the scores on.
    layers = [weights, np.eye(len(model.tags))], [model.bias, np.zeros(len(model.tags))]
    layer = emlearn.net.c_generate_net_loadable(["identity"] * 2, *layers, "peer")
    layer_tags = np.argmax(_one_hot(active) @ weights + model.bias, axis=1)

    tree = DecisionTreeClassifier(max_leaf_nodes=TREE_LEAVES, random_state=0)
    tree.fit(_one_hot(_active_features(model, train)) * _TREE_ON, labels)
    sys.setrecursionlimit(sys.getrecursionlimit() + 2 * TREE_LEAVES)  # For emlearn's generator.
    branches = emlearn.convert(tree, method="inline", dtype="uint8_t")
    tree_code = branches.save(name="peer", include_proba=False)
    tree_tags = tree.predict(_one_hot(active) * _TREE_ON)
    return [
        result("emlearn, float layer", layer, "float", 1, layer_tags, LINEAR_WORDS),
        result("emlearn, decision tree", tree_code, "uint8_t", _TREE_ON, tree_tags, JOB_WORDS),
    ]


def compare_kernels(train: Sequence[Sentence], test: Sequence[Sentence]) -> list[Result]:
    examples = prepare(train, speech=False)
    model = FeatureCounts(examples, resolve_templates("paper", NaiveBayes)).model(
        FEATURES, DEFAULT_SMOOTHING
    )
    ours = [
        measure_tagger(
            f"Tagwren, {layout}", layout, Tagger(write_model(quantise(model), layout)), test
        )
        for layout in ("packed", "dense")
    ]
    return ours + _emlearn_results(model, train, examples.labels, test)
