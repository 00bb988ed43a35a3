"""Reports on the shapes that could make them quadratic. Each memory limit is far below what the pairs would take."""

import statistics

import pytest
from nsys_export import KERNELS, edit
from report_rows import cells
from shaped_captures import SHAPES, write_shape


def duration(kernel):
    return 3000 + kernel * 7919 % 2000


def within_limit(gpuan, megabytes, *command):
    return gpuan.run(*command, "-q", "-f", "csv", "--memory-limit", str(megabytes))


@pytest.mark.parametrize("shape, label", [("deep", "level490"), ("requests", "request"), ("leak", "step")])
def test_a_sample_counts_once_under_many_open_ranges(gpuan, path, shape, label):
    samples = 10000
    result = within_limit(gpuan, 8, "stats", "-r", "cpu_sample_sum:by=range", write_shape(path, shape, samples))
    totals = dict(cells(result, "Range", "Total Samples"))
    assert totals[label] == samples and totals["op29"] == samples // 30


def test_kernels_under_requests_that_each_have_a_name(gpuan, path):
    count = 20000  # 7 million pairs of a kernel and an open name
    edit(write_shape(path, "requests", count), "UPDATE NVTX_EVENTS SET text = 'request ' || start WHERE eventType = 60")
    result = within_limit(gpuan, 24, "stats", "-r", "nvtx_kern_sum", path)
    columns = ["NVTX Inst", "Kern Inst", "Total Time (ns)", "Med (ns)", "Min (ns)", "Max (ns)", "StdDev (ns)"]
    rows = {tuple(row[:2]): row[2:] for row in cells(result, "NVTX Range", "Kernel Name", *columns)}
    assert len(rows) == count // 10 * 20 - 10 + 60
    times = [duration(n) for n in range(100, 100 + count // 5) if n % 20 == 3]
    spread = (statistics.median(times), min(times), max(times), round(statistics.stdev(times), 1))
    assert rows[":request 10999900", "void step<Functor3>(float *)"] == (1, len(times), sum(times), *spread)


def test_long_and_short_ranges_give_the_rows_of_their_pairs(gpuan, path):
    """The last 100 launches are in no long range, and the last 50 in none at all."""
    write_shape(path, "deep", 3000)
    edit(path, "UPDATE NVTX_EVENTS SET end = 39000000 - start WHERE text LIKE 'level%'")
    edit(path, "DELETE FROM NVTX_EVENTS WHERE start >= 39500000")
    sql = """SELECT ':' || r.name, k.name, count(DISTINCT r.id), count(DISTINCT k.id), sum(k.duration_ns)
             FROM kernels k LEFT JOIN ranges r ON r.start_ns <= k.launch_start_ns AND k.launch_end_ns <= r.end_ns
             WHERE k.name LIKE '%Functor7>%' GROUP BY 1, 2 ORDER BY 1"""
    expected = [tuple(row.values()) for row in gpuan.run("query", "-f", "csv", path, sql).rows]
    columns = ["NVTX Range", "Kernel Name", "NVTX Inst", "Kern Inst", "Total Time (ns)"]
    rows = [tuple(row[name] for name in columns) for row in gpuan.csv("nvtx_kern_sum", path).rows]
    assert [row for row in rows if "Functor7>" in row[1]] == expected and len(expected) == 54


def test_a_deep_stack_is_spelled_out_once(gpuan, path):
    rows = cells(gpuan.csv("flame_graph:by=range", write_shape(path, "deep", 3000)), "Stack", "GPU Time (ns)")
    outer = "".join(f"level{n % 500};" for n in range(0, 3000, 10))
    assert len(rows) == 60 and dict(rows)[outer + "op7;step<Functor7>"] == sum(map(duration, range(7, 3000, 60)))


@pytest.mark.parametrize(
    "command, column, megabytes",
    [(["diff"], "New Total (ns)", 16), (["stats", "--runs"], "Total Time (ns)", 24), (["compare"], "Total Time (ns)", 16)],
)
def test_comparing_takes_little_memory_a_row(gpuan, command, column, megabytes):
    count = 20000  # a Lua table a row takes 2 to 5 KB
    base, new = (write_shape(gpuan.folder / f"{side}.sqlite", "names", count) for side in ["base", "new"])
    edit(new, f"UPDATE {KERNELS} SET end = end + 5000 WHERE correlationId = 8")
    inputs = [f"a={base}", f"b={new}"] if command == ["compare"] else [base, new]
    rows = cells(within_limit(gpuan, megabytes, *command, *inputs, "-r", "cuda_gpu_kern_sum"), "Name", column)
    assert len(dict(rows)) == count
    assert dict(rows)["void step<Functor7>(float *)"] == duration(7) + (2500 if "--runs" in command else 5000)


def test_pairs_of_many_names_are_in_order_of_name(gpuan, path):
    count = 5000  # past the matrix of pairs
    edit(write_shape(path, "names", count), f"UPDATE {KERNELS} SET end = start + 25000")
    rows = cells(gpuan.csv("kernel_overlap_pairs", path), "Overlap (ns)", "Kernel A", "Kernel B")
    names = [f"void step<Functor{n}>(float *)" for n in range(count)]
    expected = [(25000 - 10000 * apart, *sorted(pair)) for apart in [1, 2] for pair in zip(names, names[apart:])]
    assert rows == sorted(expected, key=lambda row: (-row[0], *row[1:]))


@pytest.mark.parametrize("shape", SHAPES)
def test_the_summaries_fit_in_a_few_megabytes(gpuan, path, shape):
    reports = "nvtx_kern_sum,nvtx_gpu_proj_sum,nvtx_sum,gpu_idle:by=host,critical_path,overview"
    assert within_limit(gpuan, 16, "stats", "-r", reports, write_shape(path, shape, 8000)).out


def test_short_names_of_many_kernels_stay_distinct(gpuan, path):
    count = 5000
    edit(write_shape(path, "names", count), "UPDATE StringIds SET value = 'void step<Functor7>(int *)' WHERE id = 1")
    names = gpuan.run("stats", "-f", "csv", "-r", "cuda_gpu_kern_sum", "--names", "short", path).column("Name")
    assert len(set(names)) == count and {"step<Functor8>", "step<Functor7> [float]", "step<Functor7> [int]"} <= set(names)
