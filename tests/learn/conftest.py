import pytest

import tagwren
from support import EWT_DEV, EWT_TEST, EWT_TRAIN, data_path


@pytest.fixture(scope="session")
def sample():
    return tagwren.read_corpus("sample:pos", label="xpos").sentences


@pytest.fixture(scope="session")
def commands():
    return tagwren.read_corpus("sample:slots").sentences


@pytest.fixture(scope="session")
def ewt():
    """Train, dev and test, with Penn tags."""
    paths = [data_path(part) for part in (EWT_TRAIN, EWT_DEV, EWT_TEST)]
    return [tagwren.read_corpus(path, label="xpos").sentences for path in paths]
