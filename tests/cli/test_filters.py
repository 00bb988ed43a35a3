"""Choosing what counts, on simulated captures."""

import pytest
from nsys_export import PID, START_END, Export, global_id
from report_rows import cells

OTHER = PID + 100
EVERYTHING = {"warm", "gemm", "relu", "loose", "peer"}
REPORTS = """kernel_overlap kernel_concurrency kernel_overlap_pairs stream_sum gpu_time_breakdown gpu_idle
    gpu_idle:gaps kernel_categories memcpy_bandwidth overview""".split()


@pytest.fixture
def steps(path):
    """Three steps each launch a kernel that runs after the step has ended. So does another process's one step."""
    with Export(path) as export:
        export.gpu(0)
        export.gpu(1)
        export.domain("train", 1)
        for number, (name, stream) in enumerate([("warm()", 7), ("void blas::gemm<float>(int)", 7), ("relu()", 8)], 1):
            start = 1000 * number
            export.range("step", start, start + 500, domainId=1)
            call = export.call("cudaLaunchKernel", start + 100, start + 200)
            export.kernel(name, start + 900, start + 1100, correlationId=call, streamId=stream, mangled=f"_k{number}")
        export.memcpy(2600, 2700, 500, correlationId=export.call("cudaMemcpyAsync", 2300, 2400))
        export.kernel("loose()", 5000, 5100, correlationId=export.call("cudaLaunchKernel", 4000, 4100))
        export.range("step", 6000, 6500, pid=OTHER)
        export.call("cudaLaunchKernel", 6100, 6200, correlation=2, pid=OTHER)
        export.kernel("peer()", 7000, 7100, correlationId=2, pid=OTHER, deviceId=1)
    return path


def stats(gpuan, capture, *options, report="cuda_gpu_kern_sum:base", status=0):
    return gpuan.run("stats", "-f", "csv", "-r", report, *options, capture, status=status)


def kernels(gpuan, capture, *options):
    return set(stats(gpuan, capture, *options).column("Name"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--device 1", "peer"),
        ("--device 0,1", " ".join(sorted(EVERYTHING))),
        (f"--pid {OTHER}", "peer"),
        ("--stream 8", "relu"),
        ("--stream 7 --stream 8 --device 0", "warm gemm relu loose"),
        ("--kernel gemm<float>(", "gemm"),
        ("--kernel ^relu|warm", "relu warm"),
        ("--kernel ^loose --kernel int)$", "loose gemm"),
        ("--kernel blas*float", "gemm"),
        ("--kernel blas.*float", "gemm"),
        ("--kernel ?ee?", "peer"),
        ("--kernel _k1 --kernel _k3", "warm relu"),
        ("--filter-time 2000/3000", "warm gemm"),
        ("--filter-time 2100/2900", "warm"),  # as in nsys, an end at the window's start is within it
        ("--filter-time 2101/2901", "gemm"),
        ("--filter-time /2us", "warm"),
        ("--filter-time 0.004ms500ns/", "loose peer"),
        ("--filter-nvtx step/1", "warm"),
        ("--filter-nvtx step@train/2", "gemm"),
        ("--filter-nvtx step/1 --filter-time 5us/", "warm"),  # as in nsys, the range wins
        ("--launched-in step", "warm gemm relu peer"),
        ("--launched-in step@train", "warm gemm relu"),
        ("--launched-in st*", "warm gemm relu peer"),
        ("--launched-in step/0", "warm peer"),
        ("--launched-in step/1", "gemm"),
        ("--launched-in step/1-", "gemm relu"),
        ("--launched-in step/-1", "warm gemm peer"),
        ("--launched-in step/2-99", "relu"),
        (f"--launched-in step --pid {OTHER}", "peer"),
        ("--launched-in step/1- --stream 7", "gemm"),
        ("--launched-in step --filter-time 3500/", "relu peer"),
    ],
)
def test_what_is_kept(gpuan, steps, options, expected):
    assert kernels(gpuan, steps, *options.split()) == set(expected.split())


def test_every_form_of_a_capture_is_filtered_alike(gpuan, steps, convert):
    assert kernels(gpuan, convert(steps), "--launched-in", "step@train/1-", "--stream", "7") == {"gemm"}


def test_a_window_keeps_whole_events(gpuan, steps):
    assert stats(gpuan, steps, "--filter-time", "2000/2001").column("Total Time (ns)") == ["200"]


def test_launched_in_reaches_copies_calls_and_the_timeline(gpuan, steps):
    def step(report):
        return stats(gpuan, steps, "--launched-in", "step/1", report=report)

    assert cells(step("memcpy_bandwidth"), "Count", "Total (B)") == [(1, 500)]
    assert cells(step("cuda_api_sum"), "Name", "Num Calls") == [("cudaLaunchKernel", 1), ("cudaMemcpyAsync", 1)]
    parts = "Span (ns)", "Compute (ns)", "Exposed Copy (ns)", "Idle (ns)"
    assert cells(step("gpu_time_breakdown"), *parts) == [(500, 200, 100, 200)]


