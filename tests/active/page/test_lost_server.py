"""A request or its reply is lost, and the page goes on with what the person asked for."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from support.labelling import answers, labels_by_text, log_of, serving_in_thread


def test_enter_repeats_a_skip_once_the_server_is_back(project, open_tab):
    with serving_in_thread(project) as url:
        tab = open_tab(url)
    tab.press("s", "Enter", "ArrowRight", "e")
    expect(tab.page.locator("#picker")).to_be_hidden()
    expect(tab.message).to_contain_text("does not answer")
    with serving_in_thread(project, urlsplit(url).port):
        tab.settle()
        tab.hurry("Enter", "Enter")
    assert [answer.state for answer in log_of(project)] == ["skipped"]


def test_enter_repeats_an_undo_or_a_new_label_and_saves_nothing(on_text):
    project, tab = on_text()
    tab.press("1", "Enter")
    tab.drop_request("answer")
    tab.press("u", "Enter")
    assert answers(project) == []
    tab.drop_reply("label")
    tab.press("a")
    tab.enter("CITY")
    tab.press("Enter")
    assert answers(project) == []
    expect(tab.message).to_have_text("Added CITY.")


def test_an_edit_takes_the_place_of_a_skip_that_may_have_been_stored(on_text):
    project, tab = on_text("Ada hunts")
    tab.drop_reply("answer")
    tab.press("s", "1", "Enter")
    assert labels_by_text(project) == {"Ada hunts": ("B-PER", "O")}


def test_a_save_whose_reply_was_lost_is_known_as_saved_and_can_be_undone(on_text):
    project, tab = on_text()
    tab.drop_reply("answer")
    tab.press("1", "Enter")
    tab.wait("00:10")
    tab.press("Enter")
    assert (tab.message.text_content(), len(log_of(project))) == ("Saved.", 1)
    tab.press("u")
    assert answers(project) == []


def test_a_correction_whose_reply_was_lost_can_still_be_left_as_it_was(on_text):
    project, tab = on_text("Ada hunts")
    tab.press("1", "Enter")
    tab.correct("Ada")
    tab.drop_reply("answer")
    tab.press("2", "Enter")
    assert labels_by_text(project) == {"Ada hunts": ("B-LOC", "O")}
    tab.press("Escape")
    assert labels_by_text(project) == {"Ada hunts": ("B-PER", "O")}


def test_a_reply_that_never_comes_is_given_up_on(on_text):
    project, tab = on_text()
    tab.stall_request("answer")
    tab.page.keyboard.press("s")
    tab.wait("00:30")
    tab.button("Skip again").click()
    tab.settle()
    assert [answer.state for answer in log_of(project)] == ["skipped"]
