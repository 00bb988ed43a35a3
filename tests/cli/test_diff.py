"""gpuan diff, and its gate."""

import shutil

import pytest
from conftest import REPOSITORY
from iterations import STEP, scaled, write_loop
from nsys_export import KERNELS, Export, edit
from real_captures import real_capture
from report_rows import cells

GATE = ["--fail-above", "5%"]
CORPUS = REPOSITORY.parent / "shared" / "corpus" / "nsys"


@pytest.fixture
def base(tmp_path):
    return write_loop(tmp_path / "base.sqlite")


@pytest.fixture
def new(tmp_path):
    return tmp_path / "new.sqlite"


def diff(gpuan, *arguments, status=0):
    return gpuan.run("diff", "-f", "csv", *arguments, status=status)


def statuses(result):
    return dict(cells(result, "Name", "Status"))


def test_a_capture_passes_against_itself(gpuan, base):
    result = diff(gpuan, "--fail-above", "0", base, base)
    assert set(result.column("Status")) == {"same"} and "The gate of 0% passes" in result.err


@pytest.mark.parametrize("kernel, effect", [("attention", 130_560), ("norm", 8000)])
def test_one_major_kernel_a_fifth_slower_fails(gpuan, base, new, kernel, effect):
    """The launches of one vary far more than 20%, and the other moves the whole by less than 1%."""
    result = diff(gpuan, *GATE, base, write_loop(new, step=scaled(**{kernel: 1.2})), status=4)
    columns = ["Name", "Status", "Effect (ns)", "Avg Change (%)", "Total Change (%)"]
    assert cells(result, *columns)[0] == (kernel, "slower", effect, 20, 20)
    assert f"the gate of 5% fails: {kernel}, +20.0%" in result.err


def test_minor_rows_noise_and_gains_pass(gpuan, base, new):
    result = diff(gpuan, *GATE, base, write_loop(new, step=scaled(tiny=3, attention=1.01, gemm=0.5)))
    assert cells(result, "Name", "Status") == [
        ("gemm", "faster"),
        ("attention", "noise"),
        ("tiny", "slower"),
        ("norm", "same"),
    ]


def test_the_other_row_of_a_comparison(gpuan, base, new):
    result = diff(gpuan, "--top", "2", base, write_loop(new, step=scaled(attention=2, gemm=2, norm=2)))
    columns = ["Name", "Effect (ns)", "Base Avg (ns)", "New Avg (ns)", "New Count"]
    assert cells(result, *columns)[2] == ("other (2)", 40_000, 2550, 5050, 16)


def test_rows_added_removed_and_launched_more_often(gpuan, base, new):
    step = {"attention": STEP["attention"], "gemm": STEP["gemm"], "fused": [15_000], "tiny": [100, 100]}
    result = diff(gpuan, *GATE, base, write_loop(new, step=step), status=4)
    assert cells(result, "Name", "Status", "Effect (ns)", "Base Count", "New Count")[:3] == [
        ("fused", "added", 120_000, 0, 8),
        ("norm", "removed", -40_000, 8, 0),
        ("tiny", "more launches", 800, 8, 16),
    ]
    assert "Total Time as a whole, +6.9%" in result.err


def test_less_work_is_not_faster_work(gpuan, base, new):
    write_loop(new, 6, scaled(gemm=1.04))
    result = diff(gpuan, *GATE, base, new, status=4)
    assert statuses(result) == {"gemm": "slower", "attention": "same", "norm": "same", "tiny": "same"}
    assert "25.0% less work" in result.err and "+1.6% for the same work" in result.err
    assert "cannot pass captures that are not comparable" in result.err
    assert "passes" in diff(gpuan, *GATE, "--per-launch", base, new).err
    assert diff(gpuan, "-r", "gpu_time_breakdown", base, new).column("Status") == ["noise"]
    result = diff(gpuan, *GATE, "--per-launch", "-r", "overview", base, new, status=4)
    assert set(result.column("Status")) == {"not comparable", "same"}


def test_per_step_leaves_out_a_step_that_was_cut_short(gpuan, base, new):
    result = diff(gpuan, *GATE, "--per", "step/1-", base, write_loop(new, 5, scaled(norm=1.04), unfinished=True))
    columns = ["Name", "Base Per Step (ns)", "New Per Step (ns)", "New Count"]
    assert cells(result, *columns)[:2] == [("norm", 5000, 5200, 1), ("attention", 81_600, 81_600, 2)]
    assert "7 steps in base.sqlite, and 3 in new.sqlite" in result.err
    assert "--per: no range is named 'stpe'" in diff(gpuan, "--per", "stpe", base, new, status=3).err


