"""The same SQL through gpuan's virtual tables and through plain SQLite must give the same rows."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from conftest import REPOSITORY
from nsys_export import CALLS, KERNELS, MEMCPYS, MEMSETS, START_END, SYNCS, Export

NAMES = ["gemm", "GEMM", "gemm ", "scale(float *)", "7", "7.0", "", "zéta"]
INTEGER_COLUMNS = ["id", "start_ns", "end_ns", "duration_ns", "stream", "correlation", "graph_node", "pid"]
TEXT_COLUMNS = ["name", "base_name", "range_name", "launch_name"]
ODD_VALUES = "NULL 'abc' '' '7' '7.0' x'37' 1e300 -1e300 9223372036854775807 -9223372036854775808 -0.5".split()
OPERATORS = ["=", "=", "<", "<=", ">", ">=", "<>", "IS", "IS NOT"]


def write_tangle(path, seed):
    """Two processes whose ids collide, with overlapping work, equal times, and ranges of very unequal lengths."""
    rng = random.Random(seed)
    with Export(path) as export:
        export.gpu()
        for pid in (100, 200):
            export.process(f"worker{pid}", pid=pid)
            export.domain("library", 1, pid=pid)
            export.range("run", 1, 9000, pid=pid)
            for step in range(150):
                at = 100 + 40 * step
                name = rng.choice(["cudaLaunchKernel_v7000"] * 4 + ["cudaMemcpyAsync_v3020", "cuMemsetD8"])
                export.call(name, at, at + rng.randrange(30), correlation=step + 1, pid=pid)
                start = at + 10 * rng.randrange(20)
                end = start + rng.choice([1, 7, 10, 50, 900])
                place = {"pid": pid, "correlationId": step + 1, "streamId": rng.choice([7, 8, 9])}
                if "Launch" in name:
                    export.kernel(rng.choice(NAMES), start, end, graphNodeId=rng.choice([None, 7, 8]), **place)
                elif "Memcpy" in name:
                    export.memcpy(start, end, rng.randrange(1, 999), rng.choice([1, 2, 8]), **place)
                else:
                    export.memset(start, end, 64, **place)
                if step % 5 == 0:
                    export.range(rng.choice(["step", "gemm"]), at, at + 10 * rng.randrange(1, 19), pid=pid)
                if step % 40 == 0:
                    export.mark("tick", at, pid=pid)
                    export.sync(at + 31, at + 35, pid=pid)
                    export.range("load", at, at + 2000, START_END, pid=pid, domainId=1)
    return path


class Statements:
    """Makes SQL at random. Each statement has a total order, or else its rows are compared sorted."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.pick = self.rng.choice

    def value(self, column):
        if self.rng.random() < 0.2:
            return self.pick(ODD_VALUES)
        if column in TEXT_COLUMNS:
            return self.pick([f"'{name}'" for name in [*NAMES, "step", "run"]] + ["7", "7.0"])
        number = 10 * self.rng.randrange(650) if column in ("start_ns", "end_ns") else self.pick([7, 8, 10, 50, 100])
        return self.pick(["{}", "{}", "{}.0", "{}.5", "'{}'"]).format(number)

    def term(self):
        column = self.pick(INTEGER_COLUMNS + TEXT_COLUMNS + ["start_ns", "end_ns", "ROWID"])
        first, second, third = (self.value(column) for _ in range(3))
        column = "k." + column + self.pick([""] * 5 + [" COLLATE NOCASE", " COLLATE RTRIM"])
        return self.pick(
            [
                f"{column} {self.pick(OPERATORS)} {first}",
                f"{first} {self.pick(OPERATORS)} {column}",
                f"{column} BETWEEN {first} AND {second}",
                f"{column} {self.pick(['IN', 'IN', 'NOT IN'])} ({first}, {second}, {third})",
                f"{column} IN (SELECT {self.pick(['name', 'start_ns', 'depth'])} FROM ranges)",
            ]
        )

    def condition(self):
        terms = [self.term() for _ in range(self.pick([1, 1, 2, 3]))]
        return "(" + self.pick([" AND ", " OR "]).join(terms) + ")"

    def link(self):
        """Ties the rows of o to those of k."""
        less, more = self.pick(["<", "<="]), self.pick([">", ">="])
        shift = self.pick(["", "", " + 0.5", " - 10"])
        return self.pick(
            [
                "o.correlation = k.correlation AND o.process = k.process",
                f"o.start_ns {less} k.end_ns AND o.end_ns {more} k.start_ns{shift}",
                f"o.start_ns {more} k.start_ns AND o.end_ns {less} k.end_ns{shift}",
                f"o.start_ns {less} k.start_ns AND o.end_ns {more} k.end_ns{shift} AND o.pid = k.pid",
                "k.start_ns BETWEEN o.start_ns AND o.end_ns AND o.start_ns > 500",
                "(o.end_ns = k.start_ns OR o.correlation = k.graph_node)",
                self.pick(["o.name = k.name", "o.name = k.stream", "o.pid = k.name", "o.id = k.ROWID"]),
            ]
        )

    def neighbour(self):
        """A subquery for the row of o that comes next to k's, among those that are like it."""
        alike = [f"o.{column} = k.{column}" for column in ["stream", "pid", "name", "graph_node", "device"]]
        alike += [f"o.{column} = {self.value(column)}" for column in ["stream", "name"]]
        alike += ["o.stream = k.name", "o.name = k.stream", "o.stream IN (7, 9)", "o.name = k.name COLLATE NOCASE"]
        key = self.pick(["start_ns", "start_ns", "end_ns", "duration_ns", "graph_node"])
        bounds = [
            f"o.{self.pick([key, key, 'end_ns'])} {self.pick(['<', '<=', '>', '>='])} {self.pick([f'k.{key}', value])}"
            for value in [self.value(key), f"k.{key} + 0.5"][: self.rng.randrange(3)]
        ]
        terms = self.rng.sample(alike, self.rng.randrange(4)) + bounds
        rows = f"FROM kernels o WHERE {' AND '.join(terms) or 1}"
        order = ", ".join(f"o.{column}{self.pick(['', ' DESC'])}" for column in [key, "name", "id"])
        return self.pick(
            [
                f"SELECT {self.pick(['min', 'max'])}(o.{key}) {rows}",
                f"SELECT o.{key} {rows} ORDER BY 1 {self.pick(['ASC', 'DESC'])} LIMIT 1",
                f"SELECT o.id {rows} ORDER BY {order} LIMIT 1 OFFSET {self.rng.randrange(2)}",
                f"SELECT count(*) {rows}",
            ]
        )

    def statement(self):
        one, two = self.rng.sample(INTEGER_COLUMNS + TEXT_COLUMNS, 2)
        where = self.pick(["", f"WHERE {self.condition()}"])
        other = self.pick(["kernels", "api_calls", "memcpys", "gpu_ops"])
        up, down = (self.pick(["", " DESC", " NULLS LAST", " COLLATE NOCASE"]) for _ in range(2))
        join = self.pick(["JOIN", "LEFT JOIN", "CROSS JOIN"])
        return self.pick(
            [
                f"SELECT id, {one} AS a FROM kernels k WHERE {self.condition()}",
                f"SELECT id, k.ROWID AS a FROM kernels k WHERE {self.condition()} AND {self.condition()}",
                f"SELECT id FROM kernels k {where} ORDER BY {one}{up}, {two}{down}, id LIMIT 40 -- ordered",
                f"SELECT {one} FROM kernels k {where} ORDER BY 1 {self.pick(['ASC', 'DESC'])} -- ordered",
                f"SELECT DISTINCT {one}, {two} FROM kernels k {where}",
                f"SELECT {one}, {two}, count(*), max(end_ns) FROM kernels k {where} GROUP BY 1, 2",
                f"SELECT {one}, count(*) FROM kernels k {where} GROUP BY 1 ORDER BY 1 DESC -- ordered",
                f"SELECT {one}, {two}, sum(id) FROM kernels k WHERE start_ns < {self.value('start_ns')}"
                f" AND end_ns > {self.value('end_ns')} GROUP BY 1, 2 ORDER BY 1 DESC, 2 -- ordered",
                f"SELECT min({one}), max({two}) FROM kernels k {where}",
                f"SELECT k.id, count(*), sum(o.end_ns) FROM kernels k {join} {other} o ON {self.link()} {where}"
                " GROUP BY k.id",
                f"SELECT id, (SELECT min(o.start_ns) FROM {other} o WHERE {self.link()}) AS a FROM kernels k {where}",
                f"SELECT id, (SELECT o.start_ns FROM {other} o WHERE o.start_ns > k.end_ns ORDER BY o.start_ns"
                f" {self.pick(['ASC', 'DESC'])} LIMIT 1) AS a FROM kernels k {where}",
                f"SELECT id FROM kernels k WHERE NOT EXISTS (SELECT 1 FROM {other} o WHERE {self.link()})",
                f"SELECT id, start_ns - lag(end_ns) OVER w AS a, sum(duration_ns) OVER w AS b FROM kernels k {where}"
                f" WINDOW w AS (PARTITION BY {one} ORDER BY {two}{up}, id)",
            ]
        )


