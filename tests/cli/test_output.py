"""What every command does with the place that it is told to write to."""

import json
import os
import shutil
import stat
import subprocess
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import tagwren
from support import ROOT, TAGWREN, cli, cli_json
from support.labelling import fill_in, label_batch, start
from tagwren.active.exchange.batches import select_batch
from tagwren.active.project.rounds import Selector
from tagwren.active.web.server import serving
from tagwren.boards.firmware.flash_file import open_flash_file
from tagwren.io import locked

THEIRS = b'{"name": "what another tool wrote"}\n'
TRAIN = ("train", "sample:slots", "--features", 20)
SWEEP = ("sweep", "sample:slots", "--features", 20, "-o", ".")
MEASURE = "measure --sim --models upos/maxent-8KB --steps 104 --deadlines 1s --passages 1 -o ."
RESULTS = ROOT / "tests/stored/run-v1"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    project = start(tmp_path_factory.mktemp("labelled"), "--learner", "nb", "--held-out", "30%")
    label_batch(project, 30)
    return project


@pytest.fixture
def project(labelled, here):
    return shutil.copy(labelled, here / "p.db")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("m.twm", "train sample:slots --features 20 -o m.twm"),
        ("manifest.json", "sweep sample:slots --features 20 -o ."),
        ("nb-20.twm", "sweep sample:slots --features 20 -o ."),
        ("sizes.png", "sweep sample:slots --features 20 -o ."),
        ("labelling.json", "sweep p.db --labelling 1h --features 20 -o ."),
        ("example.c", "export penn/maxent-8KB -o ."),
        ("runtime/tw_model.c", "export penn/maxent-8KB -o ."),
        ("package.json", "firmware micropython -o ."),
        ("tagwren/__init__.py", "firmware micropython -o ."),
        ("tagwren-microbit.hex", "firmware microbit -o ."),
        ("tagwren-pxa270.bin", "firmware pxa270 -o ."),
        ("tagwren-pxa270.elf", "firmware pxa270 -o ."),
        ("a.pdf", "plan upos --deadline 1s --words 5 --plot a.pdf"),
        ("tune.png", "tune penn/nb-paper-dense-3000 --words 1 --wwin 1 --fwin 50"),
        ("a.svg", "active status p.db --plot a.svg"),
        ("b.tsv", "active export p.db -o b.tsv"),
        ("compare.json", "active compare sample:slots --learner nb --runs 1 --jobs 1 -o ."),
        ("run.json", MEASURE),
        pytest.param("results.csv", MEASURE, marks=pytest.mark.long),
        ("one/report.html", "report one"),
        ("one/plots/power-frequency.csv", "report one"),
        ("comparison/comparison.csv", "report one two"),
    ],
    ids=lambda value: value.split()[0],
)
def test_another_kind_of_file_is_replaced_only_by_force(here, project, name, command):
    for run in ("one", "two"):
        shutil.copytree(RESULTS, run)
    (here / name).parent.mkdir(exist_ok=True)
    (here / name).write_bytes(THEIRS)
    before = contents(here)

    assert name.rpartition("/")[2] in cli(*command.split(), status=1).stderr
    assert contents(here) == before
    cli(*command.split(), "--force")
    assert (here / name).read_bytes() != THEIRS
    cli(*command.split())  # Its own earlier output needs no force.


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("run.toml", "measure --init run.toml"),
        ("new.db", "active init new.db sample:slots --spans city"),
        ("b.tsv", "active select p.db -o b.tsv"),
    ],
)
def test_a_file_that_the_user_fills_in_is_replaced_only_if_empty_or_forced(
    here, project, name, command
):
    (here / name).touch()
    cli(*command.split())
    assert "--force" in cli(*command.split(), status=1).stderr
    cli(*command.split(), "--force")


@pytest.mark.parametrize(
    ("name", "command"),
    [("windows.html", "reproduce windows -o ."), ("plan.png", "demo --offline -o .")],
)
def test_a_long_command_refuses_before_it_starts(here, name, command):
    (here / name).write_bytes(THEIRS)
    assert name in cli(*command.split(), status=1).stderr
    assert contents(here) == {here / name: THEIRS}


