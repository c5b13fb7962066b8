import shutil

import pytest

from tagwren.corpus.reading import read_corpus
from tagwren.learn.sweep import sweep


@pytest.fixture(scope="session")
def sentences():
    return read_corpus("sample:pos", label="upos").sentences


@pytest.fixture(scope="session")
def models(tmp_path_factory, sentences):
    """A folder of two packed models, with their scores."""
    folder = tmp_path_factory.mktemp("models")
    sweep(sentences, folder, features=(40, 400), templates="paper", label="upos")
    return folder


@pytest.fixture(scope="session")
def packed(models):
    return min(models.glob("*.twm"), key=lambda path: path.stat().st_size)


@pytest.fixture(scope="session")
def dense(tmp_path_factory, sentences):
    folder = tmp_path_factory.mktemp("dense")
    manifest = sweep(
        sentences, folder, features=(300,), templates="paper", layout="dense", label="upos"
    )
    return shutil.copy(manifest.models[0].path, folder / "dense.twm")