def run_all(gpuan, capture, statements):
    """Each statement's rows."""
    script = gpuan.folder / "script.sql"
    script.write_text("".join(f"{sql}\n;" for sql in statements))
    text, tables = gpuan.run("query", "-f", "json:null", "--file", script, capture).out, []
    decoder = json.JSONDecoder(object_pairs_hook=lambda pairs: tuple(value for _, value in pairs))
    while text := text.lstrip():
        rows, end = decoder.raw_decode(text)
        tables.append(rows)
        text = text[end:]
    assert len(tables) == len(statements)
    return tables


@pytest.mark.parametrize("seed", range(3))
def test_random_statements(gpuan, path, seed):
    write_tangle(path, seed)
    maker = Statements(seed)
    statements = [maker.statement() for _ in range(300)]
    statements += [f"SELECT id, ({maker.neighbour()}) AS a FROM kernels k" for _ in range(100)]
    tables = run_all(gpuan, path, statements)
    with closing(sqlite3.connect(gpuan.export("sqlite", path))) as db:
        for view in ["kernels", "api_calls", "memcpys", "gpu_ops", "ranges"]:  # with the declared affinities
            columns = run_all(gpuan, path, [f"SELECT name, type FROM pragma_table_info('{view}') WHERE name != 'step'"])[0]
            db.execute(f"CREATE TEMP TABLE {view} ({', '.join(' '.join(column) for column in columns)})")
            db.execute(f"INSERT INTO temp.{view} SELECT {', '.join(name for name, _ in columns)} FROM main.{view}")
        db.execute("PRAGMA automatic_index = OFF")
        for sql, rows in zip(statements, tables):
            expected = db.execute(sql.replace("ROWID", "id")).fetchall()
            order = list if sql.endswith("-- ordered") else lambda table: sorted(table, key=repr)
            assert order(rows) == order(expected), sql
    assert sum(map(bool, tables)) > len(tables) / 2


