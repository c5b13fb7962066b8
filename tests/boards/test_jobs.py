"""Timing and repeating a job, on the simulated board."""

import dataclasses
import itertools
import time

import pytest

from support.boards import every_chip
from support.commands import READY
from tagwren.boards.board import BoardError, BoardRestarted
from tagwren.boards.ports import open_board
from tagwren.power.profile_file import load_profile
from tagwren.sim.board import SimulatedBoard
from tagwren.sim.job import read_job_text
from tagwren.sim.simulate import simulate
from tagwren.tagging.loading import load
from tagwren.text.raw import RawJob


@pytest.fixture
def loaded(board, new, text):
    board.flash(new)
    board.load_job(text)
    board.time_job()
    return board


def marked_s(simulated, start, end):
    high, edges = simulated.marker(start, end)
    times = [start, *edges, end]
    return sum(b - a for a, b in list(itertools.pairwise(times))[not high :: 2])


def busy_stretches(simulated, start, end, at_least):
    stretches = simulated.activity(start, end)
    assert (stretches[0].start_s, stretches[-1].end_s) == (start, end)
    assert all(a.end_s == b.start_s >= a.start_s for a, b in itertools.pairwise(stretches))
    return [each for each in stretches if each.busy and each.end_s - each.start_s >= at_least]


@every_chip
def test_a_job_takes_what_simulate_says_at_every_step(loaded, simulated, new, text):
    for cold in (True, False):
        for step in simulate(new, text, simulated.profile, warm=not cold).rows:
            assert loaded.set_clock(step.mhz) == step.mhz
            seconds = loaded.time_job(cold=cold)
            assert seconds == pytest.approx(simulated.job_seconds(step.mhz, cold), rel=0.02)
            assert seconds == pytest.approx(step.seconds, rel=0.05)
    assert loaded.job_tags(new) == [tag for tags in new.tag_many(text) for tag in tags]


@every_chip
def test_a_raw_job_includes_the_tokeniser(board, simulated, new):
    [raw] = read_job_text(words=520, passages=1, raw=True).passages(new)
    board.flash(new)
    seconds = []
    for job in (raw, raw.sentences):
        board.load_job(job)
        seconds.append(board.time_job(cold=True))
        expected = simulate(new, job, simulated.profile)
        [step] = (step for step in expected.rows if step.mhz == board.status().mhz)
        assert seconds[-1] == pytest.approx(step.seconds, rel=0.05)
        assert board.job_tags(new) == expected.tags
    assert seconds[0] > 1.02 * seconds[1]


@pytest.mark.parametrize("name", ["penn/maxent-32KB", READY])
def test_a_pico_whose_cache_holds_everything_takes_what_simulate_says(name):
    profile, tagger = load_profile("pico").what_if(dcache=1 << 20), load(name)
    lines = ["Set the bedroom temperature to twenty one degrees", "Turn on the kitchen lights"] * 5
    raw = RawJob("\n".join(lines).encode(), [line.split() for line in lines])
    with SimulatedBoard(profile) as simulated, open_board(simulated.port) as board:
        board.flash(tagger)
        for job in (raw, raw.sentences):
            board.load_job(job)
            rows = simulate(tagger, job, profile).rows
            board.set_clock(rows[0].mhz)
            assert board.time_job(cold=True) == pytest.approx(rows[0].seconds, rel=0.05)


@pytest.mark.parametrize("kernel", ["new", "dense"])
def test_cycles_worked_out_for_other_steps_are_those_emulated_there(request, kernel, text):
    stock, tagger = load_profile("pxa270"), request.getfixturevalue(kernel)

    def seconds(profile):
        with SimulatedBoard(profile) as simulated, open_board(simulated.port) as board:
            board.flash(tagger)
            board.load_job(text[:2])
            board.time_job()
            return [simulated.job_seconds(416, cold) for cold in (True, False)]

    alone = dataclasses.replace(stock, steps=(stock.step(416),))
    assert seconds(stock) == pytest.approx(seconds(alone), rel=1e-3)


def test_the_boards_own_profile_sets_its_timing(loaded, new, text):
    stock = load_profile("pxa270")
    slow = stock.what_if(miss_penalty=300)
    with SimulatedBoard(slow) as simulated, open_board(simulated.port, timeout_s=60) as board:
        board.flash(new)
        board.load_job(text)
        assert board.time_job(cold=True) > 1.1 * loaded.time_job(cold=True)


