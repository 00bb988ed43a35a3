"""The view dependencies, critical_path and gpu_idle:by=host. Simulated, but for the tests named real."""

import random

import pytest
from conftest import REPOSITORY
from nsys_export import DEVICE_TO_HOST, PID, global_id
from real_captures import real_capture
from report_rows import cells
from timelines import ALL_REDUCE, US, Timeline, write_solver

REAL = sorted(
    str(path.relative_to(REPOSITORY.parent / "shared"))
    for kind in ["nsys", "kineto", "nvprof", "csv"]
    for path in (REPOSITORY.parent / "shared").glob(f"corpus*/{kind}/*")
)


def stats(gpuan, report, *args, **options):
    return gpuan.run("stats", "-f", "csv", "-r", report, *args, **options)


def microseconds(result, label, time="Time (ns)"):
    return {name: ns / US for name, ns in cells(result, label, time) if ns}


def work_on_path(gpuan, capture):
    return [name for edge, name in cells(gpuan.csv("critical_path:trace", capture), "Edge", "Name") if edge == "work"]


def test_time_by_cause_by_name_and_by_step(gpuan, path, convert):
    capture = convert(write_solver(path, steps=3))
    causes = {"Compute": 1200, "Launch latency": 10, "Host work": 390, "Host in MPI": 600, "Host in the OS": 200}
    assert microseconds(gpuan.csv("critical_path", capture), "Cause") == causes
    names = microseconds(gpuan.csv("critical_path:by=name", capture), "Name")
    assert list(names.items())[:4] == [("solve()", 1200), ("MPI_Sendrecv", 600), ("log", 280), ("read", 200)]
    assert "hidden()" not in names and sum(names.values()) == 2400
    steps = gpuan.csv("critical_path:by=step", capture)
    assert cells(steps, "Step", "Compute (ns)") == [(step, 400 * US) for step in range(3)]
    assert sum(microseconds(steps, "Step").values()) == 2400
    pieces = cells(gpuan.csv("critical_path:trace", capture), "Start (ns)", "Duration (ns)")
    assert [start for start, _ in pieces] == [1005 * US] + [start + length for start, length in pieces[:-1]]


def test_filters_choose_the_ends_of_the_path(gpuan, path):
    result = stats(gpuan, "critical_path", "--steps", "2-3", write_solver(path))
    assert sum(microseconds(result, "Cause").values()) == 1400


@pytest.mark.parametrize("has_ids", [True, False])
def test_an_event_leads_to_another_stream(gpuan, path, has_ids):
    with Timeline(path) as capture:
        capture.launch("producer", 10, 15, 515)
        capture.record(20, *([7, 1] if has_ids else []))
        capture.launch("unrelated", 30, 516, 518)
        capture.wait("cudaStreamWaitEvent", 35, 36, *([8, 1] if has_ids else []))
        capture.launch("consumer", 45, 520, 1015, stream=8)
    assert work_on_path(gpuan, path) == ["producer", "consumer"]
    assert f" {0.0 if has_ids else 50.5}% of the critical path rests on inferred" in stats(gpuan, "critical_path", path).err
    sql = "SELECT from_name, name, latency_ns, inferred FROM dependencies WHERE type = 'event'"
    assert gpuan.run("query", "-f", "csv", path, sql).out.split()[1:] == [f"producer,consumer,5000,{int(not has_ids)}"]


def test_no_edge_is_inferred_without_a_wait(gpuan, path):
    with Timeline(path) as capture:
        capture.launch("first", 10, 15, 515)
        capture.launch("second", 45, 520, 1015, stream=8)
    assert work_on_path(gpuan, path) == ["second"]
    assert microseconds(gpuan.csv("critical_path", path), "Cause")["Unknown"] == 470


def test_a_queue_from_before_the_capture_is_not_launch_latency(gpuan, path):
    with Timeline(path) as capture:
        capture.launch("first", 10, 8000, 9000)
        capture.launch("second", 1100, 9001, 9500)
    assert work_on_path(gpuan, path) == ["first", "second"]


def test_the_legacy_stream_waits_for_blocking_streams_only(gpuan, path):
    with Timeline(path) as capture:
        for stream, flag in [(7, 3), (8, 1), (9, 2)]:
            capture.stream(stream, flag=flag)
        capture.launch("blocking", 10, 15, 500, stream=8)
        capture.launch("free", 20, 25, 501, stream=9)
        capture.launch("legacy", 30, 503, 600)
    assert work_on_path(gpuan, path) == ["blocking", "legacy"]


def test_a_graph_is_followed_across_its_streams(gpuan, path):
    with Timeline(path) as capture:
        call = capture.call("cudaGraphLaunch", 0, 10 * US)
        for name, start, end, stream in [("root", 15, 100, 7), ("short", 101, 150, 7), ("long", 102, 400, 8), ("sink", 402, 450, 7)]:
            capture.kernel(name, start * US, end * US, streamId=stream, correlationId=call)
    assert work_on_path(gpuan, path) == ["root", "long", "sink"]


