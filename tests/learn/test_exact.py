"""What was trained is what runs: the file's tags are those of the same weights in numpy."""

from dataclasses import replace

import numpy as np
import pytest

from tagwren import Tagger
from tagwren.learn.dev import DevSet
from tagwren.learn.examples import prepare
from tagwren.learn.features import read_text
from tagwren.learn.learners import LEARNERS
from tagwren.learn.limit import Limit
from tagwren.learn.predicting import float_tags, predict
from tagwren.learn.presets import resolve_templates
from tagwren.modelfile.arrangement import templates_in
from tagwren.modelfile.linear import Beam, Metadata
from tagwren.modelfile.quantise import quantise
from tagwren.modelfile.writer import write_model

FAR = (
    "class word[-4] word[+3] suffix2[-2]+prefix1[+1] capital[+4] first[-1] shape+class[+2]+word[-1]"
)


def fit(name, examples, templates, budget, speech=False):
    metadata = Metadata(name, speech=speech, filler_tag=examples.filler_tag)
    templates = resolve_templates(templates, LEARNERS[name])
    learner = LEARNERS[name]([examples], DevSet([], speech), templates, metadata, "packed", 0)
    return learner.fit(Limit(budget=budget), lambda share: None)


@pytest.mark.parametrize("speech", [False, True])
@pytest.mark.parametrize(
    ("learner", "templates"),
    [
        ("maxent", "rich"),
        ("maxent", FAR + " tag[-3] tag[-1]+tag[-2]+suffix1[+1]"),
        ("crf", "rich"),
        ("crf", FAR),
    ],
)
@pytest.mark.parametrize("corpus", ["sample", "commands"])
def test_the_file_gives_the_tags_and_confidences_of_its_weights(
    request, corpus, learner, templates, speech
):
    sentences = request.getfixturevalue(corpus)
    examples = prepare(sentences[::2], speech)
    fitted = fit(learner, examples, templates, 12_000, speech).final
    model = replace(fitted, beam=fitted.beam and Beam(255, 99))
    quantised = quantise(model)
    tagger = Tagger(write_model(quantised))
    # No longer than the lookahead, so that Viterbi is exact.
    tokens = [sentence.tokens[:8] for sentence in sentences]
    text, whole = read_text(tokens, speech), quantised.model
    in_nats = replace(
        whole.with_values(whole.weights.value / quantised.scale),
        bias=(whole.bias - whole.bias.max()) / quantised.scale,
    )

    decoded = predict(in_nats, text)
    expected = float_tags(in_nats, text, list(map(len, tokens)))
    found = [tagger.tag_with_confidence(sentence) for sentence in tokens]
    agree = np.array([tags == wanted for (tags, _), wanted in zip(found, expected, strict=True)])
    assert agree.mean() > 0.95  # Floats break the integers' ties at random.
    confidences = np.concatenate([sureness for _, sureness in found])[text.read]
    compared = np.repeat(agree, np.diff(text.offsets))
    marginals = decoded.marginals[np.arange(len(text)), decoded.tags]
    # The few others are where an unknown value matched another's fingerprint.
    assert np.isclose(confidences, marginals, atol=1e-3)[compared].mean() > 0.95
    used = {frozenset(model.templates[n]) for n in whole.features.template}
    assert used <= set(map(frozenset, templates_in(tagger.data)))


@pytest.fixture(scope="module")
def small(sample):
    examples = prepare(sample, speech=False)
    return replace(fit("maxent", examples, "paper", 20_000).unrounded, narrow=False)


def tags_of(model, sample):
    return Tagger(write_model(quantise(model))).tag_many(sentence.tokens for sentence in sample)


def test_the_scale_follows_tiny_weights(small, sample):
    factor = np.float32(2**-14)
    tiny = replace(small.with_values(small.weights.value * factor), bias=small.bias * factor)
    assert np.abs(tiny.weights.value).max() < 0.001
    assert tags_of(tiny, sample) == tags_of(small, sample)
    assert quantise(tiny).clipped == 0


def test_one_huge_weight_is_clipped_and_does_not_flatten_the_rest(small, sample):
    values = small.weights.value.copy()
    values[values.argmax()] = 1e6
    huge = small.with_values(values)
    assert quantise(huge).clipped == 1
    pairs = zip(sum(tags_of(huge, sample), []), sum(tags_of(small, sample), []), strict=True)  # noqa: RUF017
    assert np.mean([one == other for one, other in pairs]) > 0.97
