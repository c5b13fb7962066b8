"""CSV that a spreadsheet opens as data, never as formulas."""

import csv
import io
from collections.abc import Iterable, Sequence

from tagwren.io.files import StrPath
from tagwren.io.output import FileKind, Output

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.9g}"
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return "'" + value
    return str(value)


def csv_file(headers: Sequence[str]) -> FileKind:
    """Known by its first two headers, with whatever separator and quoting."""
    return FileKind("a table that Tagwren wrote", rf"\A\W*{headers[0]}\W+{headers[1]}\b".encode())


def write_csv(path: StrPath, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None is an empty cell, and booleans are `true` and `false`."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([_cell(value) for value in row] for row in (headers, *rows))
    Output.of(path).write(text.getvalue(), csv_file(headers))
