"""The SQLite file of a labelling project: its tables, making it and opening it."""

import hashlib
import json
import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tagwren.io import StrPath, TagwrenError, check_writable
from tagwren.io.files import replacing
from tagwren.io.records import RecordError, check_version
from tagwren.text.offsets import spells
from tagwren.text.passage import Passage

FORMAT_VERSION = 2
_APPLICATION_ID = b"TWal"
_APPLICATION_ID_OFFSET = 68
_BUSY_SECONDS = 60
_BREAKS = re.compile(r"[\0\t-\r\x1c-\x1e\x85\u2028\u2029]")  # These would break a batch.

_CHECKS = (
    "PRAGMA quick_check",
    "PRAGMA integrity_check(answers)",
    "SELECT iif(count(*) = max(id), 'ok', 'sentences are missing') FROM sentences",
)

_TABLES = f"""
PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE sentences (
    id INTEGER PRIMARY KEY,
    tokens TEXT NOT NULL,
    letters INTEGER NOT NULL,      -- a hash of the text without its spaces
    draw INTEGER NOT NULL UNIQUE,  -- a seeded hash of the tokens: the random order
    held_out INTEGER NOT NULL,
    text TEXT                      -- as it was written, if known; version 1 lacks this column
);
CREATE TABLE answers (             -- only ever added to; a sentence's last row stands
    id INTEGER PRIMARY KEY,
    sentence INTEGER NOT NULL REFERENCES sentences,
    state TEXT NOT NULL CHECK (state IN ('labelled', 'skipped', 'withdrawn')),
    tokens TEXT NOT NULL,
    tags TEXT NOT NULL,
    by_person TEXT NOT NULL,       -- for each token; if false, its tag is the model's
    seconds REAL,
    predicted_seconds REAL,
    read REAL NOT NULL,
    decisions REAL NOT NULL,
    intent INTEGER                 -- a project without intents may lack this column
);
CREATE INDEX answers_by_sentence ON answers (sentence);
CREATE TABLE offers (              -- what was asked, with the model's suggestions
    sentence INTEGER PRIMARY KEY REFERENCES sentences,
    tags TEXT NOT NULL,
    confidence TEXT NOT NULL,
    asked TEXT NOT NULL,
    predicted_seconds REAL,
    intent INTEGER                 -- as in answers
);
"""

# Made by the first import, in a project of any version.
IMPORTS_TABLE = """
CREATE TABLE IF NOT EXISTS imports (
    file INTEGER NOT NULL,         -- a hash of its path
    sentence INTEGER NOT NULL REFERENCES sentences,
    revision INTEGER NOT NULL,     -- which of the sentence's answers the file last held, from 1
    PRIMARY KEY (file, sentence)
) WITHOUT ROWID
"""


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


def letters_of(tokens: Iterable[str]) -> str:
    """The text without its spaces, which splitting and merging tokens leave unchanged."""
    return "".join("".join(tokens).split())


def letters_hash(tokens: Iterable[str]) -> int:
    return _hash(letters_of(tokens))


def path_hash(path: StrPath) -> int:
    return _hash(ascii(os.path.realpath(path)))


def draw(packed_tokens: str, seed: int, held_out_share: float) -> tuple[int, bool]:
    """A sentence's place in the random order, and whether it is held out."""
    place = _hash(f"{seed}{packed_tokens}")
    return place, place % 10_000 < held_out_share * 10_000


def pack(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def is_project(path: StrPath) -> bool:
    """Whether `path` is a labelling project, going by its content."""
    try:
        if not Path(path).is_file():
            return False
        with Path(path).open("rb") as file:
            header = file.read(_APPLICATION_ID_OFFSET + len(_APPLICATION_ID))
    except OSError:
        return False
    return header.startswith(b"SQLite format 3") and header.endswith(_APPLICATION_ID)


def write_new(
    path: StrPath, pool: Iterable[Passage], settings: Mapping[str, Any]
) -> tuple[int, int]:
    """Makes the file atomically. Returns how many sentences were kept and how many were repeats."""
    seed, held_out_share = settings["seed"], settings["held_out_share"]
    fingerprint, seen = hashlib.blake2b(digest_size=4), 0

    def rows() -> Iterator[tuple[str, int, int, bool, str | None]]:
        nonlocal seen
        for sentence in pool:
            cleaned = (_BREAKS.sub(" ", token).strip() for token in sentence.tokens)
            if tokens := list(filter(None, cleaned)):
                packed = pack(tokens)
                fingerprint.update(packed.encode())
                seen += 1
                text = sentence.written
                text = text if text and spells(text, tokens) else None
                drawn = draw(packed, seed, held_out_share)
                yield packed, letters_hash(tokens), *drawn, text

    with replacing(path) as scratch, _explained(path), closing(sqlite3.connect(scratch)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + _TABLES)
        db.execute("PRAGMA cache_size = -100000")
        kept = db.executemany("INSERT OR IGNORE INTO sentences VALUES (NULL,?,?,?,?,?)", rows())
        count = kept.rowcount
        if count < 1:
            raise TagwrenError("The text has no sentences. Give a file with something to label.")
        db.execute("CREATE INDEX sentences_by_letters ON sentences (letters)")
        values = {**settings, "pool": fingerprint.hexdigest()}
        db.executemany("INSERT INTO settings VALUES (?,?)", [(k, pack(values[k])) for k in values])
        db.commit()
    return count, seen - count


@contextmanager
def connect(path: StrPath, verify: bool) -> Iterator[sqlite3.Connection]:
    """A connection whose commits are on the disk when they return. `verify` reads every page."""
    if not Path(path).exists():
        raise TagwrenError(f"There is no project {path}. Start one with `tagwren active init`.")
    # A server's threads skip this: closing the file would drop the others' POSIX locks on it.
    if verify and not is_project(path):
        raise TagwrenError(f"{path} is not a labelling project: `tagwren active init` makes those.")
    with (
        _explained(path),
        closing(sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)) as db,
    ):
        check_version(path, db.execute("PRAGMA user_version").fetchone()[0], FORMAT_VERSION)
        for check in _CHECKS if verify else ():
            if (found := db.execute(check).fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(found.splitlines()[-1])
        db.execute("PRAGMA synchronous = EXTRA")
        yield db


def require_writable(path: StrPath) -> None:
    """Refuses before a person has labelled, not after. SQLite keeps a journal beside the file."""
    check_writable(Path(path).parent)
    if Path(path).exists() and not os.access(path, os.W_OK):
        raise TagwrenError(f"{path} is read-only, so no answer could be saved. Work on a copy.")


@contextmanager
def _explained(path: StrPath) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise TagwrenError(f"Cannot use the project {path}: {error}.") from error
    except (sqlite3.DatabaseError, UnicodeDecodeError, RecordError) as error:
        raise TagwrenError(f"The project {path} is damaged ({error}). Restore a copy.") from error
