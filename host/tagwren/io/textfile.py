"""Opening a user's text file: gzipped or not, in UTF-8, UTF-16 or UTF-32, or `-` for a pipe."""

import codecs
import gzip
import io
import json
import logging
import os
import re
import select
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from tagwren.io.errors import TagwrenError
from tagwren.io.files import StrPath
from tagwren.io.units import format_size

MAX_FILE_BYTES = 1 << 30
MAX_LINE_CHARACTERS = 4 << 20

_PIECE_BYTES = 1 << 16
_PAUSE_SECONDS = 0.3
# Real text packs to a third or a tenth. These stop a small gzip file from costing gigabytes.
_MAX_GZIP_RATIO, _ALWAYS_UNPACKED_BYTES = 100, 32 << 20
_MAX_GZIP_BLANK_LINES = 2_000_000  # A sheet may end with a million empty rows.
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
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
_SURROGATES = re.compile("[\ud800-\udfff]+")

_log = logging.getLogger(__name__)


def display_name(path: StrPath) -> str:
    return "standard input" if os.fspath(path) == "-" else os.fspath(path)


def check_encoding(name: str) -> str:
    """The codec's own name, if it is one for text."""
    try:
        "".encode(name)
        return codecs.lookup(name).name
    except (LookupError, ValueError) as error:
        raise TagwrenError(
            f"There is no encoding {name!r}. Give --encoding one like utf-8, cp1252 or latin-1."
        ) from error


def read_text(path: StrPath, *, encoding: str | None = None, limit: int = MAX_FILE_BYTES) -> str:
    """The whole text of a file that holds at most `limit` bytes when unpacked."""
    return "".join(iter_text(path, encoding=encoding, limit=limit))


def iter_text(
    path: StrPath,
    *,
    encoding: str | None = None,
    limit: int | None = None,
    lenient: bool = False,
    advice: str = "Save the file as UTF-8, or name its encoding, as in --encoding cp1252.",
    refuse: Callable[[TagwrenError], None] | None = None,
) -> Iterator[str]:
    """The text in pieces, with `\\n` for line ends. An empty piece means that a pipe has paused.

    Bytes that are not UTF-8 are refused or, if `lenient`, replaced with a warning. `refuse` is
    given the refusal to raise: if it returns, the bytes stay in the text as lone surrogates.
    """
    name, chunks = display_name(path), _read_bytes(path, limit)
    chunk: bytes | None = next(chunks)
    encoding = _choose_encoding(chunk or b"", encoding, name)
    codec = codecs.getincrementaldecoder(encoding)("surrogateescape")
    decoder, line, warned = io.IncrementalNewlineDecoder(codec, translate=True), 1, False
    last = "\n"
    while True:
        try:
            text = decoder.decode(chunk or b"", final=chunk is None)
        except UnicodeError as error:
            raise TagwrenError(
                f"{name} is not {encoding} text, or is cut short. {advice}"
            ) from error
        # Files joined with `cat` keep a byte-order mark at the start of each.
        text, last = (last + text).replace("\n\ufeff", "\n")[1:], text[-1:] or last
        if not lenient and "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise TagwrenError(f"{name}, line {line}: a zero byte is not text. {advice}")
        if not text.isascii() and (bad := _SURROGATES.search(text)):
            number = line + text.count("\n", 0, bad.start())
            problem = f"{name}, line {number}: this is not {encoding.upper()}"
            if lenient and encoding == "utf-8":
                if not warned:
                    _log.warning(
                        f"{problem}, so such bytes are read as Latin-1 or as \ufffd. {advice}"
                    )
                text, warned = _SURROGATES.sub(_replacement, text), True
            elif refuse:
                refuse(TagwrenError(f"{problem}. {advice}"))
            else:
                raise TagwrenError(f"{problem}. {advice}")
        line += text.count("\n")
        if text or chunk == b"":
            yield text
        if chunk is None:
            return
        chunk = next(chunks, None)


