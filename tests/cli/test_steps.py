"""Steps that ranges mark, their reports and their filters, on simulated captures."""

import pytest
from iterations import scaled, write_loop
from lua_reports import run_body
from nsys_export import PID, Export
from report_rows import cells

# How long each step's gemm runs. The first two are warm-up, and the seventh is an outlier.
GEMM_NS = [9000, 5000, 2000, 2000, 2000, 2000, 6000, 2000, 2000, 2000]
OVERHEAD_NS = 1000


@pytest.fixture
def training(path):
    """A step has a copy of 100 ns, a gemm, a collective from another thread of which 300 ns is exposed, and 600 idle."""
    with Export(path) as export:
        export.kernel("setup", 200, 300, correlationId=export.call("cudaLaunchKernel", 100, 150))
        at = 1000
        for number, gemm in enumerate(GEMM_NS):
            export.range(f"ProfilerStep#{number + 5}", at, at + 500)
            export.range("forward", at + 40, at + 90)
            export.memcpy(at + 100, at + 200, 64, correlationId=export.call("cudaMemcpyAsync", at + 10, at + 20))
            end = at + 200 + gemm
            export.kernel("gemm", at + 200, end, correlationId=export.call("cudaLaunchKernel", at + 50, at + 60))
            call = export.call("cudaLaunchKernel", at + 300, at + 310, tid=PID + 1)
            export.kernel("ncclDevKernel_AllReduce", end - 100, end + 300, correlationId=call, streamId=9)
            at += gemm + OVERHEAD_NS
    return path


def stats(gpuan, capture, report, *options, status=0):
    return gpuan.run("stats", "-f", "csv", "-r", report, *options, capture, status=status)


def query(gpuan, capture, sql, *options):
    return [tuple(row.values()) for row in gpuan.run("query", "-q", "-f", "csv", *options, capture, sql).rows]


def test_the_trace_divides_each_step(gpuan, training):
    result = stats(gpuan, training, "step_trace")
    parts = ["Step Time (ns)", "Compute (ns)", "Exposed Comm (ns)", "Exposed Copy (ns)", "Idle (ns)"]
    expected = [(gemm + OVERHEAD_NS, gemm, 300, 100, 600) for gemm in GEMM_NS[:-1]] + [(2400, 2000, 300, 100, 0)]
    assert cells(result, *parts) == expected
    assert cells(result, "Step", "Host Time (ns)", "Kernels", "Kernel Time (ns)") == [
        (number, 500, 2, gemm + 400) for number, gemm in enumerate(GEMM_NS)
    ]
    assert result.column("State") == ["warm-up"] * 2 + ["steady"] * 8
    assert "10 steps, marked by PyTorch's ranges" in result.err
    assert "Step Time" in gpuan.run("stats", "-r", "step_trace", "-f", "svg", training).out


def test_the_summary_leaves_warm_up_out_and_explains_an_outlier(gpuan, training):
    result = stats(gpuan, training, "step_sum")
    columns = ["Steps", "Steady", "Median (ns)", "P90 (ns)", "Outliers", "Warm-up Steps", "Warm-up Time (ns)"]
    assert cells(result, *columns) == [(10, 8, 3000, 4200, 1, 2, 16_000)]
    assert cells(stats(gpuan, training, "step_sum:outliers"), "Step", "Excess (ns)", "Difference") == [
        (6, 4000, "GPU busy +4.00 us; most in gemm (+4.00 us)")
    ]
    assert "Step 6 took 7.00 us, against a median of 3.00 us: GPU busy" in result.err


def test_the_summary_says_why_it_has_no_figures(gpuan, training):
    assert "No step is steady" in stats(gpuan, training, "step_sum", "--steps", "0-1").err
    assert "No step is steady" not in stats(gpuan, training, "step_sum").err


def test_drift_and_a_slow_host_call(gpuan, path):
    with Export(path) as export:
        at = 0
        for number in range(13):
            length, stall = 10_000 + 100 * number, 50_000 * (number == 6)
            export.range("step", at, at + length + stall)
            export.kernel("work", at + 50, at + length - 1, correlationId=export.call("cudaLaunchKernel", at, at + 10))
            if stall:
                export.call("cudaMalloc", at + length, at + length + stall)
            at += length + stall
    result = stats(gpuan, path, "step_sum", "--step-range", "step", "--steps", "-11")
    assert cells(result, "Drift (%)") == [(7.9,)]  # 10,950 against 10,150
    assert "GPU idle +50.0 us; the host was longer in cudaMalloc (+50.0 us, 1 against 0)" in " ".join(result.err.split())


def test_work_and_calls_have_their_step(gpuan, training):
    for view, outside, each in [("kernels", 1, 2), ("gpu_ops", 1, 3), ("api_calls", 1, 3)]:
        counts = query(gpuan, training, f"SELECT step, count(*) FROM {view} GROUP BY 1 ORDER BY 1")
        assert counts == [("", str(outside))] + [(str(number), str(each)) for number in range(10)]
    by_forward = query(gpuan, training, "SELECT DISTINCT name FROM gpu_ops WHERE step = 3", "--step-range", "forw*")
    assert by_forward == [("gemm",)]


def test_work_with_no_launch_must_lie_between_a_steps_operations(gpuan, path):
    with Export(path) as export:
        export.range("ProfilerStep#1", 0, 100)
        export.kernel("first", 200, 210, correlationId=export.call("cudaLaunchKernel", 10, 20))
        export.kernel("last", 400, 410, correlationId=export.call("cudaLaunchKernel", 30, 40))
        for name, start, stream in [("before", 50, 7), ("between", 300, 7), ("beside", 300, 8), ("after", 500, 7)]:
            export.kernel(name, start, start + 10, streamId=stream)
    assert query(gpuan, path, "SELECT name FROM kernels WHERE step = 0 ORDER BY 1") == [("between",), ("first",), ("last",)]


