"""Comparing the host's answers to commands with the MicroPython port's and the reference's."""

import ctypes
import json
from fractions import Fraction

from support import micropython
from support.reference_splitter import split_commands
from support.runtimes import read_reference, reference_outcome
from tagwren.modelfile.commands.facts import slots_of
from tagwren.text.spans import to_spans
from tagwren.text.tokeniser import tokenise
from tagwren.text.tokens import encode_token
from tagwren.toolchain.native import aligned_buffer, library

_ANSWER = """
import binascii, json, tagwren
for line in open("cases"):
    path, names, sentences, texts = json.loads(line)
    tagger = tagwren.load(path)
    for name in names:
        tagger.add_name(*name)
    for sentence in sentences:
        tokens = [binascii.unhexlify(token) for token in sentence]
        intent, percent, slots = tagger.understand(tokens)
        values = [(slot.type, slot.value == slot.text or slot.value, slot[3]) for slot in slots]
        print(json.dumps([tagger.tag(tokens, confidence=True), intent, percent, values]))
    for text in texts:
        intent, percent, slots = tagger.understand(text)
        print(json.dumps([intent, percent, [list(slot) for slot in slots]]))
        print(json.dumps([word[2:] for word in tagger.words(text)]))
"""


def answer_to_tokens(tagger, names, tokens):
    """A value that is its span's own text is True."""
    stream, buffer = tagger.stream(), aligned_buffer(4096)
    library().tw_use_names(stream.handle, buffer, ctypes.sizeof(buffer))
    for slot, spoken, form in names:
        number = slots_of(tagger.info).index(slot)
        assert not library().tw_add_name(stream.handle, number, spoken.encode(), form.encode())
    tags, words, spans, answer = stream.feed_with_percents(tokens)
    values = [
        [span.type, value in (None, " ".join(tokens[span.start : span.end])) or value, percent]
        for span, value, percent in zip(to_spans(tags), answer.values, spans, strict=True)
    ]
    return [list(map(list, zip(tags, words, strict=True))), answer.intent, answer.percent, values]


def answers_to_text(tagger, text):
    intent, confidence, slots = tagger.understand(text)
    yield [intent, round(100 * confidence), [[*s[:3], round(100 * s.confidence)] for s in slots]]
    lines = tokenise(text, "commands", format_version=2)
    yield [[token.start, token.end] for tokens in lines for token in tokens]


def assert_same_as_the_host(folder, cases):
    """Each case is a tagger, names to add, sentences of tokens, and raw texts."""
    lines, expected = [], []
    for number, (tagger, names, sentences, texts) in enumerate(cases):
        (folder / f"{number}.twm").write_bytes(tagger.data)
        as_hex = [[encode_token(token).hex() for token in tokens] for tokens in sentences]
        lines.append(json.dumps([f"{number}.twm", names, as_hex, texts], ensure_ascii=False))
        expected += [((number, s), answer_to_tokens(tagger, names, s)) for s in sentences]
        expected += [((number, t), each) for t in texts for each in answers_to_text(tagger, t)]
    (folder / "cases").write_text("\n".join(lines), encoding="utf-8")
    printed = micropython.run(folder, _ANSWER, heap="8M").split("\n")[:-1]
    for line, (given, answer) in zip(printed, expected, strict=True):
        assert json.loads(line) == answer, given


def assert_the_host_agrees(tagger, texts):
    reference = read_reference(tagger.data)
    for text in texts:
        data = text.encode()
        [placed] = split_commands(data) or [[]]
        outcome = reference_outcome(tagger.data, [placed])
        [(intent, percent, slots)] = outcome.commands or [(None, 0, [])]
        expected = []
        for slot, start, end, sure, value in slots:
            said = data[start:end].decode()
            value = said if value is None else value
            value = value.decode() if isinstance(value, bytes) else value
            value = float(value) if isinstance(value, Fraction) else value
            expected.append((tagger.tags[slot + 1][2:], value, said, sure / 100))
        name = None if intent is None else reference.intents[intent].decode()
        assert tagger.understand(text) == (name, percent / 100, expected), text
        tags, chances = tagger.tag_with_confidence([token.decode() for token, _ in placed])
        assert tags == [tagger.tags[tag] for tag in outcome.tags], text
        assert chances == [percent / 100 for percent in outcome.percents], text
