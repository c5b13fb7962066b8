"""Reading YAML as text, lists and mappings that know their lines.

No scalar is converted, so `on`, `no` and `1.50` stay as they were typed. Tags are ignored, so
nothing in a file is ever run.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import yaml

from tagwren.io.errors import TagwrenError
from tagwren.io.files import StrPath
from tagwren.io.textfile import display_name, read_text

MAX_YAML_BYTES = 64 << 20
_MAX_DEPTH = 100
_MAX_ALIASED = 5_000_000
"""What all of a file's aliases may stand for, in characters and values."""

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Text(str):
    """A scalar. An absent value is an empty one."""

    line: int
    """Where the text starts: in a `|` or `>` block, the line under that mark."""
    style: str
    """Empty for a scalar with no quotes, or else one of `'`, `"`, `|` and `>`."""


class Items(list["Node"]):
    line: int


class Fields(dict[str, "Node"]):
    """A mapping. Its keys are `Text` too."""

    line: int


Node: TypeAlias = Text | Items | Fields


def read_yaml(path: StrPath, *, encoding: str | None = None) -> list[Node]:
    """The file's documents, without the empty ones."""
    return parse_yaml(read_text(path, encoding=encoding, limit=MAX_YAML_BYTES), display_name(path))


def parse_yaml(text: str, name: str) -> list[Node]:
    """As `read_yaml`, for the text of the file `name`."""
    if len(text) > MAX_YAML_BYTES:
        raise TagwrenError(f"{name} is over the limit of 64 MB for YAML. Split it into several.")
    try:
        return list(_Builder(yaml.parse(text, _LOADER), name).documents())
    except yaml.MarkedYAMLError as error:
        mark, opened = error.problem_mark, error.context_mark
        line = mark.line + 1 if mark else 1
        since = f", {error.context} from line {opened.line + 1}" if opened else ""
        raise TagwrenError(
            f"{name}, line {line}: this is not valid YAML ({error.problem}{since}). Check the "
            "indentation, and put quotes round text that starts with [ or { or holds a colon."
        ) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise TagwrenError(
            f"{name}, line {line}: YAML does not allow the character U+{error.character:04X}. "
            "Remove it."
        ) from error


class _Builder:
    """Builds from events, since the library's own composer has no limit on depth or aliases."""

    def __init__(self, events: Iterator[Any], name: str) -> None:
        self._events, self._name = events, name
        self._anchors: dict[str, tuple[Node, int, int]] = {}
        self._size = self._aliased = self._deepest = 0

    def documents(self) -> Iterator[Node]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (node := self._node(event, 0)) != "":
                yield node

    def _refusal(self, line: int, problem: str) -> TagwrenError:
        return TagwrenError(f"{self._name}, line {line}: {problem}.")

    def _reach(self, depth: int, line: int) -> None:
        self._deepest = max(self._deepest, depth)
        if depth > _MAX_DEPTH:
            raise self._refusal(line, f"this is nested over {_MAX_DEPTH} deep. Flatten it")

    def _node(self, event: Any, depth: int) -> Node:
        line, size, deepest = event.start_mark.line + 1, self._size, self._deepest
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), line, depth)
        self._deepest = 0
        self._reach(depth, line)
        node: Node
        if isinstance(event, yaml.ScalarEvent):
            node = Text(event.value)
            node.style = event.style or ""
            line += node.style in ("|", ">")
            self._size += len(node)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Items(self._children(depth))
        else:
            node = self._fields(list(self._children(depth)))
        node.line = line
        self._size += 1
        if event.anchor:
            self._anchors[event.anchor] = node, self._size - size, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return node

    def _children(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _alias(self, anchor: str, line: int, depth: int) -> Node:
        if anchor not in self._anchors:
            raise self._refusal(
                line, f"no &{anchor} is complete before *{anchor}. If it is text, put it in quotes"
            )
        node, size, height = self._anchors[anchor]
        self._reach(depth + height, line)
        self._size += size
        self._aliased += size
        if self._aliased > _MAX_ALIASED:
            raise self._refusal(
                line, f"aliases expand to over {_MAX_ALIASED:,} characters. Use fewer of them"
            )
        return node

    def _fields(self, children: list[Node]) -> Fields:
        fields, merged = Fields(), Fields()
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Text):
                raise self._refusal(key.line, "a key must be text. Put quotes round it")
            sources = value if isinstance(value, Items) else [value]
            if key == "<<" and not key.style and all(isinstance(s, Fields) for s in sources):
                for source in reversed(sources):
                    merged.update(source)  # type: ignore[arg-type]
            elif key in fields:
                raise self._refusal(key.line, f"the key {key[:40]!r} is here twice. Join the two")
            else:
                fields[key] = value
        fields.update({key: value for key, value in merged.items() if key not in fields})
        return fields
