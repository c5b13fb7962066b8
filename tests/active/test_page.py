"""The labelling page, worked from the keyboard in Chromium."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from support import cli, cli_json, program
from support.labelling import GOLD, answers, labels_by_text, running, server_process, start
from tagwren.text.spans import to_spans

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


class Tab:
    def __init__(self, page, url):
        self.page = page
        page.goto(url)
        self.settle()

    def settle(self):
        """Waits until the page wants a key: it is idle, or a dialog is open."""
        self.page.wait_for_selector('body[aria-busy="false"], dialog[open]')

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            if key in ("Enter", "Escape", "s", "u"):
                self.settle()

    def enter(self, text):
        self.page.fill("#picker-input", text)
        dialog = self.page.get_by_role("dialog", name=self.page.text_content("#picker-title"))
        expect(dialog).to_be_visible()
        self.page.keyboard.press("Enter")
        expect(dialog).to_be_hidden()  # It takes the keys until its search has answered.
        self.settle()

    def texts(self, selector=".word"):
        return self.page.locator(selector).all_text_contents()

    def mark_gold(self):
        tokens = self.texts()
        if any(self.texts(".tag")):
            self.press("Home", "Shift+End", "0")
        for first, end, kind in to_spans(GOLD[tuple(tokens)]):
            self.press("Home", *["ArrowRight"] * first, *["Shift+ArrowRight"] * (end - first - 1))
            self.press({"PER": "1", "LOC": "2"}[kind])
        return " ".join(tokens)


@pytest.fixture
def open_tab(browser):
    """Opens tabs, and fails the test on a script's error or a request to anywhere else."""
    context, faults = browser.new_context(), []
    context.set_default_timeout(60_000)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda r: urlsplit(r.url).hostname == "127.0.0.1" or faults.append(r.url))
    yield lambda url: Tab(context.new_page(), url)
    context.close()
    assert faults == []


@pytest.fixture
def on_text(tmp_path, serve, open_tab):
    def begin(*pool, labels=("--spans", "PER,LOC")):
        project = start(tmp_path, "--held-out", 0, pool=pool, labels=labels)
        return project, open_tab(serve(project))

    return begin


def test_a_batch_by_keyboard_survives_a_restart_and_trains_a_model_for_the_board(
    open_tab, tmp_path
):
    # The order of offers depends on when retraining ends, so the whole pool is labelled.
    project = start(tmp_path, "--held-out", 0, pool=[" ".join(tokens) for tokens in GOLD][:20])
    done = []
    with server_process(project) as url:
        tab = open_tab(url)
        for _ in range(19):
            done.append(tab.mark_gold())
            tab.press("Enter")
    done.append(tab.mark_gold())
    tab.press("Enter")
    expect(tab.page.locator("#message")).to_contain_text("does not answer")
    with server_process(project, urlsplit(url).port):
        tab.press("Enter")
        expect(tab.page.locator("#count")).to_have_text("20 labelled")
        tab.press("e")
        expect(tab.page.locator("#picker-rows li")).to_have_count(20)
    for text, labels in labels_by_text(project).items():
        assert all(a in (None, b) for a, b in zip(labels, GOLD[tuple(text.split())], strict=True))
    assert list(labels_by_text(project)) == done

    model, text = tmp_path / "names.twm", tmp_path / "text.txt"
    cli("train", project, "-o", model, "--learner", "crf")
    text.write_text("\n\n".join([*done, "we met Dora in Lima on Friday"]))
    with running("board", "pxa270") as port:
        cli("flash", model, "--port", port)
        tagged = cli("tag", model, text, "--port", port).stdout
    assert tagged == cli("tag", model, text).stdout
    seen, unseen = tagged.rsplit("\n\n", 2)[:2]
    assert "Dora\tB-PER\nin\tO\nLima\tB-LOC\n" in unseen
    found = [line.split("\t")[1] for line in seen.splitlines() if line]
    gold = [label for sentence in done for label in GOLD[tuple(sentence.split())]]
    names = [label == right for label, right in zip(found, gold, strict=True) if right != "O"]
    assert sum(names) > 0.9 * len(names)


