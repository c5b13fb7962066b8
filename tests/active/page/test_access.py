"""The page with only a finger or a mouse, and its sizes and contrast."""

import pytest
from playwright.sync_api import expect

from support.browser import HARD_TO_HIT, LOW_CONTRAST, PHONE
from support.labelling import answers, labels_by_text

# The page gives each label a hue of its own, so every hue must do.
_SET_HUE = """hue => document.querySelectorAll(".token, .coloured").forEach((one) => {
    one.classList.add("coloured");
    one.style.setProperty("--hue", hue);
})"""


def drag_a_finger(tab, start, end):
    touch = tab.page.context.new_cdp_session(tab.page)
    for kind, share in [("touchStart", 0), ("touchMove", 0.4), ("touchMove", 1)]:
        x, y = (a + share * (b - a) for a, b in zip(start, end, strict=True))
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def drag_the_mouse(tab, start, end):
    tab.page.mouse.move(*start)
    tab.page.mouse.down()
    tab.page.mouse.move(*end, steps=3)
    tab.page.mouse.up()


@pytest.mark.parametrize("drag", [drag_a_finger, drag_the_mouse])
def test_a_drag_along_a_line_or_back_over_lines_makes_a_span(on_text, drag):
    text = "Ada Byron saw Llanfairpwllgwyngyll upon Thames"
    project, tab = on_text(text, **PHONE)
    words = [tab.centre(word) for word in tab.page.locator(".word").all()]
    assert words[5][1] > words[3][1]
    for first, last, label in [(0, 1, "PER"), (5, 3, "LOC")]:
        drag(tab, words[first], words[last])
        tab.button(label).click()
    tab.press("Enter")
    assert labels_by_text(project) == {text: ("B-PER", "I-PER", "O", "B-LOC", "I-LOC", "I-LOC")}


def test_a_finger_reaches_every_action_and_each_target_has_44_px(on_text):
    project, tab = on_text("AdaByron in Os lo .", **PHONE)

    def tap(*targets):
        for target in targets:
            assert tab.page.evaluate(HARD_TO_HIT) == [], target
            (tab.button(target) if isinstance(target, str) else target).tap()
            tab.settle()

    def word(text):
        return tab.page.locator(".word", has_text=text)

    def row(text):
        return tab.rows.filter(has_text=text)

    tap("Keys", "Close", "Find label", "Close", "Pause", tab.page.locator("#paused"))
    tap("Find label", row("PER"), word("Ada"), "Split", row("Ada | Byron"))
    tap(word("Os"), "Merge", "Add label")
    tab.page.fill("#picker-input", "TOWN")
    tap("OK", "TOWN", "Rename label", row("TOWN"))
    tab.page.fill("#picker-input", "CITY")
    tap("OK", word("in"), "LOC", word("in"), "Clear", "Next doubt", "Previous doubt")
    tap("Vouch for all", "Skip", "Undo", "Save")
    tap("Earlier answers", row("Oslo"), "LOC", "Leave it as it was")
    assert labels_by_text(project) == {
        "Ada Byron in Oslo .": ("B-PER", "I-PER", "O", "B-CITY", "O")
    }
    tab.drop_request("answer")
    tap("Undo", "Undo again")
    assert answers(project) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_and_lines_have_wcag_aa_contrast(started, serve, open_tab, scheme):
    tab = open_tab(serve(started), color_scheme=scheme)
    expect(tab.page.locator(".models").first).to_be_visible()
    tab.drop_request("answer")
    tab.press("s")
    for key in ("p", "Space", "?", "Escape", "e"):
        assert tab.page.evaluate(LOW_CONTRAST) == [], key
        tab.press(key)
    expect(tab.rows).to_have_count(30)
    assert tab.page.evaluate(LOW_CONTRAST) == []
    for hue in range(0, 360, 20):
        tab.page.evaluate(_SET_HUE, hue)
        assert tab.page.evaluate(LOW_CONTRAST) == [], hue
