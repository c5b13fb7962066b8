"""tagwren_commands.h as firmware uses it, under ASan and UBSan and on emulated ARM."""

import itertools
import random
import struct
from dataclasses import replace

import pytest

import tagwren
from support.commands import READY, STORED, UTTERANCES
from support.random_cascades import DECODERS, either_version
from support.random_commands import NAMES, Commands, entry, random_commands, random_utterances
from support.reference_commands import SPECIAL, key_of
from support.reference_splitter import split_commands
from support.runtimes import STATUSES, Case, Heard, Outcome, read_reference, reference_outcome

ASK, FACTS, NO_CALLBACK, END = ((letter, b"") for letter in (b"A", b"I", b"Q", b"E"))
OK, ALIGNMENT, FULL, NAME = map(STATUSES.index, ("ok", "alignment", "full", "name"))
NOTHING = Heard(None, 0, [])
MODEL = STORED.read_bytes()
ROOM = read_reference(MODEL).names.index(b"B-room") - 1
KITCHEN, BOOT_ROOM = (f"turn off the light in the {room}" for room in ("kitchen", "boot room"))


def understand(text):
    return b"U", text if isinstance(text, bytes) else text.encode()


def threshold(percent):
    return b"H", struct.pack("<I", percent)


def use_names(size, shift=0):
    return b"B", struct.pack("<II", size, shift)


def add_name(slot, *spoken_and_form):
    return b"N", struct.pack("<I", slot) + "".join(f"{one}\0" for one in spoken_and_form).encode()


def run(runtime, *calls, model=MODEL):
    return runtime([Case(model, calls=calls)])[0]


def expect(texts, model=MODEL, adjust=lambda reference: reference):
    """What tw_understand gives for each text in turn."""
    texts = [understand(text)[1] for text in texts]
    utterances = [list(itertools.chain.from_iterable(split_commands(text))) for text in texts]
    return reference_outcome(model, utterances, adjust)


def values(outcome):
    return [[slot[-1] for slot in heard.slots] for heard in outcome.commands]


@pytest.mark.parametrize("name", [STORED, READY], ids=["stored", "ready"])
def test_understanding_a_text(any_c, name):
    model = tagwren.load(name).data
    broken = [b"turn \xff on the\xc3 light\xe2\x88", b"\0stop\0", "x" * 200 + " stop", "-" * 256]
    texts = [*UTTERANCES, *broken, "\nturn on\r\nthe light\n\nin the hall\n"]
    outcome, expected = run(any_c, *map(understand, texts), model=model), expect(texts, model)
    assert outcome.results == [-1 if c.intent is None else c.intent for c in expected.commands]
    assert replace(outcome, results=[]) == expected
    assert len(outcome.commands) == len(texts) and len(outcome.spans) > 5


@pytest.mark.parametrize("text", ["", " \r\n\t"])
def test_an_empty_text_clears_the_last_answer_and_calls_nothing_back(any_c, text):
    """The driver passes NULL for no bytes."""
    outcome = run(any_c, ASK, understand(KITCHEN), understand(text), ASK)
    [heard] = expect([KITCHEN]).commands
    assert heard.slots and outcome.commands == [NOTHING, heard, NOTHING]
    assert outcome.results == [heard.intent, -1]


@pytest.mark.parametrize("filler", ["on ", ".", "x"])
def test_an_endless_text_fits_the_same_workspace(c_api, filler):
    calls = [understand(filler * 66_000 + " a" * 256), understand(KITCHEN)]
    [outcome] = c_api([Case(MODEL, calls=calls, callbacks=(False, True))])
    assert outcome.commands == [NOTHING, *expect([KITCHEN]).commands]


def test_an_answer_stands_until_the_next_token(c_api):
    calls = NO_CALLBACK, understand(KITCHEN), ASK, END, (b"X", b"\n"), threshold(101), ASK
    [heard] = expect([KITCHEN]).commands
    assert run(c_api, *calls, (b"T", b"stop"), ASK).commands == [heard, heard, NOTHING]