@pytest.mark.parametrize("call", ["cudaStreamSynchronize", "cudaEventSynchronize", "cudaDeviceSynchronize", "cudaFree", "cudaMemcpy"])
def test_a_call_that_waits_leads_back_to_the_gpu(gpuan, path, call):
    with Timeline(path) as capture:
        capture.launch("awaited", 10, 15, 500)
        capture.record(20)
        number = capture.call(call, 30 * US, 510 * US)
        if call == "cudaMemcpy":
            capture.memcpy(502 * US, 505 * US, 4, DEVICE_TO_HOST, correlationId=number)
        capture.launch("next", 520, 525, 600, stream=8)
    work = work_on_path(gpuan, path)
    assert (work[0], work[-1]) == ("awaited", "next")


def test_the_path_passes_through_the_backward_thread(gpuan, path):
    with Timeline(path) as capture:
        capture.add("ThreadNames", nameId=capture.string("pt_autograd_0"), globalTid=global_id(PID, PID + 1))
        capture.region("step", 1, 1000)
        capture.region("MulBackward", 200, 700, tid=PID + 1)
        capture.launch("forward", 10, 15, 20)
        capture.launch("backward", 200, 205, 210, tid=PID + 1)
        capture.launch("backward", 700, 705, 710, tid=PID + 1)
        capture.launch("optimizer", 800, 805, 810)
    assert microseconds(gpuan.csv("critical_path:by=name", path), "Name")["MulBackward"] == 495


@pytest.mark.parametrize("on_host", [False, True])
def test_a_collective_leads_to_the_rank_that_came_last(gpuan, path, on_host):
    with Timeline(path) as capture:
        for rank, (name, end) in enumerate([("quick", 100), ("slow", 900)]):
            pid = capture.rank(rank)
            for at in [0, 2000, 5000]:
                capture.launch(name, at + 10, at + 15, at + end, pid=pid)
                if on_host:
                    capture.call("cudaDeviceSynchronize", (at + 20) * US, (at + end + 2) * US, pid=pid)
                    capture.mpi("MPI_Allreduce", at + end + 5, at + 1000, pid=pid)
                else:
                    capture.launch(ALL_REDUCE, at + 20, at + end + 2, at + 1000, pid=pid)
            capture.launch("last", 6010 if on_host else 5030, 6015, 6100 - 50 * rank, pid=pid)
    names = microseconds(stats(gpuan, "critical_path:by=name", "--filter-time", f"{5000 * US}/", path), "Name")
    assert names["slow"] == 885 and "quick" not in names
    assert names["MPI_Allreduce" if on_host else ALL_REDUCE] == (95 if on_host else 98)


def test_a_difference_between_clocks_is_not_taken_for_a_delay(gpuan, path):
    chance, now = random.Random(1), 5000
    with Timeline(path) as capture:
        pids = [capture.rank(0), capture.rank(1)]
        for turn in range(20):
            long = chance.randrange(2000, 9000)
            for rank, pid in enumerate(pids):
                at, length = now + 700 * rank, long if turn % 2 == rank else 100
                capture.launch("work", 10 + 20 * turn, at, at + length, pid=pid)
                capture.launch(ALL_REDUCE, 20 + 20 * turn, at + length + 1, at + long + 99, pid=pid)
            now += long + 100
    causes = microseconds(gpuan.csv("critical_path", path), "Cause")
    assert (causes["Compute"], causes["Communication"]) == (now - 5000 - 20 * 100, 20 * 98)
    assert sum(causes.values()) == now - 5000 + 699


def test_contradictions_and_missing_launches_are_counted(gpuan, path):
    with Timeline(path) as capture:
        capture.launch("early", 900, 100, 200)
        capture.kernel("orphan", 300 * US, 400 * US)
        capture.launch("late", 10, 1000, 1100)
    result = stats(gpuan, "critical_path", path)
    assert sum(microseconds(result, "Cause").values()) == 1000
    for words in ["warning: the dependencies are unreliable", "1 of 3 GPU operations have no recorded launch", "contradict 1 dependency"]:
        assert words in result.err


@pytest.mark.parametrize("seed", range(8))
def test_the_path_adds_up_whatever_the_times(gpuan, path, seed):
    chance, times = random.Random(seed), []
    calls = ["cudaStreamWaitEvent", "cudaStreamSynchronize", "cudaEventSynchronize", "cudaDeviceSynchronize"]
    with Timeline(path) as capture:
        pids = [capture.rank(0), capture.rank(1), PID]
        for _ in range(60):
            at, start, length = (chance.randrange(10, most) for most in [3000, 3000, 200])
            stream, event = chance.choice([7, 8, None]), chance.choice([1, 2, None])
            thread = {"pid": chance.choice(pids), "tid": chance.choice([1, 2])}
            capture.launch(chance.choice(["k", ALL_REDUCE]), at, start, start + length, stream or 9, **thread)
            capture.record(chance.randrange(3000), stream or 9, event)
            capture.wait(chance.choice(calls), start, start + chance.randrange(300), stream, event)
            times += [start, start + length]
    assert sum(microseconds(gpuan.csv("critical_path", path), "Cause").values()) == max(times) - min(times)
    gpuan.run("stats", "-r", "what_if,overview", path)


