"""A made-up corpus, and a stand-in for the person who labels it."""

import http.client
import json
import random
import subprocess
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

from support import TAGWREN, cli
from tagwren.active.project.project import latest_answers, open_project
from tagwren.active.web.server import serving
from tagwren.corpus.sentence import Sentence

_FRAMES = (
    "we met PER in LOC on DAY",
    "PER flew to LOC",
    "the train from LOC was late on DAY",
    "ask PER about the THING",
    "the THING and the THING are ready on DAY",
    "is the THING near the THING",
    "please move the THING before DAY",
    "my THING is older than your THING",
)
_WORDS = {
    "DAY": ["Monday", "Tuesday", "Friday", "time", "arrival"],
    "THING": ["lamp", "kettle", "door", "report", "bicycle", "window", "ladder", "Radio", "piano"],
}


def made_up_corpus(count=300, seed=0):
    """Distinct sentences with PER and LOC spans over invented names."""
    rng = random.Random(seed)

    def name():
        return "".join(rng.choice("bdklmnrst") + rng.choice("aeiou") for _ in range(2)).title()

    sentences = {}
    while len(sentences) < count:
        pairs = []
        for word in rng.choice(_FRAMES).split():
            if word in ("PER", "LOC"):
                pairs += [(name(), f"{prefix}-{word}") for prefix in "BI"[: rng.randint(1, 2)]]
            else:
                pairs.append((rng.choice(_WORDS.get(word, [word])), "O"))
        tokens, labels = zip(*pairs, strict=True)
        sentences[tokens] = Sentence(tokens, labels)
    return list(sentences.values())


CORPUS = made_up_corpus()
GOLD = {sentence.tokens: sentence.labels for sentence in CORPUS}


def made_up_commands():
    """Each command's text, with its intent and its labels. Some are not for the device."""
    frames = {
        "lights_on": ("turn on the ROOM lights", "light up the ROOM", "ROOM lamp on please"),
        "lights_off": ("turn off the ROOM lights", "darken the ROOM", "ROOM lamp off please"),
        "heat": ("warm the ROOM up", "make the ROOM warmer", "heat the ROOM to -5"),
        "none": ("my aunt likes WORD", "who bought the WORD", "that WORD was odd"),
    }
    rooms = ["kitchen", "hall", "attic", "cellar", "study", "shed", "porch", "den", "loft", "gym"]
    commands = {}
    for intent, texts in frames.items():
        for text, room, word in ((t, r, r[::-1]) for t in texts for r in rooms):
            labels = tuple("B-room" if token == "ROOM" else "O" for token in text.split())
            commands[text.replace("ROOM", room).replace("WORD", word)] = intent, labels
    return commands


COMMANDS = made_up_commands()
INTENTS = ("--intents", "lights_on,lights_off,heat,none")


def answer_commands(project, texts, slots=True):
    """Imports the right answers to these of `COMMANDS`."""
    lines = []
    for text in texts:
        intent, labels = COMMANDS[text]
        rows = zip(text.split(), labels, strict=True)
        lines += [f"# intent = {intent}", *(f"{t}\t{tag if slots else 'O'}" for t, tag in rows), ""]
    project.with_name("given.tsv").write_text("\n".join(lines), encoding="utf-8")
    cli("active", "import", project, project.with_name("given.tsv"))


def intents_by_text(project):
    with open_project(project) as opened:
        scheme = opened.scheme()
    return {" ".join(answer.tokens): scheme.intent(answer.intent) for answer in answers(project)}


def start(folder, *options, pool=None, labels=("--spans", "PER,LOC"), name="project.db"):
    """A new project on `pool`'s lines, by default the made-up corpus."""
    lines = [" ".join(tokens) for tokens in GOLD] if pool is None else pool
    (folder / "pool.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    cli(
        "active",
        "init",
        folder / name,
        folder / "pool.txt",
        "--format",
        "tokens",
        *labels,
        *options,
    )
    return folder / name


def batch_rows(path):
    """The rows of each sentence in a batch of columns."""
    blocks = path.read_text(encoding="utf-8").split("\n", 1)[1].strip().split("\n\n")
    return [[line.split("\t") for line in b.split("\n") if "\t" in line] for b in blocks]


def fill_in(path, seconds=None):
    """Answers each `?` in a batch of columns. `seconds` gives a time for a sentence's rows."""
    header, body = path.read_text(encoding="utf-8").split("\n", 1)
    lines = [header]
    for block, rows in zip(body.strip().split("\n\n"), batch_rows(path), strict=True):
        for row, label in zip(rows, GOLD[tuple(row[0] for row in rows)], strict=True):
            row[1] = label if row[1] == "?" else row[1]
        lines += [line for line in block.split("\n") if "\t" not in line]
        lines += [f"# seconds = {seconds(rows)}"] if seconds else []
        lines += [*map("\t".join, rows), ""]
    path.write_text("\n".join(lines), encoding="utf-8")


def label_batch(project, size=20, seconds=None):
    batch = project.with_name("batch.tsv")
    cli("active", "select", project, "-n", size, "-o", batch)
    fill_in(batch, seconds)
    cli("active", "import", project, batch)
    return batch


def pool_tokens(project):
    with open_project(project) as opened:
        return [opened.sentence(number).tokens for number in range(1, opened.size() + 1)]


def log_of(project):
    with open_project(project) as opened:
        return opened.log()


def answers(project):
    return latest_answers(log_of(project))


def labels_by_text(project):
    """A person's labels for each labelled sentence."""
    with open_project(project) as opened:
        scheme = opened.scheme()
    return {
        " ".join(answer.tokens): scheme.labels(answer.persons_tags)
        for answer in answers(project)
        if answer.state == "labelled"
    }


@contextmanager
def running(*arguments):
    """Yields a command's first line. The command then dies, as by `kill -9`."""
    command = [*TAGWREN, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def server_process(project, port=0):
    return running("active", "annotate", project, "--port", port)


@contextmanager
def serving_in_thread(project, port=0):
    with serving(project, port=port) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.url
        finally:
            server.shutdown()


def request(url, path, body=None, headers=()):
    """The status and the JSON, or else the bytes, that the server gives."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", **dict(headers)}
    connection.request("GET" if body is None else "POST", path, data, headers)
    response = connection.getresponse()
    content = response.read()
    connection.close()
    is_json = response.headers.get_content_type() == "application/json"
    return response.status, json.loads(content) if is_json else content
