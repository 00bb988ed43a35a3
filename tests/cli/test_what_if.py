"""what_if, and the overview's findings. Simulated, but for the tests named real."""

import json

import pytest
from nvprof_database import NvprofDatabase
from real_captures import real_capture
from report_rows import cells
from simulated_programs import Run, errors, random_program
from test_critical_path import stats
from timelines import US, Timeline, write_solver


def findings(gpuan, *args):
    return json.loads(gpuan.run("stats", "-q", "-f", "json", "-r", "overview:findings", *args).out)


def simulated_errors(gpuan, seed, ids):
    return errors(lambda *args: gpuan.run(*args).out, gpuan.folder, seed, ids)


@pytest.mark.parametrize("seed", range(10))
def test_random_programs_are_predicted_within_3_percent(gpuan, seed):
    assert {change: error for change, error in simulated_errors(gpuan, seed, "all").items() if abs(error) > 3} == {}


def test_random_programs_without_ids_are_predicted_within_3_percent_on_average(gpuan):
    found = []
    for seed in range(4):
        found += simulated_errors(gpuan, seed, "none").values()
        (gpuan.folder / "run.sqlite").unlink()
    assert sum(map(abs, found)) / len(found) < 3


@pytest.mark.parametrize(
    ("change", "predicted"),
    [
        ("unchanged", 1000),
        ("kernel=hidden:speedup=10", 1000),
        ("kernel=solve", 800),
        ("kernel=solve:speedup=100", 710),  # the other stream is now the longer
        ("host=log:speedup=2", 930),
        ("comm", 700),
        ("speedup=4:kernel=solve", 710),
        ("kernel=solve:speedup=2:host=read:speedup=4:comm:speedup=3", 525),
        ("no-sync", 1000),  # the message needs the wait
    ],
)
def test_changes(gpuan, path, change, predicted):
    result = stats(gpuan, f"what_if:{change}", write_solver(path))
    [row] = cells(result, "Recorded (ns)", "Predicted (ns)", "Speed-up")
    assert row == (1000 * US, predicted * US, pytest.approx(1000 / predicted, abs=1e-3))
    assert "Durations are taken as independent of what runs beside them" in result.err


def test_changes_are_ranked_by_gain(gpuan, path):
    rows = cells(gpuan.csv("what_if", write_solver(path)), "Change", "Saving (%)")
    assert rows[:3] == [("Communication free", 30), ("Host 2x as fast", pytest.approx(29.5)), ("Kernel solve() 2x as fast", 20)]
    assert ("Kernel hidden() 2x as fast", 0) in rows


def test_without_steps_the_span_is_predicted(gpuan, path):
    with Timeline(path) as capture:
        capture.launch("a", 10, 15, 415)
        capture.launch("b", 20, 417, 615)
    result = stats(gpuan, "what_if:kernel=a:speedup=4", path)
    assert cells(result, "Recorded (ns)", "Predicted (ns)") == [(600 * US, 300 * US)]
    assert "Times are for the span" in result.err


