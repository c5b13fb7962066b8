"""Making a policy for a simulated board, and replaying days against it."""

import json
import shutil

import pytest

import tagwren
from support import EWT_TEST, ROOT, cli, cli_json, data_path
from support.paper import BOARD, CHANGE
from tagwren.planning.policy.day import DayJob
from tagwren.planning.policy.ledger import Ledger, Way
from tagwren.power.profile_file import load_profile

STORED = ROOT / "tests/stored/policy-v1.json"


@pytest.fixture(scope="module")
def policy(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("day") / "policy.json"
    cli("plan", folder, "--policy", path)
    return path


def replay(policy, tmp_path, lines, *options, call=cli_json, **how):
    (tmp_path / "day.csv").write_text(lines, newline="")
    return call("simulate", policy, "--day", tmp_path / "day.csv", *options, **how)


def test_a_days_energy_is_that_of_its_rests_wakes_and_jobs(policy, tmp_path):
    lines = "time,words,deadline\n100s,50,1s\n200s,50,5ms\n300s,50,1us\n"
    day = replay(policy, tmp_path, lines, "--duration", "400s", "--plot", tmp_path / "day.png")
    assert [(job["rest"], job["met"]) for job in day["log"]] == [
        ("standby", True),
        ("deep idle", True),
        ("standby", False),
    ]
    assert (day["missed"], day["avoidable_misses"]) == (1, 0)
    # 100 s in deep idle at 10 mW, and 300 s in standby at 1.7. The rest is under 2 mJ.
    assert day["energy_j"] == pytest.approx(1 + 3 * 0.17, abs=0.002)
    assert day["oracle"]["energy_j"] == pytest.approx(day["energy_j"], abs=0.002)
    assert day["added_energy_j"] == pytest.approx(day["energy_j"] - 0.68)
    assert (tmp_path / "day.png").stat().st_size


@pytest.mark.parametrize(
    ("mhz", "rest", "millijoules"),
    [
        # Down and up, 0.1 each; 10 mW for all but the 1 ms of going down; and the job.
        (200, "idle at 100 MHz", 0.2 + 9.99 + 1.5),
        (100, "idle", 0.1 + 9.99 + 1.0),
        (200, "idle", 40 + 1.5),
    ],
)
def test_each_change_of_step_is_paid_for_once(tmp_path, mhz, rest, millijoules):
    (tmp_path / "paper.toml").write_text(BOARD + CHANGE)
    profile = load_profile(tmp_path / "paper.toml")
    step, ledger = profile.step(mhz), Ledger(profile, 1.0)
    [waiting] = (one for one in profile.rests_at(step) if one.name == rest)
    ledger.do(DayJob(1.0, 5, 1.0), Way(0, step, waiting, 0.01, step.busy_power_w.value))
    assert ledger.used_j == pytest.approx(millijoules / 1000)


def test_a_job_takes_what_simulate_says(policy, folder, tmp_path):
    (text := tmp_path / "text.txt").write_text("Owls hunt at night, and sleep by day.")
    [job] = replay(policy, tmp_path, "time,words,deadline\n1,10,1s\n", text)["log"]
    rows = tagwren.simulate(folder / f"{job['model']}.twm", text, words=10).rows
    assert job["seconds"] == next(row.seconds for row in rows if row.mhz == job["mhz"])


def test_a_day_as_a_spreadsheet_saves_it(policy, tmp_path):
    clean = replay(policy, tmp_path, "time,words,deadline\n0,5,2ms\n3660,1000,0.02\n")
    saved = '\ufeffWords;Note;Time;Deadline\r\n1000;"a;b";1:01;20 ms\r\n;;;\r\n5;;0:00:00;2ms\r\n'
    assert replay(policy, tmp_path, saved) == clean


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("", "has no jobs"),
        ("1,5,1ms\n", "line 1: the header lacks time"),
        ("time,words,deadline\n1,5\n", "line 2: a job needs"),
        ("time,words,deadline\n1,2000000,1s\n", "at most 1,000,000 words"),
        ("time,words,deadline\n1,5,-1ms\n", "line 2"),
    ],
)
def test_a_bad_day_is_refused_with_its_line(policy, tmp_path, lines, said):
    assert said in replay(policy, tmp_path, lines, call=cli, status=1).stderr


@pytest.mark.parametrize("deadline", ["5ms", "50ms"])
def test_a_battery_too_small_for_the_best_model_lasts(deadline):
    busy = "simulate", STORED, "--jobs", 25, "--duration", "4s", "--deadline", deadline
    ample = cli_json(*busy)
    small = cli_json(*busy, "--battery", f"{0.8 * ample['oracle']['energy_j']}J")
    assert small["lasted"] and not small["oracle"]["lasted"]
    assert small["mean_score"] < ample["mean_score"]


@pytest.mark.long
def test_a_policy_from_ewt_dev_stays_near_the_oracle_on_ewt_test():
    """Every job has time for standby. In so short a day, one costlier rest would add over 5%."""
    options = "--jobs", 60, "--deadline", "18ms,30ms"
    day = cli_json("simulate", STORED, data_path(EWT_TEST), *options)
    assert day["avoidable_misses"] == 0 and sum(map(bool, day["models"].values())) > 1
    assert day["mean_score"] >= day["oracle"]["mean_score"] - 0.002
    assert day["added_energy_j"] <= 1.05 * day["oracle"]["added_energy_j"]


def test_a_model_that_has_moved_is_found_in_a_folder_by_its_crc(policy, folder, tmp_path):
    moved = tmp_path / "deeper/policy.json"
    moved.parent.mkdir()
    shutil.copy(policy, moved)
    assert "is not at" in cli("export", moved, "-o", tmp_path / "c", status=1).stderr
    found = cli_json("export", folder, "--policy", moved, "-o", tmp_path / "c")
    assert found["models"] == ["nb-600", "nb-30"]
    assert "lacks" in cli("export", "upos", "--policy", moved, "-o", tmp_path, status=1).stderr


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda policy: policy.update(version=2), "Upgrade Tagwren"),
        (lambda policy: policy["lengths"].reverse(), "damaged"),
        (lambda policy: policy["models"][0]["rows"][0]["worst_s"].pop(), "damaged"),
        (lambda policy: policy["models"][0].update(crc32="0" * 8), "has changed"),
    ],
)
def test_a_damaged_policy_is_refused(tmp_path, damage, said):
    damage(policy := json.loads(STORED.read_text()))
    (path := tmp_path / "policy.json").write_text(json.dumps(policy))
    assert said in cli("export", path, "-o", tmp_path / "c", status=1).stderr
    assert not (tmp_path / "c").exists()


def test_another_boards_policy_is_not_replayed(policy):
    assert "other steps" in cli("simulate", policy, "--board", "microbit", status=1).stderr
