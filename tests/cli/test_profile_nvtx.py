"""Real NVTX programs under the launcher and the recorder. They need no GPU."""

import os
import resource
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from conftest import HANG_SECONDS, REPOSITORY

CAPTURE = "report1.qdz"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folders = (os.environ.get("GPUAN_CUDA_INCLUDES") or "/usr/local/cuda/include").split(":")
    if not any(Path(folder, "nvtx3", "nvToolsExt.h").is_file() for folder in folders):
        pytest.skip("no NVTX headers; set GPUAN_CUDA_INCLUDES")
    output = tmp_path_factory.mktemp("programs")
    for source in (REPOSITORY / "tests" / "programs" / "nvtx").glob("*.c"):
        flags = [f"-I{folder}" for folder in folders] + os.environ.get("GPUAN_PROGRAM_FLAGS", "").split()
        subprocess.run(["cc", *flags, source, "-o", output / source.stem, "-pthread", "-ldl"], check=True)
    return output


@pytest.fixture
def recorder(gpuan):
    library = gpuan.binary.with_name("libgpuan_recorder.so")
    if not library.is_file():
        pytest.skip("the recorder was left out of this build")
    return library


@pytest.fixture
def steps(built, recorder):
    return built / "steps"


def ranges(gpuan):
    return gpuan.query(CAPTURE, "SELECT name, unfinished FROM ranges ORDER BY name")


def endings(gpuan):
    return gpuan.query(CAPTURE, "SELECT exit_code, exit_signal FROM processes WHERE pid")


def losses(gpuan):
    return gpuan.query(CAPTURE, "SELECT message FROM diagnostics WHERE lost")


def start_ready(gpuan, *args, **options):
    process = gpuan.start("profile", *args, stdin=subprocess.PIPE, **options)
    assert process.stdout.readline() == b"ready\n"
    return process


def test_a_loop_is_recorded_whole(gpuan, built, recorder):
    result = gpuan.run("profile", built / "loop", "200000")
    assert "200000 ranges, 1 mark from 1 process" in result.error_line
    assert os.listdir(gpuan.folder) == [CAPTURE]
    assert gpuan.query(CAPTURE, "SELECT name, count(*) FROM ranges GROUP BY name") == [("step", 200000)]
    assert endings(gpuan) == [(0, None)] and losses(gpuan) == []


def test_a_limit_on_file_size_costs_events_and_not_the_program(gpuan, built, recorder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_001, 10_001))

    result = gpuan.run("profile", built / "loop", "1000000", preexec_fn=limit)
    assert "events are missing" in result.err and "were not joined" in result.err
    assert losses(gpuan) != []


def test_children_and_threads_share_the_capture(gpuan, steps):
    script = f"cd /; {steps} range:a fork:b thread:c; {steps} range:d; exit 4"
    assert "4 ranges from 3 processes" in gpuan.run("profile", "sh", "-c", script, status=4).error_line
    assert ranges(gpuan) == [(name, 0) for name in "abcd"]
    assert gpuan.query(CAPTURE, "SELECT count(DISTINCT pid), count(DISTINCT tid) FROM ranges") == [(3, 4)]
    assert sorted(endings(gpuan)) == [(0, None)] * 3 + [(4, None)]


@pytest.mark.parametrize(
    "step, status, ending",
    [("raise:9", -9, (None, 9)), ("raise:15", -15, (None, 15)), ("_exit:3", 3, (3, None))],
)
def test_an_abrupt_end_loses_no_range(gpuan, steps, step, status, ending):
    program = "range:done start:ended end start:started push:open".split()
    gpuan.run("profile", steps, *program, step, status=status)
    assert ranges(gpuan) == [("done", 0), ("ended", 0), ("open", 1), ("started", 1)]
    assert endings(gpuan) == [ending] and losses(gpuan) == []
    assert gpuan.query(CAPTURE, "SELECT severity FROM diagnostics WHERE code = 'process_killed'") == [("info",)]


def test_a_kill_counts_each_open_range_once(gpuan, steps):
    long = "w" * 1000  # too long for the spool to show, so known only from the part
    before = ["push:old", "push:popped", "start:begun", f"start:{long}"]
    process = start_ready(gpuan, steps, *before, "say:ready", "read", "enter:domain", "pop", "push:new", "raise:9")
    give_up = time.monotonic() + HANG_SECONDS
    while len(ranges(gpuan)) < len(before) and time.monotonic() < give_up:
        time.sleep(0.05)
    gpuan.finish(process, -signal.SIGKILL)
    assert ranges(gpuan) == [("begun", 1), ("domain", 1), ("new", 1), ("old", 1), ("popped", 0), (long, 1)]


