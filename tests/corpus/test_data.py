import dataclasses
import functools
import gzip
import hashlib
import http.server
import json
import socket
import threading

import pytest

from support import cli, cli_json, data_path
from tagwren.corpus.public import catalog, download
from tagwren.corpus.reading import read_corpus
from tagwren.io import TagwrenError
from tagwren.text.spans import to_spans

CONTENT = b"Owls\tNNS\nhunt\tVBP\n\n" * 9000


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A mirror on loopback with one tiny corpus, an empty cache and no TAGWREN_DATA."""
    root = tmp_path / "mirror"
    (root / "owls").mkdir(parents=True)
    (root / "owls/tiny.tsv").write_bytes(CONTENT)
    parts = {"train": "owls/tiny.tsv"}
    tiny = dataclasses.replace(catalog.DATASETS["ewt"], folder="tiny-set", parts=parts)
    monkeypatch.setitem(catalog.CHECKSUMS, "tiny:train", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setitem(catalog.DATASETS, "tiny", tiny)
    with http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=root)
    ) as web:
        web.requests, web.root = [], root
        monkeypatch.setenv("TAGWREN_MIRROR", f"http://127.0.0.1:{web.server_port}")
        monkeypatch.setenv("TAGWREN_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("TAGWREN_DATA", raising=False)
        threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
        yield web
        web.shutdown()


@pytest.fixture
def snips():
    """Asked for before `server`, which hides TAGWREN_DATA."""
    return data_path("snips-slots")


def cached_files(tmp_path):
    return [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_corpus_is_downloaded_once(server, tmp_path):
    def listed():
        return {c["name"]: c["present"] for c in cli_json("data", "list")["corpora"]}

    assert not listed()["tiny"]
    result = cli("data", "get", "tiny")
    [path] = cached_files(tmp_path)
    assert (result.stdout, path.read_bytes()) == (f"{path}\n", CONTENT)
    assert "tiny.tsv: 100%" in result.stderr
    assert listed()["tiny"]
    assert len(read_corpus("tiny:train").sentences) == 9000
    assert server.requests == ["/owls/tiny.tsv"]


def test_a_damaged_cache_is_downloaded_again(server):
    catalog.get("tiny")["train"].write_bytes(b"damaged")
    assert catalog.get("tiny")["train"].read_bytes() == CONTENT


def test_the_data_folder_comes_first_and_is_checked(server, tmp_path, monkeypatch):
    path = tmp_path / "data/tiny-set/tiny.tsv.gz"
    path.parent.mkdir(parents=True)
    path.write_bytes(gzip.compress(CONTENT))
    monkeypatch.setenv("TAGWREN_DATA", str(tmp_path / "data"))
    assert cli_json("data", "get", "tiny-set")["paths"] == {"train": str(path)}
    path.write_bytes(gzip.compress(CONTENT)[:-20])
    assert "checksum" in cli("data", "get", "tiny", status=1).stderr
    assert server.requests == []


def test_a_wrong_or_missing_download_leaves_nothing(server, tmp_path):
    (server.root / "owls/tiny.tsv").write_bytes(CONTENT[:-1])
    assert "checksum" in cli("data", "get", "tiny", status=1).stderr
    (server.root / "owls/tiny.tsv").unlink()
    assert "404" in cli("data", "get", "tiny", status=1).stderr
    assert cached_files(tmp_path) == []


def test_no_network_is_one_clear_error(server, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TAGWREN_MIRROR", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        with pytest.raises(catalog.UnavailableError, match=r"cannot be reached.*TAGWREN_DATA"):
            catalog.get("tiny")
    assert server.requests == []


def test_wrong_names_get_the_right_ones():
    assert "ewt, uner" in cli("data", "get", "ewr", status=1).stderr
    for name in ("ewt", "ewt:valid"):
        with pytest.raises(TagwrenError, match="ewt:train, ewt:dev, ewt:test"):
            read_corpus(name)


def test_a_file_wins_over_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sample").write_text("a\tX\n")
    assert len(read_corpus("sample").sentences) == 1
    assert len(read_corpus("sample:slots").sentences) == 120


def test_the_checksums_are_those_of_the_public_files():
    for name, dataset in catalog.DATASETS.items():
        folder = data_path(dataset.folder)
        assert catalog.describe(name).present  # So that nothing is downloaded.
        assert all(folder in (path, path.parent) for path in catalog.get(name).values())


def test_a_folder_is_downloaded_whole_or_not_at_all(server, tmp_path, monkeypatch):
    examples = {"a": "lights on", "b": "fan off"}
    listing = ""
    for name, text in examples.items():
        data = json.dumps({name: [{"data": [{"text": text}]}]}).encode()
        (server.root / f"owls/{name}.json").write_bytes(data)
        listing += f"{hashlib.sha256(data).hexdigest()}  {name}.json\n"
    files = {"parts": {"train": "owls/"}, "files": {"train": ["b.json", "a.json"]}}
    monkeypatch.setitem(
        catalog.DATASETS, "tiny", dataclasses.replace(catalog.DATASETS["tiny"], **files)
    )
    assert "checksum" in cli("data", "get", "tiny", status=1).stderr
    assert cached_files(tmp_path) == []
    checksum = hashlib.sha256(listing.encode()).hexdigest()
    monkeypatch.setitem(catalog.CHECKSUMS, "tiny:train", checksum)
    for _ in range(2):
        corpus = read_corpus("tiny:train", intents=True)
        assert {s.intent: " ".join(s.tokens) for s in corpus.sentences} == examples
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("name", "folder", "sentences", "intents"),
    [
        ("snips:test", "snips-json", 700, 7),
        ("hwu64:test", "hwu64", 1076, 64),
        ("clinc150:dev", "clinc150", 3100, 151),
        pytest.param("snips:train", "snips-json", 13_784, 7, marks=pytest.mark.long),
        pytest.param("hwu64:train", "hwu64", 9960, 64, marks=pytest.mark.long),
    ],
)
def test_a_name_gives_its_published_commands(name, folder, sentences, intents):
    data_path(folder)
    read = read_corpus(name, intents=True).sentences
    assert (len(read), len({sentence.intent for sentence in read})) == (sentences, intents)


def test_snips_own_broken_emoji_is_named_and_costs_one_utterance():
    path = data_path("snips-json") / "train_PlayMusic_full.json.gz"
    with pytest.raises(TagwrenError, match=r"of PlayMusic: .*Perfection.*line 9091.*🍕.*skip-bad"):
        read_corpus(path, intents=True)
    corpus = read_corpus(path, intents=True, skip_bad=True)
    assert (len(corpus.sentences), corpus.dropped) == (1999, 1)


def test_snips_stretches_become_tokens_and_labels():
    stretches = [{"text": "I'd play "}, {"text": "lo-fi, 🍕", "entity": "list"}, {"text": "now."}]
    data = json.dumps({"PlayMusic": [{"data": stretches}]}, ensure_ascii=False).encode()
    halves = "\ud83c\udf55".encode("utf-8", "surrogatepass")
    [sentence] = download.snips_sentences(data.replace("🍕".encode(), halves), "PlayMusic")
    assert sentence.tokens == ("I'd", "play", "lo-fi", ",", "🍕", "now", ".")
    assert sentence.labels == ("O", "O", "B-list", "I-list", "I-list", "O", "O")


def test_snips_is_joined_from_its_intents(snips, server):
    """The mirror's JSON is made from the converted file, which must then come back exactly."""
    original = snips / "snips-test.bio.gz"
    commands = []
    for sentence in read_corpus(original).sentences:
        stretches = [{"text": token} for token in sentence.tokens]
        for start, end, slot in reversed(to_spans(sentence.labels)):
            stretches[start:end] = [{"text": " ".join(sentence.tokens[start:end]), "entity": slot}]
        commands.append({"data": stretches})
    for index, intent in enumerate(download.SNIPS_INTENTS):
        folder = (server.root / catalog.DATASETS["snips"].parts["test"]).with_name(intent)
        folder.mkdir(parents=True)
        hundred = commands[100 * index : 100 * index + 100]
        (folder / f"validate_{intent}.json").write_text(json.dumps({intent: hundred}))
    assert catalog.resolve("snips:test").read_bytes() == gzip.decompress(original.read_bytes())