def test_time_that_a_filter_empties_is_said_to_count_as_idle(gpuan, steps):
    result = stats(gpuan, steps, "--kernel", "warm|relu", report="gpu_time_breakdown")
    assert cells(result, "Span (ns)", "Compute (ns)", "Exposed Copy (ns)") == [(2200, 400, 100)]
    assert "counts as idle" in result.err
    assert "counts as idle" not in stats(gpuan, steps, "--device", "0", report="gpu_time_breakdown").err


def test_one_graph_launch_selects_all_its_kernels(gpuan, path):
    with Export(path) as export:
        export.range("replay", 10, 50)
        call = export.call("cudaGraphLaunch", 20, 30)
        for node, name in enumerate("abc", 1):
            export.kernel(name, 100 * node, 100 * node + 50, correlationId=call, graphNodeId=node)
    assert kernels(gpuan, path, "--launched-in", "replay") == set("abc")
    assert stats(gpuan, path, "--launched-in", "replay", report="cuda_api_sum").column("Num Calls") == ["1"]


def test_kernels_without_a_launch_are_counted_in_a_warning(gpuan, path):
    with Export(path) as export:
        export.range("step", 10, 900)
        export.kernel("known()", 100, 200, correlationId=export.call("cudaLaunchKernel", 20, 30))
        export.kernel("orphan()", 300, 400, correlationId=77)
        export.kernel("orphan()", 500, 650, correlationId=78)
    result = stats(gpuan, path, "-q", "--launched-in", "step")
    assert result.column("Name") == ["known"]
    assert "leaves out 2 kernels (250 ns) whose launch was not recorded" in result.err


def test_launches_by_other_threads(gpuan, path):
    with Export(path) as export:
        export.range("step", 10, 90)
        export.range("handed over", 10, 90, START_END, endGlobalTid=global_id(PID, PID + 2))
        export.kernel("forward()", 100, 200, correlationId=export.call("cudaLaunchKernel", 20, 30))
        export.kernel("backward()", 200, 500, correlationId=export.call("cudaLaunchKernel", 40, 50, tid=PID + 1))
    result = stats(gpuan, path, "--launched-in", "step")
    assert result.column("Name") == ["forward"]
    assert "leaves out 1 kernel (300 ns)" in result.err and "--any-thread" in result.err
    assert kernels(gpuan, path, "--launched-in", "step", "--any-thread") == {"forward", "backward"}
    assert kernels(gpuan, path, "--launched-in", "handed over") == {"forward", "backward"}


def test_nested_open_and_oddly_named_ranges(gpuan, path):
    with Export(path) as export:
        export.range("io/read [50%]", 10, None)
        export.range("layer", 15, 60)
        export.range("layer", 18, 40)
        export.kernel("k()", 100, 200, correlationId=export.call("cudaLaunchKernel", 20, 30))
    for name in ["io/read [50%]", "io/read [50%]/0", "layer"]:
        assert stats(gpuan, path, "--launched-in", name).column("Instances") == ["1"], name


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--device 5", "they have device 0, 1"),
        ("--pid 1", f"they have pid {PID}, {OTHER}"),
        ("--stream 9", "they have stream 7, 8"),
        ("--kernel gemn", "no kernel matches 'gemn'; the nearest are 'gemm'"),
        ("--kernel warm.", "no kernel matches"),
        ("--filter-time 1s/", "they lie from 1900 to 7100 ns"),
        ("--filter-nvtx stpe", "no range is named 'stpe'; the nearest are 'step', 'step@train'"),
        ("--filter-nvtx step/4", "only the instances 0 to 3"),
        ("--launched-in stpe/1-", "no range is named 'stpe'; the nearest are 'step'"),
        ("--launched-in step/3-", "only the instances 0 to 2"),
        ("--launched-in step/99999999999999999999", "only the instances 0 to 2"),
        ("--launched-in step/0 --stream 8", "--launched-in matches no kernels"),
    ],
)
def test_a_filter_that_matches_nothing_says_so(gpuan, steps, options, said):
    assert said in stats(gpuan, steps, "-q", *options.split(), status=3).error_line


def test_no_report_answers_from_nothing(gpuan, steps):
    result = stats(gpuan, steps, "-q", "--device", "5", report=",".join(REPORTS), status=3)
    assert result.out == ""
    assert result.err.count("--device matches no") == len(REPORTS)


@pytest.mark.parametrize(
    "options",
    ["--device x", "--pid 1,", "--stream 1.5", "--launched-in step/3-1", "--kernel |"]
    + [f"--filter-time {window}" for window in ["5", "/", "2s/1s", "1parsec/", "1/2/3", "1e30/", "1..2/"]],
)
def test_a_malformed_filter_is_wrong_usage(gpuan, steps, options):
    assert options.split()[0] in stats(gpuan, steps, "-q", *options.split(), status=2).error_line
