"""A labelling project: a pool of sentences, the labels, and the log of answers."""

import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import Field, Json, ValidationError

from tagwren.active.project import store, tokenising
from tagwren.active.project.records import Answer, Offer, PoolSentence, Settings, State
from tagwren.active.project.store import pack
from tagwren.active.selection.scheme import UNLABELLED, Scheme, changed_names
from tagwren.active.selection.strategies import check_cost, parse_strategy
from tagwren.io import EMPTY_FILE, Output, StrPath, TagwrenError, check_writable, locked
from tagwren.io.records import RecordError, adapter, parse_record
from tagwren.learn.learners import LEARNERS
from tagwren.text.offsets import spells
from tagwren.text.passage import Passage
from tagwren.text.tokeniser import COMMAND_RULES, Rules

T = TypeVar("T")

_log = logging.getLogger(__name__)

_SAMPLE_SENTENCES = 2000
_ANSWERS = """
    a.state, a.tokens, a.tags, a.by_person, a.seconds, a.predicted_seconds, a.read, a.decisions"""
_LATEST = "SELECT max(id) FROM answers GROUP BY sentence"
_ANSWERED = f"SELECT sentence FROM answers WHERE id IN ({_LATEST}) AND state != 'withdrawn'"
_WAITING = "SELECT sentence FROM offers WHERE sentence NOT IN (SELECT sentence FROM answers)"

_Tags = Json[tuple[Annotated[int, Field(ge=UNLABELLED)], ...]]
_Flags = Json[tuple[bool, ...]]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_Seconds = _Amount | None
_AnswerRow = tuple[
    State, Json[tuple[str, ...]], _Tags, _Flags, _Seconds, _Seconds, _Amount, _Amount, int | None
]
_OfferRow = tuple[_Tags, Json[tuple[float, ...]], _Flags, _Seconds, int | None]


@dataclass(frozen=True)
class _Pool:
    """The rows of the settings table that `Settings` does not hold."""

    pool: str
    labels: tuple[str, ...]
    spans: bool
    former_labels: tuple[tuple[str, ...], ...] = ()
    intents: tuple[str, ...] = ()
    former_intents: tuple[tuple[str, ...], ...] = ()


def create_project(
    path: StrPath, pool: Iterable[Sequence[str] | Passage], scheme: Scheme, settings: Settings
) -> int:
    """Starts a project on `pool`'s sentences, each distinct one once. Returns how many."""
    scheme.check()
    check_cost(parse_strategy(settings.strategy), settings.cost)
    values = asdict(settings) | scheme.as_json()
    check_writable(Path(path).parent)
    with locked(path, wait=False):
        Output.of(path).check(EMPTY_FILE)
        passages: Iterable[Passage]
        passages = (one if isinstance(one, Passage) else Passage(list(one)) for one in pool)
        passages = map(tokenising.as_command, passages) if scheme.intents else passages
        size, repeats = store.write_new(path, passages, values)
    if repeats:
        _log.info("Left out %s repeats of sentences already in the pool.", f"{repeats:,}")
    with open_project(path, verify=False) as project:
        tokenising.report_misfits(project.sample(), project.rules())
    return size


@contextmanager
def open_project(path: StrPath, *, verify: bool = True) -> Iterator["Project"]:
    """The project at `path`, for use in this thread."""
    with store.connect(path, verify) as db:
        yield Project(Path(path), db)


