"""The reports in examples/, and the snippets in the pages on writing reports."""

import re
import shutil
import sqlite3
from contextlib import closing

import pytest
from conftest import REPOSITORY
from lua_reports import run_body, write
from nsys_export import KERNELS, Export

EXAMPLES = REPOSITORY / "examples"
CORPUS = sorted((REPOSITORY.parent / "shared/corpus/nsys").glob("*.sqlite"))
PAGES = ["writing-reports.md", "reference/lua-api.md"]


def blocks(language):
    text = "".join((REPOSITORY / "docs" / page).read_text() for page in PAGES)
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


# A snippet that starts with a file's name is a report; any other is part of a run function.
FILES = {block.split()[1]: block for block in blocks("lua") if re.match(r"-- \w+\.lua\n", block)}
FRAGMENTS = [block for block in blocks("lua") if block not in FILES.values()]
ANSWERS = {
    "slow.lua": ("total (ns)", ["900", "700", "400"]),
    "spread.lua": ("P99 (ns)", ["592.0", "399.0", "400.0"]),
    "exposed_copies.lua": ("exposed (ns)", ["4750"]),
    "rows.lua": ("Size (KiB)", ["4.00", "1.00", ""]),
}


@pytest.mark.parametrize("name", FILES)
def test_reports_in_the_docs(gpuan, example, name):
    write(gpuan, name, FILES[name])
    column, values = ANSWERS[name]
    assert gpuan.csv(name, example).column(column) == values


@pytest.mark.parametrize("fragment", FRAGMENTS, ids=range(len(FRAGMENTS)))
def test_fragments_in_the_docs(gpuan, example, fragment):
    assert "assert(" in fragment
    assert run_body(gpuan, example, fragment).column("value") == ["done"]


def test_the_reference_names_the_whole_api(gpuan, example):
    annotated = re.findall(r"function (gpuan\.|Table:)(\w+)", (REPOSITORY / "types/gpuan.lua").read_text())
    reference = (REPOSITORY / "docs/reference/lua-api.md").read_text()
    assert [name for owner, name in annotated if f"`{owner.replace('Table', 't')}{name}" not in reference] == []
    body = "local rows = {} for name in pairs(gpuan) do rows[#rows + 1] = { name } end return rows"
    assert set(run_body(gpuan, example, body).column("value")) == {n for o, n in annotated if o == "gpuan."}


@pytest.fixture
def steps(path):
    """Two steps, whose kernels overlap and run after the step has ended, and a step with no work."""
    with Export(path) as export:
        export.gpu()
        for number, at in enumerate([0, 10_000, 20_000]):
            export.range(f"step {number}", at, at + 1000)
        for name, call, start, end, tid in [
            ("my_saxpy(float *)", (100, 400), 2000, 2100, None),
            ("big(float *)", (500, 600), 2050, 3050, None),
            ("my_saxpy(float *)", (700, 900), 3950, 4000, 77),
            ("my_saxpy(float *)", (10_100, 10_200), 12_000, 12_150, None),
            ("big(float *)", (15_000, 15_100), 16_000, 19_000, None),
        ]:
            launch = export.call("cudaLaunchKernel_v7000", *call, tid=tid)
            export.kernel(name, start, end, grid=100, block=300, correlationId=launch)
    return path


def table_of(gpuan, request, capture):
    return [",".join(row.values()) for row in gpuan.csv(f"{EXAMPLES}/{request}", capture).rows]


def test_launch_bound(gpuan, steps):
    assert table_of(gpuan, "launch_bound.lua", steps) == ["3,200.0,100.0,350,my_saxpy(float *)"]


def test_duration_histogram(gpuan, steps):
    assert table_of(gpuan, "duration_histogram.lua:base=4", steps) == [
        "16,64,1,50,1.2," + "#" * 15,
        "64,256,2,250,5.8," + "#" * 30,
        "256,1024,1,1000,23.3," + "#" * 15,
        "1024,4096,1,3000,69.8," + "#" * 15,
    ]
    assert gpuan.csv(f"{EXAMPLES}/duration_histogram.lua", steps).column("Kernels") == list("1110101")


def test_step_time(gpuan, steps):
    assert table_of(gpuan, "step_time.lua", steps) == [
        "4242,1,0,1000,3,2000,1100,55.0,step 0",
        "4242,2,10000,1000,1,150,150,100.0,step 1",
        "4242,3,20000,1000,0,,,,step 2",
    ]
    assert "starts with 'epoch'" in gpuan.csv(f"{EXAMPLES}/step_time.lua:range=epoch", steps, status=3).err


def test_percentiles(gpuan, steps):
    assert table_of(gpuan, "percentiles.lua:p=50+75", steps) == [
        "2,2000.0,2500.0,3000,big(float *)",
        "3,100.0,125.0,150,my_saxpy(float *)",
    ]
    assert table_of(gpuan, "percentiles.lua:of=api_calls:p=87.5", steps) == ["5,250.0,300,cudaLaunchKernel"]
    assert "from 0 to 100" in gpuan.csv(f"{EXAMPLES}/percentiles.lua:p=101", steps, status=1).error_line


def test_gflops(gpuan, steps):
    # 3 launches of 30,000 threads with 2 operations each, in 300 ns
    assert table_of(gpuan, "gflops.lua:peak=1200", steps) == ["3,300,0.000,600.0,50.0,my_saxpy"]
    assert "no operation count for 2 of 5 launches" in gpuan.csv(f"{EXAMPLES}/gflops.lua", steps).err


def test_each_example_is_tested_and_listed():
    tutorial = (REPOSITORY / "docs/writing-reports.md").read_text()
    for file in EXAMPLES.glob("*.lua"):
        assert f"`{file.name}`" in tutorial
        assert f"test_{file.stem}" in globals() or "return report" not in file.read_text()


@pytest.mark.parametrize("original", CORPUS, ids=[path.stem for path in CORPUS])
def test_on_real_captures(gpuan, path, original):
    shutil.copyfile(original, path)
    with closing(sqlite3.connect(path)) as db:
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [KERNELS]).fetchone():
            pytest.skip("it has no kernels")
    if not gpuan.query(path, "SELECT 1 FROM kernels LIMIT 1"):
        pytest.skip("it has no kernels")
    summary = gpuan.kernel_summary(path).rows
    write(gpuan, "slow.lua", FILES["slow.lua"])
    slow = gpuan.csv("./slow.lua:top=3", path).rows
    assert [list(row.values()) for row in slow] == [[row["Name"], row["Total Time (ns)"]] for row in summary[:3]]
    histogram = gpuan.csv(f"{EXAMPLES}/duration_histogram.lua", path)
    assert sum(map(int, histogram.column("Kernels"))) == sum(int(row["Instances"]) for row in summary)
    medians = gpuan.csv(f"{EXAMPLES}/percentiles.lua", path).column("P50 (ns)")
    assert medians == [row["Med (ns)"] for row in summary]
    for request in ["launch_bound.lua", "step_time.lua:range=", "gflops.lua"]:
        assert gpuan.csv(f"{EXAMPLES}/{request}", path, status=None).status in (0, 3)