def test_suggestions_show_doubts_and_the_models_labels_stay_its_own(started, serve, open_tab):
    tab = open_tab(serve(started))
    doubtful = [
        int(n)
        for n in tab.page.eval_on_selector_all(".doubtful", "all => all.map(t => t.dataset.index)")
    ]
    assert 0 < len(doubtful) < len(tab.texts())
    tab.press("Enter", "w", "Enter")
    partial, whole = answers(started)[-2:]
    assert [n for n, own in enumerate(partial.by_person) if own] == doubtful
    assert max(partial.models_tags) >= 0
    assert all(whole.by_person)
    assert cli_json("active", "status", started)["tokens_by_model"] > 0


def test_tags_with_undo_skip_and_a_correction(on_text):
    project, tab = on_text("owls hunt", labels=("--tags", "NOUN,VERB,ADV"))
    tab.press("1", "Enter")
    expect(tab.page.locator("#message")).to_contain_text("still needs a tag")
    tab.press("3", "u", "l")
    tab.enter("ve")
    tab.press("Enter")
    assert labels_by_text(project) == {"owls hunt": ("NOUN", "VERB")}
    expect(tab.page.locator("#task")).to_contain_text("exhausted")
    tab.press("u")
    assert (answers(project), tab.texts(".tag")) == ([], ["NOUN", "VERB"])
    tab.press("s")
    assert [answer.state for answer in answers(project)] == ["skipped"]
    tab.press("e")
    tab.enter("hunt")
    tab.press("3", "3", "Enter")
    assert labels_by_text(project) == {"owls hunt": ("ADV", "ADV")}


def test_labels_are_added_and_renamed_and_tokens_split_and_merged(on_text):
    project, tab = on_text("AdaByron saw Os lo")
    tab.press("1", "Home", "x")
    tab.enter("Ada Byron")
    tab.press("End", "ArrowLeft", "m", "a")
    tab.enter("CITY")
    tab.press("3", "r")
    tab.enter("PER")
    expect(tab.page.locator("#picker-title")).to_have_text("Its new name")
    tab.enter("WHO")
    tab.press("Enter")
    assert labels_by_text(project) == {"Ada Byron saw Oslo": ("B-WHO", "I-WHO", "O", "B-CITY")}


def test_markup_stays_text(on_text):
    words = ["<b>bold</b>", "<script>document.title=1</script>", "&amp;"]
    _, tab = on_text(" ".join(words), labels=("--spans", "<i>x</i>"))
    assert tab.texts() == words
    tab.press("1", "Enter", "e")
    expect(tab.page.locator("#picker-rows li")).to_contain_text("<b>bold</b><i>x</i>")
    assert tab.page.locator("body :is(b, i, script)").count() == 0


def test_right_to_left_text_reads_and_moves_leftwards_around_a_latin_name(on_text):
    project, tab = on_text("טסנו אל New York אתמול")
    lefts = [word.bounding_box()["x"] for word in tab.page.locator(".word").all()]
    assert sorted(range(5), key=lefts.__getitem__) == [4, 2, 3, 1, 0]
    tab.press("ArrowLeft", "ArrowLeft", "Shift+ArrowLeft", "2", "Enter")
    assert list(labels_by_text(project).values()) == [("O", "O", "B-LOC", "I-LOC", "O")]


def test_the_stopwatch_stops_while_the_tab_is_hidden_or_paused(on_text):
    project, tab = on_text("owls hunt")
    tab.page.clock.install()
    tab = Tab(tab.page, tab.page.url)
    hide = """hidden => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    tab.page.clock.fast_forward("20:00")
    tab.page.evaluate(hide, True)
    tab.page.clock.fast_forward("01:00:00")
    tab.page.evaluate(hide, False)
    tab.press("p")
    tab.page.clock.fast_forward("01:00:00")
    tab.press("Space", "Enter")
    assert 1200 <= answers(project)[0].seconds < 2400


def test_the_slower_of_two_tabs_is_told_and_overwrites_nothing(on_text, open_tab):
    project, first = on_text("Ada hunts")
    second = open_tab(first.page.url)
    first.press("1", "Enter")
    second.press("2", "Enter")
    expect(second.page.locator("#message")).to_contain_text("answered elsewhere")
    assert labels_by_text(project) == {"Ada hunts": ("B-PER", "O")}
