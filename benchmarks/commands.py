"""The figures of docs/commands.md: `python benchmarks/commands.py [SEED]`, in three minutes."""

import random
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tagwren
from tagwren import Sentence, Tagger
from tagwren.corpus.public import catalog
from tagwren.corpus.slots import Name
from tagwren.io import bundled, textfile
from tagwren.power.profile_file import load_profile
from tagwren.sim.harness import Harness
from tagwren.tagging.scoring import SpanCounts
from tagwren.text.spans import Span, to_labels, to_spans

CORPORA: dict[str, dict[str, Any]] = {
    "snips": {"budget": "48KB"},
    "hwu64": {"budget": "64KB"},
    "clinc150": {"budget": "64KB", "reject": "oos"},
    "home-assistant": {"budget": "32KB"},
}
RENAMED = ("area", "floor", "name")
# New names pair one of each. Some are words of the commands too.
FIRST = "amber birch copper dune ember fjord granite heron indigo juniper kestrel larch maple north"
SECOND = "lamp light fan door room loft porch sensor switch speaker nook annex list heater"


def read(name: str, part: str) -> Any:
    return tagwren.read_corpus(f"{name}:{part}", intents=True, part=part)


def train(corpus: Any, **options: Any) -> Tagger:
    given = {"dev": corpus.dev or None, "slots": corpus.slots, "label": corpus.label}
    return tagwren.train(corpus.sentences, intents=True, **given, **options).tagger


def chatter_rejected(tagger: Tagger) -> float:
    lines = re.findall(r"^# text = (.*)", textfile.read_text(catalog.resolve("ewt:test")), re.M)
    return statistics.fmean(tagger.understand(line).intent is None for line in lines)


def scores(tagger: Tagger, sentences: Sequence[Sentence]) -> str:
    result = tagwren.evaluate(tagger, sentences)
    shares = result.intent_accuracy, result.f1, result.command_accuracy, result.rejected_recall
    cells = ["" if share is None else f"{100 * share:.1f}" for share in shares]
    cells += [f"{100 * chatter_rejected(tagger):.0f}", f"{tagger.info.threshold:.0%}"]
    return " | ".join([f"{tagger.info.bytes:,}", *cells, f"{tagger.info.ram_bytes:,}"])


def renamed(sentences: Sequence[Sentence], new: dict[str, dict[str, str]]) -> Iterator[Sentence]:
    for sentence in sentences:
        tokens, spans, done = list[str](), [], 0
        for (start, end, slot), value in zip(
            to_spans(sentence.labels), sentence.values, strict=True
        ):
            tokens += sentence.tokens[done:start]
            name = new.get(slot, {}).get(str(value).lower())
            words = name.split() if name else sentence.tokens[start:end]
            spans.append(Span(len(tokens), len(tokens) + len(words), slot))
            tokens, done = [*tokens, *words], end
        tokens += sentence.tokens[done:]
        yield Sentence(tuple(tokens), tuple(to_labels(spans, len(tokens))), sentence.intent)


def renamed_f1(tagger: Tagger, names: dict[str, list[Name]], test: Sequence[Sentence]) -> str:
    """With every room, floor and device renamed: before the new names are added, and after."""
    unused = [f"{one} {other}" for one in FIRST.split() for other in SECOND.split()]
    random.Random(0).shuffle(unused)
    new = {slot: {str(n.value).lower(): unused.pop() for n in names[slot]} for slot in RENAMED}
    sentences, extended = list(renamed(test, new)), tagger
    for slot in RENAMED:
        extended = extended.with_names(slot, new[slot].values())
    shown = []
    for model in (tagger, extended):
        counts = [vars(tagwren.evaluate(model, sentences).by_type[slot]) for slot in RENAMED]
        shown.append(SpanCounts(**{key: sum(c[key] for c in counts) for key in counts[0]}).f1)
    return "{:.1%} unlisted, {:.1%} once added".format(*shown)


def ten_word_cycles(tagger: Tagger, test: Sequence[Sentence]) -> str:
    profile = load_profile("pico")
    core = profile.core_at(profile.steps[0])
    harness = Harness(core, tagger.data, 1000, 0, 0, "harness_tag_raw")
    texts = [re.sub(r" (?=[^\w\s])|(?<=') ", "", " ".join(sentence.tokens)) for sentence in test]
    texts = [text for text in texts if len(text.split()) == 10]
    cold, warm = (
        [harness.tag(text.encode(), core, warm=warm).counters.cycles for text in texts]
        for warm in (False, True)
    )
    return (
        f"{len(cold)} commands: mean {statistics.fmean(cold):,.0f}, worst {max(cold):,}, "
        f"{sum(n <= 100_000 for n in cold)} within 100,000; warm {statistics.fmean(warm):,.0f}"
    )


def tutorial(seed: int) -> str:
    """Its two files are taken from the page."""
    page = bundled("docs", "tutorial.md").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in re.findall(r"cat > (\S+) <<'END'\n(.*?)^END", page, re.S | re.M):
            Path(folder, name).write_text(text, "utf-8")
        reading: dict[str, Any] = {"intents": True, "lists": {"room": Path(folder, "rooms.txt")}}
        corpus = tagwren.read_corpus(Path(folder, "home.yaml"), seed=seed, **reading)
        fresh = tagwren.read_corpus(Path(folder, "home.yaml"), seed=seed + 1, **reading)
    return scores(train(corpus, budget="16KB", seed=seed), fresh.sentences)


def main(seed: int = 0) -> None:
    print("Corpus | Bytes | Intent | Slot F1 | Command | Rejected | Chatter | Threshold | RAM")
    for name, options in CORPORA.items():
        corpus, test = read(name, "train"), read(name, "test").sentences
        tagger = train(corpus, seed=seed, **options)
        print(f"{name} | {scores(tagger, test)}", flush=True)
    print(f"tutorial | {tutorial(seed)}")
    print(f"Renamed, F1 (measured): {renamed_f1(tagger, corpus.slots.names, test)}")
    print(f"Ten words on the Pico, cycles (simulated): {ten_word_cycles(tagger, test)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
