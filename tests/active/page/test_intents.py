"""Choosing each sentence's intent on the page."""

from playwright.sync_api import expect

from support.browser import HARD_TO_HIT, LOW_CONTRAST, PHONE
from support.labelling import (
    COMMANDS,
    INTENTS,
    answer_commands,
    answers,
    intents_by_text,
    labels_by_text,
    start,
)


def test_an_intent_is_needed_and_goes_through_undo_and_correction(on_text):
    text = "heat the den"
    project, tab = on_text(text, labels=("--spans", "room", *INTENTS))
    tab.press("End", "1", "Enter")
    expect(tab.message).to_contain_text("needs an intent")
    assert answers(project) == []
    tab.button("heat").click()
    tab.button("none").click()
    tab.press("u")
    assert tab.texts("[aria-pressed=true]") == ["heat"]
    tab.press("Enter")
    assert labels_by_text(project) == {text: ("O", "O", "B-room")}

    tab.press("c")
    tab.enter("heat")
    tab.enter("<b>warm</b>")
    tab.correct("<b>warm</b>")
    assert tab.texts("#intent") == ["Intent: <b>warm</b>"]
    tab.press("n")
    tab.enter("cool_down")
    tab.press("i")
    tab.enter("down co")
    tab.press("Enter")
    assert intents_by_text(project) == {text: "cool_down"}
    tab.press("u")
    assert intents_by_text(project) == {text: "<b>warm</b>"}


def test_150_intents_alone_are_suggested_and_chosen_by_key_or_finger(tmp_path, serve, open_tab):
    names = ",".join([*(f"other_{n}" for n in range(146)), INTENTS[1]])
    project = start(tmp_path, "--held-out", 0, pool=COMMANDS, labels=("--intents", names))
    answer_commands(project, list(COMMANDS)[::2], slots=False)
    tab = open_tab(serve(project), color_scheme="dark", **PHONE)
    expect(tab.button("Split")).to_have_count(0)
    assert tab.page.evaluate(LOW_CONTRAST) == []
    assert set(tab.page.evaluate(HARD_TO_HIT)) <= set(tab.texts())  # Words are not controls here.

    def saved(*keys):
        text = tab.sentence
        tab.press(*keys, "Enter")
        return intents_by_text(project)[text]

    def on_show():
        return tab.texts("#intent-choices bdi")

    assert COMMANDS[tab.sentence][0] == on_show()[0] == saved()
    assert on_show()[2] == saved("3")
    assert on_show()[1] == saved("i", "Enter")
    tab.button("Find intent").tap()
    expect(tab.rows).to_have_count(150)
    tab.rows.filter(has_text="other_145").tap()
    assert on_show()[5] == "other_145" == saved()
    assert [answer.decisions for answer in answers(project)[-4:]] == [0, 1, 1, 1]


def test_a_project_without_intents_shows_none(on_text):
    _, tab = on_text()
    tab.press("i", "n", "c", "?")
    assert "intent" not in tab.page.inner_text("body").lower()