def test_understanding_first_ends_the_tokens_that_were_pushed(c_api):
    outcome = run(c_api, (b"T", b"stop"), understand(KITCHEN))
    assert outcome.commands == expect(["stop", KITCHEN]).commands


def test_streamed_text_in_any_pieces_gives_a_command_a_line(any_c):
    text = "\r\n".join([*UTTERANCES, "", " ", "y" * 120, KITCHEN]).encode()
    cases = [Case(MODEL, text=text, calls=[(b"P", struct.pack("<I", n))]) for n in (1, 7, 9999)]
    expected = reference_outcome(MODEL, split_commands(text))
    assert any_c(cases) == [expected] * 3
    assert len(expected.commands) == len(UTTERANCES) + 2


def test_the_answers_need_neither_words_nor_spans(c_api):
    choices = itertools.product((True, False), repeat=2)
    text = "\n".join(UTTERANCES).encode()
    both, words, spans, neither = c_api([Case(MODEL, text=text, callbacks=c) for c in choices])
    assert both.commands == words.commands == spans.commands == neither.commands
    assert (words.words, words.percents, words.spans) == (both.words, both.percents, [])
    assert (spans.spans, spans.span_percents, spans.words) == (both.spans, both.span_percents, [])


def test_a_confidence_at_the_threshold_is_accepted(c_api):
    model, text = random_commands(0, plain=True), "the owl hunts in Oslo"
    [heard] = expect([text], model).commands
    assert 0 < heard.percent < 100 and heard.slots
    percents = (heard.percent + 1, heard.percent, 256, 0, 0xFFFFFFFF)
    calls = [call for percent in percents for call in (threshold(percent), understand(text))]
    rejected = Heard(None, heard.percent, [])
    assert run(c_api, *calls, model=model).commands == [rejected, heard, rejected, heard, rejected]


def test_a_threshold_above_100_rejects_a_certainty(c_api):
    model = Commands(0, reading=0)
    model.levels[0], model.sections["directory"] = 127, struct.pack("<2H", 0, 3)
    model.sections["features"] = struct.pack("<3H", *entry(key_of(SPECIAL, 0), [0, 0]))
    calls = threshold(100), understand("owl"), threshold(101), understand("owl")
    outcome = run(c_api, *calls, model=model.file())
    assert [heard[:2] for heard in outcome.commands] == [(0, 100), (None, 100)]


def test_the_models_facts(c_api):
    for model in (MODEL, *map(random_commands, range(12))):
        spec = read_reference(model)
        slots = [name[2:] for name in spec.names[1 : spec.first_inside]]
        facts = [len(spec.intents), spec.threshold, *spec.intents, *slots]
        assert run(c_api, FACTS, model=model).results == facts


def test_a_synonym_a_name_added_again_and_a_new_buffer(any_c):
    said = understand("turn off the light in the Boot-Room")
    outcome = run(
        any_c,
        *(use_names(200), add_name(ROOM, "boot room"), said),
        *(add_name(ROOM, "BOOTROOM", "Porch"), said),
        *(add_name(ROOM, "kitchen", ""), understand(KITCHEN)),
        *(use_names(200), understand(KITCHEN)),
    )
    assert values(outcome) == [[b"boot room"], [b"Porch"], [b""], [b"Kitchen"]]


def test_a_name_takes_9_bytes_and_its_forms_length(any_c):
    """The driver also checks that no byte of the buffer changes when a name is refused."""
    first, second = add_name(ROOM, "boot room", "Porch"), add_name(ROOM, "kitchen", "Galley")
    calls = (
        first,
        second,
        add_name(ROOM, "boot room", "x" * 9),
        *map(understand, (BOOT_ROOM, KITCHEN)),
    )
    enough, short = (run(any_c, use_names(size), *calls) for size in (29, 28))
    assert enough.results[:4] == [OK, OK, OK, FULL] and short.results[:4] == [OK, OK, FULL, FULL]
    assert values(enough) == [[b"Porch"], [b"Galley"]]
    assert values(short) == [[b"Porch"], [b"Kitchen"]]


