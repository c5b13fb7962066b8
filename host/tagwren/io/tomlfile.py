"""Reading a TOML file that a person typed, repairing common mistakes."""

import logging
import re
import tomllib
from collections.abc import Collection
from typing import Any

from tagwren.io.errors import TagwrenError
from tagwren.io.files import StrPath
from tagwren.io.textfile import display_name, iter_text

MAX_SETTINGS_BYTES = 1 << 20
_MAX_REPAIRED_LINES = 200

_TYPED_FOR_TOML = str.maketrans("“”„‘’\u00a0\u2212", '"""\'\' -')
_SETTING = re.compile(r"([^=#]+=\s*)([^#]*)(.*)")
_WINDOWS_PATH = re.compile(r"""([^=#]+=\s*)"([^"'\\]*\\[^"']*)"(\s*(?:#.*)?)""")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")
_DECIMAL_COMMA_IN_TABLE = re.compile(r"(=\s*)(\d+,\d+)(?=\s*[,}])")
_BETWEEN_VALUES = re.compile(r";|,\s|(?<=\D),")
_LIST_OF_NUMBERS = re.compile(r"[^=#]+=\s*(\[[\d\s.,]*\])")
_ONE_DECIMAL = re.compile(r"""\s*(\w+)\s*=\s*["'“]?(\d+),(\d+)[\w\s"'”]*(?:#.*)?""")

_log = logging.getLogger(__name__)


def read_toml(path: StrPath, list_keys: Collection[str] = ()) -> dict[str, Any]:
    """Decimal commas, curly or missing quotes, `True` and `"C:\\data"` are read as meant.

    `list_keys` usually hold lists, so a decimal comma in one gets a warning.
    """
    name = display_name(path)
    pieces = iter_text(path, limit=MAX_SETTINGS_BYTES, lenient=True, advice="Save it as UTF-8.")
    typed = "".join(pieces).split("\n")
    lines = list(typed)
    for _ in range(_MAX_REPAIRED_LINES):
        try:
            document = tomllib.loads("\n".join(lines))
        except RecursionError as error:
            raise TagwrenError(f"{name} is nested too deeply to read.") from error
        except ValueError as error:
            cause, _, where = str(error).partition(" (at ")
            found = re.match(r"line (\d+)", where)
            number = int(found[1]) if found else len(lines)
            line, place = lines[number - 1], f"{name}, line {number}"
            lines[number - 1] = _repair_line(line, place)
            if lines[number - 1] == line:
                shown = f": {typed[number - 1].strip()[:80]!r}." if line.strip() else "."
                raise TagwrenError(f"{place}: this is not valid TOML ({cause}){shown}") from error
        else:
            _warn_of_commas(typed, name, list_keys)
            return document
    raise TagwrenError(f"{name} has too many lines that are not valid TOML.")


def _warn_of_commas(lines: list[str], name: str, list_keys: Collection[str]) -> None:
    """`[1,5, 3]` is three numbers and `2,3` is one, though the writer may have meant two."""
    for number, line in enumerate(lines, 1):
        if (
            (found := _LIST_OF_NUMBERS.match(line))
            and ", " in found[1]
            and _DECIMAL_COMMA.search(found[1])
        ):
            _log.warning(
                f"{name}, line {number}: every comma in {found[1]} separates two numbers. "
                "For a decimal, write a point, as in 1.5."
            )
        elif (found := _ONE_DECIMAL.fullmatch(line)) and found[1].lower() in list_keys:
            _log.warning(
                f"{name}, line {number}: {found[1]} is read as {found[2]}.{found[3]}. "
                f"A list is written [{found[2]}, {found[3]}]."
            )


def _repair_line(line: str, place: str) -> str:
    """Only a line that TOML has refused comes here, so a valid file is never changed."""
    line = line.translate(_TYPED_FOR_TOML)
    if windows := _WINDOWS_PATH.fullmatch(line):
        return "{}'{}'{}".format(*windows.groups())
    if not (setting := _SETTING.fullmatch(line)):
        return line
    key, value, comment = setting[1], setting[2].strip(), setting[3]
    if value.startswith("{"):
        return _DECIMAL_COMMA_IN_TABLE.sub(
            lambda found: found[1] + _repair_value(found[2], place), line
        )
    listed = value.startswith("[") and value.endswith("]")
    inside = value[1:-1] if listed else value
    if re.search(r"""["'\[\]{}=]""", inside):
        return line
    parts = [
        _repair_value(part.strip(), place) for part in _BETWEEN_VALUES.split(inside) if part.strip()
    ]
    if not parts:
        return line
    repaired = f"[{', '.join(parts)}]" if listed or len(parts) > 1 else parts[0]
    return f"{key}{repaired} {comment}"


def _repair_value(value: str, place: str) -> str:
    """One value with no quotes, as TOML writes it."""
    if value.lower() in ("true", "false"):
        return value.lower()
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", value):
        whole, decimal = value.replace(",", ""), value.replace(",", ".")
        raise TagwrenError(
            f"{place}: the comma in {value} is ambiguous. Write {whole} or {decimal}."
        )
    if _DECIMAL_COMMA.fullmatch(value):
        return value.replace(",", ".")
    try:
        tomllib.loads(f"value = {value}")
    except ValueError:
        return f"'{value}'"
    return value