def test_a_corpus_is_never_taken_for_the_output(here):
    for name in ("a.tsv", "b.tsv"):
        (here / name).write_text("Owls\tN\nhunt\tV\n")
    (here / "link.tsv").symlink_to("b.tsv")
    assert (
        "a.tsv exists, and is not a model" in cli("train", "-o", "a.tsv", "b.tsv", status=1).stderr
    )
    assert "files to read" in cli("train", "b.tsv", "-o", "link.tsv", status=2).stderr
    assert {path.read_text() for path in here.iterdir()} == {"Owls\tN\nhunt\tV\n"}


@pytest.mark.parametrize(
    "command", [TRAIN, ("active", "export", "p.db"), ("active", "select", "p.db")]
)
def test_a_project_is_never_taken_for_the_output(here, project, command):
    before = project.read_bytes()
    cli(*command, "-o", "p.db", status=1)
    assert project.read_bytes() == before


@pytest.mark.parametrize("command", ["export", "select"])
def test_answers_are_replaced_only_once_they_are_imported(here, project, command):
    cli("active", "select", project, "-n", 3, "-o", "b.tsv")
    fill_in(here / "b.tsv")
    filled = (here / "b.tsv").read_text()
    assert "active import" in cli("active", command, project, "-o", "b.tsv", status=1).stderr
    assert (here / "b.tsv").read_text() == filled
    cli("active", "import", project, "b.tsv")
    cli("active", command, project, "-o", "b.tsv")


@pytest.mark.parametrize("name", ["all.tsv", "all.conllu", "all.json"])
def test_an_export_is_replaced_after_a_rename_but_not_after_an_edit(here, project, name):
    cli("active", "export", project, "-o", name)
    cli("active", "labels", project, "--rename", "LOC", "PLACE")
    cli("active", "export", project, "-o", name)
    exported = (here / name).read_text()
    for label in ("PER", "RIVER"):
        (here / name).write_text(exported.replace("PLACE", label, 1))
        assert "lacks" in cli("active", "export", project, "-o", name, status=1).stderr


def test_an_edit_to_a_name_that_has_been_reused_is_kept(here, project):
    cli("active", "labels", project, "--rename", "LOC", "PLACE", "--add", "LOC")
    cli("active", "export", project, "-o", "all.tsv")
    (here / "all.tsv").write_text((here / "all.tsv").read_text().replace("PLACE", "LOC"))
    assert "lacks" in cli("active", "export", project, "-o", "all.tsv", status=1).stderr


def test_a_batch_that_cannot_be_written_is_not_out(project):
    cli("active", "select", project, "-o", "/dev/full", status=1)
    assert cli_json("active", "status", project)["waiting"] == 0


def test_tokens_in_quotation_marks_come_back_from_a_batch(here):
    (here / "pool.txt").write_text('"hi" "" " there\n')
    cli("active", "init", "q.db", "pool.txt", "--format", "tokens", "--tags", "A,B")
    cli("active", "select", "q.db", "-o", "b.tsv")
    (here / "b.tsv").write_text((here / "b.tsv").read_text().replace("?", "A"))
    cli("active", "import", "q.db", "b.tsv")
    for _ in range(2):
        cli("active", "export", "q.db", "-o", "all.tsv")
    assert tagwren.read_corpus("all.tsv").sentences[0].tokens == ('"hi"', '""', '"', "there")


def test_a_batch_can_be_piped_back_into_its_project(project):
    select = [*TAGWREN, "active", "select", project, "-n", "3", "-o", "-"]
    take = [*TAGWREN, "active", "import", project, "-", "--accept", "--json"]
    with subprocess.Popen(select, stdout=subprocess.PIPE) as batch:
        taken = subprocess.run(take, stdin=batch.stdout, capture_output=True, check=True)
    assert json.loads(taken.stdout)["added"] == 3


def test_an_empty_manifest_is_another_tools(here):
    (here / "manifest.json").write_text('{"version": 1, "models": []}')
    assert "--force" in cli(*SWEEP, status=1).stderr


def test_a_failed_command_leaves_no_folder(here):
    cli("report", "no/such/run", status=1)
    assert not list(here.iterdir())


