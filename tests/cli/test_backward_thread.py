"""PyTorch's autograd threads work for the range that called backward(). Simulated, but for the tests named real."""

import pytest
from nsys_export import PID, Export, global_id
from real_captures import real_capture
from report_rows import cells
from test_kineto import dump, event, kernel, trace

AUTOGRAD, LOADER, TRAINER = PID + 1, PID + 2, PID + 3


def launch(export, name, start, tid=PID, **columns):
    correlation = export.call("cudaLaunchKernel", start, start + 5, tid=tid)
    export.kernel(f"{name}()", start + 1000, start + 1010, correlationId=correlation, **columns)


def name_thread(export, tid, name):
    export.add("ThreadNames", nameId=export.string(name), priority=0, globalTid=global_id(PID, tid))


def write_step(path, node=None):
    """Autograd's thread is known by its name, or else by the range `node`."""
    with Export(path) as export:
        export.range("step", 100, 900)
        export.range("forward", 100, 200)
        export.range("grad", 300, 600)
        export.range("load", 50, 950, tid=LOADER)
        launch(export, "forward", 110)
        launch(export, "backward", 400, AUTOGRAD)
        launch(export, "optimizer", 700)
        for start in 350, 390, 450:
            launch(export, "augment", start, LOADER)
        if node:
            export.range(node, 395, 420, tid=AUTOGRAD)
        else:
            name_thread(export, AUTOGRAD, "pt_autograd_0")
    return path


def selected(gpuan, capture, name):
    return set(gpuan.run("stats", "-f", "csv", "-r", "gpukernsum:base", "--launched-in", name, capture).column("Name"))


@pytest.mark.parametrize(
    "node", [None, "autograd::engine::evaluate_function: MmBackward0, seq = 4, op_id = 9", "MmBackward, seq = 4"]
)
def test_backward_belongs_to_its_caller_alone(gpuan, path, convert, node):
    capture = convert(write_step(path, node))
    assert selected(gpuan, capture, "step") == {"forward", "backward", "optimizer"}
    assert selected(gpuan, capture, "grad") == {"backward"}
    assert selected(gpuan, capture, "forward") == {"forward"}
    assert selected(gpuan, capture, "load") == {"augment"}


def test_its_calls_are_selected_and_only_other_threads_are_warned_of(gpuan, path):
    result = gpuan.run("stats", "-f", "csv", "-r", "cuda_api_sum", "--launched-in", "step", write_step(path))
    assert result.column("Num Calls") == ["3"]
    assert "leaves out 3 kernels (30 ns)" in gpuan.run("stats", "-r", "gpukernsum", "--launched-in", "step", path).err


def test_a_pytorch_trace_with_no_thread_names(gpuan):
    events = [
        event("user_annotation", "ProfilerStep#1", 0, 100),
        event("cpu_op", "autograd::engine::evaluate_function: MmBackward0", 10, 20, tid=2),
        event("cuda_runtime", "cudaLaunchKernel", 12, 3, tid=2, correlation=1),
        kernel("backward", 200, correlation=1),
        event("cpu_op", "aten::copy_", 10, 20, tid=3),
        event("cuda_runtime", "cudaLaunchKernel", 12, 3, tid=3, correlation=2),
        kernel("augment", 300, correlation=2),
    ]
    (gpuan.folder / "trace.json").write_bytes(dump(trace(events)))
    assert selected(gpuan, "trace.json", "ProfilerStep#*") == {"backward"}


def test_a_range_named_backward_tells_which_thread_called(gpuan, path):
    with Export(path) as export:
        name_thread(export, AUTOGRAD, "pt_autograd_0")
        export.range("serve", 100, 900)
        launch(export, "infer", 110)
        export.range("train", 100, 900, tid=TRAINER)
        export.range("loss.backward", 300, 600, tid=TRAINER)
        launch(export, "backward", 400, AUTOGRAD)
    assert selected(gpuan, path, "train") == {"backward"}
    assert selected(gpuan, path, "serve") == {"infer"}


def test_each_gpu_has_its_own_trainer(gpuan, path):
    with Export(path) as export:
        for device in 0, 1:
            name_thread(export, 20 + device, f"pt_autograd_{device}")
            export.range(f"train{device}", 100, 900, tid=10 + device)
            launch(export, f"forward{device}", 110, 10 + device, deviceId=device)
            launch(export, f"backward{device}", 400, 20 + device, deviceId=device)
    assert selected(gpuan, path, "train1") == {"forward1", "backward1"}


def test_nvtx_reports_keep_nsys_figures_and_say_what_is_missing(gpuan, path):
    write_step(path)
    for report in "nvtx_gpu_proj_sum", "nvtx_gpu_proj_trace", "nvtx_kern_sum":
        result = gpuan.run("stats", "-f", "csv", "-r", report, path)
        assert ":grad" not in result.out
        assert "10 ns of kernels were launched by another thread" in result.err and "'grad'" in result.err
    rows = cells(gpuan.csv("nvtx_gpu_proj_sum:backward", path), "Range", "Total GPU Ops")
    assert sorted(rows) == [(":forward", 1), (":grad", 1), (":load", 3), (":step", 3)]
    rows = cells(gpuan.csv("nvtx_kern_sum:base:backward", path), "NVTX Range", "Kernel Name")
    assert [label for label, name in rows if name == "backward"] == [":grad", ":step"]


def test_backward_counts_under_many_ranges_that_stay_open(gpuan, path):
    with Export(path) as export:
        name_thread(export, AUTOGRAD, "pt_autograd_0")
        for level in range(50):
            export.range(f"level{level:02}", level, 900 - level)
        for start in range(100, 1000, 25):  # the last four are in no range, and 850 and 875 in only some
            launch(export, "backward", start, AUTOGRAD)
    rows = cells(gpuan.csv("nvtx_kern_sum:backward", path), "NVTX Range", "TID", "Kern Inst")
    inside = [(f":level{level:02}", PID, 30 + (level <= 45) + (level <= 20)) for level in range(50)]
    assert rows == [(None, AUTOGRAD, 4), *inside]


def test_a_thread_that_is_not_known_for_autograd_gets_a_note_too(gpuan, path):
    with Export(path) as export:
        export.range("step", 100, 900)
        launch(export, "forward", 110)
        launch(export, "backward", 400, AUTOGRAD)
    assert "10 ns of kernels are in no range" in gpuan.run("stats", "-r", "nvtx_gpu_proj_sum", path).out


def test_real_resnet(gpuan):
    capture = real_capture(gpuan, "corpus/kineto/v100_resnet_ns.json.gz")
    result = gpuan.run("stats", "-f", "csv", "-r", "gpu_time_breakdown", "--launched-in", "ProfilerStep#*", capture)
    assert cells(result, "Compute (ns)", "Idle (%)") == [(468_153_602, 1.6)]
    result = gpuan.run("stats", "-f", "csv", "-r", "nvtx_gpu_proj_sum", capture)
    assert round(dict(cells(result, "Range", "Total Proj Time (ns)"))[":## backward ##"], -3) == 138_000
    assert "313 ms of kernels" in result.err and "'## backward ##'" in result.err
