"""The one place that opens a user's text file, however it was saved.

Gzip, byte-order marks, UTF-16 and UTF-32 are found from the content, every kind of line end
becomes `\\n`, and the path `-` is standard input.
"""

import codecs
import io
import itertools
import json
import logging
import os
import re
import select
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from tagwren.errors import TagwrenError
from tagwren.files import StrPath
from tagwren.units import format_size

MAX_FILE_BYTES = 1 << 30
MAX_LINE_CHARACTERS = 4 << 20

_PIECE_BYTES = 1 << 16
_PAUSE_SECONDS = 0.3
_GZIP = b"\x1f\x8b"
_GZIP_WINDOW = 16 + zlib.MAX_WBITS
_BYTE_ORDER_MARKS = {  # UTF-32's little-endian mark begins with UTF-16's.
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {
    rb"PK\x03\x04": "a zip file or a workbook. Unpack it, or save the sheet as CSV",
    rb"\xd0\xcf\x11\xe0": "an Office document. Save it as CSV or plain text",
    rb"%PDF-\d": "a PDF. Save its text as a plain file",
    rb"SQLite format 3": "a database. If it is a labelling project, use `tagwren active export`",
    rb"\x89TWM": "a model, where text is wanted. Check the order of the arguments",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|\x7fELF|RIFF[\0-\xff]{4}W": "not text. Name a text file",
    rb"PAR1\x15": "a Parquet file. Save it as JSON Lines or CSV",
    rb"\{\\rtf\d": "rich text. Save it as plain text",
    rb"version https://git-lfs": "only a pointer to a file in Git LFS. Run `git lfs pull`",
    rb"[\0-\xff]{257}ustar(\0|  \0)": "a tar archive. Unpack it, and name a file in it",
    rb"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it, or pack it with gzip",
    rb"BZh\d1AY": "packed with bzip2. Unpack it, or pack it with gzip",
    rb"\xfd7zXZ": "packed with xz. Unpack it, or pack it with gzip",
}
_UNDECODED = re.compile("[\udc80-\udcff]+")

_log = logging.getLogger(__name__)


def display_name(path: StrPath) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def read_text(path: StrPath, *, encoding: str | None = None, limit: int = MAX_FILE_BYTES) -> str:
    """The whole text of a file that holds at most `limit` bytes when unpacked."""
    return "".join(iter_text(path, encoding=encoding, limit=limit))


def iter_text(
    path: StrPath,
    *,
    encoding: str | None = None,
    limit: int | None = None,
    mend: bool = False,
    advice: str = "Save the file as UTF-8, or name its encoding, as in --encoding cp1252.",
) -> Iterator[str]:
    """The text in pieces of bounded size. An empty piece says that a pipe has fallen quiet.

    Bytes that are not UTF-8 are refused, or with `mend` are read as well as can be, with a warning.
    """
    name = display_name(path)
    pieces = _unpacked(_stored_pieces(path, limit), name)
    start, pieces = _peek(pieces)
    for signature, what in _NOT_TEXT.items():
        if re.match(signature, start):
            raise TagwrenError(f"{name} is {what}.")
    if limit is not None:
        pieces = _limited(pieces, name, limit)
    yield from _decoded(pieces, name, _choose_encoding(start, encoding), mend, advice)


def split_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Splits at `\\n` alone: U+2028 and its kin can be part of a token."""
    rest, count = "", 0
    for piece in pieces:
        lines = (rest + piece).split("\n")
        if len(lines[0]) > MAX_LINE_CHARACTERS:
            raise TagwrenError(
                f"{name}, line {count + 1}: a line may hold {MAX_LINE_CHARACTERS:,} characters at "
                "most. Break it into shorter lines."
            )
        rest = lines.pop()
        count += len(lines)
        yield from lines
    if rest:
        yield rest


def read_json(path: StrPath, *, encoding: str | None = None, limit: int = MAX_FILE_BYTES) -> Any:
    text = read_text(path, encoding=encoding, limit=limit)
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{display_name(path)}, line {error.lineno}"
        raise TagwrenError(f"{place}: this is not valid JSON ({error.msg}).") from error
    except (RecursionError, ValueError) as error:
        raise TagwrenError(f"{display_name(path)} holds JSON too deep or long to read.") from error


def _stored_pieces(path: StrPath, limit: int | None) -> Iterator[bytes]:
    name = display_name(path)
    try:
        piped = os.fspath(path) == "-"
        if piped and sys.stdin is None:
            raise TagwrenError("Standard input is closed. Name a file to read.")
        if not piped and limit is not None and Path(path).stat().st_size > limit:
            raise _too_large(name, limit)
        with nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as opened:
            stream: Any = opened
            while True:
                if _is_quiet(stream):
                    yield b""
                if not (piece := stream.read1(_PIECE_BYTES)):
                    return
                yield piece
    except FileNotFoundError as error:
        raise TagwrenError(f"There is no file {name}. Check its name and folder.") from error
    except OSError as error:
        cause = "it is a folder. Name a file in it" if Path(path).is_dir() else error.strerror
        raise TagwrenError(f"Cannot read {name}: {cause}.") from error


def _is_quiet(stream: io.BufferedReader) -> bool:
    with suppress(OSError, ValueError):  # Windows cannot wait on a pipe, nor anyone on a BytesIO.
        return not select.select([stream], [], [], _PAUSE_SECONDS)[0]
    return False


def _peek(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Enough of the start to tell what the bytes are, and all of the pieces again."""
    start = b""
    for piece in pieces:
        start += piece
        if len(start) >= 8 or start.endswith(b"\n"):
            break
    return start, itertools.chain([start], pieces)


def _unpacked(pieces: Iterator[bytes], name: str) -> Iterator[bytes]:
    start, pieces = _peek(pieces)
    if not start.startswith(_GZIP):
        yield from pieces
        return
    damaged = TagwrenError(f"{name} is a gzip file that is damaged or cut short. Copy it again.")
    unpacker = zlib.decompressobj(_GZIP_WINDOW)
    try:
        for piece in pieces:
            while piece := piece.lstrip(b"\0") if unpacker.eof else piece:
                if unpacker.eof:  # `cat a.gz b.gz` is a gzip file too.
                    unpacker = zlib.decompressobj(_GZIP_WINDOW)
                if text := unpacker.decompress(piece, _PIECE_BYTES):
                    yield text
                piece = unpacker.unused_data if unpacker.eof else unpacker.unconsumed_tail
    except zlib.error as error:
        raise damaged from error
    if not unpacker.eof:
        raise damaged


def _too_large(name: str, limit: int) -> TagwrenError:
    return TagwrenError(f"{name} is over the limit of {format_size(limit)} for such a file.")


def _limited(pieces: Iterator[bytes], name: str, limit: int) -> Iterator[bytes]:
    size = 0
    for piece in pieces:
        size += len(piece)
        if size > limit:
            raise _too_large(name, limit)
        yield piece


def check_encoding(name: str) -> str:
    """The codec's own name, if it is one for text."""
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except (LookupError, ValueError) as error:
        raise TagwrenError(
            f"There is no encoding {name!r}. Give --encoding one like utf-8, cp1252 or latin-1."
        ) from error


def _choose_encoding(start: bytes, asked: str | None) -> str:
    codec = check_encoding(asked) if asked else None
    for mark, marked in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return marked
    if codec and codec != "utf-16":
        return codec
    # Without a mark, UTF-16 shows as zeros in every other byte, of spaces and line ends at least.
    even, odd = start[:4096:2].count(0), start[1:4096:2].count(0)
    if codec or max(even, odd) > max(8 * min(even, odd), 2, len(start[:4096]) // 32):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _decoded(
    pieces: Iterator[bytes], name: str, encoding: str, mend: bool, advice: str
) -> Iterator[str]:
    errors = "surrogateescape" if encoding == "utf-8" else "strict"
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    line, warned, after_return = 1, False, False
    for piece in itertools.chain(pieces, [None]):
        try:
            text = decoder.decode(piece or b"", final=piece is None)
        except UnicodeError as error:
            raise TagwrenError(
                f"{name} is not {encoding} text, or is cut short. {advice}"
            ) from error
        if text:
            ended, after_return = after_return, text.endswith("\r")
            text = text.removeprefix("\n") if ended else text
        # Files joined with `cat` keep a byte-order mark at the start of each.
        text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
        text = text.removeprefix("\ufeff")
        if not mend and "\0" in text:
            number = line + text.count("\n", 0, text.index("\0"))
            raise TagwrenError(f"{name}, line {number}: a zero byte is not text. {advice}")
        if not text.isascii() and (undecoded := _UNDECODED.search(text)):
            number = line + text.count("\n", 0, undecoded.start())
            problem = f"{name}, line {number}: this is not UTF-8"
            if not mend:
                raise TagwrenError(f"{problem}. {advice}")
            if not warned:
                _log.warning(f"{problem}, so such bytes are read as Latin-1 or as \ufffd. {advice}")
            text, warned = _UNDECODED.sub(_mended, text), True
        line += text.count("\n")
        if text or piece == b"":
            yield text


def _mended(run: re.Match[str]) -> str:
    """One or two stray bytes are likely Western accents; a longer run is no text that we know."""
    stray = run[0].encode("utf-8", "surrogateescape")
    if len(stray) <= 2 and max(stray) < 0xFE:
        return stray.decode("cp1252", "replace")
    return "\ufffd" * len(stray)