def test_a_link_and_a_mode_are_kept(here):
    (here / "real").mkdir()
    (here / "m.twm").symlink_to("real/m.twm")
    cli(*TRAIN, "-o", "m.twm")
    (here / "real/m.twm").chmod(0o640)
    written = cli_json(*TRAIN[:-1], 30, "-o", "m.twm")
    assert (here / "m.twm").is_symlink()
    assert stat.S_IMODE((here / "real/m.twm").stat().st_mode) == 0o640
    assert tagwren.load(here / "real/m.twm").info.crc32 == written["crc32"]


def test_a_fifo_is_written_through(here):
    os.mkfifo("fifo")
    with ThreadPoolExecutor() as pool:
        received = pool.submit((here / "fifo").read_bytes)
        written = cli_json(*TRAIN, "-o", "fifo")
    assert tagwren.Tagger(received.result()).info.crc32 == written["crc32"]
    assert (here / "fifo").is_fifo()


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_gets_the_file_and_standard_error_the_report(here, name):
    command = [*TAGWREN, *map(str, TRAIN), "-o", name]
    result = subprocess.run(command, capture_output=True, check=True)
    assert tagwren.Tagger(result.stdout).data == result.stdout
    assert b"Features" in result.stderr
    assert not list(here.iterdir())


def test_a_batch_and_a_plot_can_go_to_standard_output_but_a_folder_cannot(here, project):
    assert cli("active", "select", project, "-o", "-").stdout.startswith("word\tlabel")
    assert cli("active", "status", project, "--plot", "-").stdout_bytes.startswith(b"\x89PNG")
    assert "meter" in tomllib.loads(cli("measure", "--init", "-").stdout)
    assert "standard output" in cli(*SWEEP[:-1], "-", status=2).stderr
    assert list(here.iterdir()) == [project]


def test_two_selections_at_once_get_different_sentences(here, project, monkeypatch):
    choose, both_have_chosen, first_tries = Selector.choose, threading.Barrier(2), set()

    def choose_together(selector, *arguments, **options):
        offers = choose(selector, *arguments, **options)
        if selector not in first_tries:
            first_tries.add(selector)
            both_have_chosen.wait(60)
        return offers

    monkeypatch.setattr(Selector, "choose", choose_together)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: select_batch(project, name), ["a.tsv", "b.tsv"]))
    lines = (here / "a.tsv").read_text().split("\n") + (here / "b.tsv").read_text().split("\n")
    assert len({line for line in lines if line.startswith("# sent_id")}) == 40


def test_two_sweeps_wait_their_turn_and_share_one_manifest(here):
    with locked(here, wait=False):
        commands = [[*TAGWREN, *SWEEP[:3], size, "-o", "."] for size in ("20", "30")]
        sweeps = [
            subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for command in commands
        ]
        assert all(any("Waiting for" in line for line in sweep.stderr) for sweep in sweeps)
        assert not list(here.iterdir())
    assert [(sweep.communicate() and sweep.returncode) for sweep in sweeps] == [0, 0]
    models = json.loads((here / "manifest.json").read_text())["models"]
    assert [(m["name"], m["dev_score"] > 0) for m in models] == [("nb-20", True), ("nb-30", True)]


def test_a_project_has_one_labelling_server_at_a_time(project, here, monkeypatch):
    with serving(project):
        monkeypatch.setenv("TAGWREN_CACHE", str(here / "another user's"))
        assert "Another command" in cli("active", "annotate", project, "--port", 0, status=1).stderr
    assert list(here.iterdir()) == [project]


def test_of_two_boards_that_make_one_flash_file_only_one_gets_it(here):
    def attempt(_):
        with suppress(tagwren.TagwrenError):
            return open_flash_file("new.flash", "pxa270", b"tagwren pxa270")

    with ThreadPoolExecutor() as pool:
        [file] = filter(None, list(pool.map(attempt, range(2))))
    file.close()


def test_a_lock_has_one_holder_however_many_wait(here):
    count = here / "count"
    count.write_text("0")

    def add_one(_):
        with locked(count, wait=True):
            count.write_text(str(int(count.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(200)))
    assert count.read_text() == "200"
