"""--runs: means, deviations and confidence intervals."""

import math
import shutil
import statistics

import pytest
from captures import write_kernels
from conftest import REPOSITORY
from iterations import write_loop
from lua_reports import write
from report_rows import cells

# Student's t at 0.975 by degrees of freedom: NIST/SEMATECH e-Handbook of Statistical Methods, 1.3.6.7.2.
T_TABLE = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 9: 2.262, 10: 2.228, 19: 2.093, 29: 2.045}


def test_intervals_match_the_published_table(gpuan):
    """The kernel named N is in only N + 1 of the runs, so its mean has N degrees of freedom."""
    durations = [1_000_000 + 7919 * run * run % 104_729 for run in range(max(T_TABLE) + 1)]
    for run, duration in enumerate(durations):
        rows = [f"{degrees}k,{degrees * 10**7},{duration}" for degrees in T_TABLE if run <= degrees]
        write(gpuan, f"runs/{run}.csv", "\n".join(["name,start_ns,duration_ns", *rows, ""]))
    result = gpuan.run("stats", "-f", "csv", "-r", "gpukernsum", "--runs", "--digits", "6", "runs")
    rows = cells(result, "Name", "Runs", "Avg (ns)", "Avg SD (ns)", "Avg CI95 (ns)")
    assert len(rows) == len(T_TABLE)
    for name, runs, mean, deviation, interval in rows:
        sample = durations[:runs]
        assert (mean, deviation) == pytest.approx((statistics.mean(sample), statistics.stdev(sample)), abs=1e-5)
        assert round(interval * math.sqrt(runs) / deviation, 3) == T_TABLE[int(name[:-1])]


def test_a_run_that_lacks_a_row_spent_nothing_on_it(gpuan):
    write_kernels(gpuan.folder / "a.sqlite", {"rare": 900, "steady": 500})
    write_kernels(gpuan.folder / "b.sqlite", {"steady": 700})
    options = ["--runs", "--columns", "name=Kernel,runs,totaltime=Time,avg,avg ci95", "a.sqlite", "b.sqlite"]
    result = gpuan.run("stats", "-f", "csv", "-r", "gpukernsum", *options)
    assert result.out.splitlines() == [
        "Kernel,Runs,Time (ns),Time SD (ns),Time CI95 (ns),Avg (ns),Avg CI95 (ns)",
        "steady,2,600.0,141.4,1270.6,600.0,1270.6",
        "rare,1,450.0,636.4,5717.8,900.0,",
    ]
    assert "Some runs lack 1 row" in result.err


def test_each_folder_is_a_run_of_several_ranks_whose_pids_differ(gpuan):
    for run in range(2):
        for rank in range(2):
            write_loop(gpuan.folder / f"run{run}" / f"{rank}.sqlite", 1 + rank, pid=100 * run + rank + 1, gpu=rank)
    result = gpuan.run("stats", "-f", "csv", "-r", "cuda_kern_exec_sum", "--runs", "--kernel", "norm", "run0", "run1")
    assert cells(result, "Runs", "Count", "Count SD") == [(2, 1, 0), (2, 2, 0)]
    assert "PID" not in result.rows[0]
    assert "not a summary" in gpuan.run("stats", "-r", "gputrace", "--runs", "run0", "run1", status=2).error_line


def test_ranks_that_are_taken_for_runs_get_a_warning(gpuan):
    shutil.copytree(REPOSITORY / "examples/paper/captures/gpus2", gpuan.folder, dirs_exist_ok=True)
    runs = ["stats", "-q", "-r", "gpukernsum", "--runs"]
    assert "are ranks 0 and 1; name a folder for each run" in gpuan.run(*runs, "run1").err
    assert gpuan.run(*runs, "run1", "run2").err == ""
    assert gpuan.run(*runs, "run1/rank1.json.gz", "run2/rank1.json.gz").err == ""
