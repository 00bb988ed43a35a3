"""gpuan diff, and its gate."""

import shutil

import pytest
from conftest import REPOSITORY
from iterations import STEP, scaled, write_loop
from nsys_export import KERNELS, Export, edit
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