class Project:
    def __init__(self, path: Path, db: sqlite3.Connection) -> None:
        self.path = path
        self._db = db
        self.settings = self._settings(Settings)
        pool = self._settings(_Pool)
        self.pool_name, self.has_intents = pool.pool, bool(pool.intents)
        self._intent = "intent" if self.has_intents else "NULL"
        self.version: int = db.execute("PRAGMA user_version").fetchone()[0]
        text = "s.text" if self.version > 1 else "NULL"
        self._select = f"SELECT s.id, s.tokens, s.draw, s.held_out, {text}"

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Locks out other writers, and keeps all of the block's changes or none."""
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _settings(self, kind: type[T]) -> T:
        pairs = (f'"{name}":{value}' for name, value in self._db.execute("SELECT * FROM settings"))
        return parse_record(kind, "{" + ",".join(pairs) + "}", "its settings cannot be read")

    def _sentence(self, row: Sequence[Any]) -> PoolSentence:
        """The stored `draw` is a hash of the tokens, so it also serves as their checksum."""
        number, tokens, *drawn, text = row[:5]
        expected = store.draw(tokens, self.settings.seed, self.settings.held_out_share)
        _require(tuple(drawn) == expected and isinstance(text, str | None), f"sentence {number}")
        words = tuple(json.loads(tokens))
        _require(text is None or spells(text, words), f"sentence {number}")
        return PoolSentence(number, words, expected[1], text)

    def sample(self) -> list[PoolSentence]:
        """Enough random sentences to show how the pool is split into tokens."""
        return self._sentences("TRUE ORDER BY draw LIMIT ?", _SAMPLE_SENTENCES)

    def contractions(self) -> str:
        """The tokeniser's rules, for the models trained from this project."""
        return self.settings.contractions or tokenising.best_contractions(self.sample())

    def rules(self, contractions: str | None = None) -> Rules:
        """All the rules by which raw text is split for a model of this project's learner."""
        if contractions == COMMAND_RULES.contractions or (self.has_intents and not contractions):
            return COMMAND_RULES
        version = LEARNERS[self.settings.learner].format_version
        return Rules(contractions or self.contractions(), version)

    def scheme(self) -> Scheme:
        return self.schemes()[0]

    def schemes(self) -> list[Scheme]:
        """Today's scheme, then the same tags and intents under each of their earlier names."""
        pool = self._settings(_Pool)
        former = zip_longest(pool.former_labels, pool.former_intents, fillvalue=())
        return [
            Scheme(names + pool.labels[len(names) :], pool.spans, old + pool.intents[len(old) :])
            for names, old in ((pool.labels, pool.intents), *former)
        ]

    def change_labels(
        self,
        *,
        add: Sequence[str] = (),
        rename: Sequence[tuple[str, str]] = (),
        add_intent: Sequence[str] = (),
        rename_intent: Sequence[tuple[str, str]] = (),
    ) -> None:
        """Renames labels and intents, old to new, in every answer at once; then adds others."""
        if (add_intent or rename_intent) and not self.has_intents:
            raise TagwrenError(
                f"{self.path} has no intents. Start a project with `tagwren active init --intents`."
            )
        with self.transaction():
            former = self.schemes()
            names = changed_names(former[0].names, add, rename, "label")
            intents = changed_names(former[0].intents, add_intent, rename_intent, "intent")
            Scheme(names, former[0].spans, intents).check()
            values = {"labels": names, "former_labels": [one.names for one in former]}
            if intents:
                values |= {"intents": intents, "former_intents": [one.intents for one in former]}
            rows = [(name, pack(value)) for name, value in values.items()]
            self._db.executemany("INSERT OR REPLACE INTO settings VALUES (?,?)", rows)

    def size(self) -> int:
        return self._db.execute("SELECT max(id) FROM sentences").fetchone()[0]

    def _sentences(self, condition: str, *values: object) -> list[PoolSentence]:
        query = f"{self._select} FROM sentences s WHERE {condition}"
        # Rows are fetched before they are parsed, since an open cursor holds up every writer.
        return [self._sentence(row) for row in self._db.execute(query, values).fetchall()]

    def sentence(self, number: int) -> PoolSentence | None:
        found = self._sentences("id = ?", number) if 0 < number <= self.size() else []
        return found[0] if found else None

    def find(self, tokens: Sequence[str]) -> PoolSentence | None:
        """The pool's sentence with this text, however it is split into tokens."""
        found = self._sentences("letters = ?", store.letters_hash(tokens))
        return min(found, key=lambda sentence: sentence.tokens != tuple(tokens), default=None)

    def candidates(self, at_once: int) -> Iterator[list[PoolSentence]]:
        """Every sentence that is not held out, a part at a time so that no lock is held long."""
        for start in range(0, self.size(), at_once):
            if part := self._sentences(
                "id > ? AND id <= ? AND NOT held_out", start, start + at_once
            ):
                yield part

    def at_random(self, count: int, *, held_out: bool, besides: set[int]) -> list[PoolSentence]:
        """The next sentences in the project's seeded order, leaving out the ids in `besides`."""
        return self._sentences(
            "held_out = ? AND id NOT IN (SELECT value FROM json_each(?)) ORDER BY draw LIMIT ?",
            held_out,
            pack(list(besides)),
            count,
        )

    def taken(self) -> set[int]:
        """The sentences that are labelled, skipped, or out in a batch."""
        return {number for (number,) in self._db.execute(f"{_ANSWERED} UNION {_WAITING}")}

    def held_out_among(self, numbers: Iterable[int]) -> int:
        query = "SELECT count(*) FROM sentences WHERE held_out AND id IN "
        values = (pack(list(numbers)),)
        return self._db.execute(query + "(SELECT value FROM json_each(?))", values).fetchone()[0]

    def log(self) -> list[Answer]:
        """Every answer ever given, oldest first."""
        return self._answers("TRUE")

    def log_after(self, entries: int) -> list[Answer]:
        """The log without its first `entries`."""
        return self._answers("a.id > ?", entries)

    def log_of(self, sentence: int) -> list[Answer]:
        """One sentence's answers. Their count is its revision."""
        return self._answers("s.id = ?", sentence)

    def _answers(self, condition: str, *values: object) -> list[Answer]:
        query = (
            f"{self._select}, {_ANSWERS}, {self._intent} FROM answers a "
            f"JOIN sentences s ON s.id = a.sentence WHERE {condition} ORDER BY a.id"
        )
        rows = self._db.execute(query, values).fetchall()
        answers = [Answer(self._sentence(row), *_parse(_AnswerRow, row[5:])) for row in rows]
        scheme = self.scheme()
        _require(all(answer.is_consistent(scheme) for answer in answers), "an answer")
        return answers

    def log_length(self) -> int:
        return self._db.execute("SELECT count(*) FROM answers").fetchone()[0]

    def record(self, answer: Answer) -> None:
        lists = map(pack, (answer.tokens, answer.tags, [int(own) for own in answer.by_person]))
        times = answer.seconds, answer.predicted_seconds, answer.read, answer.decisions
        row = answer.sentence.id, answer.state, *lists, *times
        self._insert("answers", (None, *row), answer.intent)

    def _insert(self, table: str, row: Sequence[object], intent: int | None) -> None:
        """The last column, `intent`, is one that an earlier project lacks."""
        width = len(self._db.execute(f"PRAGMA table_info({table})").fetchall())
        query = f"INSERT OR REPLACE INTO {table} VALUES ({','.join('?' * width)})"
        self._db.execute(query, (*row, intent)[:width])

    def record_batch(self, offers: Iterable[Offer], reclaiming: bool) -> None:
        """Records a batch written to a file, so that its sentences are not chosen again."""
        if reclaiming:
            self._db.execute(f"DELETE FROM offers WHERE sentence IN ({_WAITING})")
        for offer in offers:
            lists = map(pack, (offer.tags, offer.confidence, [int(one) for one in offer.asked]))
            row = offer.sentence.id, *lists, offer.predicted_seconds
            self._insert("offers", row, offer.intent)

    def imported_from(self, file: StrPath) -> dict[int, int]:
        """For each sentence, the revision that this file held when it was last imported."""
        if not self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'imports'").fetchone():
            return {}
        query = "SELECT sentence, revision FROM imports WHERE file = ?"
        rows = self._db.execute(query, (store.path_hash(file),)).fetchall()
        return dict(_parse(list[tuple[int, int]], rows))

    def record_import(self, file: StrPath, revisions: Mapping[int, int]) -> None:
        """Replaces what `imported_from` gives."""
        if revisions != self.imported_from(file):
            key = store.path_hash(file)
            self._db.execute(store.IMPORTS_TABLE)
            self._db.execute("DELETE FROM imports WHERE file = ?", (key,))
            rows = ((key, *pair) for pair in revisions.items())
            self._db.executemany("INSERT INTO imports VALUES (?,?,?)", rows)

    def offer_for(self, sentence: PoolSentence) -> Offer | None:
        columns = f"tags, confidence, asked, predicted_seconds, {self._intent}"
        query = f"SELECT {columns} FROM offers WHERE sentence = ?"
        if (row := self._db.execute(query, (sentence.id,)).fetchone()) is None:
            return None
        tags, confidence, asked, seconds, intent = _parse(_OfferRow, row)
        intents, scheme = () if intent is None else (intent,), self.scheme()
        offer = Offer(sentence, tags, confidence, asked, seconds, intents)
        _require(intent in (None, *range(len(scheme.intents))), "a batch")
        lengths = set(map(len, (sentence.tokens, offer.tags, offer.confidence, offer.asked)))
        _require(len(lengths) == 1 and max(offer.tags) < len(scheme.tags), "a batch")
        return offer

    def waiting(self) -> set[int]:
        """The sentences out in batches that have not come back."""
        return {number for (number,) in self._db.execute(_WAITING)}


def latest_answers(log: Iterable[Answer]) -> list[Answer]:
    """Each sentence's last answer, in the order of their first, unless it was withdrawn."""
    last = {answer.sentence.id: answer for answer in log}
    return [answer for answer in last.values() if answer.state != "withdrawn"]


def _require(intact: bool, what: str) -> None:
    if not intact:
        raise RecordError(f"{what} cannot be read")


def _parse(kind: Any, row: Sequence[Any]) -> Any:
    try:
        return adapter(kind).validate_python(row)
    except ValidationError as error:
        raise RecordError("an answer or a batch cannot be read") from error
