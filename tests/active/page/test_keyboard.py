"""The labelling page, worked from the keyboard in Chromium."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from support import cli, cli_json
from support.labelling import GOLD, answers, labels_by_text, running, server_process, start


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


def test_labelling_the_start_of_a_span_ends_it_there(on_text):
    project, tab = on_text("Ada Byron Bo Lind")
    tab.press("Shift+End", "1", "Home", "1")
    assert tab.texts(".tag").count("PER") == 1
    tab.press("Home", "Shift+ArrowRight", "1", "Enter")
    assert labels_by_text(project) == {"Ada Byron Bo Lind": ("B-PER", "I-PER") * 2}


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
    hide = """hidden => {
        Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    tab.wait("20:00")
    tab.page.evaluate(hide, True)
    tab.wait("01:00:00")
    tab.page.evaluate(hide, False)
    tab.press("p", "Alt+Tab")
    tab.wait("01:00:00")
    tab.press("Space", "Enter")
    assert answers(project)[0].seconds == 1200


@pytest.mark.parametrize(
    ("labels", "keys", "stored"),
    [
        (("--spans", "PER,LOC"), "ArrowRight 2 Home m", ("B-LOC", "O", "O")),
        (("--spans", "PER,LOC"), "ArrowRight Shift+ArrowRight 2 Home m", ("B-LOC", "I-LOC", "O")),
        (("--tags", "NOUN,VERB"), "ArrowRight 2 1 1 Home m", ("VERB", "NOUN", "NOUN")),
    ],
)
def test_a_merge_keeps_the_label_of_the_later_token(on_text, labels, keys, stored):
    project, tab = on_text("Os lo fjord froze", labels=labels)
    tab.press(*keys.split(), "Enter")
    assert labels_by_text(project) == {"Oslo fjord froze": stored}


def test_a_search_matches_text_or_a_labels_whole_name_and_never_a_status(on_text):
    _, tab = on_text("a labelled jar", "Ada hunts", "owls sleep")
    for _ in range(3):
        tab.press(*{"a": ["Enter"], "Ada": ["1", "Enter"], "owls": ["s"]}[tab.texts()[0]])
    tab.press("e")
    for search, found in [
        ("labelled", ["a labelled jar"]),
        ("skipped", []),
        ("PER", ["AdaPER hunts"]),
        ("jar O", []),
        ("o", ["owls sleep skipped"]),
    ]:
        tab.page.fill("#picker-input", search)
        expect(tab.rows).to_have_text(found)
    tab.page.fill("#picker-input", "")
    expect(tab.rows).to_have_count(3)
    tab.page.get_by_label("Only skipped").check()
    expect(tab.rows).to_have_text(["owls sleep skipped"])
