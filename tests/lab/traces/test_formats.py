"""Each recorder's files, and the ways that people save them, give the clean file's figures."""

import gzip
import re
from datetime import datetime, timedelta

import numpy as np
import pytest

from support import cli, cli_json
from support.traces import generate, plain, power_profiler, table
from tagwren_lab.traces.recording import open_recording
from tagwren_lab.traces.survey import survey

TRACE = generate(jobs=5, length=100, averaging=False)
T, A, M = TRACE.times, TRACE.amps, TRACE.marker
CLEAN = plain(TRACE)
HEADER, BODY = CLEAN.split("\n", 1)
KEYS = ("jobs", "latency_s", "job_energy_j", "busy_power_w", "idle_power_w")


@pytest.fixture(scope="module")
def same(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "clean.csv"
    path.write_text(CLEAN)
    clean = cli_json("trace", path, "--volts", 3.3)
    assert clean["job_energy_j"] == pytest.approx(TRACE.job_energy_j, rel=0.005)

    def check(found, rel=1e-6):
        assert [found[key] for key in KEYS] == pytest.approx([clean[key] for key in KEYS], rel=rel)

    return check


def quoted(text):
    return re.sub(r"[^,\n]+", r'"\g<0>"', text)


def scaled(header, time, current, formats="%.10g,%.10g,%d"):
    return table(header + ",Marker", formats, T * time, A * current, M)


def dated(pattern):
    return [
        (datetime(2025, 3, 1, 11, 59, 59, 900000) + timedelta(seconds=t)).strftime(pattern)
        for t in T
    ]


SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": quoted(CLEAN).replace(".", ","),
    "spaces": CLEAN.replace(",", "  "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "quotes": quoted(CLEAN),
    "a title": "Current of board 7, at 25 C; run 2\nRate,10000\n2025-03-01,12:00:00\n\n" + CLEAN,
    "a title and semicolons": "Current, board 7\n" + CLEAN.replace(",", ";").replace(".", ","),
    "Windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Latin-1": scaled("Zeit (µs),Strom (µA)", 1e6, 1e6).encode("latin-1"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "trailing commas": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "empty rows": CLEAN.replace("0\n", "0\n\n,,\n", 9) + "\n\n",
    "a footer": CLEAN + "End of the export\n",
    "other columns": table("n,Marker,Note,I/mA,t/ms", "7,%d,ok,%.6f,%.1f", M, A * 1e3, T * 1e3),
    "brackets": scaled("Time [ms],Current [mA]", 1e3, 1e3),
    "underscores": scaled("time_us,current_nA", 1e6, 1e9),
    "a Greek mu": scaled("Time (μs),Current (μA)", 1e6, 1e6),
    "a spaced prefix": scaled("Time Ms,Current U A", 1e3, 1e6),
    "a row of units": scaled("Time,Current,Marker\nms,uA,", 1e3, 1e6).replace(",,Marker", ","),
    "units in cells": scaled("Time,Current", 1e3, 1e3, "%.10g ms,%.10gmA,%d"),
    "thousands": table(
        HEADER.replace("(A", "(uA"), '%.4f,"%s",%d', T, [f"{a * 1e6:,.3f}" for a in A], M
    ),
    "words for levels": table(HEADER, "%.4f,%.9f,%s", T, A, M),
    "a marker in volts": table(HEADER + " (V)", "%.4f,%.9f,%.3f", T, A, 3.3 * M + 9 * A),
    "clock times": table(HEADER, "%s,%.9f,%d", dated("%H:%M:%S.%f"), A, M),
    "dates": table(
        "Timestamp,Current (A),Marker", "%s,%.9f,%d", dated("%Y-%m-%d %H:%M:%S.%f"), A, M
    ),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_saved_another_way(way, read, same):
    same(read(SAVED_AS[way]))


def test_a_last_line_cut_anywhere(read, same):
    text = table("Time (s),Marker,Current (A)", "%.4f,%d,%.8e", T, M, A)
    for cut in range(1, 25):
        same(read(text[:-cut]))
    same(read(text[:-20] + "\n"))


@pytest.mark.parametrize("places", [3, 2])
def test_times_rounded_coarser_than_the_samples(places, read, same):
    found = read(table(HEADER, f"%.{places}f,%.9f,%d", T + 1e-6, A, M))
    same(found, rel=1e-3)
    assert not found["warnings"]


def test_uneven_times_are_not_gaps(read, same):
    times = T + np.random.default_rng(0).uniform(0, 6e-5, len(T))
    found = read(table(HEADER, "%.7f,%.9f,%d", times, A, M))
    same(found, rel=0.005)
    assert not found["warnings"]


def test_units_can_be_given(read, refusal, same):
    for header in ("Time,Current,Marker\n", ""):
        text = header + scaled("", 1e3, 1e6).split("\n", 1)[1]
        assert "no units" in refusal(text)
        same(read(text, "--units", "ms,µA", "--marker", "Marker" if header else "column 3"))
    assert "another unit" in refusal(CLEAN, "--units", "mA")
    assert "'furlong' is not a unit" in refusal(CLEAN, "--units", "furlong")


def test_standard_input(same):
    same(cli_json("trace", "-", "--volts", 3.3, stdin=CLEAN))


@pytest.mark.parametrize("digital", [(True, True), (True, False), (False, True)])
def test_a_power_profiler(digital, read, same):
    text = power_profiler(TRACE, (True, True, *digital), pin=2)
    found = read(text)
    same(found)
    assert (found["recorder"], found["marker"]) == ("Power Profiler Kit II", "D2")
    same(read(text, "--marker", "d2"))


def test_a_power_profiler_with_groups_left_out(read, refusal, same):
    same(read(power_profiler(TRACE, (True, True, False, False))), rel=1e-3)
    unrecorded = table("Timestamp(ms),Current(uA),D0-D7", "%.1f,%.3f,", T * 1e3, A * 1e6)
    same(read(unrecorded), rel=1e-3)
    same(read(unrecorded.replace("D0-D7", "D0,D1,D2,D3,D4,D5,D6,D7")), rel=1e-3)
    no_times = power_profiler(TRACE, (False, True, True, False))
    assert "no column of times" in refusal(no_times)
    same(read(no_times, "--rate", "10kHz"))
    assert "no column of current" in refusal(power_profiler(TRACE, (True, False, True, True)))


def test_a_power_profilers_unknown_levels_and_lost_zeros(read, same):
    text = power_profiler(TRACE, (True, True, True, False), pin=1)
    same(read(text.replace("000000\n", "X--000\n")))
    same(read(re.sub(r",0+(\d+)\n", r",\1\n", text)))
    # Both edges come a sample late, and the charge of that sample is still the job's.
    mixed = re.sub(r"(,0(.)000000\n[^\n]*,0)(?!\2).", r"\1X", text)
    assert "X" in mixed
    same(read(mixed), rel=1e-3)


def test_a_joulescopes_statistics(saved, same):
    header, formats = "#time,current,voltage,power,charge,energy", "%s,%g,3.3,%g,0,0"
    for times in ([f"{t:.4f}" for t in T], dated("%Y%m%dT%H%M%S.%fZ")):
        found = cli_json("trace", saved(table(header, formats, times, A, A * 3.3)))
        same(found, rel=1e-3)
        assert found["recorder"] == "Joulescope"


def test_a_joulescopes_waveform(saved, same):
    path = saved("")
    header = ",".join(["time", *(f"JS220-000415.{signal}" for signal in "ivr0"), "JS110-7.i"])
    np.savetxt(path, np.c_[T, A, 3.3 + 0 * A, 2 + M, M, 0 * A], delimiter=",", header=header)
    assert "several currents" in cli("trace", path, status=1).stderr
    same(cli_json("trace", path, "--column", "JS220-000415.i", "--marker", "gpi0"))


def test_otiis_files(saved, same):
    header = '"Timestamp","Value"'
    path = saved(table(header, "%.6f,%.8e", T, A), "Main current - Ace.csv")
    assert "--volts" in cli("trace", path, status=1).stderr
    volts = saved(table(header, "%.6f,3.3", T[::4]), "Main voltage - Ace.csv")
    saved(table(header, "%.6f,1.8", T[::4]), "Main voltage - Arc.csv")
    saved(header + "\n", "GPI 2 - Ace.csv")
    same(cli_json("trace", path), rel=1e-3)
    for rows in (slice(None), np.diff(M, prepend=False)):
        saved(table(header, "%.6f,%d", T[rows], M[rows]), "GPI 1 - Ace.csv")
        found = cli_json("trace", path)
        same(found)
        assert (found["recorder"], found["marker"]) == ("Otii Ace", "GPI 1")
    assert "not the current" in cli("trace", volts, status=1).stderr


def test_only_its_name_says_that_a_file_is_otiis_current(saved, refusal, same):
    text = table('"Timestamp","Value"', "%.6f,%.8e", T, A)
    same(cli_json("trace", saved(text, "otii.csv"), "--volts", 3.3), rel=1e-3)
    assert "no units" in refusal(text)
    unitless = saved(text.replace("Value", "Current"), "Main current - Arc.csv")
    assert "no units" in cli("trace", unitless, "--volts", 3.3, status=1).stderr


def test_otiis_older_file(saved, same):
    header = '"Wall-clock time (UTC)","Arc Main Current (A)","Arc Main Voltage (V)","Arc GPI1"'
    text = table(header, '"%s",%.9f,3.3,%d', dated("%Y-%m-%dT%H:%M:%S.%fZ"), A, M)
    same(cli_json("trace", saved(text), "--marker", "GPI1"))


def test_the_files_voltage_is_used_sample_by_sample(read, saved):
    text = table("t (s),I (A),U (mV)", "%.4f,%.9f,%d", T, A, 2000 - 200 * M)
    found = cli_json("trace", saved(text))
    assert found["job_energy_j"] == pytest.approx(TRACE.job_energy_j * 1.8 / 3.3, rel=0.005)
    assert found["idle_power_w"] == pytest.approx(4e-3, rel=0.005)
    found = read(text)
    assert found["job_energy_j"] == pytest.approx(TRACE.job_energy_j, rel=0.005)
    assert "but --volts is used" in found["warnings"][0]


def test_pieces_join_up_and_can_be_read_again(saved):
    long = generate(jobs=4, length=8000)
    recording = open_recording(
        saved(table(HEADER, "%.3f,%.9f,%d", long.times + 1e-6, long.amps, long.marker))
    )
    for _ in range(2):
        pieces = list(recording.pieces())
        assert len(pieces) > 2
        assert np.array_equal(np.concatenate([piece.marker for piece in pieces]), long.marker)
    assert np.allclose(np.diff(np.concatenate([piece.times for piece in pieces])), 1e-4)
    seen = survey(recording)
    assert (seen.interval_s, seen.ceiling) == (pytest.approx(1e-4), None)
