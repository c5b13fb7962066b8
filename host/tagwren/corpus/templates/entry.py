"""A part of a YAML file that knows its place, and refuses to be read as what it is not."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from tagwren.corpus.sentence import Value
from tagwren.corpus.tables.table import shorten
from tagwren.io import TagwrenError, yamlfile
from tagwren.io.yamlfile import Fields, Items, Node, Text

_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")


class Fault(TagwrenError):
    """Something wrong at one line of a file."""


class MissingList(Fault):
    """A template names a list that has no names."""

    def __init__(self, place: str, problem: str, name: str) -> None:
        self.problem = f"{place}: {problem}"
        super().__init__(
            f"{self.problem}. Give its names with --list {name}=FILE, or add it under `lists`."
        )


@dataclass(frozen=True, eq=False)
class Entry:
    node: Node
    file: str

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.node.line}"

    def fault(self, problem: str) -> Fault:
        return Fault(f"{self.place}: {problem}.")

    def text(self) -> str:
        if not isinstance(self.node, Text):
            raise self.fault("this should be text. If it starts with [ or {, put it in quotes")
        return str(self.node)

    def value(self) -> Value | None:
        """A number if it is one with no quotes, and None if it is absent or not a scalar."""
        if not isinstance(self.node, Text) or self._is_null():
            return None
        if self.node.style or not (number := _NUMBER.fullmatch(self.node)):
            return str(self.node)
        return float(self.node) if number[2] else int(self.node)

    def number(self) -> float:
        try:
            if math.isfinite(number := float(self.text())) and abs(number) < 1e15:
                return number
        except ValueError:
            pass
        raise self.fault(f"{shorten(self.text())} should be a number of at most 15 digits")

    def is_true(self) -> bool:
        return not self._is_null() and self.text().lower() not in ("false", "no", "off", "0")

    def items(self) -> list["Entry"]:
        if self._is_null():
            return []
        if not isinstance(self.node, Items):
            raise self.fault("this should be a list. Start each item with a hyphen")
        return [Entry(node, self.file) for node in self.node]

    def one_or_more(self) -> list["Entry"]:
        return self.items() if isinstance(self.node, Items) or self._is_null() else [self]

    def fields(self) -> dict[str, "Entry"]:
        if self._is_null():
            return {}
        if not isinstance(self.node, Fields):
            raise self.fault("this should be lines of `key: value`. Check the indentation")
        return {str(key): Entry(node, self.file) for key, node in self.node.items()}

    def has(self, key: str) -> bool:
        return isinstance(self.node, Fields) and key in self.node

    def need(self, key: str) -> "Entry":
        if not self.has(key):
            raise self.fault(f"`{key}:` is missing here. Add it, or check the indentation")
        return self.get(key)

    def get(self, key: str) -> "Entry":
        """A missing key reads as an empty one."""
        if isinstance(self.node, Fields) and key in self.node:
            return Entry(self.node[key], self.file)
        self.fields()  # Refuses what is not a mapping.
        empty = Text()
        empty.line, empty.style = self.node.line, ""
        return Entry(empty, self.file)

    def _is_null(self) -> bool:
        node = self.node
        return isinstance(node, Text) and not node.style and node in ("", "~", "null")


def read_entries(path: Path, encoding: str | None) -> list[Entry]:
    return [Entry(node, str(path)) for node in yamlfile.read_yaml(path, encoding=encoding)]


class Skipped:
    """Refuses what is broken, or with `skip_bad` keeps count of it."""

    def __init__(self, skip_bad: bool, what: str) -> None:
        self._skip_bad, self._what = skip_bad, what
        self.faults: list[Fault] = []

    def add(self, fault: Fault) -> None:
        if not self._skip_bad:
            raise TagwrenError(f"{fault} --skip-bad drops such {self._what}s.") from fault
        self.faults.append(fault)

    def summary(self) -> str:
        count = f"{len(self.faults):,} broken {self._what}" + "s" * (len(self.faults) > 1)
        return f"dropped {count}; the first is at {self.faults[0]}"
