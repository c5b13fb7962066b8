import os

import pytest
from hypothesis import settings

import tagwren

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """A test may skip in CI only for want of a corpus, and only if CI has none."""
    report = yield
    lacks_corpus = "TAGWREN_DATA" in str(report.longrepr) and not os.environ.get("TAGWREN_DATA")
    if report.skipped and os.environ.get("CI") and not lacks_corpus:
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr[-1]}"
    return report


@pytest.fixture
def blank_plots(monkeypatch):
    """Figures are built but not drawn, which is most of a report's time. For tests of numbers."""
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda _, file, **__: file.write(b"\x89PNG Matplotlib")
    )


@pytest.fixture(scope="session")
def penn_model(tmp_path_factory):
    return _train(tmp_path_factory.mktemp("penn"), "sample:pos", "xpos", learner="maxent")


@pytest.fixture(scope="session")
def slot_model(tmp_path_factory):
    return _train(tmp_path_factory.mktemp("slots"), "sample:slots", learner="crf")


def _train(folder, source, label=None, **options):
    corpus = tagwren.read_corpus(source, label=label)
    path = folder / "model.twm"
    tagwren.train(corpus.sentences, label=corpus.label, **options).save(path)
    return path
