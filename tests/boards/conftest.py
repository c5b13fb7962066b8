import pytest

import tagwren
from support.boards import Relay
from tagwren.boards.ports import open_board
from tagwren.corpus.reading import read_corpus
from tagwren.io.clock import VirtualClock
from tagwren.power.profile_file import load_profile
from tagwren.sim.board import SimulatedBoard
from tagwren.tagging.loading import load, ready_names


@pytest.fixture(scope="session")
def labelled():
    return read_corpus("sample:pos", label="xpos").sentences


@pytest.fixture(scope="session")
def text(labelled):
    return [list(sentence.tokens) for sentence in labelled[:20]]


@pytest.fixture(scope="session")
def old(labelled):
    return tagwren.train(labelled, templates="paper", features=60).tagger


@pytest.fixture(scope="session")
def new():
    """Large enough that an upload can be stopped halfway, and its overheads judged."""
    ready = (load(name) for name in ready_names())
    return next(t for t in ready if t.info.layout == "packed" and 15_000 < t.info.bytes < 40_000)


@pytest.fixture(scope="session")
def dense(labelled):
    return tagwren.train(labelled, templates="paper", features=150, layout="dense").tagger


@pytest.fixture
def saved(tmp_path):
    def save(tagger):
        path = tmp_path / f"{tagger.info.crc32}.twm"
        path.write_bytes(tagger.data)
        return path

    return save


@pytest.fixture
def clock():
    return VirtualClock()


@pytest.fixture
def simulated(clock, request):
    with SimulatedBoard(load_profile(getattr(request, "param", "pxa270")), clock=clock) as running:
        yield running


@pytest.fixture
def board(simulated):
    with open_board(simulated.port, timeout_s=60) as connected:
        yield connected


@pytest.fixture
def relay(simulated, old):
    """A line that can be spoiled, to a board that holds the `old` model."""
    with open_board(simulated.port, timeout_s=60) as connected:
        connected.flash(old)
    with Relay(simulated.port) as line:
        yield line
