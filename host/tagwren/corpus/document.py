"""An open file or folder, seen in whichever way a format needs: its head, lines, JSON or YAML."""

import functools
import itertools
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tagwren.corpus.example import Example
from tagwren.corpus.tables.head import Head
from tagwren.corpus.tables.table import shorten
from tagwren.io import TagwrenError, textfile
from tagwren.io.jsonfile import parse_json

MAX_DOCUMENT_CHARACTERS = 256 << 20

_HEAD_CHARACTERS, HEAD_LINES = 1 << 16, 4000
_JSON_START = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|\[\s*"|$))')
_LIST_OF_RECORDS = re.compile(r'\s*\[\s*[{\[]\s*"')
_SURROGATES = re.compile("[\ud800-\udfff]+")


class Document:
    """`asked` holds the user's columns for words and labels. `lenient` reads on through invalid
    UTF-8, and `published` says that the file is one of the catalog's, checked."""

    def __init__(
        self,
        path: Path,
        name: str,
        *,
        asked: Sequence[str | None],
        labelled: bool,
        intents: bool,
        encoding: str | None,
        lenient: bool,
        published: bool,
        peek: bool = True,
    ) -> None:
        self.path, self.name, self.encoding, self.part = path, name, encoding, ""
        self.word, self.label = [*asked, None, None][:2]
        # Unlike `Path.is_dir`, this takes a name that is too long for a file.
        self.is_folder = str(path) != "-" and os.path.isdir(path)  # noqa: PTH112
        self.sibling: Callable[[Path, str], Document] = functools.partial(
            Document,
            asked=asked,
            labelled=labelled,
            intents=intents,
            encoding=encoding,
            lenient=lenient,
            published=published,
        )
        self.passed_over: list[str] = []  # A folder's files that are in no format of documents.
        self.published, self._text = published, ""
        self._bad_bytes = bad_bytes = _BadBytes()
        self.pieces: Iterator[str] = textfile.iter_text(
            path,
            encoding=encoding,
            limit=textfile.MAX_FILE_BYTES if labelled else None,
            lenient=lenient and not published,
            refuse=bad_bytes.refuse,
        )
        start, lines = _read_head(self.pieces) if peek and not self.is_folder else ("", [])
        self.pieces = itertools.chain([start], self.pieces)
        self.head = Head(lines, [name for name in asked if name], labelled, intents)

    def require_valid_bytes(self) -> None:
        """Until this is called, invalid bytes are kept, so that they spoil only their example."""
        self._bad_bytes.are_kept = False
        if self._bad_bytes.first:
            raise self._bad_bytes.first

    def lines(self) -> Iterator[str]:
        return textfile.split_lines(self.pieces, self.name)

    def text(self) -> str:
        """All of the text, which `pieces` then gives again."""
        if not self._text:
            pieces, size = [], 0
            for piece in self.pieces:
                pieces.append(piece)
                if (size := size + len(piece)) > MAX_DOCUMENT_CHARACTERS:
                    raise TagwrenError(
                        f"{self.name} is over the limit of 256 MB for one document. Split it."
                    )
            self._text = "".join(pieces)
            if self.published:
                self._text = _SURROGATES.sub(lambda run: _meant(run[0]) or run[0], self._text)
            self.pieces = iter([self._text])
        return self._text

    @functools.cached_property
    def json(self) -> Any:
        return parse_json(self.text(), self.name)

    @functools.cached_property
    def outline(self) -> Any:
        """The value of a file that is one JSON document, or else None. JSON Lines is told from the
        head alone, so that it still streams."""
        lines = [line for line in self.head.lines if line.strip()]
        if not lines or not _JSON_START.match("\n".join(lines[:3])):
            return None
        if _LIST_OF_RECORDS.match(lines[0]) and (len(lines) == 1 or _loaded(lines[0]) is None):
            return self.json
        if len(lines) == 1 and lines[0].strip() not in "{[":
            is_cut = len(lines[0]) >= textfile.MAX_LINE_CHARACTERS
            return self.json if is_cut else _loaded(lines[0])
        if lines[0].rstrip().endswith(("{", "[")) and not isinstance(_loaded(lines[-1]), dict):
            return self.json
        if any(isinstance(_loaded(line), dict | list) for line in lines[:2] if line[0] in "{["):
            return None
        return _loaded(self.text())

    def yaml(self) -> list[Any]:
        from tagwren.io.yamlfile import parse_yaml

        text = self.text()
        self.require_valid_bytes()
        return parse_yaml(text, self.name)

    def example(self, where: str, make: Callable[..., Example], *arguments: object) -> Example:
        """What `make` gives, or a broken example if it raises ValueError."""
        try:
            example = make(*arguments)
        except ValueError as error:
            example = Example(fault=str(error))
        if bad := _SURROGATES.search(example.text):
            example = Example(part=example.part, fault=self._describe(bad))
        example.place, example.part = f"{self.name}, {where}", example.part or self.part
        return example

    @contextmanager
    def checking(self, where: str = "") -> Iterator[None]:
        """Refuses the file for a ValueError that no one example is to blame for."""
        try:
            yield
        except ValueError as error:
            raise TagwrenError(
                f"{self.name}{', ' * bool(where)}{where}: {error}. Fix it."
            ) from error

    def _describe(self, bad: re.Match[str]) -> str:
        before = shorten(bad.string[max(bad.start() - 30, 0) : bad.start()])
        offset = self._text.find(bad[0])
        line = " on line {}".format(self._text.count("\n", 0, offset) + 1) if offset >= 0 else ""
        if meant := _meant(bad[0]):
            return (
                f"after {before}{line}, the emoji or sign {meant[0]} (U+{ord(meant[0]):X}) is "
                "stored as two UTF-16 halves, which is not UTF-8"
            )
        return (
            f"what follows {before}{line} is not {(self.encoding or 'utf-8').upper()} (for "
            "another encoding, give one like --encoding cp1252)"
        )


class _BadBytes:
    are_kept = True
    first: TagwrenError | None = None

    def refuse(self, error: TagwrenError) -> None:
        if not self.are_kept:
            raise error
        self.first = self.first or error


def _meant(escaped: str) -> str:
    """The characters that some programs write as two UTF-16 halves, each encoded as UTF-8."""
    with suppress(UnicodeError):
        halves = escaped.encode("utf-8", "surrogateescape").decode("utf-8", "surrogatepass")
        return halves.encode("utf-16", "surrogatepass").decode("utf-16")
    return ""


def _loaded(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    return None


def _read_head(pieces: Iterator[str]) -> tuple[str, list[str]]:
    """The text read so far, and its first lines. A live pipe is judged on what has come."""
    start, end = "", -1
    for piece in pieces:
        start += piece
        if len(start) >= _HEAD_CHARACTERS or not piece:
            end = start.rfind("\n")
            if len(start) >= textfile.MAX_LINE_CHARACTERS or start.count("\n") > HEAD_LINES:
                break
            if end > 0 and Head(start[:end].split("\n")).content:
                break
    else:
        end = len(start)
    return start, (start[:end] if end > 0 else start).split("\n")[:HEAD_LINES]
