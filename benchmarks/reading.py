"""How the time to read a corpus grows with its size, in each format.

Usage: python benchmarks/reading.py [FORMAT...]. It fails if ten times the corpus takes more than
twelve times the time.
"""

import gc
import logging
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from tagwren.corpus.survey import survey

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
formats: Any = __import__("support.formats").formats

SENTENCES, FACTOR, MOST, REPEATS = 2000, 10, 12, 5


def seconds(path: Path, name: str) -> float:
    """The processor's time, which other programs disturb less than the clock's."""
    gc.collect()
    start = time.process_time()
    found = survey(path, format=name if name == "tokens" else None)
    elapsed = time.process_time() - start
    if found.format != name:
        sys.exit(f"{name} was read as {found.format}.")
    return elapsed


def main() -> None:
    logging.disable()
    writers = formats.WRITERS | formats.WITHOUT_SLOTS
    corpora = [formats.many_commands(count) for count in (SENTENCES, FACTOR * SENTENCES)]
    print(f"| Format | {SENTENCES:,} sentences | {FACTOR * SENTENCES:,} | Ratio |")
    print("|---|---|---|---|")
    ratios = {}
    for name in sys.argv[1:] or writers:
        with tempfile.TemporaryDirectory() as folder:
            paths = [formats.save(Path(folder, str(len(c))), writers[name](c)) for c in corpora]
            runs = [[seconds(path, name) for path in paths] for _ in range(REPEATS)]
        small, large = map(min, zip(*runs, strict=True))
        ratios[name] = large / small
        print(f"| {name} | {small:.3f} s | {large:.3f} s | {ratios[name]:.1f} |", flush=True)
    if over := [name for name, ratio in ratios.items() if ratio > MOST]:
        sys.exit(f"Over {MOST} times: {', '.join(over)}.")


if __name__ == "__main__":
    main()