def test_idle_time_by_what_the_host_did(gpuan, path):
    result = stats(gpuan, "gpu_idle:by=host", write_solver(path, steps=3))
    rows = cells(result, "Activity", "Name", "Idle (ns)")
    assert rows[:3] == [("MPI call", "MPI_Sendrecv", 600 * US), ("Range", "log", 280 * US), ("OS call", "read", 200 * US)]
    assert sum(time for *_, time in rows) == 1200 * US
    assert "580 us of the 1.20 ms idle come from the host waiting" in result.err


@pytest.mark.parametrize(("kernel", "covered"), [(5000, "2.08 ms of the 2.10 ms"), (500, "1.03 ms of the 2.10 ms")])
def test_a_short_wait_does_not_hide_the_lead_that_a_long_one_cost(gpuan, path, kernel, covered):
    with Timeline(path) as capture:
        for step in range(2):
            at = 1000 + step * (kernel + 1060)
            end = at + 5 + kernel
            capture.launch("long()", at, at + 5, end)
            capture.wait("cudaDeviceSynchronize", at + 5, end)
            capture.launch("short()", end + 100, end + 100, end + 110)
            capture.wait("cudaDeviceSynchronize", end + 100, end + 115)
        capture.launch("long()", end + 1055, end + 1060, end + 1070)
    assert f"{covered} idle come from the host waiting" in stats(gpuan, "gpu_idle:by=host", path).err


def test_real_time_in_mpi(gpuan):
    capture = real_capture(gpuan, "corpus/nsys/v100_mpi_peer.sqlite")
    assert "MPI_Sendrecv" in stats(gpuan, "critical_path:by=name", "--launched-in", "Jacobi solve/1", capture).column("Name")[:3]
    name, time = cells(gpuan.csv("gpu_idle:by=host", capture), "Name", "Idle (ns)")[0]
    assert (name, time) == ("MPI_Sendrecv", pytest.approx(926e6, rel=0.01))


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_real_paths_add_up_and_replay_gives_back_the_span(gpuan, name):
    capture = real_capture(gpuan, name)
    found = gpuan.run("query", "-q", "-f", "csv", capture, "SELECT max(end_ns) - min(start_ns) AS span FROM gpu_ops", status=None)
    if found.status or not (span := cells(found, "span")[0][0]):
        pytest.skip("it has no GPU work")
    for report in ["critical_path", "critical_path:by=name"]:
        assert sum(time for (time,) in cells(gpuan.csv(report, capture), "Time (ns)")) == span
    assert cells(gpuan.csv("what_if:unchanged:span", capture), "Recorded (ns)", "Predicted (ns)") == [(span, span)]


def test_numbered_ranges_are_one_thing(gpuan, path):
    with Timeline(path) as capture:
        at = 1000
        for step in range(9):
            io = 2400 if step == 4 else 400
            capture.region(f"ProfilerStep#{step}", at - 10, at + 140 + io)
            capture.launch("solve()", at, at + 5, at + 105)
            capture.region(f"IO {step} to {step + 1}", at + 110, at + 110 + io)
            at += 160 + io
    for report, column in [("gpu_idle:by=host", "Idle (ns)"), ("critical_path:by=name", "Time (ns)")]:
        assert cells(stats(gpuan, report, path), "Name", column)[0] == ("IO * to *", 5200 * US)
    assert "is in IO * to *" in stats(gpuan, "overview", path).err
    assert "the host was longer in IO * to * (+2.00 ms)" in stats(gpuan, "step_sum", path).err
    assert "IO 4 to 5" in stats(gpuan, "critical_path:trace", path).column("Name")


@pytest.mark.parametrize(("name", "cause"), [("layer 2", "longer in layer 2 ("), (None, "no one call or range")])
def test_a_slow_step_is_explained_by_the_narrowest_range_and_never_by_a_step(gpuan, path, name, cause):
    with Timeline(path) as capture:
        at = 1000
        for step in range(9):
            end = at + (2500 if step == 4 else 500)
            capture.region(f"ProfilerStep#{step}", at - 10, end)
            capture.launch("solve()", at, at - 10, at + 105)
            capture.region("layer 1", at + 110, at + 120)
            if name:
                capture.region(name, at + 130, end - 1)
            at = end + 20
    assert cause in stats(gpuan, "step_sum", path).err
