"""Holds tests/cases.md to the suite, with those of its cases that belong to no other file. All are simulated."""

import gzip
import os
import re

from captures import write_kernels
from conftest import REPOSITORY
from nsys_export import Export
from report_rows import cells
from test_kineto import dump, kernel, trace


def test_every_case_names_tests_that_exist():
    rows = [line for line in (REPOSITORY / "tests" / "cases.md").read_text().splitlines() if line.startswith("| ")]
    assert len(rows) > 1
    for row in rows[1:]:
        named = re.findall(r"`(\w+/\w+\.\w+)::(\w+)`", row)
        assert named and len(named) == row.count("::"), row
        for file, test in named:
            assert re.search(rf"^(def|static void) {test}\(", (REPOSITORY / "tests" / file).read_text(), re.M), test


def test_one_name_with_two_grids_has_two_rows_by_shape(gpuan, path):
    with Export(path) as export:
        export.kernel("gemm()", 1000, 161_000, grid=8)
        export.kernel("gemm()", 200_000, 8_100_000, grid=512)
    rows = gpuan.csv("cuda_gpu_kern_gb_sum", path).rows
    assert [(row["GridXYZ"].split(), row["Avg (ns)"]) for row in rows] == [
        (["512", "1", "1"], "7900000.0"),
        (["8", "1", "1"], "160000.0"),
    ]


def test_long_names_that_differ_deep_inside_get_readable_short_ones(gpuan, path):
    wrapping = "at::native::(anonymous namespace)::Wrapper<c10::BFloat16, std::array<char*, 3ul>, " * 4
    names = [f"void at::native::apply_kernel<{wrapping}{op}Functor<float>>>>>>(int)" for op in ["Gelu", "Silu"]]
    assert min(map(len, names)) > 300
    write_kernels(path, dict(zip(names, [200, 100])))
    first, second = gpuan.run("stats", "-f", "csv", "-r", "gpukernsum", "--names", "short", path).column("Name")
    assert "Gelu" in first and "Silu" in second and max(len(first), len(second)) < 60


def test_traces_without_a_rank_stay_apart(gpuan):
    for name in ["a.json", "b.json"]:
        (gpuan.folder / name).write_bytes(dump(trace([kernel("k", 0)])))
    sql = "SELECT count(DISTINCT source) AS sources, count(DISTINCT gpu) AS gpus, count(rank) AS ranks FROM kernels"
    assert cells(gpuan.run("query", "-f", "csv", "a.json", "b.json", sql), "sources", "gpus", "ranks") == [(2, 2, 0)]


def test_a_long_json_trace_takes_no_more_memory_than_a_short_one(gpuan):
    """bench/suites/json_import.py measures the same at full size."""
    gpuan.env["ASAN_OPTIONS"] += ":quarantine_size_mb=1"
    megabyte = gzip.compress((dump(kernel("k", 0, padding="x" * 9850)) + b",") * 100)
    peaks = []
    for count in [1, 80]:
        capture = gpuan.folder / f"{count}.json.gz"
        capture.write_bytes(gzip.compress(b'{"traceEvents": [') + megabyte * count + gzip.compress(b"{}]}"))
        with gpuan.start("stats", "-q", "-f", "csv", "-r", "gpukernsum", capture) as process:
            assert f",{count * 100},10000.0," in process.stdout.read().decode()
            peaks.append(os.wait4(process.pid, 0)[2].ru_maxrss * 1024)
    assert peaks[1] - peaks[0] < 20_000_000