LAUNCHES = f"{KERNELS} k JOIN {CALLS} r ON r.correlationId = k.correlationId AND r.globalTid >> 24 = k.globalPid >> 24"
RANGE_NAME = "coalesce(n.text, (SELECT value FROM StringIds WHERE id = n.textId))"
LAUNCH_IN_RANGE = "n.eventType = 59 AND n.globalTid = r.globalTid AND n.start <= r.start AND n.end >= r.end"
ON_STREAM = f"FROM {KERNELS} b WHERE b.globalPid = a.globalPid AND b.streamId = a.streamId"
NSYS_SQL = {
    "summary": f"SELECT s.value, count(*), sum(k.end - k.start), max(k.end - k.start) FROM {KERNELS} k"
    " JOIN StringIds s ON k.demangledName = s.id GROUP BY s.value",
    "summary of a time": f"SELECT s.value, count(*), min(k.start) FROM StringIds s, {KERNELS} k"
    " WHERE k.shortName = s.id AND k.deviceId = 0 AND k.start > 900 AND k.end < 1e12 GROUP BY 1",
    "summary by id": f"SELECT s.value, count(*), min(k.start) FROM {KERNELS} k JOIN StringIds s ON s.id = k.shortName"
    " WHERE k.start BETWEEN 900 AND 1e12 GROUP BY k.shortName",
    "shapes": "SELECT (SELECT value FROM StringIds WHERE id = shortName), gridX, blockX, registersPerThread,"
    f" count(*) FROM {KERNELS} GROUP BY shortName, gridX, blockX, registersPerThread",
    "by name": f"SELECT s.value, count(k.start) FROM StringIds s LEFT JOIN {KERNELS} k ON k.shortName = s.id"
    " WHERE s.value LIKE '%gemm%' GROUP BY s.value HAVING count(k.start)",
    "streams": "SELECT globalPid / 0x1000000 % 0x1000000, deviceId, streamId, min(start), max(end)"
    f" FROM {KERNELS} GROUP BY 1, 2, 3",
    "gaps": "SELECT count(*), sum(gap) FROM (SELECT start - lag(end) OVER"
    f" (PARTITION BY globalPid, streamId ORDER BY start, end) AS gap FROM {KERNELS}) WHERE gap > 0",
    "calls": f"SELECT value, count(*), sum(end - start) FROM {CALLS} JOIN StringIds ON id = nameId GROUP BY value",
    "latency": f"SELECT r.globalTid, count(*), sum(k.start - r.end) FROM {LAUNCHES} GROUP BY 1",
    "copies": f"SELECT e.label, copyKind, srcKind, dstKind, sum(bytes) FROM {MEMCPYS}"
    " JOIN ENUM_CUDA_MEMCPY_OPER e ON e.id = copyKind GROUP BY 1, 2, 3, 4",
    "fills": f"SELECT memKind, value, sum(bytes) FROM {MEMSETS} GROUP BY 1, 2",
    "waits": f"SELECT eventId, streamId, count(*), sum(end - start) FROM {SYNCS} GROUP BY 1, 2",
    "overlap": f"SELECT count(*) FROM {KERNELS} k JOIN {MEMCPYS} m ON k.start < m.end AND m.start < k.end",
    "ranges": "SELECT coalesce(n.text, s.value), eventType, count(*), min(n.start) FROM NVTX_EVENTS n"
    " LEFT JOIN StringIds s ON s.id = n.textId WHERE eventType IN (34, 59, 60) GROUP BY 1, 2",
    "kernels by range": f"SELECT {RANGE_NAME}, count(*), sum(k.end - k.start) FROM {LAUNCHES}"
    f" JOIN NVTX_EVENTS n ON {LAUNCH_IN_RANGE} GROUP BY 1",
    "innermost range": f"SELECT sum((SELECT max(n.start) FROM NVTX_EVENTS n WHERE {LAUNCH_IN_RANGE})) FROM {LAUNCHES}",
    "launches in or out of ranges": f"SELECT k.start, n.start, n.end FROM {LAUNCHES}"
    f" LEFT JOIN NVTX_EVENTS n ON {LAUNCH_IN_RANGE}",
    "next on the stream": f"SELECT a.start, (SELECT min(b.start) {ON_STREAM} AND b.start > a.start) AS a"
    f" FROM {KERNELS} a",
    "first after its end": f"SELECT a.start, (SELECT b.end {ON_STREAM} AND b.start >= a.end"
    f" ORDER BY b.start, b.end LIMIT 1) AS a FROM {KERNELS} a",
    "last before it": f"SELECT a.start, (SELECT max(b.end) {ON_STREAM} AND b.end <= a.start) AS a FROM {KERNELS} a",
    "events without an end": "SELECT count(*), min(end) FROM NVTX_EVENTS WHERE end IS NULL AND eventType = 34",
    "threads": "SELECT DISTINCT t.globalTid, s.value FROM ThreadNames t JOIN StringIds s ON s.id = t.nameId"
    f" WHERE t.globalTid IN (SELECT globalTid FROM {CALLS})",
    "gpus": f"SELECT g.name, g.smCount, count(*) FROM {KERNELS} k JOIN TARGET_INFO_GPU g ON g.id = k.deviceId"
    " GROUP BY 1, 2",
}