@every_chip
def test_batches_start_each_period_with_idling_between(loaded, simulated, clock):
    mhz = loaded.status().mhz
    job_s, start = simulated.job_seconds(mhz, False), clock.now()
    loaded.start_repeat(1.5, batch=5)
    clock.sleep(14.9)
    counts = loaded.stop_repeat()
    assert (counts.jobs, counts.periods, counts.overruns, counts.running) == (50, 10, 0, False)
    assert counts.elapsed_s == pytest.approx(14.9, abs=0.001)
    assert counts.busy_s == pytest.approx(50 * job_s, rel=0.002)
    assert marked_s(simulated, start, clock.now()) == pytest.approx(counts.busy_s, rel=0.002)

    clock.sleep(5)
    batches = busy_stretches(simulated, start, clock.now(), job_s)
    assert [each.start_s - start for each in batches] == pytest.approx(
        [1.5 * n for n in range(10)], abs=0.001
    )
    assert loaded.repeat_counts() == counts


def test_dither_spreads_the_periods_about_their_mean(loaded, simulated, clock):
    start = clock.now()
    loaded.start_repeat(1.0, dither=0.2, cold=True)
    clock.sleep(300)
    jobs = busy_stretches(simulated, start, clock.now(), simulated.job_seconds(104, False))
    periods = [b.start_s - a.start_s for a, b in itertools.pairwise(jobs)]
    assert 0.8 <= min(periods) < 0.82 and 1.18 < max(periods) <= 1.2
    assert len(jobs) == pytest.approx(300, rel=0.03)


def test_jobs_back_to_back_outlast_the_timers_range(loaded, simulated, clock):
    loaded.start_repeat(0)
    clock.sleep(3600)
    assert loaded.repeat_counts().running
    clock.sleep(3600)
    counts = loaded.stop_repeat()
    assert counts.busy_s == pytest.approx(7200, abs=0.1)
    assert counts.jobs == pytest.approx(7200 / simulated.job_seconds(104, False), rel=1e-4)


@every_chip
def test_millions_of_cold_jobs_are_quick_to_simulate(loaded, simulated, clock):
    job_s, start = simulated.job_seconds(loaded.status().mhz, True), clock.now()
    started = time.process_time()
    loaded.start_repeat(0, cold=True)
    clock.sleep(3e6 * job_s)
    counts = loaded.stop_repeat()
    assert time.process_time() - started < 1
    assert counts.jobs == counts.periods == pytest.approx(3e6, abs=2)
    assert counts.busy_s == pytest.approx(counts.jobs * job_s)
    assert marked_s(simulated, start, clock.now()) == pytest.approx(counts.busy_s)


@every_chip
def test_a_pause_too_short_for_idling_still_passes(loaded, simulated, clock):
    period_s = simulated.job_seconds(loaded.status().mhz, False) + 3e-6
    loaded.start_repeat(period_s)
    clock.sleep(49.5 * period_s)
    counts = loaded.stop_repeat()
    assert (counts.jobs, counts.overruns) == (50, 0)


def test_a_period_too_short_is_counted_as_overrun(loaded, simulated, clock):
    loaded.start_repeat(simulated.job_seconds(104, False) / 2)
    clock.sleep(0.2)
    counts = loaded.stop_repeat()
    assert counts.overruns == counts.jobs > 5


@every_chip
def test_tagging_or_a_new_connection_ends_a_repeat(loaded, simulated, clock, new, text):
    loaded.start_repeat(0)
    clock.sleep(1)
    assert loaded.tag_many(new, text) == new.tag_many(text)
    assert not loaded.repeat_counts().running
    loaded.start_repeat(0)
    loaded.close()
    with open_board(simulated.port) as board:
        assert not board.repeat_counts().running


def test_a_restart_is_noticed_and_the_board_can_be_used_again(loaded, simulated, text):
    before = loaded.status()
    loaded.set_clock(520)
    loaded.start_repeat(1)
    simulated.reboot()
    with pytest.raises(BoardRestarted):
        loaded.stop_repeat()
    after = loaded.status()
    assert after.boot_id != before.boot_id
    assert (after.mhz, after.model_crc32) == (104, before.model_crc32)
    with pytest.raises(BoardError, match="no job"):
        loaded.time_job()
    loaded.load_job(text)
    assert loaded.time_job() > 0


def test_jobs_that_cannot_be_run_are_refused(board, old, text):
    with pytest.raises(BoardError, match="at least one word"):
        board.load_job([[]])
    with pytest.raises(BoardError, match="Use fewer words"):
        board.load_job([["word"] * 20_000])
    board.load_job(text)
    with pytest.raises(BoardError, match="no model"):
        board.time_job()
    with pytest.raises(BoardError, match="not run its job"):
        board.job_tags(old)
    for period, options in ((-1, {}), (float("nan"), {}), (1, {"batch": 0}), (1, {"dither": 2})):
        with pytest.raises(BoardError, match="A repeat needs"):
            board.start_repeat(period, **options)


def test_on_the_real_clock_a_reply_waits_for_the_job(dense, text):
    with SimulatedBoard() as simulated, open_board(simulated.port, timeout_s=60) as board:
        board.flash(dense)
        board.load_job(text)
        board.time_job()
        start = time.monotonic()
        assert board.time_job() <= time.monotonic() - start
