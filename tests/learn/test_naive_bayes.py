from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import BernoulliNB

import tagwren
from tagwren.learn.examples import prepare
from tagwren.learn.features import FeatureIndex, View
from tagwren.learn.learners import LEARNERS
from tagwren.learn.learners.naive_bayes import FeatureCounts
from tagwren.learn.predicting import predict
from tagwren.learn.presets import resolve_templates


def paper_features(sentences):
    """The paper's three classes, written out with no help from Tagwren."""
    for sentence in sentences:
        words = [token.lower() for token in sentence.tokens]
        for token, word, previous in zip(sentence.tokens, words, ["<s>", *words], strict=False):
            capital = {"capital": 1} if token[0].isupper() else {}
            yield {f"word={word}": 1, f"previous={previous}": 1} | capital


@pytest.mark.parametrize("smoothing", [0.03, 3.0])
def test_float_model_is_scikit_learns_bernoulli_model(sample, smoothing):
    examples = prepare(sample, speech=False)
    model = FeatureCounts(examples, resolve_templates("paper", LEARNERS["nb"])).model(
        10**6, smoothing
    )
    matrix = DictVectorizer(sparse=False).fit_transform(paper_features(sample))
    prior = np.bincount(examples.labels) / len(examples.labels)
    # Weighting a token by 1 / P(tag) turns one pseudo-count for all tags into ours for each.
    reference = BernoulliNB(alpha=smoothing, class_prior=prior)
    reference.fit(matrix, examples.labels, sample_weight=1 / prior[examples.labels])

    assert len(model.features) == matrix.shape[1]
    ours = predict(model, examples.text).marginals
    np.testing.assert_allclose(ours, reference.predict_proba(matrix), atol=2e-4)


def test_features_are_ranked_by_information_gain(sample):
    examples = prepare(sample, speech=False)
    model = FeatureCounts(examples, resolve_templates("paper", LEARNERS["nb"])).model(60, 1.0)
    present = FeatureIndex(model.features, model.templates).matrix(View(examples.text), range(3))
    ours = [mutual_info_score(examples.labels, (present == n).any(axis=1)) for n in range(60)]

    matrix = DictVectorizer(sparse=False).fit_transform(paper_features(sample))
    repeated = matrix[:, matrix.sum(axis=0) > 1]
    best = sorted((mutual_info_score(examples.labels, x) for x in repeated.T), reverse=True)
    assert ours == pytest.approx(best[:60])


def test_the_final_model_also_learns_from_the_sentences_held_out():
    sentences = [tagwren.Sentence((f"w{n}",), ("AB"[n % 2],)) for n in range(100)]
    trained = tagwren.train(sentences, templates="word")
    assert trained.dev_score < 0.9
    assert tagwren.evaluate(trained.tagger, sentences).accuracy == 1


@pytest.mark.parametrize(("templates", "floor"), [("paper", 0.86), ("rich", 0.91)])
def test_accuracy_on_ewt(ewt, templates, floor):
    train, dev, test = ewt
    trained = tagwren.train(train, dev=dev, templates=templates, features=11_000)
    assert trained.tagger.info.features == 11_000
    assert tagwren.evaluate(trained.tagger, test).accuracy >= floor
    assert trained.quantising_cost <= 0.001
    assert templates == "rich" or trained.tagger.info.bytes <= 128 * 1024

    # Calibrated: on average it is about as sure as it is right.
    outcomes, sureness = Counter(), []
    for sentence in test[:400]:
        tags, confidences = trained.tagger.tag_with_confidence(sentence.tokens)
        outcomes.update(map(str.__eq__, tags, sentence.labels))
        sureness += confidences
    assert np.mean(sureness) == pytest.approx(outcomes[True] / outcomes.total(), abs=0.03)
