import threading
import time
from urllib.parse import urlsplit

import pytest

from support import cli
from support.labelling import GOLD, answers, request, server_process, start
from tagwren.active.project.rounds import Selector
from tagwren.active.selection.scheme import Scheme

SCHEME = Scheme(("PER", "LOC"), spans=True)


def next_item(url, tab="one"):
    return request(url, "/api/next", {"tab": tab})[1]["item"]


def answer_for(item, **changes):
    tags = SCHEME.numbers(GOLD[tuple(item["tokens"])])
    whole = {"tags": tags, "suggested": item["tags"], "by_person": [True] * len(tags)}
    return item | whole | {"state": "labelled", "seconds": 3.0} | changes


def test_a_confirmed_answer_survives_kill_9(project):
    with server_process(project) as url:
        answer = answer_for(next_item(url))
        assert request(url, "/api/answer", answer) == (200, {"revision": 1})
    assert [list(one.tags) for one in answers(project)] == [answer["tags"]]


def test_two_tabs_get_different_sentences_and_cannot_overwrite_each_other(project, serve):
    url = serve(project)
    item = next_item(url)
    assert item == next_item(url) != next_item(url, "two")
    answer = answer_for(item)
    assert request(url, "/api/answer", answer)[0] == 200
    assert request(url, "/api/answer", answer) == (200, {"revision": 1})
    assert request(url, "/api/answer", answer_for(item, state="skipped"))[0] == 409
    assert [one.state for one in answers(project)] == ["labelled"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"},
        {"Host": "localhost.elsewhere.example"},
        {"Content-Type": "text/plain"},
    ],
)
def test_another_site_can_neither_read_nor_write(project, serve, headers):
    url = serve(project)
    assert request(url, "/api/answer", answer_for(next_item(url)), headers)[0] == 403
    assert request(url, "/api/history", {"search": ""}, headers)[0] == 403
    assert answers(project) == []


def test_only_the_pages_own_files_are_served(project, serve):
    url = serve(project)
    assert request(url, "/")[0] == 200
    assert {request(url, path)[0] for path in ("/../server.py", "/api/history")} == {404}


def test_a_bad_answer_is_refused_and_changes_nothing(project, serve):
    url = serve(project)
    item = next_item(url)
    length = len(item["tokens"])
    for changes in (
        {"tags": [9] * length},
        {"tags": [2] * length},
        {"tags": [0]},
        {"tags": ["O"] * length},
        {"tokens": ["x"] * length},
        {"tokens": ["\ud800"] * length},
        {"by_person": [False] * length},
        {"seconds": -1},
        {"seconds": float("nan")},
        {"sentence": 10**30},
        {"letters": "1"},
        {"state": "done"},
    ):
        assert request(url, "/api/answer", answer_for(item, **changes))[0] == 400, changes
    assert {request(url, "/api/answer", body)[0] for body in (b"[]", b"{", b"\xff")} == {400}
    assert answers(project) == []


def test_nobody_waits_for_a_round_and_its_suggestions_then_arrive(tmp_path, serve, monkeypatch):
    url = serve(start(tmp_path, "--held-out", 0))
    released, choose = threading.Event(), Selector.choose

    def held_back(*arguments, **options):
        released.wait()
        return choose(*arguments, **options)

    monkeypatch.setattr(Selector, "choose", held_back)
    for _ in range(45):  # More than the queue holds.
        item = next_item(url)
        assert max(item["tags"]) == -1
        assert request(url, "/api/answer", answer_for(item))[0] == 200
    released.set()
    for attempt in range(200):
        if max(next_item(url, f"tab {attempt}")["tags"]) >= 0:
            return
        time.sleep(0.3)
    pytest.fail("No suggestion ever came")


def test_a_port_in_use_is_said_plainly(project, serve):
    port = urlsplit(serve(project)).port
    assert "--port" in cli("active", "annotate", project, "--port", port, status=1).stderr
