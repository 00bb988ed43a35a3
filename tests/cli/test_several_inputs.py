"""Several inputs: pooled as ranks, one by one, and imported ahead of time."""

import os
import resource
import shutil
import subprocess

import pytest
from conftest import HANG_SECONDS
from iterations import scaled, write_loop
from nsys_export import Export
from report_rows import cells
from test_one_run_in_every_format import WRITERS


@pytest.fixture
def ranks(tmp_path):
    """Two ranks with the same pid, correlation ids and device ordinal. The second starts 5 us later."""
    write_loop(tmp_path / "job" / "rank0.sqlite", 2)
    write_loop(tmp_path / "job" / "rank1.sqlite", 3, scaled(gemm=2), starts_ns=5000, gpu=1)
    return ["job/rank0.sqlite", "job/rank1.sqlite"]


def summary(gpuan, *arguments, **options):
    return gpuan.run("stats", "-f", "csv", "-r", "gpukernsum", *arguments, **options)


def test_ranks_are_pooled_and_kept_apart(gpuan, ranks):
    result = summary(gpuan, *ranks)
    assert cells(result, "Name", "Instances", "Total Time (ns)", "Med (ns)")[0] == ("gemm", 15, 480_000, 38_000)
    assert result.err == ""
    sql = """SELECT k.source, count(*), count(DISTINCT k.process), min(k.start_ns), min(k.launch_start_ns),
                    count(DISTINCT r.id), sum(c.source = k.source AND r.source = k.source AND c.start_ns + 40 = k.start_ns)
             FROM kernels k JOIN api_calls c ON c.id = k.launch_id JOIN ranges r ON r.id = k.range_id
             GROUP BY k.process, k.gpu ORDER BY 1"""
    assert gpuan.run("query", "-f", "csv:nohdr", *ranks, sql).out.splitlines() == [
        "rank0.sqlite,14,1,1050,1010,2,14",
        "rank1.sqlite,21,1,6050,6010,3,21",
    ]
    overlap = gpuan.csv("kernel_overlap", "job")
    assert cells(overlap, "Device", "Kernels", "Overlap (ns)") == [(0, 14, 0), (0, 21, 0)]


def test_any_mix_of_formats(gpuan):
    names = []
    for number, (form, write) in enumerate(WRITERS.items()):
        names.append(f"{number}.capture")
        write(gpuan.folder / names[-1])
    result = gpuan.run("stats", "-f", "csv", "-r", "kernel_overlap", *names)
    assert cells(result, "Kernels", "Overlap (ns)") == [(3, 20_000)] * len(WRITERS)
    assert "no time of day" in result.err


def test_patterns_and_folders_pass_over_what_is_no_capture(gpuan, ranks):
    pooled = summary(gpuan, *ranks).out
    swept = sorted(f"job/{name}" for name in os.listdir(gpuan.folder / "job"))
    assert len(swept) == 4 and summary(gpuan, *swept).out == pooled
    (gpuan.folder / "job" / "log.txt").write_text("done\n")
    gpuan.run("stats", "-r", "gpukernsum,gputrace", "-o", ".", ranks[0])
    result = summary(gpuan, "job/")
    assert result.out == pooled and "left out job/log.txt and 2 more" in result.err
    assert "would count twice" in summary(gpuan, "-q", "job", ranks[0], status=2).error_line


def test_doubtful_pools_are_warned_of(gpuan, ranks):
    write_loop(gpuan.folder / "later" / "rank0.sqlite", starts_ns=10**12)
    with Export(gpuan.folder / "failed.sqlite", duration_ns=10**13) as export:
        export.call("cudaLaunchKernel_v7000", 10, 20)
    result = summary(gpuan, ranks[0], "later", "failed.sqlite")
    assert "if they are repeats, add --runs" in result.err and "gpuan doctor failed.sqlite" in result.err
    result = summary(gpuan, "--per-file", "--top", "1", "--columns", "name,instances", ranks[0], "later", "failed.sqlite")
    assert cells(result, "Source", "Name", "Instances") == [
        ("job/rank0.sqlite", "attention", 4),
        ("job/rank0.sqlite", "other (3)", 10),
        ("later/rank0.sqlite", "attention", 16),
        ("later/rank0.sqlite", "other (3)", 40),
    ]
    assert "leaves out 1 of 3 inputs" in result.err


def test_a_bad_rank_is_named(gpuan, ranks):
    (gpuan.folder / "job" / "rank2.qdz").write_bytes(b"")
    assert "job/rank2.qdz: the file is empty" in summary(gpuan, "job", status=1).error_line
    result = gpuan.run("import", "-j", "2", "job", status=1)
    assert "rank2.qdz: the file is empty" in result.err and "imported 2 of 3" in result.err


def test_more_inputs_than_files_may_be_open(gpuan):
    first = write_loop(gpuan.folder / "job" / "0.sqlite", 1)
    for rank in range(1, 30):
        shutil.copy(first, first.with_name(f"{rank}.sqlite"))
    result = summary(gpuan, "job", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20)))
    assert cells(result, "Name", "Instances")[0] == ("attention", 60)
    assert result.err == "gpuan: warning: 30 inputs: job/0.sqlite and job/1.sqlite seem to be one recording, which then counts twice\n"


def caches(folder):
    return {cache.name: cache.read_bytes() for cache in folder.glob("*.gpuan-cache")}


def test_a_batch_script_is_not_taken_for_a_task(gpuan, ranks):
    gpuan.env |= {"SLURM_PROCID": "1", "SLURM_NTASKS": "2", "SLURM_STEP_NUM_TASKS": "2"}
    assert "task 1 of 2: imported 1 of 2" in gpuan.run("import", *ranks).err
    assert list(caches(gpuan.folder / "job")) == ["rank1.sqlite.gpuan-cache"]
    del gpuan.env["SLURM_STEP_NUM_TASKS"]
    assert "imported 2 of 2" in gpuan.run("import", *ranks).err


@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs Open MPI's mpirun")
def test_import_under_mpirun_leaves_nothing_to_do(gpuan, ranks):
    write_loop(gpuan.folder / "job" / "rank2.sqlite", 1, gpu=2)
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2", gpuan.binary, "import", "job"]
    env = gpuan.env | {"OMPI_MCA_plm_rsh_agent": "false"}  # it looks for ssh even on one machine
    run = subprocess.run(command, cwd=gpuan.folder, env=env, capture_output=True, text=True, timeout=HANG_SECONDS)
    assert run.returncode == 0, run.stderr
    assert "task 0 of 2: imported 2 of 3" in run.stderr and "task 1 of 2: imported 1 of 3" in run.stderr
    imported = caches(gpuan.folder / "job")
    gpuan.run("stats", "-r", "nvtx_kern_sum,nvtx_pushpop_trace,gpu_idle", "job")
    assert len(imported) == 3 and caches(gpuan.folder / "job") == imported