def test_a_stack_can_outgrow_the_spool(gpuan, steps):
    names = [f"{level:03}{'x' * 200}" for level in range(200)]
    gpuan.run("profile", steps, *(f"push:{name}" for name in names), *["pop"] * 50)
    assert ranges(gpuan) == [(name, level < 150) for level, name in enumerate(names)]


def test_ranges_pushed_before_a_fork_are_the_parents(gpuan, steps):
    program = "push:outer push:inner branch pop range:child push:open _exit:0".split()
    gpuan.run("profile", steps, *program)
    assert ranges(gpuan) == [("child", 0), ("inner", 1), ("open", 1), ("outer", 1)]


@pytest.mark.parametrize("step", ["exit:3", "_exit:3"])
def test_an_exit_belongs_to_the_program_that_ran_last(gpuan, steps, step):
    gpuan.run("profile", steps, "range:before", "exec", "range:after", step, status=3)
    joined = "SELECT r.name, exit_code FROM ranges AS r JOIN processes USING (process) ORDER BY 1"
    assert gpuan.query(CAPTURE, joined) == [("after", 3), ("before", None)]


def test_a_kill_of_the_whole_group_leaves_a_readable_capture(gpuan, steps):
    process = start_ready(gpuan, steps, "range:done", "push:open", "say:ready", "read", start_new_session=True)
    expected, give_up = [("done", 0), ("open", 1)], time.monotonic() + HANG_SECONDS
    while ranges(gpuan) != expected and time.monotonic() < give_up:
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGKILL)
    gpuan.finish(process, -signal.SIGKILL)
    assert not (gpuan.folder / CAPTURE).exists()
    assert ranges(gpuan) == expected


def test_the_part_of_a_running_process_is_left_in_place(gpuan, steps):
    os.mkfifo(gpuan.folder / "started")
    script = f"exec 3<&0; {steps} range:a say:ready read range:b <&3 >started & read word <started"
    script += "; until [ $(ls *.parts/*.qdz | wc -l) = 2 ]; do sleep 0.01; done"
    process = gpuan.start("profile", "--wait=primary", "sh", "-c", script, stdin=subprocess.PIPE)
    process.wait(timeout=HANG_SECONDS)
    assert f"stay in {CAPTURE}.parts" in gpuan.finish(process).err
    assert ranges(gpuan) == [("a", 0), ("b", 0)]


def test_the_duration_closes_the_capture_before_the_kill(gpuan, steps):
    gpuan.run("profile", "-d", "2", steps, "range:early", "pause")
    assert ranges(gpuan) == [("early", 0)]
    assert endings(gpuan) == [(None, 15)]
    assert gpuan.query(CAPTURE, "SELECT code FROM diagnostics WHERE code = 'process_killed' OR lost") == []


def test_nothing_is_recorded_during_the_delay(gpuan, steps):
    assert "no events" in gpuan.run("profile", "-y", "1000", steps, "range:early").error_line


@pytest.mark.parametrize("end, recorded", [("repeat", "bd"), ("stop-shutdown", "b"), ("none", "bcde")])
def test_capture_ranges(gpuan, steps, end, recorded):
    program = "mark:a push:hot mark:b pop mark:c push:hot mark:d pop mark:e say:finished".split()
    result = gpuan.run("profile", "-c", "nvtx", "-p", "hot", "--capture-range-end", end, steps, *program)
    assert result.out == "finished\n"
    assert gpuan.query(CAPTURE, "SELECT name FROM marks ORDER BY name") == [(name,) for name in recorded]


def test_nvtx_can_be_left_out(gpuan, steps):
    gpuan.run("profile", "-t", "cuda", steps, "range:a")
    assert ranges(gpuan) == []


def test_export_and_stats_follow(gpuan, steps):
    result = gpuan.run("profile", "--export=sqlite", "--stats=true", steps, "range:a", "exit:5", status=5)
    with closing(sqlite3.connect(gpuan.folder / "report1.sqlite")) as db:
        assert db.execute("SELECT name FROM ranges").fetchall() == [("a",)]
    alone = gpuan.run("stats", CAPTURE, status=None)
    assert result.out == alone.out and alone.err in result.err


def test_the_variables_alone_record(gpuan, steps, recorder):
    variables = {"NVTX_INJECTION64_PATH": str(recorder), "GPUAN_OUTPUT": str(gpuan.folder / CAPTURE)}
    for name in "ab":
        subprocess.run([steps, f"range:{name}"], env=variables, check=True)
    assert ranges(gpuan) == [("a", 0), ("b", 0)] and losses(gpuan) == []
