"""What does not fit in memory goes to disk, and the answers stay the same. The captures are simulated."""

import ctypes
import os
import resource
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from lua_reports import run_body
from test_missing_fields import every_request
from test_qdz_files import split_frames

KERNELS = 1  # the number of that kind
SUMMARY = ["stats", "-q", "-f", "csv", "-r", "nvtx_kern_sum"]


def simulate(gpuan, name, events, rank=0, steps="marked"):
    generator = gpuan.binary.parent / "tests" / "simulate_large"
    if not generator.exists():
        pytest.skip("this build has no generator; configure it with -DGPUAN_TESTS=ON")
    subprocess.run([generator, gpuan.folder / name, str(events), str(rank), steps], check=True, capture_output=True)
    return name


def is_in_memory(folder):
    return subprocess.run(["stat", "-f", "-c", "%T", folder], capture_output=True).stdout == b"tmpfs\n"


def spill(gpuan):
    """From now on, all but the smallest blocks are spilled. Returns the folder that takes them."""
    folder = gpuan.folder / "spilled"
    folder.mkdir()
    if is_in_memory(folder):
        pytest.skip("the tests' folder is not on a disk")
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


def kill_once_spilled(gpuan, folder):
    process = gpuan.start("stats", "-f", "csv", "-r", "cuda_gpu_trace", simulate(gpuan, "a.qdz", 20_000))
    deadline = time.monotonic() + 100  # it stops at a full pipe, and so cannot end first
    while f" {folder}/" not in Path(f"/proc/{process.pid}/maps").read_text():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)
    process.kill()
    gpuan.finish(process, status=-signal.SIGKILL)


def test_a_kill_leaves_nothing(gpuan):
    folder = spill(gpuan)
    kill_once_spilled(gpuan, folder)
    assert not os.listdir(folder)


def test_a_folder_that_is_in_memory_is_passed_over(gpuan):
    if not is_in_memory("/dev/shm") or is_in_memory("/var/tmp") or not os.access("/var/tmp", os.W_OK):
        pytest.skip("this machine has not the usual folders")
    gpuan.env |= {"GPUAN_MEMORY": "0.5", "TMPDIR": "/dev/shm"}
    kill_once_spilled(gpuan, "/var/tmp")


@pytest.mark.parametrize("text", ["4GB", "0", "-1", "nan"])
def test_a_bound_that_is_no_size_is_refused(gpuan, text):
    gpuan.env["GPUAN_MEMORY"] = text
    assert "give a number of MB" in gpuan.run("report", "list", status=2).error_line


def test_more_events_than_a_kind_can_have_are_refused_before_any_is_read(gpuan, example):
    checksum = ctypes.CDLL("libxxhash.so.0").XXH32
    frames = split_frames(gpuan.export("qdz", example).read_bytes())
    header, payload = next((a, b) for a, b in zip(frames[::2], frames[1::2]) if a[14] == KERNELS)
    with open(gpuan.folder / "huge.qdz", "wb") as file:
        for sequence in range(2**16):
            start = header[:20] + struct.pack("<I", 2**16) + header[24:48] + struct.pack("<I", sequence) + header[52:60]
            file.write(start + struct.pack("<i", checksum(start, ctypes.c_size_t(60), 0)) + payload)
    assert "more than 4294967294 kernels" in gpuan.kernel_summary("huge.qdz", status=1).error_line


def test_a_capture_too_large_for_a_graph_gets_measured_findings(gpuan):
    body = """
      require("lib.graph_size").MOST_EVENTS = 1000
      for _, finding in ipairs(require("lib.path.diagnosis").findings()) do print(finding.code, finding.text) end
      return gpuan.view("dependencies")"""
    said = run_body(gpuan, simulate(gpuan, "a.qdz", 20_000), body, status=2).err
    assert "exposed_comm" in said and "No saving is predicted, because a graph of dependencies" in said
    assert "a graph of dependencies takes at most 1000 GPU operations and calls, and there are 13995" in said
