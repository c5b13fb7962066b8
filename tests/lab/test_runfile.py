"""Run files as people write them, and as they get them wrong."""

import json
import os
import shutil
import socket
import subprocess
from dataclasses import replace

import pytest

from support import ROOT, cli, cli_json, in_ascii_locale
from support.bench import read_csv, unlike_the_profile
from tagwren_lab.bench.session import simulated_bench, simulated_run
from tagwren_lab.runs.harness import take_points
from tagwren_lab.runs.inputs import load_inputs
from tagwren_lab.runs.runfile import read_run

pytestmark = pytest.mark.usefixtures("blank_plots")

PLAIN = """\
models = "MODELS"
deadlines = [1.5, 2]
steps = [104, 520]
[board]
port = "PORT"
[meter]
resource = "RESOURCE"
[shunt]
ohms = 0.25
tolerance = "0.5%"
[rail]
name = "core"
volts = [0.9, 1.45]
"""


@pytest.fixture
def untouched():
    """A port on loopback for both board and meter, which no test here may call."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.fixture
def write(tmp_path, models, untouched):
    def write(old="", new="", encode=str.encode):
        assert old in PLAIN
        text = PLAIN.replace(old, new, 1).replace("MODELS", os.path.relpath(models, tmp_path))
        text = text.replace("PORT", f"socket://127.0.0.1:{untouched}")
        text = text.replace("RESOURCE", f"TCPIP::127.0.0.1::{untouched}::SOCKET")
        (tmp_path / "run.toml").write_bytes(encode(text))
        return tmp_path / "run.toml"

    return write


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.25", "0,25"),
        ("0.25", '"250 mΩ"'),
        ("0.25", '"0,25 ohm"'),
        ('"0.5%"', '"±0,5 %"'),
        ('"0.5%"', '"5000 ppm"'),
        ('"0.5%"', "0,5 %"),
        ('"RESOURCE"', "RESOURCE"),
        ("[1.5, 2]", "1,5 s, 2 s"),
        ('"core"', "“Core”"),
        ("[shunt]\nohms", "[Shunt]\nOHMS"),
        ("[1.5, 2]", '["2s", "1500 ms"]'),
        ("[104, 520]", '["104 MHz", "0.52GHz"]'),
        ("[0.9, 1.45]", '{ 520 = "1450mV", "104 MHz" = 0.9 }'),
        ('"MODELS"', '["MODELS"]'),
        ("models", "format_version = 1\nmodels"),
    ],
)
def test_other_spellings_mean_the_same(write, old, new):
    plain = read_run(write())
    assert (plain.wiring.shunt_ohms, plain.wiring.volts_at(520)) == (0.25, 1.45)
    assert read_run(write(old, new)) == plain


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").rstrip().encode(),
        lambda text: ("# Mesuré\n" + text).encode("latin-1"),
        lambda text: text.replace("TCPIP", "tcpip").replace("SOCKET", "socket").encode(),
    ],
)
def test_other_editors_files_mean_the_same(write, encode):
    assert read_run(write()) == read_run(write(encode=encode))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ohms", "ohm", "shunt: unknown key 'ohm'. Did you mean ohms?"),
        ("ohms = 0.25\n", "", "shunt: ohms is missing. Add it"),
        ("0.25", "0", "ohms must be above zero"),
        ("0.25", "nan", "ohms must be above zero"),
        ("0.25", "true", "ohms must be a number"),
        ('"0.5%"', "0.5", 'tolerance needs quotes and a percent sign, like "1%"'),
        ('"0.5%"', '"50%"', "tolerance can be at most 20%"),
        ('"core"', '"cpu"', "name must be 'core' or 'board'"),
        ("[0.9, 1.45]", "[0.9, 1.0, 1.45]", "volts lists 3 values, and `steps` lists 2"),
        ("[0.9, 1.45]", "{ 104 = 0.9 }", "rail.volts has no voltage for the 520 MHz step"),
        ("[0.9, 1.45]", "1.2\nwords = 20", "'words'. Move it to the top of the file"),
        ("[0.9, 1.45]", "3300", "volts can be at most 100 V"),
        (PLAIN, "[core]", "is a profile. Give a run file"),
        ("[board]\n", "", "'port'. Move it under [board]"),
        ("[1.5, 2]", "[]", "deadlines must list from 1 to 64"),
        ("[1.5, 2]", "[1500]", 'for milliseconds, write it like "1500ms"'),
        ("[1.5, 2]", "[1,5, 2,5]", "deadlines lists a value twice"),
        ("[1.5, 2]", '"soon"', "deadlines: Cannot read 'soon'"),
        ("steps", "words = 0\nsteps", "words must be at least 1"),
        ("steps", 'text = "nowhere.txt"\nsteps', "text: There is no file nowhere.txt"),
        ('"MODELS"', '"nowhere"', "models: nowhere does not exist"),
        ('"MODELS"', '["MODELS", "MODELS"]', "Two models are called"),
        ('"MODELS"', "3", "models must be a name in quotes"),
        ('"RESOURCE"', '"/dev/ttyUSB1"', 'Write it like "ASRL/dev/ttyUSB1::INSTR"'),
        ('"RESOURCE"', '"RESOURCE"\nmode = "current"', "uses no shunt"),
        ('"PORT"', '"PORT"\nprofile = "microbit"', "steps: microbit has no step of 104 MHz"),
        ("[rail]", "[method]\nwindows = 1\n[rail]", "windows must be at least 2"),
        ("[rail]", "[rail", "line 11: this is not valid TOML"),
        ("models", "format_version = 3\nfuture = 1\nmodels", "Upgrade Tagwren"),
    ],
)
def test_a_wrong_file_is_refused_with_its_key_and_the_fix(write, tmp_path, old, new, message):
    error = cli("measure", write(old, new), "-o", tmp_path / "out", status=1).stderr
    assert message in error
    assert "run.toml" in error
    assert not (tmp_path / "out").exists()


def test_a_text_in_another_encoding_is_settled_by_a_key(write, tmp_path):
    (tmp_path / "old.txt").write_bytes("Un café au lait".encode("cp1252"))
    error = cli("measure", write("steps", 'text = "old.txt"\nsteps'), "--dry-run", status=1).stderr
    assert 'encoding = "cp1252"' in error
    run = read_run(write("steps", 'text = "old.txt"\nencoding = "cp1252"\nsteps'))
    assert load_inputs(run).first == [["Un", "café", "au", "lait"]]


def test_a_path_with_an_accent_opens_in_an_ascii_locale(write, tmp_path):
    (tmp_path / "é.txt").write_text("Owls hunt mice")
    path = write("steps", 'text = "é.txt"\nsteps')
    command = in_ascii_locale("measure", path, "--dry-run", "--json")
    assert json.loads(subprocess.check_output(**command))["words"] == 3


def test_a_model_whose_name_is_not_utf8_is_measured_and_resumed(packed, tmp_path):
    model = shutil.copy(packed, tmp_path / os.fsdecode(b"mod\xe8le.twm"))
    run = simulated_run(model, steps=[104], words=5)
    for _ in range(2):
        with simulated_bench(run, run.profile) as bench:
            take_points(bench.run, tmp_path / "out", bench.clock)
    assert [row["model"] for row in read_csv(tmp_path / "out/results.csv")] == ["mod\ufffdle"] * 4


@pytest.mark.parametrize("version", [1, 2])
def test_a_dry_run_touches_nothing_and_comes_near_the_real_duration(write, tmp_path, version):
    path = write("models", f"format_version = {version}\nmodels")
    found = cli_json("measure", path, "--dry-run")
    assert (found["points"], found["steps"], found["deadlines"]) == (8, [104, 520], [1.5, 2])
    truth = unlike_the_profile()
    with simulated_bench(replace(read_run(path), profile=truth), truth) as bench:
        take_points(bench.run, tmp_path / "out", bench.clock)
        assert found["seconds"] == pytest.approx(bench.clock.now(), rel=0.3)


def test_init_writes_a_file_that_reads_and_never_overwrites_one(tmp_path, models):
    path = tmp_path / "run.toml"
    cli("measure", "--init", path)
    text = path.read_text(encoding="utf-8").replace('"penn"', json.dumps(str(models)))
    path.write_text(text, encoding="utf-8")
    run = read_run(path)
    assert (run.words, run.deadlines, run.steps) == (None, (1.5, 2, 2.5, 3), None)
    assert "is not empty" in cli("measure", "--init", path, status=1).stderr

    defaults = text[text.index("[method]") :].replace("\n# ", "\n")
    path.write_text(text[: text.index("[method]")] + defaults, encoding="utf-8")
    assert (run.method.caches, run.rests) == ("cold", "all")
    assert read_run(path) == replace(run, method=replace(run.method, passages=20))


def test_a_run_file_can_be_rehearsed_without_its_hardware(write, tmp_path):
    cli("measure", write("[1.5, 2]", '"Auto"'), "--sim", "--meter", "2000", "-o", tmp_path / "out")
    rows = read_csv(tmp_path / "out/results.csv")
    deadlines = sorted({float(row["deadline_s"]) for row in rows})
    assert len(deadlines) == 4
    met = [{r["met"] for r in rows if float(r["deadline_s"]) == one} for one in deadlines]
    assert (met[0], met[-1]) == ({"true", "false"}, {"true"})


def test_the_stored_run_file_still_reads(tmp_path, models):
    shutil.copytree(models, tmp_path / "models")
    run = read_run(shutil.copy(ROOT / "tests/stored/run-v1.toml", tmp_path))
    assert (run.wiring.shunt_ohms, run.wiring.volts_at(520), run.deadlines) == (
        0.25,
        1.45,
        (0.02, 1.5),
    )
    assert (run.meter.baud, run.method.windows, run.battery.duty) == (19200, 3, 0.1)
    assert (run.method.caches, run.method.passages, run.rests) == ("warm", 1, ())


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--sim", "-o", "out"],
        ["run.toml"],
        ["run.toml", "--words", "5", "-o", "out"],
        ["run.toml", "--meter", "2000", "-o", "out"],
        ["--init", "--sim"],
        ["--sim", "--models", "penn", "--deadlines", "soon", "-o", "out"],
    ],
)
def test_wrong_usage_exits_2(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("measure", *arguments, status=2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--deadlines", "1e9", "A deadline must be from 1 µs to 600 s"),
        ("--words", "99999", "from 1 to 10,000 words"),
        ("--steps", "100", "no step of 100 MHz"),
        ("--board", "cortex-m4", "no simulated board"),
    ],
)
def test_options_past_their_limits_are_refused(option, value, message, packed, tmp_path):
    arguments = ["--sim", "--models", packed, option, value, "-o", tmp_path / "out"]
    assert message in cli("measure", *arguments, status=1).stderr
    assert not (tmp_path / "out").exists()