def test_different_programs_are_not_comparable(gpuan, base, new):
    write_loop(new, step={"solve": [50_000], "tiny": [100]})
    assert "different mixes of work" in diff(gpuan, *GATE, "--per-launch", base, new, status=4).err


def test_a_side_without_kernels_cannot_pass(gpuan, base, new):
    with Export(new) as export:
        export.call("cudaLaunchKernel_v7000", 10, 20)
    assert "new.sqlite: cuda_gpu_kern_sum has no data" in diff(gpuan, *GATE, base, new, status=3).err


def test_runs_tell_noise_from_change(gpuan):
    """Gemm's runs are 10% apart and its means 6%. Attention's runs agree, so 1% is real."""
    for run, jitter in enumerate([0.9, 1, 1.1]):
        write_loop(gpuan.folder / "old" / f"{run}.sqlite", 2, scaled(gemm=jitter))
        write_loop(gpuan.folder / f"new{run}.sqlite", 2, scaled(gemm=jitter + 0.06, attention=1.01))
    result = diff(gpuan, *GATE, "old", "--vs", "new0.sqlite", "new1.sqlite", "new2.sqlite")
    assert cells(result, "Name", "Status", "Base Avg CI95 (ns)")[:2] == [
        ("gemm", "noise", 4968.3),  # 4.303 * 2000 / sqrt(3)
        ("attention", "slower", 0),
    ]
    assert "1 major row went past 5%, but within noise" in result.err
    assert diff(gpuan, *GATE, "old/0.sqlite,old/1.sqlite,old/2.sqlite", "new*").out == result.out


def test_runs_that_all_lie_past_the_limit_fail_however_they_vary(gpuan):
    for run, factor in enumerate([1, 1.01, 1.13, 1.3]):
        write_loop(gpuan.folder / f"{run}.sqlite", 2, scaled(gemm=factor))
    assert "fails: gemm, +20.9%" in diff(gpuan, *GATE, "[01].sqlite", "[23].sqlite", status=4).err


def test_a_rate_is_worse_when_it_falls(gpuan, example, new):
    shutil.copy(example, new)
    edit(new, "UPDATE CUPTI_ACTIVITY_KIND_MEMCPY SET bytes = bytes / 2 WHERE copyKind = 2")
    options = [*GATE, "-r", "memcpy_bandwidth", "--metric", "bandwidth"]
    result = diff(gpuan, *options, example, new, status=4)
    assert cells(result, "Status", "Effect (GB/s)", "Effect (%)") == [("lower", -5333.333, -50), ("same", 0, 0)]
    assert diff(gpuan, *options, new, example).column("Status") == ["higher", "same"]


@pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the real captures")
def test_real_captures(gpuan, new):
    before, after = (shutil.copy(CORPUS / f"h100_nccl_{when}.sqlite", gpuan.folder) for when in ["before", "after"])
    result = diff(gpuan, "--names", "short", before, after)
    assert cells(result, "Name", "Status")[0] == ("ncclDevKernel_SendRecv", "slower")
    assert "less work" in result.err and "+2.3% for the same work" in result.err
    shutil.copyfile(before, new)
    flash = "SELECT id FROM StringIds WHERE value = 'flash_fwd_kernel'"
    edit(new, f"UPDATE {KERNELS} SET end = end + (end - start) / 5 WHERE shortName IN ({flash})")
    assert "flash_fwd_kernel" in diff(gpuan, *GATE, before, new, status=4).err


def write_steps(path, host_ns, kernel_ns=80_000, waits=True, count=10):
    """In each step, the host prepares and launches one kernel, and `waits` for it or runs ahead."""
    with Export(path) as export:
        host = gpu = 1000
        for _ in range(count):
            start, host = host, host + host_ns
            gpu = max(gpu, host) + kernel_ns
            export.kernel("gemm", gpu - kernel_ns, gpu, correlationId=export.call("cudaLaunchKernel", host - 10, host))
            host = gpu if waits else host
            export.range("step", start, host)
    return path


def test_a_slower_host_fails_the_gate_per_step(gpuan, tmp_path, new):
    fast, slow = write_steps(tmp_path / "fast.sqlite", 120_000), write_steps(new, 224_000)
    result = diff(gpuan, "--per", "step", *GATE, fast, slow, status=4)
    assert "Mean step time went from 200 us to 304 us" in result.err and "fails: step time, +52.0%" in result.err
    again = [write_steps(tmp_path / f"{host}.sqlite", host) for host in (121_000, 223_000)]
    diff(gpuan, "--per", "step", *GATE, fast, again[0], "--vs", slow, again[1], status=4)
    diff(gpuan, "--per", "step", *GATE, slow, fast)
    diff(gpuan, "--per", "step", "--kernel", "gemm", *GATE, fast, slow)
    assert "which the gate does not judge" in diff(gpuan, *GATE, fast, slow).err