def compare_with_export(gpuan, export, capture):
    """Returns how many of the statements found the tables and columns that they need in the export."""
    expected = {}
    with closing(sqlite3.connect(export)) as saved, closing(sqlite3.connect(":memory:")) as db:
        saved.backup(db)
        for key in ("start", "end"):  # or plain SQLite takes seconds to find each kernel's neighbours
            db.execute(f"CREATE INDEX by_{key} ON {KERNELS} (streamId, {key})")
        for sql in NSYS_SQL.values():
            try:
                expected[sql] = db.execute(sql).fetchall()
            except sqlite3.OperationalError as error:
                assert "no such" in str(error)
    for sql, rows in zip(expected, run_all(gpuan, capture, list(expected))):
        assert sorted(rows, key=repr) == sorted(expected[sql], key=repr), sql
    return len(expected)


def test_sql_written_for_nsys(gpuan, path, convert):
    write_tangle(path, 0)
    assert compare_with_export(gpuan, path, convert(path)) == len(NSYS_SQL)


def test_domains_are_created_once_a_process(gpuan, path):
    sql = "SELECT globalTid >> 24 & 0xffffff, domainId, text FROM NVTX_EVENTS WHERE eventType = 75 ORDER BY 1"
    assert run_all(gpuan, write_tangle(path, 0), [sql]) == [[(100, 1, "library"), (200, 1, "library")]]


