"""One large input is imported on several threads, and nothing shows how many."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from fault_sweep import Sweep, crossed
from nsys_export import CALLS, KERNELS, MARK, PUSH_POP, Export, edit, global_id
from test_cache import cache_of
from test_qdz_files import split_frames

ROWS = 52_000  # four pieces of a table, or two blocks of a .qdz; enough for threads in either
PAGE_BYTES = 4096
FAULTS = ["thread", "read", "memory", "thread", "write", "memory", "read"]  # a brief run takes the forms in turn
NUMBERS = f"WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < {ROWS})"
SUMMARY = "SELECT name, count(*) AS n, sum(duration_ns) AS ns, sum(grid_x) AS blocks FROM kernels GROUP BY 1 ORDER BY 1"


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """Every so often a row is one that the sink must take singly, or that is counted in a warning."""
    path = tmp_path_factory.mktemp("split") / "run.sqlite"
    with Export(path, duration_ns=200 * ROWS) as export:
        for name in ["first", "second", "third"]:
            export.kernel(name, 10, 20, correlationId=export.call("cudaLaunchKernel", 1, 5))
        export.range("outer", 1, 9)
        names, launch = export.string("first"), export.string("cudaLaunchKernel")
    edit(
        path,
        f"""{NUMBERS} INSERT INTO {KERNELS} (start, end, deviceId, streamId, correlationId, globalPid, demangledName, gridX)
            SELECT 100 * i, 100 * i + iif(i % 9001 = 0, -1, i * i % 89), 0, 7 + i % 3, i + 3, {global_id()},
                iif(i % 7001 = 0, 999, {names} + i * i % 2), 1 + i / 500 FROM n;
        {NUMBERS} INSERT INTO {CALLS} (start, end, eventClass, globalTid, correlationId, nameId, returnValue)
            SELECT 100 * i - 9, 100 * i - i % 7, 0, {global_id()} + i % 4, i + 3, {launch}, 0 FROM n;
        {NUMBERS} INSERT INTO NVTX_EVENTS (start, end, eventType, text, globalTid, domainId, int32Value, jsonText)
            SELECT 100 * i - 20, iif(i % 10007 = 0 OR i % 11 = 0, NULL, 100 * i), iif(i % 11 = 0, {MARK}, {PUSH_POP}),
                iif(i % 97 = 0, 'aten::mm', 'step ' || (i % 50)), {global_id()} + i % 4, i % 2, iif(i % 5 = 0, i, NULL),
                CASE i % 1000 WHEN 1 THEN '{{"size": ' || (i / 9000) || '}}' WHEN 2 THEN 'no JSON' END FROM n;
        INSERT INTO NVTX_EVENTS (start, eventType, text, globalTid, domainId) VALUES (0, 75, 'late', {global_id()}, 1)""",
    )
    return path


@pytest.fixture
def large(simulated, path):
    return shutil.copy(simulated, path)


def ask(gpuan, capture, sql, jobs, status=0):
    cache_of(capture).unlink(missing_ok=True)
    return gpuan.run("query", "-f", "csv:raw", "--jobs", str(jobs), capture, sql, status=status)


def chunks_of(capture):
    with closing(sqlite3.connect(cache_of(capture))) as db:
        return db.execute("SELECT name, rows, codes FROM chunk ORDER BY rowid").fetchall()


def summary_by_sqlite(export):
    with closing(sqlite3.connect(export)) as db:
        rows = db.execute(
            f"SELECT coalesce(value, '[unnamed kernel]'), count(*), sum(end - start), sum(gridX) FROM {KERNELS}"
            " LEFT JOIN StringIds ON id = demangledName WHERE end >= start GROUP BY 1 ORDER BY 1"
        )
        return "name,n,ns,blocks\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("form", ["sqlite", "qdz"])
def test_the_cache_and_the_warnings_are_the_same_for_any_jobs(gpuan, large, form):
    capture = large if form == "sqlite" else gpuan.export(form, large)
    sql = """SELECT (SELECT sum(duration_ns) FROM kernels), (SELECT count(*) FROM api_calls), count(*),
        sum(unfinished), sum(domain = 'late'), sum(payload), count(attributes),
        (SELECT count(*) FROM operators), (SELECT count(*) FROM marks) FROM ranges"""
    first, *others = [(ask(gpuan, capture, sql, jobs), chunks_of(capture)) for jobs in [1, 2, 7]]
    assert others == [first, first]
    numbers = range(1, ROWS + 1)
    ranges = [i for i in numbers if i % 11]
    assert [int(cell) for cell in first[0].out.splitlines()[-1].split(",")] == [
        30 + sum(i * i % 89 for i in numbers if i % 9001),
        3 + ROWS,
        1 + len(ranges),
        sum(i % 10007 == 0 for i in ranges),
        sum(i % 2 for i in ranges),
        sum(i for i in ranges if i % 5 == 0),
        sum(i % 1000 == 1 for i in ranges),
        sum(i % 97 == 0 and i % 2 == 0 for i in ranges),  # only in the default domain
        ROWS - len(ranges),
    ]
    unreadable = sum(i % 1000 == 2 for i in ranges)
    for warning in ["lacks the names of 7 rows", "5 invalid records", f" {unreadable} of "]:
        assert warning in first[0].err


@pytest.mark.parametrize(
    "change",
    [
        f"DELETE FROM {KERNELS} WHERE rowid BETWEEN 20000 AND 20100",
        f"UPDATE {KERNELS} SET rowid = -5 WHERE rowid = 40000",
        f"UPDATE {KERNELS} SET rowid = 1 << 62 WHERE rowid = {ROWS}",
        f"ALTER TABLE {KERNELS} ADD COLUMN rowid; UPDATE {KERNELS} SET rowid = 40000",
    ],
)
def test_a_table_with_unusual_rowids_is_read_whole(gpuan, large, change):
    edit(large, change)
    assert ask(gpuan, large, SUMMARY, 3).out == summary_by_sqlite(large)


def middle_leaf(export):
    """Where a page of kernels starts, in the second piece of the table."""
    with closing(sqlite3.connect(export)) as db:
        leaves = db.execute(f"SELECT pgoffset FROM dbstat WHERE name = '{KERNELS}' AND pagetype = 'leaf'").fetchall()
    return leaves[len(leaves) // 2][0]


def test_a_damaged_rowid_loses_no_rows(gpuan, large):
    right, page, data = summary_by_sqlite(large), middle_leaf(large), bytearray(large.read_bytes())
    first_cell = page + int.from_bytes(data[page + 8 : page + 10], "big")
    data[first_cell + 1] = 0xFF  # a rowid far past the end of its piece
    large.write_bytes(data)
    assert ask(gpuan, large, SUMMARY, 3).out == right


def test_a_damaged_page_gives_one_error_for_any_jobs(gpuan, large):
    page, data = middle_leaf(large), bytearray(large.read_bytes())
    data[page : page + PAGE_BYTES] = bytes(PAGE_BYTES)
    large.write_bytes(data)
    (error,) = {ask(gpuan, large, SUMMARY, jobs, status=1).error_line for jobs in [1, 7]}
    assert f"table {KERNELS}: database disk image is malformed; the database is damaged" in error


def test_a_damaged_block_costs_only_itself_for_any_jobs(gpuan, simulated, path):
    edit(shutil.copy(simulated, path), f"DROP TABLE {CALLS}; DROP TABLE NVTX_EVENTS")
    capture = gpuan.export("qdz", path)
    frames = split_frames(capture.read_bytes())
    damaged = [bytearray(frame) for frame in frames]
    largest = max(damaged, key=len)
    largest[len(largest) // 2] ^= 0xFF
    capture.write_bytes(b"".join(frames + damaged + frames))
    one, seven = (ask(gpuan, capture, "SELECT count(*) AS n FROM kernels", jobs) for jobs in [1, 7])
    assert one == seven
    assert one.column("n") == [str(3 * (ROWS + 3 - 5) - 32768)] and "damaged" in one.err


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "form"), crossed(FAULTS, ["sqlite", "qdz"]))
def test_a_failed_call_among_threads(gpuan, large, kind, form):
    capture = large
    if form == "qdz":
        capture = gpuan.export(form, large)
        os.unlink(large)
        cache_of(large).unlink()
    Sweep(gpuan, ["stats", "-q", "-f", "csv", "-r", "cuda_gpu_kern_sum", "--jobs", "3", capture.name]).run(kind)
