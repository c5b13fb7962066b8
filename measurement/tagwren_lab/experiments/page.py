"""The page that each experiment writes: our figures beside the paper's, then plots and data."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from tagwren.files import write_json
from tagwren_lab.pages import write_page


@dataclass(frozen=True)
class Finding:
    what: str
    paper: str
    ours: str
    source: str
    """Whether ours is measured, simulated or assumed."""
    why: str
    """Why the two differ."""


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[object]]


def publish(
    out: Path,
    name: str,
    *,
    title: str,
    method: str,
    quick: bool,
    findings: Sequence[Finding],
    plots: Sequence[tuple[Figure, str]],
    tables: Sequence[Table],
    data: dict[str, Any],
) -> dict[str, Any]:
    """Writes `name`.html and `name`.json in `out`, and returns what the latter holds."""
    result = {"quick": quick, "findings": [asdict(finding) for finding in findings], **data}
    write_page(
        out / f"{name}.html",
        "experiment",
        title=title,
        command=f"tagwren reproduce {name}{' --quick' if quick else ''}",
        method=method,
        findings=findings,
        plots=plots,
        tables=tables,
    )
    write_json(out / f"{name}.json", result)
    return result