@pytest.mark.parametrize(
    "name", ["latency", "overlap", "kernels by range", "innermost range", "launches in or out of ranges"]
)
def test_joins_scan_one_table_and_look_up_the_rest(gpuan, path, name):
    (plan,) = run_all(gpuan, write_tangle(path, 0), [f"EXPLAIN QUERY PLAN {NSYS_SQL[name]}"])
    steps = [row[-1] for row in plan]
    assert sum("INDEX -1:" in step for step in steps[1:]) == 0 and "MATERIALIZE" not in str(steps), steps


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 38), reason="GROUP BY looks like ORDER BY")
def test_grouping_by_name_needs_no_sort(gpuan, path):
    names = ["summary", "summary of a time", "summary by id", "calls"]
    plans = run_all(gpuan, write_tangle(path, 0), [f"EXPLAIN QUERY PLAN {NSYS_SQL[name]}" for name in names])
    assert [plan for plan in plans if "GROUP BY" in str(plan)] == []


def test_a_plain_join_with_many_strings_keeps_the_order_of_the_table(gpuan, path):
    with Export(path) as export:
        for number in range(600):
            export.kernel(f"kernel{number * 7 % 300}", 100 + number, 1000)
    sql = f"SELECT k.start, s.value FROM StringIds s JOIN {KERNELS} k ON s.id = k.shortName"
    assert run_all(gpuan, path, [sql]) == [[(100 + number, f"kernel{number * 7 % 300}") for number in range(600)]]


def test_equalities_that_sqlite_does_not_test_again(gpuan, path):
    values = [*ODD_VALUES, "7", "7.0", "7.5", "6.999", "' 7'", "'7x'", "9223372036854775808.0", "CAST(7 AS TEXT)"]
    statements = [
        f"SELECT count(*) FROM kernels WHERE {column} = {value} {rest}"
        for column in ("stream", "CAST(stream AS INTEGER)")  # the same affinity, and no index
        for value in values
        for rest in ("", "AND start_ns > 0")
    ]
    counts = run_all(gpuan, write_tangle(path, 0), statements)
    assert counts[: len(counts) // 2] == counts[len(counts) // 2 :]
    assert len({rows[0] for rows in counts}) == 2


def fails_unless(condition):
    """A term that stops the statement with an overflow if SQLite is handed a row of b outside the condition."""
    return f"abs(-9223372036854775807 - (NOT ({condition})))"


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 38), reason="indexes take in no equalities")
def test_lookups_read_only_the_neighbours(gpuan, path):
    starts = range(1000, 7000, 100)
    with Export(path) as export:
        for start in starts:
            for lane in range(3):
                export.kernel("gemm", start + lane, start + 50, streamId=7 + lane)
                export.call("cudaMalloc", start + 10, start + 20, tid=1 + lane)
                if start % 200:
                    export.range("step", start, start + 30, tid=1 + lane)
    near = fails_unless("b.streamId = a.streamId AND abs(b.start - a.start) <= 100")
    rows = f"FROM {KERNELS} b WHERE {near} AND b.streamId = a.streamId AND"
    following, preceding = [*starts[1:], None], [None, *starts[:-1]]
    cases = {
        f"SELECT min(b.start) {rows} b.start > a.start": following,
        f"SELECT min(b.end) - 50 {rows} b.end > a.end": following,
        f"SELECT b.start {rows} b.start >= a.end ORDER BY b.start, b.end DESC LIMIT 1": following,
        f"SELECT max(b.end) - 50 {rows} b.end <= a.start": preceding,
        f"SELECT b.start {rows} b.start < a.start ORDER BY b.start DESC LIMIT 1": preceding,
    }
    statements = [f"SELECT ({sql}) AS a FROM {KERNELS} a WHERE streamId = 7 ORDER BY start" for sql in cases]
    assert run_all(gpuan, path, statements) == [[(start,) for start in found] for found in cases.values()]

    within = "b.globalTid = a.globalTid AND b.start <= a.start AND b.end >= a.end"
    join = f"SELECT count(*), count(b.start) FROM {CALLS} a LEFT JOIN NVTX_EVENTS b ON {fails_unless(within)} AND"
    assert run_all(gpuan, path, [f"{join} {within}"]) == [[(180, 90)]]
    assert "overflow" in gpuan.run("query", path, f"{join} 1", status=1).err


