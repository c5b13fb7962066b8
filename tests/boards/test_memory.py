"""The PXA270 runs its model from SDRAM, or says that it cannot."""

import contextlib

from tagwren.boards.board import BoardError
from tagwren.boards.ports import open_board
from tagwren.sim.board import SimulatedBoard


def test_a_timed_job_reads_nothing_from_flash(simulated, board, new, text, caplog):
    board.flash(new)
    simulated.blank_flash()
    # No other test has this text, so the job is emulated and not replayed.
    job = [*text, ["The", "flash", "is", "blank", "."]]
    board.load_job(job)
    for mhz in (520, 104, 208):
        board.set_clock(mhz)
        assert board.time_job(cold=True) > 0
        assert board.job_tags(new) == [tag for tags in new.tag_many(job) for tag in tags]
    assert not caplog.text


def test_the_copy_follows_the_active_model(simulated, board, old, new, text):
    for tagger in (old, new, old):
        board.flash(tagger)
        assert board.tag_many(tagger, text) == tagger.tag_many(text)
    board.rollback()
    simulated.reboot()
    assert board.tag_many(new, text) == new.tag_many(text)


def test_a_board_with_faulty_sdram_runs_from_flash_and_says_so(clock, old, text, caplog):
    with (
        SimulatedBoard(clock=clock, faulty_ram=True) as simulated,
        open_board(simulated.port) as board,
    ):
        board.flash(old)
        assert board.tag_many(old, text) == old.tag_many(text)
        assert caplog.text.count("more slowly than its profile says") == 1
        simulated.blank_flash()
        with contextlib.suppress(BoardError):  # A blank model gives a fault, or nonsense.
            assert board.tag_many(old, text) != old.tag_many(text)