def test_threads_with_steps_of_their_own_keep_their_work(gpuan, path):
    with Export(path) as export:
        for tid, start in [(1, 0), (2, 50)]:
            export.range("ExecutionContext::enqueue", start, start + 200, tid=tid)
            call = export.call("cudaLaunchKernel", start + 100, start + 110, tid=tid)
            export.kernel(f"of{tid}", 1000 - start, 1010 - start, correlationId=call, streamId=tid)
    assert query(gpuan, path, "SELECT name, step FROM kernels ORDER BY 1") == [("of1", "0"), ("of2", "1")]
    assert query(gpuan, path, "SELECT origin, step_ns FROM steps") == [("TensorRT", "10"), ("TensorRT", "50")]


@pytest.mark.parametrize(
    ("origin", "names"),
    [
        ("SGLang", ["step[EXTEND bs=1 toks=9]", "step[DECODE bs=32]", "step[DECODE bs=31]"]),
        ("vLLM", [f"execute_context_{n}({9 * n})_generation_4(4)" for n in [1, 0, 0]]),
    ],
)
def test_prefill_and_decode_are_different_loops(gpuan, path, origin, names):
    with Export(path) as export:
        for number, name in enumerate(names):
            at = 100 * number
            export.range(name, at, at + 90)
            export.kernel("work", at + 30, at + 40, correlationId=export.call("cudaLaunchKernel", at + 10, at + 20))
    assert query(gpuan, path, "SELECT origin, loop FROM steps") == [(origin, "0"), (origin, "1"), (origin, "1")]


@pytest.mark.parametrize(("steps", "kept"), [("3-", range(3, 10)), ("-1", [0, 1]), ("1,5-6", [1, 5, 6]), ("steady", range(2, 10))])
def test_steps_filters_every_view(gpuan, training, steps, kept):
    total = sum(GEMM_NS[number] for number in kept)
    kernels = stats(gpuan, training, "cuda_gpu_kern_sum", "--steps", steps)
    assert cells(kernels, "Name", "Total Time (ns)")[0] == ("gemm", total)
    assert f"keeps {len(kept)} of 10 steps, marked by PyTorch's ranges" in kernels.err
    assert (":forward", len(kept)) in cells(stats(gpuan, training, "nvtx_sum", "--steps", steps), "Range", "Instances")
    has_holes = "counts as idle" in stats(gpuan, training, "gpu_time_breakdown", "--steps", steps).err
    assert has_holes == ("," in steps)


def test_wrong_choices_are_explained(gpuan, training):
    def error(status, *options):
        return stats(gpuan, training, "step_trace", *options, status=status).error_line

    assert "'steady', or steps such as" in error(2, "--steps", "warm")
    assert "not after the last" in error(2, "--steps", "5-3")
    assert "matches none of 10 steps" in error(3, "--steps", "10-")
    assert "'forward'" in error(3, "--step-range", "forwerd")


def test_per_step_divides_what_adds_up(gpuan, training):
    result = stats(gpuan, training, "cuda_gpu_kern_sum", "--per-step", "--steps", "2-5")
    assert cells(result, "Total Time (ns)", "Instances", "Avg (ns)") == [(2000, 1, 2000), (400, 1, 400)]
    windowed = stats(gpuan, training, "cuda_gpu_kern_sum", "--per-step", "--filter-time", "12000/24000")
    assert cells(windowed, "Total Time (ns)")[0] == (2000,) and "keeps 2 of 10" in windowed.err
    trace = stats(gpuan, training, "step_trace", "--per-step")
    assert trace.column("Kernels") == ["2"] * 10 and "no totals to divide" in trace.err


def test_the_ranks_of_a_job_take_a_step_together(gpuan):
    ranks = [write_loop(gpuan.folder / f"{n}.sqlite", pid=100 + n, gpu=n) for n in range(2)]
    options = ["stats", "-f", "csv", "--step-range", "step", "--per-step", "-r", "cuda_gpu_kern_sum", "--kernel", "norm"]
    assert cells(gpuan.run(*options, *ranks), "Total Time (ns)") == [(10_000,)]
    assert cells(gpuan.run(*options, "--pid", "101", *ranks), "Total Time (ns)") == [(5000,)]
    assert cells(gpuan.run(*options, "--per-file", *ranks), "Total Time (ns)") == [(5000,), (5000,)]


def test_diff_compares_detected_steps_of_captures_of_different_lengths(gpuan):
    base = write_loop(gpuan.folder / "base.sqlite", 20)
    new = write_loop(gpuan.folder / "new.sqlite", 8, scaled(gemm=2), unfinished=True)
    result = gpuan.run("diff", "--per-step", "--fail-above", "5%", "-f", "csv", base, new, status=4)
    assert cells(result, "Name", "Base Per Step (ns)", "New Per Step (ns)")[0] == ("gemm", 60_000, 120_000)
    assert "step time" in result.err
    assert "only one" in gpuan.run("diff", "--per-step", "--per", "step", base, new, status=2).error_line


def test_a_report_can_ask_for_the_steady_steps(gpuan, training):
    body = 'local rows = require("lib.steps").steady() return { { #rows .. " from " .. rows:get(1, "step") } }'
    assert run_body(gpuan, training, body).column("value") == ["8 from 2"]