OPEN_OR_LONG_ENOUGH = [
    "(a.end <= b.end OR b.end IS NULL)",
    "(b.end IS NULL OR b.end > a.end)",
    "a.end <= coalesce(b.end, 1e18)",
    "a.end < COALESCE(b.end, (SELECT 20000 WHERE ')' <> ''), 0) /* ( */ AND b.eventType = 59",
    'ifnull(b."end", NULL) >= a.[end]',
    "(a.start BETWEEN b.start AND coalesce(b.end, b.start + 500))",
]


@pytest.mark.parametrize("term", OPEN_OR_LONG_ENOUGH)
def test_containment_in_ranges_that_may_be_open(gpuan, path, term):
    with Export(path) as export:
        for start in range(1000, 31000, 100):
            export.call("cudaMalloc", start + 10, start + 20)
            export.range("step", start, None if start in (9000, 25000) else start + (30 if start % 200 else 15))
    within = f"b.globalTid = a.globalTid AND b.start <= a.start AND {term}"
    statements = [
        f"SELECT a.start, b.start AS b FROM {CALLS} a LEFT JOIN NVTX_EVENTS b ON {within} ORDER BY 1, 2",
        f"SELECT (SELECT max(b.start) FROM NVTX_EVENTS b WHERE {within}) AS b FROM {CALLS} a ORDER BY a.start",
    ]
    with closing(sqlite3.connect(path)) as db:
        assert run_all(gpuan, path, statements) == [db.execute(sql).fetchall() for sql in statements]
    plans = run_all(gpuan, path, [f"EXPLAIN QUERY PLAN {sql}" for sql in statements])
    assert all("MULTI-INDEX OR" in str(plan) for plan in plans), plans


def test_look_alikes_of_open_ranges_keep_their_meaning(gpuan, path):
    term = "a.end <= coalesce(b.end, 0)"
    terms = [f"{term} + 40", f"{term} = 0", f"NOT ({term})", f"({term}) IS NULL", f"-40 + {term}", f"{term} OR 1"]
    terms += [f"length('AND {term} AND') = 35", "coalesce(b.end, 0) >= a.end - 40", "a.end >= coalesce(b.end, 0)"]
    join = f"SELECT count(b.start) FROM {CALLS} a LEFT JOIN NVTX_EVENTS b ON b.eventType = 59 AND"
    statements = [f"{join} {term}" for term in terms]
    with closing(sqlite3.connect(write_tangle(path, 0))) as db:
        assert run_all(gpuan, path, statements) == [db.execute(sql).fetchall() for sql in statements]
    column = f"(SELECT count(*) FROM NVTX_EVENTS b WHERE {term})"
    assert column in gpuan.run("query", "-f", "csv", path, f"SELECT {column} FROM {CALLS} a LIMIT 1").out


@pytest.mark.parametrize("name", ["gtx1060_concurrent", "gb200_graph_nodes", "t4_cupy"])
def test_sql_written_for_nsys_on_real_exports(gpuan, tmp_path, name):
    source = REPOSITORY.parent / "shared" / "corpus" / "nsys" / f"{name}.sqlite"
    if not source.exists():
        pytest.skip("the corpus is absent")
    export = shutil.copyfile(source, tmp_path / source.name)
    assert compare_with_export(gpuan, export, export) > len(NSYS_SQL) / 2
