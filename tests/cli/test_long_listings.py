"""Long listings are printed on threads, with the bytes of printing row by row. The captures are simulated."""

import random
import resource
import signal

import pytest
from lua_reports import run_body, write
from lua_tables import results
from nsys_export import Export

AWKWARD_TEXTS = ["'a,b'", "'=1+1'", "'say \"hi\"'", "''", "' '", "NULL", "'日本語 wide'", "char(9)", f"'{'x' * 150}'"]
# SQL's rows are printed one by one. With --top they become a Table first, and so a listing.
AWKWARD = f"""
return report {{
  columns = {{
    {{ "Time", "timestamp" }}, {{ "Signed", "int" }}, {{ "Grid", "int" }}, {{ "Shared", "bytes" }},
    {{ "Kind", "text" }}, {{ "Rate", "bytes/s" }}, {{ "Address", "address" }}, {{ "Never", "int" }},
    {{ "Unique", "text" }}, {{ "Late", "ns" }}, {{ "Extreme", "int" }}, {{ "Name", "text" }},
  }},
  sql = [[WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 6500)
    SELECT i * i * i * 997, nullif(i * 7919 % 20011 - 10000, 3), nullif(i % 5, 4), i % 3 * 1500,
      CASE WHEN i % 2 THEN 'odd' END, CASE WHEN i % 4 THEN i * 1e5 / 7 END, nullif(i % 700, 0) << 30, NULL,
      'row ' || i, CASE WHEN i > 6000 THEN i * 1000000000 END,
      CASE WHEN i % 2 THEN 9223372036854775807 - i ELSE -9223372036854775807 + i END,
      CASE i % {len(AWKWARD_TEXTS)} {" ".join(f"WHEN {k} THEN {text}" for k, text in enumerate(AWKWARD_TEXTS))} END
    FROM n]],
}}
"""
FORMATS = ["csv", "tsv:time=us", "json", "json:null:noconv", "column", "column:autolines=0", "column:nolimit:9:0:.:.:2"]
FORMATS += ["table:autolines=5000:colmax=8", "markdown", "htable"]


@pytest.mark.parametrize("form", FORMATS)
def test_any_number_of_threads_prints_what_rows_one_by_one_do(gpuan, example, form):
    write(gpuan, "r.lua", AWKWARD)
    command = ["stats", "-q", "-f", form, "-r", "./r.lua", example]
    expected = gpuan.run(*command).out
    assert "6500" in expected
    for jobs in ["1", "2", "7"]:
        assert gpuan.run(*command, "--top", "9999", "--jobs", jobs).out == expected


@pytest.fixture
def nested(path):
    """Ranges that nest at random on three threads at once, and kernels and copies that alternate at random."""
    chance = random.Random(1)
    with Export(path) as export:
        export.gpu()
        open_ranges = {tid: [] for tid in (1, 2, 3)}
        for now in range(0, 100_000, 10):
            tid = chance.choice([1, 1, 1, 2, 3])
            if open_ranges[tid] and chance.random() < 0.52:
                export.range(f"r{chance.randrange(4)}", open_ranges[tid].pop(), now, tid=tid)
            else:
                open_ranges[tid].append(now)
            if now % 20 == 0 and chance.random() < 0.7:
                export.kernel(f"k{now % 7}", now, now + 5, grid=now % 7 + 1)
            elif now % 20 == 0:
                export.memcpy(now, now + 5, now)
    return path


def test_a_trace_of_several_kinds_is_what_sql_finds(gpuan, nested):
    rows = gpuan.csv("cuda_gpu_trace", nested).rows
    sql = """SELECT start_ns, grid_x, name, '' FROM kernels UNION ALL
        SELECT start_ns, '', name, printf('%.3f', bytes / 5e-3) FROM memcpys ORDER BY 1"""
    wanted = [tuple(map(str, row)) for row in gpuan.query(nested, sql)]
    assert [(row["Start (ns)"], row["GrdX"], row["Name"], row["Throughput (MB/s)"]) for row in rows] == wanted
    assert len(wanted) == 5000