def split_lines(pieces: Iterable[str], name: str) -> Iterator[str]:
    """Splits at `\\n` alone: U+2028 and other Unicode separators can be part of a token."""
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


def _read_bytes(path: StrPath, limit: int | None) -> Iterator[bytes]:
    name, piped = display_name(path), os.fspath(path) == "-"
    if piped and sys.stdin is None:
        raise TagwrenError("Standard input is closed. Name a file to read.")
    try:
        stored = 0 if piped else Path(path).stat().st_size
        if limit and stored:
            limit = min(limit, max(_ALWAYS_UNPACKED_BYTES, _MAX_GZIP_RATIO * stored))
        with nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as opened:
            file: Any = opened if hasattr(opened, "peek") else io.BufferedReader(opened)
            packed = file.peek(2)[:2] in (b"\x1f\x8b", b"\x1f")
            stream = gzip.GzipFile(fileobj=file) if packed else file
            # A pipe's first read may be too short to detect the encoding.
            chunk, size, blank = stream.read1(_PIECE_BYTES), 0, 0
            chunk += stream.readline(8) if len(chunk) < 8 and not chunk.endswith(b"\n") else b""
            while True:
                size += len(chunk)
                blank = blank + lines if packed and (lines := _empty_lines(chunk)) else 0
                if limit and max(size, stored) > limit:
                    raise TagwrenError(
                        f"{name} is over the limit of {format_size(limit)} for such a file."
                    )
                if blank > _MAX_GZIP_BLANK_LINES:
                    raise TagwrenError(f"{name} unpacks to millions of empty lines. Remove them.")
                yield chunk
                if _has_paused(file):
                    yield b""
                if not (chunk := stream.read1(_PIECE_BYTES)):
                    return
    except FileNotFoundError as error:
        raise TagwrenError(f"There is no file {name}. Check its name and folder.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise TagwrenError(
            f"{name} is a damaged gzip file, or cut short. Copy it again."
        ) from error
    except OSError as error:
        cause = "it is a folder. Name a file in it" if Path(path).is_dir() else error.strerror
        raise TagwrenError(f"Cannot read {name}: {cause}.") from error


def _empty_lines(chunk: bytes) -> int:
    """The number of lines, if they are mostly empty. A long run of spaces counts as several."""
    lines, text = chunk.count(b"\n"), chunk.translate(None, b'\0\t\n\r ,;|"')
    return max(lines, len(chunk) // 64) if 2 * len(text) <= lines else 0


def _has_paused(file: io.BufferedReader) -> bool:
    with suppress(OSError, ValueError):  # select() fails on a Windows pipe or a BytesIO.
        return not select.select([file], [], [], _PAUSE_SECONDS)[0]
    return False


def _choose_encoding(start: bytes, asked: str | None, name: str) -> str:
    for signature, what in _NOT_TEXT.items():
        if re.match(signature, start):
            raise TagwrenError(f"{name} is {what}.")
    codec = asked and check_encoding(asked)
    if start.startswith(_BYTE_ORDER_MARKS):
        return json.detect_encoding(start).removesuffix("-sig")
    # Without a mark, UTF-16 shows as zeros in every other byte, of spaces and line ends at least.
    even, odd = start[:4096:2].count(0), start[1:4096:2].count(0)
    zeros = max(even, odd) > max(8 * min(even, odd), 2, len(start[:4096]) // 32)
    if codec == "utf-16" or (zeros and not codec):
        return "utf-16-be" if even > odd else "utf-16-le"
    return codec or "utf-8"


def _replacement(run: re.Match[str]) -> str:
    """One or two stray bytes are likely Western accents. A longer run is not."""
    stray = run[0].encode("utf-8", "surrogateescape")
    is_accent = len(stray) <= 2 and max(stray) < 0xFE
    return stray.decode("cp1252", "replace") if is_accent else "\ufffd" * len(stray)
