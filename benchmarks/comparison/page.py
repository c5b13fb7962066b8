"""docs/benchmarks.md."""

import importlib.metadata
import platform
import re
from pathlib import Path

import jinja2

from comparison import on_host, on_xscale, peers
from comparison.training import Cost
from tagwren.io import format_size

_GROWTH = re.compile(r"^## Ten times the corpus\n.*?(?=\n+## )", re.MULTILINE | re.DOTALL)


def _figures(value: float | None) -> str:
    return "" if value is None else f"{float(f'{value:.3g}'):,f}".rstrip("0").rstrip(".")


def _machine() -> str:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{cpu[1] if cpu else platform.machine()} with Python {platform.python_version()}"


def growth_section(once: Cost, tenfold: Cost) -> str:
    return (
        "## Ten times the corpus\n\n"
        "On ten copies of EWT train, with the rare words of each respelled so that the vocabulary "
        f"grows too,\ntraining `maxent` in 64 KB takes {tenfold.seconds / once.seconds:.1f} times "
        f"the CPU time and {tenfold.peak_bytes / once.peak_bytes:.1f} times the peak memory "
        f"({tenfold.peak_bytes / (1 << 30):.1f} GB).\nOnly `--growth` measures this again."
    )


def kept_growth_section(page: Path) -> str:
    found = _GROWTH.search(page.read_text(encoding="utf-8")) if page.exists() else None
    return found[0] if found else ""


def render(**findings: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"figures": _figures, "size": format_size, "percent": "{:.2%}".format}
    text = environment.get_template("benchmarks.md.jinja").render(
        machine=_machine(),
        versions={p: importlib.metadata.version(p) for p in ("python-crfsuite", "nltk", "emlearn")},
        crfsuite=peers.CRFSUITE_SETTINGS,
        nltk_iterations=peers.NLTK_ITERATIONS,
        rounds=on_host.ROUNDS,
        features=on_xscale.FEATURES,
        tree_leaves=on_xscale.TREE_LEAVES,
        linear_words=on_xscale.LINEAR_WORDS,
        miss_penalty=on_xscale.MISS_PENALTY,
        **findings,
    )
    return re.sub(r"\n{3,}", "\n\n", text)
