"""Counting a model's cycles on passages of text, at one clock step or at many."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from tagwren.io import Progress, TagwrenError, silent
from tagwren.power.core import Core
from tagwren.power.profile import Profile
from tagwren.sim import cache
from tagwren.sim.core.timing import at_other_penalty
from tagwren.sim.harness import Entry, Harness, TaggedPass, build_harness, check_fit, pack_text
from tagwren.sim.job import Passage
from tagwren.sim.limits import MAX_FWIN, MAX_WORDS, MAX_WWIN
from tagwren.tagging.tagger import Tagger
from tagwren.text.raw import RawJob

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def count(
    tagger: Tagger,
    passages: Sequence[Passage],
    cores: Sequence[Core],
    *,
    wwin: int = 0,
    fwin: int = 0,
    warm: bool = False,
    by_function: bool = False,
    split_only: bool = False,
    progress: Progress = silent,
) -> list[list[TaggedPass]]:
    """Tags with the C runtime, emulated: a list for each core, with a pass for each passage.

    The cores differ only in their memory's timing. Opening the model is not counted. Caches start
    cold, or with `warm` as one pass over the same passage leaves them. `wwin` and `fwin` are the
    dense kernel's windows; 0 is the default. `by_function` is for the last core's first passage.
    Raw passages are tokenised too, or with `split_only` are tokenised and not tagged.
    """
    lengths = [sum(map(len, passage)) for passage in passages]
    for words in lengths:
        if not 0 < words <= MAX_WORDS:
            raise TagwrenError(f"Can simulate from 1 to {MAX_WORDS:,} words, not {words:,}.")
    if not (0 <= wwin <= MAX_WWIN and 0 <= fwin <= MAX_FWIN):
        raise TagwrenError(f"WWIN can be at most {MAX_WWIN}, and FWIN at most {MAX_FWIN}.")
    last = cores[-1]
    check_fit(f"The model {tagger.name}".strip(), len(tagger.data), "flash", last.flash_bytes)

    texts = list(map(pack_text, passages))
    entry: Entry = "harness_tag"
    if isinstance(passages[0], RawJob):
        entry = "harness_split" if split_only else "harness_tag_raw"
    key = (build_harness(last.cpu, entry).name, tuple(cores), tagger.data, texts, wwin, fwin, warm)
    if not by_function and (known := cache.read(key)):
        return known
    harness = Harness(last, tagger.data, max(map(len, texts)), wwin, fwin, entry)
    total, done, reported = sum(lengths) * len(cores), 0, False

    def report(tagged: int) -> None:
        nonlocal reported
        reported = True
        progress("Simulating", done + tagged, total)

    by_core: dict[Core, list[TaggedPass]] = {core: [] for core in reversed(cores)}
    for number, (text, words) in enumerate(zip(texts, lengths, strict=True)):
        for core, passes in by_core.items():
            counters = None
            if core != last:
                first = by_core[last][number]
                counters = at_other_penalty(first.counters, last, core)
            if counters:
                passes.append(replace(first, counters=counters, functions={}))
            else:
                wanted = by_function and core == last and not number
                passes.append(harness.tag(text, core, warm, wanted, report))
            done += words * cores.count(core)
        if number:
            report(0)
    if reported:  # A short job reports no progress at all.
        report(0)
    counted = [by_core[core] for core in cores]
    cache.write(key, counted)
    return counted


def in_parallel(
    run: Callable[[_Item, Progress], _Result],
    items: Sequence[_Item],
    profile: Profile,
    stage: str,
    progress: Progress,
    raw: bool = False,
) -> list[_Result]:
    """`run` on each item, using every core. It must pass its second argument to `count`."""
    import joblib

    abandoned = threading.Event()

    def stop_if_abandoned(stage: str, done: int, total: int) -> None:
        if abandoned.is_set():
            raise CancelledError

    progress(stage, 0, len(items))
    # Once, rather than in every thread.
    build_harness(profile.simulated_core().cpu, "harness_tag_raw" if raw else "harness_tag")
    # Threads are enough, since unicorn runs without the GIL. Unlike joblib's, these can be waited
    # for after Ctrl-C: Python would otherwise free an emulator that is still running.
    pool, results = ThreadPoolExecutor(joblib.cpu_count()), []
    try:
        for result in pool.map(lambda item: run(item, stop_if_abandoned), items):
            results.append(result)
            progress(stage, len(results), len(items))
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
    return results