def test_no_buffer_and_a_misaligned_one(c_api):
    name = add_name(ROOM, "boot room")
    calls = name, use_names(0), name, use_names(99), name, use_names(99, shift=2)
    outcome = run(c_api, *calls, understand(BOOT_ROOM))
    assert outcome.results[:-1] == [FULL, OK, FULL, OK, OK, ALIGNMENT]
    assert values(outcome) == [[b"boot room"]]


def test_names_that_are_refused(c_api):
    slots = read_reference(MODEL).slot_count
    wrong = [(slots, "a"), (256 + ROOM, "a"), (ROOM, ""), (ROOM, " ?!"), (ROOM, "a" * 256)]
    calls = [add_name(*name) for name in (*wrong, (slots - 1, "a" * 255), (0, "a", "b" * 999))]
    assert run(c_api, use_names(2000), *calls).results == [OK, *[NAME] * len(wrong), OK, OK]


def test_added_names_in_random_models(any_c):
    """Names come again, in several lists, within one another, and on top of listed ones."""
    cases, expected = [], []
    for seed in range(25):
        rng, model = random.Random(seed), random_commands(seed, plain=seed % 2)
        slots = range(read_reference(model).slot_count)
        names = [(rng.choice(slots), rng.choice(NAMES), b"form %d" % n) for n in range(20) if slots]
        calls = [add_name(slot, " ".join(tokens), form.decode()) for slot, tokens, form in names]
        case = Case(model, random_utterances(seed, 6), calls=[use_names(400), *calls])
        outcome = reference_outcome(model, case.placed_tokens(), lambda r, n=names: r.with_names(n))
        cases.append(case)
        expected.append(replace(outcome, results=[OK] * len(case.calls)))
    for seed, (outcome, reference) in enumerate(zip(any_c(cases), expected, strict=True)):
        assert outcome == reference, f"seed {seed}"
    assert sum(str(values(outcome)).count("form") for outcome in expected) > 10


@pytest.mark.parametrize(
    ("name", "slots"), [(STORED, ["room", "title"]), (READY, ["area", "floor"])], ids=["s", "r"]
)
def test_names_added_on_the_board_are_as_those_added_on_the_host(c_api, name, slots):
    names = [("Boot room", "Boot room"), ("kitchen", "Galley"), ("Büro 2", "Office"), ("den", "7")]
    tagger = extended = tagwren.load(name)
    calls = [use_names(400)]
    for slot in slots:
        extended = extended.with_names(slot, names)
        calls += [add_name(tagger.tags.index(f"B-{slot}") - 1, *pair) for pair in names]
    said = [understand(f"turn off the lights in the {spoken}") for spoken, _ in names]
    on_board = run(c_api, *calls, *said, model=tagger.data)
    assert on_board.commands == run(c_api, *said, model=extended.data).commands
    assert values(on_board) == [[form.encode()] for _, form in names]


@pytest.mark.parametrize("decoder", DECODERS)
def test_every_call_on_a_model_without_intents(c_api, decoder):
    calls = understand(KITCHEN), threshold(50), use_names(99), add_name(0, "owl"), FACTS, ASK
    model, sentences = either_version(1, decoder, spans=True), [["the", "owl"]]
    outcome, plain = c_api([Case(model, sentences, calls=calls), Case(model, sentences)])
    assert outcome.results == [-1, NAME, NAME, 0, 0] and outcome.commands == [NOTHING]
    assert outcome.words == plain.words != [] and not plain.commands


def test_small_or_misaligned_workspaces_are_refused(c_api):
    [outcome] = c_api([Case(MODEL, misuse=True)])
    statuses = map(STATUSES.index, ("workspace", "workspace", "alignment", "alignment"))
    assert outcome == Outcome("ok", misuse=[*statuses, 1])
