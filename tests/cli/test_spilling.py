"""What does not fit in memory goes to disk, and the answers stay the same. The captures are simulated."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from test_missing_fields import every_request

SUMMARY = ["stats", "-q", "-f", "csv", "-r", "nvtx_kern_sum"]


def simulate(gpuan, name, events, rank=0, steps="marked"):
    generator = gpuan.binary.parent / "tests" / "simulate_large"
    if not generator.exists():
        pytest.skip("this build has no generator; configure it with -DGPUAN_TESTS=ON")
    subprocess.run([generator, gpuan.folder / name, str(events), str(rank), steps], check=True, capture_output=True)
    return name


def spill(gpuan):
    """From now on, all but the smallest blocks are spilled. Returns the folder that takes them."""
    folder = gpuan.folder / "spilled"
    folder.mkdir()
    gpuan.env |= {"GPUAN_MEMORY": "0.5", "TMPDIR": str(folder)}
    return folder


def forget_caches(gpuan):
    for cache in gpuan.folder.glob("*.gpuan-cache"):
        cache.unlink()


@pytest.mark.slow
@pytest.mark.parametrize("steps", [["unmarked"], ["marked", "marked"]])
def test_every_report_gives_the_same_bytes(gpuan, steps):
    ranks = [simulate(gpuan, f"{rank}.qdz", 20_000 // len(steps), rank, how) for rank, how in enumerate(steps)]
    reports = [word for request in every_request(gpuan) if ":" not in request for word in ("-r", request)]
    command = ["stats", "-f", "csv", "--jobs", "2", *reports, *ranks]
    in_memory = gpuan.run(*command, status=None)
    assert in_memory.status == 0 and "Warm-up Steps" in in_memory.out
    forget_caches(gpuan)
    folder = spill(gpuan)
    assert gpuan.run(*command, status=None) == in_memory
    assert not os.listdir(folder)


def test_a_full_disk_is_an_error_that_names_the_folder(gpuan):
    capture = simulate(gpuan, "a.qdz", 20_000)
    gpuan.run("import", capture)
    folder = spill(gpuan)
    result = gpuan.run(
        *SUMMARY, capture, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert result.error_line.startswith(f"gpuan: {folder}: cannot spill") and "set TMPDIR" in result.error_line


def test_a_missing_folder_matters_only_when_memory_is_short(gpuan):
    capture = simulate(gpuan, "a.qdz", 20_000)
    spill(gpuan).rmdir()
    assert "No such file or directory; set TMPDIR" in gpuan.run(*SUMMARY, capture, status=1).error_line
    del gpuan.env["GPUAN_MEMORY"]
    assert gpuan.run(*SUMMARY, capture).rows


def test_a_kill_leaves_nothing(gpuan):
    capture = simulate(gpuan, "a.qdz", 20_000)
    folder = spill(gpuan)
    process = gpuan.start("stats", "-f", "csv", "-r", "cuda_gpu_trace", capture)  # it stops at a full pipe
    while str(folder) not in Path(f"/proc/{process.pid}/maps").read_text():
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    gpuan.finish(process, status=-signal.SIGKILL)
    assert not os.listdir(folder)


@pytest.mark.parametrize("text", ["4GB", "0", "-1", "nan"])
def test_a_bound_that_is_no_size_is_refused(gpuan, text):
    gpuan.env["GPUAN_MEMORY"] = text
    assert "give a number of MB" in gpuan.run("report", "list", status=2).error_line
