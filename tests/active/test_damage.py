"""A project with a flipped bit is refused in one message, or else loses no more than that bit."""

import random
import sqlite3
from contextlib import closing

import pytest

from support import cli
from tagwren import TagwrenError
from tagwren.active.exchange.batches import export_answers, select_batch
from tagwren.active.project.project import open_project
from tagwren.active.project.training import training_sentences


@pytest.mark.parametrize("flips", [120, pytest.param(400, marks=pytest.mark.long)])
def test_no_flipped_bit_gives_a_traceback_or_changes_the_text(started, tmp_path, flips):
    select_batch(started, tmp_path / "out.tsv")
    whole, text = started.read_bytes(), [s.tokens for s in training_sentences(started)]
    used = [place for place, byte in enumerate(whole) if byte]
    rng, refused = random.Random(0), 0
    for place in rng.sample(used, flips):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.randrange(8)
        started.write_bytes(damaged)
        try:
            assert [sentence.tokens for sentence in training_sentences(started)] == text
            export_answers(started, tmp_path / f"{place}.tsv")
            with open_project(started) as project:
                for part in project.candidates(1000):
                    list(map(project.offer_for, part))
        except TagwrenError:
            refused += 1
    assert refused > flips / 4


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE answers SET tags = '[0,' WHERE id = 1",
        "UPDATE answers SET tags = replace(tags, '0', '8')",
        "UPDATE answers SET by_person = '[1]'",
        "UPDATE answers SET read = 1e300",
        "UPDATE answers SET seconds = -1",
        "UPDATE sentences SET tokens = replace(tokens, 'e', 'a')",
        "UPDATE sentences SET held_out = 1",
        "UPDATE sentences SET id = 1 << 50 WHERE id = (SELECT max(id) FROM sentences)",
        "UPDATE settings SET value = '\"1\"' WHERE name = 'seed'",
        "UPDATE settings SET name = 'lbbels' WHERE name = 'labels'",
    ],
)
def test_damage_is_named(started, change):
    with closing(sqlite3.connect(started)) as db, db:
        db.execute(change)
    assert "is damaged" in cli("active", "status", started, status=1).stderr