def test_stacks_follow_the_parents_in_any_order_and_format(gpuan, nested):
    def listed(form, *options):
        return gpuan.run("stats", "-q", "-f", form, "-r", "nvtx_pushpop_trace", *options, nested)

    rows, stacks = listed("csv").rows, {"": ""}
    assert len(rows) > 4500
    for row in rows:
        stacks[row["RangeId"]] = f"{stacks[row['ParentId']]}:{row['RangeId']}"
        assert row["RangeStack"] == stacks[row["RangeId"]]
        assert row["NameTree"].lstrip("'") == "--" * int(row["Lvl"]) + row["Name"]
    by_stack = sorted(rows, key=lambda row: row["RangeStack"])
    assert listed("csv", "--sort", "RangeStack").rows == by_stack
    assert listed("csv", "--sort", "-RangeId").rows == sorted(rows, key=lambda row: -int(row["RangeId"]))
    assert listed("csv", "--top", "50").rows[:50] == rows[:50]
    for form in ["json", "column:colmax=20", "column:autolines=0", "markdown"]:
        stored = listed(form, "--sort", "Start,RangeStack,NameTree", "--jobs", "1").out
        assert listed(form, "--jobs", "7").out == stored


def test_a_closed_pipe_ends_a_listing_quietly(gpuan, nested):
    result = gpuan.run("stats", "-q", "-f", "json", "-r", "cuda_gpu_trace", "--jobs", "7", "-o", "@head -n 2", nested)
    assert (result.out, result.err) == ("[\n  {\n", "")


def test_a_full_disk_leaves_no_part_of_a_listing(gpuan, nested):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    gpuan.run("import", nested)
    command = ["stats", "-q", "-f", "json", "-r", "cuda_gpu_trace", "--jobs", "7", "-o", "out", nested]
    assert "free some space" in gpuan.run(*command, status=1, preexec_fn=limit_files).error_line
    assert not list(gpuan.folder.glob("out*"))


def test_an_interrupt_ends_a_listing_whose_reader_waits(gpuan, nested):
    process = gpuan.start("stats", "-q", "-f", "json", "-r", "cuda_gpu_trace", "--jobs", "7", nested)
    process.stdout.read(100_000)
    process.send_signal(signal.SIGINT)
    gpuan.finish(process, status=-signal.SIGINT)


TREE = ["id", "parent_id", "name", "depth"], [(7, 5, "c", 2), (5, 9, None, 1), (9, None, "a", 0), (-1, 3, "d", None)]


def test_paths_and_indents_are_ordinary_text(gpuan, example):
    cases = {
        "t:path()": [("/9/5/7",), ("/9/5",), ("/9",), ("/-1",)],
        "t:path { of = 'name', before = ' > ' }": [(" > a >  > c",), (" > a > ",), (" > a",), (" > d",)],
        "t:path():where('id', '==', 7)": [("/9/5/7",)],
        "t:path():where('path', '==', '/9/5')": [("/9/5",)],
        "t:path():sort('-path'):limit(1)": [("/9/5/7",)],
        "t:path():sql([[SELECT path FROM t WHERE path LIKE '/9/%' ORDER BY 1]])": [("/9/5",), ("/9/5/7",)],
        "t:select({ 'parent_id' }):join(t:path(), { on = { parent_id = 'id' } })": [("/9/5",), ("/9",), (None,), (None,)],
        "t:limit(0):path()": [],
        "t:indent { as = 'path' }": [("    c",), (None,), ("a",), (None,)],
        "t:path():indent { of = 'path', with = '.' }": [("../9/5/7",), ("./9/5",), ("/9",), (None,)],
    }
    assert results(gpuan, example, {"t": TREE}, [(lua, ["path"]) for lua in cases]) == list(cases.values())


@pytest.mark.parametrize(
    "call, message",
    [
        ("path { of = 'real' }", "column 'real' holds real numbers"),
        ("path { parent = 'id' }", "forms a cycle"),
        ("indent { of = 'id' }", "column 'id' holds numbers"),
        ("indent { by = 'below' }", "the levels in column 'below' must be from 0"),
    ],
)
def test_a_path_or_indent_that_cannot_be_spelled_is_refused(gpuan, example, call, message):
    table = "gpuan.table { { id = 1, parent_id = 0, name = 'a', depth = 0, real = 0.5, below = -1 } }"
    assert message in run_body(gpuan, example, f"({table}):{call}", status=1).error_line
