"""Models of format version 2 in the port, against the C runtime on the host."""

import json
import struct

import pytest

import tagwren
from support import EWT_TEST, data_path, micropython
from support.boards import CASCADES, for_speech
from support.random_models import random_model, random_sentences, sealed
from tagwren.corpus.reading import read_corpus
from tagwren.tagging.passages import rules_of
from tagwren.text.spans import to_spans

WORDS, SPANS = CASCADES
TEXT = (
    "... Play, uh, the well-known Ωμέγα's 東京 mix by İz on Google Music! ?\n"
    "Book a table for 2 in Washington , D.C. at 7:30 ; don\u00b4t wait\n- -\nadd it to my playlist"
)
_TAG = """
import json, tagwren
tagger = tagwren.load("m.twm")
for line in open("sentences"):
    print(json.dumps(tagger.tag(json.loads(line), confidence=True)))
"""


def assert_same_as_the_host(folder, tagger, sentences):
    (folder / "m.twm").write_bytes(tagger.data)
    lines = [json.dumps(list(tokens), ensure_ascii=False) + "\n" for tokens in sentences]
    (folder / "sentences").write_text("".join(lines), encoding="utf-8")
    for line, tokens in zip(micropython.run(folder, _TAG).splitlines(), sentences, strict=True):
        pairs = zip(*tagger.tag_with_confidence(tokens), strict=True)
        assert json.loads(line) == [[tag, round(100 * chance)] for tag, chance in pairs], tokens


@pytest.mark.parametrize("variant", micropython.VARIANTS)
@pytest.mark.parametrize(("name", "corpus"), [(WORDS, "sample:pos"), (SPANS, "sample:slots")])
def test_tags_and_confidences(tmp_path, name, corpus, variant):
    folder = micropython.install(tmp_path, variant)
    sentences = [sentence.tokens for sentence in read_corpus(corpus).sentences[:40]]
    sentences += [[], [""], ["?", "!"], TEXT.split(), ["é" * 200, "\u02bc", "ǅ"]]
    sentences += [[t for t in s if isinstance(t, str)] for s in random_sentences(0)]
    for tagger in (tagwren.load(name), for_speech(name)):
        assert_same_as_the_host(folder, tagger, sentences)


@pytest.mark.long
@pytest.mark.parametrize("variant", micropython.VARIANTS)
@pytest.mark.parametrize("name", ["penn/cascade-64KB", SPANS])
def test_all_of_ewt_test(tmp_path, name, variant):
    sentences = [s.tokens for s in read_corpus(data_path(EWT_TEST), label="xpos").sentences]
    assert_same_as_the_host(micropython.install(tmp_path, variant), tagwren.load(name), sentences)


@pytest.mark.parametrize("open_model", [tagwren.load, for_speech], ids=["written", "speech"])
def test_raw_text_gives_each_word_and_span_a_confidence(tmp_path, open_model):
    tagger, folder = open_model(SPANS), micropython.install(tmp_path)
    (folder / "m.twm").write_bytes(tagger.data)
    script = f"""
import json, tagwren
tagger, text = tagwren.load("m.twm"), {TEXT!r}
calls = [(call, asked) for asked in (True, False) for call in (tagger.words, tagger.spans)]
print(json.dumps([list(call(text, confidence=asked)) for call, asked in calls]))
"""
    words, spans = [], []
    for tokens in tagwren.tokenise(TEXT, **rules_of(tagger)):
        tags, of_words, of_spans, _ = tagger.stream().feed_with_percents([t.text for t in tokens])
        for token, tag, percent in zip(tokens, tags, of_words, strict=True):
            words.append([token.text, tag, token.start, token.end, percent])
        for span, percent in zip(to_spans(tags), of_spans, strict=True):
            start, end = tokens[span.start].start, tokens[span.end - 1].end
            spans.append([TEXT[start:end], span.type, start, end, percent])
    without = [[row[:4] for row in rows] for rows in (words, spans)]
    assert json.loads(micropython.run(folder, script)) == [words, spans, *without]
    assert len(spans) > 3


def test_version_1_has_no_confidence(tmp_path):
    folder = micropython.install(tmp_path)
    (folder / "m.twm").write_bytes(tagwren.load("snips/crf-16KB").data)
    script = """
import tagwren
tagger, text = tagwren.load("m.twm"), "play jazz on Spotify"
for call in (tagger.numbers, tagger.tag, tagger.words, tagger.spans):
    given = text if call in (tagger.words, tagger.spans) else text.split()
    print({result[-1] for result in call(given, confidence=True)})
"""
    assert micropython.run(folder, script).split() == ["{None}"] * 4


@pytest.mark.parametrize(
    ("name", "unused"),
    [
        (WORDS, {"kernel", "linear", "window", "cascade_spans"}),
        (SPANS, {"kernel", "linear", "window", "cascade_words"}),
        (None, {"cascade", "cascade_kernel", "cascade_ring", "cascade_spans", "cascade_words"}),
    ],
)
def test_an_endless_sentence_needs_a_small_heap_and_only_its_models_code(tmp_path, name, unused):
    folder = micropython.install(tmp_path)
    for module in unused:
        (folder / f"tagwren/{module}.py").unlink()
    (folder / "m.twm").write_bytes(tagwren.load(name).data if name else random_model(0))
    script = """
import tagwren
print(sum(1 for _ in tagwren.load("m.twm").numbers("owl%d" % n for n in range(5000))))
"""
    assert micropython.run(folder, script, heap="150K") == "5000\n"


def test_wrong_sections_are_refused_and_unknown_ignorable_ones_skipped(tmp_path):
    model, folder = tagwren.load(WORDS).data, micropython.install(tmp_path)
    last = 16 + 12 * (model[7] - 1)  # The section `about`, which nothing needs.
    (offset,) = struct.unpack_from("<I", model, last + 4)
    changes = [
        ("malformed", "<I", last + 4, offset + 1),
        ("malformed", "<I", last + 4, offset - 4),
        ("malformed", "<I", last + 4, 2**32 - 4),
        ("malformed", "<I", last + 8, 2**32 - 1),
        ("malformed", "<H", last, 8),
        ("section 77 needs a later version", "<HH", last, 77, 1),
        ("opens", "<HH", last, 77, 0xFFFE),
    ]
    for number, (_, layout, at, *values) in enumerate(changes):
        data = bytearray(model)
        struct.pack_into(layout, data, at, *values)
        (folder / f"{number}.twm").write_bytes(sealed(data))
    script = f"""
import tagwren
for number in range({len(changes)}):
    try:
        print(tagwren.load("%d.twm" % number) and "opens")
    except tagwren.ModelError as error:
        print(error)
"""
    for line, change in zip(micropython.run(folder, script).splitlines(), changes, strict=True):
        assert change[0] in line