@pytest.mark.parametrize("count", [1, 2, 10])
def test_the_last_step_does_not_dilute_the_step_time(gpuan, tmp_path, new, count):
    fast, slow = write_steps(tmp_path / "fast.sqlite", 120_000, count=count), write_steps(new, 224_000, count=count)
    result = diff(gpuan, "--per-step", "--step-range", "step", *GATE, fast, slow, status=4)
    assert "Mean step time went from 200 us to 304 us" in result.err


def test_a_slower_host_that_still_runs_ahead_passes(gpuan, tmp_path, new):
    fast, slow = write_steps(tmp_path / "fast.sqlite", 10_000, waits=False), write_steps(new, 40_000, waits=False)
    assert "from 80.0 us to 80.0 us" in diff(gpuan, "--per", "step/1-", *GATE, fast, slow).err
    diff(gpuan, "--per", "step/1-", *GATE, fast, write_steps(tmp_path / "late.sqlite", 100_000, waits=False), status=4)


def test_the_shared_slower_host_fails_the_gate(gpuan):
    sides = [real_capture(gpuan, f"inputs/host_{speed}.json") for speed in ("fast", "slow")]
    assert "step time, +51.5%" in diff(gpuan, "--per", "ProfilerStep#*", *GATE, *sides, status=4).err


@pytest.mark.parametrize(
    ("column", "options", "higher_is_better"),
    [
        ('"Score", "number", better = "higher"', [], True),
        ('"GFLOP/s", "number"', [], True),
        ('"Score", "number"', ["--better", "higher"], True),
        ('"Score", "number"', [], False),
        ('"Faults/s", "number", better = "lower"', [], False),
    ],
)
def test_a_column_says_which_way_is_better(gpuan, tmp_path, new, column, options, higher_is_better):
    low, high = write_steps(tmp_path / "low.sqlite", 100, 2000), write_steps(new, 100, 1000)
    (gpuan.folder / "rate.lua").write_text(
        f"""return report {{ columns = {{ {{ "Name", "text" }}, {{ {column} }} }},
        sql = "SELECT name, 1e6 / avg(duration_ns) FROM kernels GROUP BY name" }}"""
    )
    arguments = ["-r", "./rate.lua", "--metric", "2", *options, *GATE]
    diff(gpuan, *arguments, low, high, status=0 if higher_is_better else 4)
    diff(gpuan, *arguments, high, low, status=4 if higher_is_better else 0)


def test_more_compute_is_better_and_idle_from_nothing_is_worse(gpuan, tmp_path, new):
    busy, idle = write_steps(tmp_path / "busy.sqlite", 100, waits=False), write_steps(new, 80_000)
    for metric in "compute%", "idle%":
        diff(gpuan, "-r", "gpu_time_breakdown", "--metric", metric, *GATE, idle, busy)
        diff(gpuan, "-r", "gpu_time_breakdown", "--metric", metric, *GATE, busy, idle, status=4)


def test_the_effect_on_a_percentage_is_in_points_and_in_percent(gpuan, tmp_path, new):
    busy, idle = write_steps(tmp_path / "busy.sqlite", 100, waits=False), write_steps(new, 80_000)
    result = diff(gpuan, "-r", "gpu_time_breakdown", "--metric", "compute%", busy, idle)
    [(points, percent, base, now)] = cells(result, "Effect (points)", "Effect (%)", "Base Compute (%)", "New Compute (%)")
    assert (points, percent) == pytest.approx((now - base, 100 * (now - base) / base), abs=0.2) and points < -1


def test_there_are_only_two_sides(gpuan, base):
    assert "give it once" in diff(gpuan, base, "--vs", base, "--vs", base, status=2).err


def test_gpus_of_other_models_and_numbers_stand_side_by_side(gpuan, tmp_path):
    for name, device, duration in ("a", 0, 100), ("b", 2, 300):
        with Export(tmp_path / f"{name}.sqlite") as export:
            export.gpu(device, f"Model {name}")
            export.kernel("gemm", 1000, 1000 + duration, deviceId=device)
    result = diff(gpuan, "-r", "gpu_time_breakdown", "a.sqlite", "b.sqlite")
    assert cells(result, "Status", "Base Span (ns)", "New Span (ns)") == [("slower", 100, 300)]
    assert "Device 2 of b.sqlite is taken for Device 0 of a.sqlite" in result.err
    runs = gpuan.run("stats", "-f", "csv", "-r", "gpu_time_breakdown", "--runs", "a.sqlite", "b.sqlite")
    assert cells(runs, "Runs", "Span (ns)") == [(2, 200)]