@pytest.mark.parametrize(
    ("change", "status", "message"),
    [
        ("kernel=absent", 3, "no kernel matches 'absent'"),
        ("host=absent", 3, "no range, operator or call matches"),
        ("rank=1", 3, "needs the captures of several ranks"),
        ("kernel=solve:speedup=0", 2, "speedup"),
        ("graph:speedup=2", 3, ":speedup=2 belongs to no change"),
        ("kernel=solve:speedup=2:speedup=3", 3, ":speedup=3 belongs to no change"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused(gpuan, path, change, status, message):
    assert message in gpuan.csv(f"what_if:{change}", write_solver(path), status=status).error_line


def test_a_gain_that_needs_kernels_to_overlap_is_doubted(gpuan, path):
    with Timeline(path) as capture:
        capture.launch("a", 10, 15, 1015)
        capture.wait("cudaStreamSynchronize", 20, 1016, stream=7)
        capture.launch("b", 1022, 1025, 2025, stream=8)
    result = stats(gpuan, "what_if:no-sync", path)
    assert cells(result, "Saving (%)")[0][0] > 45 and "only if kernels overlap more than they did" in result.err
    ranked = dict(cells(stats(gpuan, "what_if", path), "Change", "Saving (%)"))
    assert ranked["No synchronizing calls, if kernels overlap no more than they do"] < 1
    assert "syncs" not in [finding["Code"] for finding in findings(gpuan, path)]


def test_a_prediction_that_rests_on_guesses_says_so(gpuan, path):
    with Timeline(path) as capture:
        capture.launch("a", 10, 15, 515)
        capture.record(600)
        capture.wait("cudaStreamWaitEvent", 610, 611)
        capture.launch("b", 1000, 1005, 1515, stream=8)
    said = stats(gpuan, "what_if:graph", path).err
    assert "0.0% of the critical path rests" in said and "inferred from timing; without them it gives 510 us" in said


def test_findings_come_by_saving_with_evidence_remedy_and_command(gpuan, path):
    *advice, basis = findings(gpuan, write_solver(path))
    expected = [("host_in_mpi", 300), ("kernel", 200), ("host_in_os", 100), ("host_work", 95)]
    assert [(finding["Code"], finding["Saving (ns)"] / US) for finding in advice] == expected
    assert "MPI_Sendrecv" in advice[0]["Evidence"] and basis["Code"] == "basis"
    for finding in advice:
        assert finding["Evidence"] in finding["Finding"] and finding["Remedy"] in finding["Finding"]
        assert gpuan.csv(finding["Command"], path).rows


@pytest.mark.parametrize(
    "option", [("--launched-in", "ProfilerStep*"), ("--kernel", "solve"), ("--stream", "7"), ("--steps", "1-4"), ("--filter-time", "2ms/")]
)
def test_findings_survive_filters(gpuan, path, option):
    first = findings(gpuan, *option, write_solver(path))[0]
    assert (first["Code"], first["Saving (ns)"]) == ("host_in_mpi", 300 * US)


def test_filters_do_not_narrow_a_change(gpuan, path):
    result = gpuan.run("stats", "-f", "csv", "-r", "what_if:kernel=solve", "--kernel", "hidden", write_solver(path))
    assert cells(result, "Saving (%)") == [(20,)] and "changes also apply to the work that they leave out" in result.err
    assert "Filters choose" not in stats(gpuan, "what_if:kernel=solve", path).err
    kernel = next(finding for finding in findings(gpuan, "--kernel", "hidden", path) if finding["Code"] == "kernel")
    assert "of which solve() takes" in kernel["Evidence"]


def test_start_up_is_named_apart_and_small_gains_are_not_advised(gpuan, path):
    with Timeline(path) as capture:
        capture.launch("warm_up", 10, 15, 20)
        for step in range(5):
            at = 900_000 + 1000 * step
            capture.region(f"ProfilerStep#{step}", at - 10, at + 990)
            capture.launch("gemm", at, at + 5, at + 990)
            capture.wait("cudaDeviceSynchronize", at + 10, at + 992)
    assert [finding["Code"] for finding in findings(gpuan, path)] == ["kernel", "basis", "start_up"]


@pytest.mark.parametrize(("gap", "code"), [(50, "launch_bound"), (5000, "host_work")])
def test_long_host_work_is_not_called_launch_overhead(gpuan, path, gap, code):
    with Timeline(path) as capture:
        for number in range(40):
            at = gap * (number + 1)
            if number % 10 == 0:
                capture.region(f"ProfilerStep#{number}", at - 10, at - 10 + 10 * gap)
            capture.region("prepare", at - gap + 10, at - 10)
            capture.launch("tiny", at, at + 5, at + 8)
    assert findings(gpuan, path)[0]["Code"] == code


def test_where_the_median_step_says_little_the_saving_is_of_the_span(gpuan, path):
    with Timeline(path) as capture:
        for step, at in enumerate([100, 200, 300, 400, 500, 600, 700, 50_000, 50_100]):
            capture.region(f"ProfilerStep#{step}", at - 10, at + 50)
            capture.launch("k", at, at + 5, at + 15)
    first = findings(gpuan, path)[0]
    assert (first["Code"], first["Saving (ns)"]) == ("host_unrecorded", 25_000 * US) and "of the span of" in first["Finding"]


@pytest.mark.parametrize("change", ["host=aten::mm", "kernel=at::kernel::fill:speedup=1:host=aten::mm::speedup=2"])
def test_a_pattern_may_hold_a_pair_of_colons(gpuan, path, change):
    with Timeline(path) as capture:
        capture.launch("at::kernel::fill", 10, 15, 20)
        capture.region("aten::mm", 100, 500)
        capture.region("aten::add", 500, 900)
        capture.launch("b", 1000, 1005, 1015)
    assert cells(gpuan.csv(f"what_if:{change}", path), "Recorded (ns)", "Predicted (ns)") == [(1000 * US, 800 * US)]
    assert "no communication kernel or MPI call" in gpuan.csv("what_if:comm", path, status=3).error_line


@pytest.mark.parametrize(("ids", "is_guessed"), [("all", False), ("streams", True), ("none", True)])
def test_predictions_without_ids_say_how_far_off_they_can_be(gpuan, path, ids, is_guessed):
    Run(random_program(1)).write(path, ids)
    assert ("is over 3% off" in stats(gpuan, "what_if:no-sync", path).err) == is_guessed
    assert ("guessed_waits" in [finding["Code"] for finding in findings(gpuan, path)]) == is_guessed


@pytest.mark.parametrize("has_os_calls", [False, True])
def test_a_thread_of_which_nothing_is_recorded_may_be_waiting(gpuan, path, has_os_calls):
    with Timeline(path) as capture:
        capture.launch("a", 10, 15, 20)
        capture.launch("b", 10_000, 10_005, 10_015)
        if has_os_calls:
            capture.os_call("read", 30, 40)
    assert findings(gpuan, path)[0]["Code"] == ("host_work" if has_os_calls else "host_unrecorded")
    assert ("it may have been waiting" in stats(gpuan, "what_if:host=*", path).err) != has_os_calls
    said = stats(gpuan, "what_if:graph", path)
    assert cells(said, "Change") == [("The whole run as a CUDA graph",)] and "A graph may not give this gain" in said.err


def test_gaps_that_the_profiler_made_get_no_advice(gpuan, path):
    with NvprofDatabase(path) as db:
        db.kernel("plain", 300, 600, table="KERNEL")
        db.kernel("plain", 90_300, 90_600, table="KERNEL")
    found = findings(gpuan, path)
    assert [finding["Code"] for finding in found] == ["withheld", "no_predictions"]
    assert "not the program's own" in found[0]["Finding"]


def test_without_steps_a_late_first_kernel_is_named_as_start_up(gpuan, path):
    with Timeline(path) as capture:
        capture.memcpy(0, 10 * US, 1000)
        capture.launch("k", 895, 900, 1000)
    last = findings(gpuan, path)[-1]
    assert (last["Code"], last["Cost (ns)"], last["Span (%)"]) == ("start_up", 900 * US, 90)
    assert "--filter-time 900000/" in last["Finding"]


def test_a_cost_on_the_path_is_a_share_of_one_span_however_many_gpus(gpuan, path):
    with Timeline(path) as capture:
        for device in range(2):
            call = capture.call("cudaLaunchKernel", device * US, (device + 1) * US)
            capture.kernel("k", 10 * US, 1010 * US, deviceId=device, streamId=7 + device, correlationId=call)
    first = findings(gpuan, path)[0]
    assert (first["Code"], first["Span (%)"]) == ("kernel", 100)


def test_uneven_steps_also_get_the_saving_of_their_total(gpuan, path):
    with Timeline(path) as capture:
        at = 100
        for step, gap in enumerate([10, 10, 900, 10, 10]):
            capture.region(f"ProfilerStep#{step}", at - 10, at + gap + 50)
            capture.launch("a", at, at + 5, at + 8)
            capture.launch("a", at + gap, at + gap + 5, at + gap + 8)
            at += gap + 90
    assert "The steps are uneven" in stats(gpuan, "what_if:graph", path).err


def test_real_time_that_moves_between_uneven_steps_is_no_slowdown(gpuan):
    capture = real_capture(gpuan, "corpus-deep/xplane/mi300_jax.xplane.pb")
    [(saving,)] = cells(gpuan.csv("what_if:graph", capture), "Saving (%)")
    assert 0 <= saving < 5


def test_real_loops_other_than_the_longest_are_named(gpuan):
    assert "--steps 1002-1999" in stats(gpuan, "what_if:comm", real_capture(gpuan, "corpus/nsys/v100_mpi_peer.sqlite")).err


def test_real_program_before_and_after_it_became_a_graph(gpuan):
    eager, graph = (real_capture(gpuan, f"corpus-deep/kineto/rtx5080_{name}.json.gz") for name in ["eager", "graph"])
    [(measured,)] = cells(gpuan.csv("step_sum", graph), "Median (ns)")
    assert cells(gpuan.csv("what_if:graph", eager), "Predicted (ns)") == [(pytest.approx(measured, rel=0.1),)]


@pytest.mark.parametrize(("name", "code"), [("h100_nccl_before", "syncs"), ("v100_mpi_peer", "host_in_mpi")])
def test_real_findings(gpuan, name, code):
    assert code in [finding["Code"] for finding in findings(gpuan, real_capture(gpuan, f"corpus/nsys/{name}.sqlite"))]


@pytest.mark.parametrize("pause", [100, 1500])
def test_the_overview_doubts_a_graph_where_what_if_does(gpuan, path, pause):
    with Timeline(path) as capture:
        for step in range(6):
            at = 1000 + step * (3000 + pause)
            capture.region(f"ProfilerStep#{step}", at - 10, at + 2920 + pause)
            for launch in range(30):
                start = at + 100 * launch + pause * (launch > 15)
                capture.launch("tiny()", start, start + 5, start + 10)
    [finding] = [finding["Finding"] for finding in findings(gpuan, path) if finding["Code"] == "launch_bound"]
    for said in finding, stats(gpuan, "what_if:graph", path).err:
        assert ("A graph may not give this gain" in said) == (pause > 1000)


def test_a_graph_recorded_whole_is_no_kernel_to_tune(gpuan, path):
    with Timeline(path) as capture:
        capture.launch("a", 10, 15, 20)
        capture.graph(30 * US, 1000 * US, correlationId=capture.call("cudaGraphLaunch", 20 * US, 25 * US))
    [remedy] = [finding["Remedy"] for finding in findings(gpuan, path) if finding["Code"] == "kernel"]
    assert "--cuda-graph-trace=node" in remedy


def test_recorded_and_predicted_share_a_unit(gpuan, path):
    result = stats(gpuan, "what_if:comm", "--units", "auto", write_solver(path))
    assert cells(result, "Recorded (ms)", "Predicted (ms)") == [(1, 0.7)]
