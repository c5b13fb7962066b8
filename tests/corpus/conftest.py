import pytest

import tagwren


def _train(folder, source, label=None, **options):
    corpus = tagwren.read_corpus(source, label=label)
    path = folder / "model.twm"
    tagwren.train(corpus.sentences, label=corpus.label, **options).save(path)
    return path


@pytest.fixture(scope="session")
def penn_model(tmp_path_factory):
    return _train(tmp_path_factory.mktemp("penn"), "sample:pos", "xpos", learner="maxent")


@pytest.fixture(scope="session")
def slot_model(tmp_path_factory):
    return _train(tmp_path_factory.mktemp("slots"), "sample:slots", learner="crf")
