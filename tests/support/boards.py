"""A line between the host and a board, for tests to watch and to spoil."""

import contextlib
import json
import lzma
import random
import select
import socket
import struct
import subprocess
import threading
import zlib
from urllib.parse import urlsplit

import pytest

import tagwren
from support import ROOT, TAGWREN, cli
from support.commands import READY, STORED, UTTERANCES
from support.random_commands import random_commands, random_utterances
from tagwren.boards.protocol import Outcome, decode_frame
from tagwren.boards.table import SIMULATED_BOARDS
from tagwren.text.tokeniser import COMMAND_RULES, split_words

CASCADES = ("penn/cascade-16KB", "snips/cascade-32KB")
every_chip = pytest.mark.parametrize("simulated", SIMULATED_BOARDS, indirect=True)


def frames_in(data):
    return [frame for piece in data.split(b"\0") if piece and (frame := decode_frame(piece))]


def connect(port):
    url = urlsplit(port)
    line = socket.create_connection((url.hostname, url.port))
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return line


class Line:
    """Raw frames to and from an agent."""

    def __init__(self, port):
        self._socket = connect(port)
        self._socket.settimeout(120)

    def exchange(self, sent):
        self._socket.sendall(sent)
        received = b""
        while all(frame.code == Outcome.AGAIN for frame in frames_in(received)):
            received += self._socket.recv(4096)
        return frames_in(received)[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()


class Unplugged(ConnectionError):
    """Raise this from a hook to pull the cable."""


class Relay:
    """Passes bytes through the hooks `to_board` and `to_host`, and keeps what each side sent."""

    def __init__(self, board_port):
        self.to_board = self.to_host = lambda data: data
        self.on_connect = lambda: b""
        self.from_host, self.from_board = bytearray(), bytearray()
        self._board_port = board_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._stopped, self._stop = socket.socketpair()
        self.port = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def _ready(self, *lines):
        ready = select.select([*lines, self._stopped], [], [])[0]
        return [] if self._stopped in ready else ready

    def _serve(self):
        while self._ready(self._listener):
            host = self._listener.accept()[0]
            host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with contextlib.suppress(ConnectionError), connect(self._board_port) as board, host:
                try:
                    host.sendall(self.on_connect())
                    self._carry(host, board)
                finally:
                    board.close()  # First, so that the board is free once the host sees the end.

    def _carry(self, host, board):
        while ready := self._ready(host, board):
            data = ready[0].recv(65536)
            if not data:
                return
            if ready[0] is host:
                self.from_host += data
                board.sendall(self.to_board(data))
            else:
                self.from_board += data
                host.sendall(self.to_host(data))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stop.close()
        self._thread.join()
        self._listener.close()
        self._stopped.close()


@contextlib.contextmanager
def board_command(*arguments):
    """Runs `tagwren board`, and yields the port that it prints first."""
    command = [*TAGWREN, "board", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
    assert process.returncode == 0


def for_speech(name):
    """A ready model, changed to skip punctuation."""
    data = bytearray(tagwren.load(name).data)
    data[6] |= 1
    return tagwren.Tagger(padded(data, len(data)))


def assert_cascades_tag_as_on_the_host(port):
    """Flashes one for words and one for spans, and compares tags and confidences."""
    text = "Dr. Wren didn't fly to Zürich.\n" + "play jazz by Sade on Spotify at 7 pm " * 20
    for name in CASCADES:
        cli("flash", name, "--port", port)
        there = cli("tag", name, "--json", "--port", port, stdin=text).stdout
        assert there == cli("tag", name, "--json", stdin=text).stdout
    last = json.loads(there.splitlines()[-1])
    assert last["confidence"] and last["spans"][-1]["confidence"]


def on_the_host(tagger, sentences):
    return [tagger.stream().feed_with_percents(tokens) for tokens in sentences]


def spoken_commands():
    return [split_words(text, *COMMAND_RULES) for text in UTTERANCES]


def random_command_case(seed, **chosen):
    """A model with intents, and utterances for it."""
    utterances = [
        [token.decode(errors="surrogateescape") for token in tokens]
        for tokens in random_utterances(seed)
    ]
    return tagwren.Tagger(random_commands(seed, **chosen)), utterances


def assert_commands_are_understood_as_on_the_host(port, models=(READY, STORED)):
    text = "\n".join(UTTERANCES)
    for model in models:
        cli("flash", model, "--port", port)
        for output in ("columns", "json"):
            there = cli("tag", model, "--output", output, "--port", port, stdin=text).stdout
            assert there == cli("tag", model, "--output", output, stdin=text).stdout
    first = json.loads(there.splitlines()[0])
    assert first["intent"] and first["spans"][0]["value"].lower() == "kitchen"


def padded(model, size):
    """A valid model of just this size, so that the count of cut points is the same every time."""
    data = bytearray(model + random.Random(size).randbytes(size - len(model)))
    struct.pack_into("<I", data, 8, size)
    struct.pack_into("<I", data, 12, zlib.crc32(data[:12] + data[16:]))
    return bytes(data)


def stored_by_a_later_version():
    """A micro:bit's flash, whose records say that they are of version 2."""
    stored = ROOT / "tests/stored/boards-v1/microbit.flash.xz"
    flash = bytearray(lzma.decompress(stored.read_bytes()))
    while (at := flash.find(b"TWS\1")) >= 0:
        flash[at + 3] = 2
        struct.pack_into("<I", flash, at + 20, zlib.crc32(flash[at : at + 20]))
    return bytes(flash)
