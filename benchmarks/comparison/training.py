"""Training runs, each in a process of its own so that its time and peak memory are its alone."""

import hashlib
import importlib.metadata
import json
import multiprocessing
import resource
import string
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

import tagwren
from comparison import peers
from tagwren.corpus.reading import read_corpus
from tagwren.corpus.sentence import Sentence
from tagwren.io import cache_dir, json_text, write_bytes

Trainer = Callable[[Sequence[Sentence], Path], None]
HEADLINE_BUDGET = 64 << 10
RARE_COUNT = 2


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def ewt(part: str) -> list[Sentence]:
    return read_corpus(f"ewt:{part}", label="xpos").sentences


def train_tagwren(sentences: Sequence[Sentence], path: Path, learner: str = "maxent") -> None:
    tagwren.train(sentences, dev=ewt("dev"), learner=learner, budget=HEADLINE_BUDGET).save(path)


def enlarged(sentences: list[Sentence], copies: int) -> list[Sentence]:
    """Copies in which rare words are respelled, so that the vocabulary grows as well."""
    counts = Counter(token for sentence in sentences for token in sentence.tokens)
    letters, result = string.ascii_lowercase, list(sentences)
    for copy in range(1, copies):
        shift = str.maketrans(letters, letters[copy:] + letters[:copy])
        new = {w: w[:3].translate(shift) + w[3:] for w, n in counts.items() if n <= RARE_COUNT}
        result += [Sentence(tuple(new.get(w, w) for w in s.tokens), s.labels) for s in sentences]
    return result


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def _peak_bytes() -> int:
    # Not getrusage, whose peak starts from that of the parent process.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) << 10


def _train_here(trainer: Trainer, path: Path, copies: int) -> Cost:
    sentences = enlarged(ewt("train"), copies)
    start = _cpu_seconds()
    trainer(sentences, path)
    return Cost(_cpu_seconds() - start, _peak_bytes())


def train_apart(trainer: Trainer, path: Path, copies: int = 1) -> Cost:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_train_here, trainer, path, copies).result()


def cached_peer(package: str, trainer: Trainer, *, fresh: bool) -> tuple[Path, Cost]:
    """A peer's model and what training it cost, kept until its version or its recipe changes."""
    recipe = hashlib.sha256(Path(peers.__file__).read_bytes()).hexdigest()[:12]
    model = cache_dir("bench") / f"{package}-{importlib.metadata.version(package)}-{recipe}.model"
    record = model.with_suffix(".json")
    if fresh or not (record.exists() and model.exists()):
        record.unlink(missing_ok=True)
        write_bytes(record, json_text(asdict(train_apart(trainer, model))).encode())
    return model, Cost(**json.loads(record.read_text()))
