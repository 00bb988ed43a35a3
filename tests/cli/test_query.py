"""gpuan query: where the SQL comes from, where rows go, the added functions, and what is refused."""

import json
import random
import signal
import sqlite3
import statistics
import subprocess
from contextlib import closing

import pytest
from captures import write_kernels
from nsys_export import KERNELS, edit

COUNT = "SELECT count(*) AS n FROM kernels"
ENDLESS = "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) "


@pytest.fixture
def query(gpuan, example):
    return lambda *args, **options: gpuan.run("query", "-f", "csv", example, *args, **options)


def test_runs_on_every_form_of_a_capture(gpuan, example, convert):
    sql = "SELECT base_name, sum(duration_ns) AS total FROM kernels GROUP BY 1 ORDER BY 2 DESC"
    assert gpuan.run("query", "-f", "csv", convert(example), sql).out == "base_name,total\nscale,1600\nreduce,400\n"


def test_no_rows_is_a_header_and_success(query):
    assert query("SELECT name FROM kernels WHERE 0").out == "name\n"
    assert query("SELECT name FROM mpi_calls").out == "name\n"


def test_filter_that_matches_nothing_says_so(query):
    assert "no kernel matches 'absent'" in query("--kernel", "absent", COUNT, status=3).error_line


def test_script_from_a_file_or_standard_input(query, tmp_path):
    script = tmp_path / "two.sql"
    script.write_text(f"\ufeff-- one; two\n{COUNT};;\nSELECT ';' /* ; */ AS s\n-- the end")
    assert query("--file", script).out == "n\n6\n\ns\n;\n"
    for args in [(), ("--file", "-")]:
        with script.open() as text:
            assert query(*args, stdin=text).out == "n\n6\n\ns\n;\n"


@pytest.mark.parametrize(
    "statement, message",
    [
        ("SELECT name,\n duration\nFROM kernels", "4: SQL: unknown column 'duration'; did you mean 'duration_ns'?"),
        ("SELECT 1\nFROM kernel", "4: SQL: unknown view 'kernel'; did you mean 'kernels'?"),
        ("SELECT 1\nFROM NVTX_EVENT", "4: SQL: unknown view 'NVTX_EVENT'; did you mean 'NVTX_EVENTS'?"),
        (f"SELECT shortNam FROM {KERNELS}", "3: SQL: unknown column 'shortNam'; did you mean 'shortName'?"),
        ("SELECT medain(1)", "3: SQL: unknown function 'medain'; did you mean 'median'?"),
        ("SELEC 1", '3: SQL: near "SELEC": syntax error'),
        ("SELECT median(name)\nFROM kernels", "3: SQL: median, percentile and stdev take numbers"),
    ],
)
def test_script_stops_at_the_first_error_and_names_its_line(query, tmp_path, statement, message):
    (tmp_path / "bad.sql").write_text(f"{COUNT};\n-- next\n{statement};\nSELECT 'not reached';\n")
    result = query("--file", "bad.sql", status=1)
    assert result.out == "n\n6\n"
    assert result.err.startswith(f"gpuan: bad.sql:{message}") and result.err.count("\n") == 1


def test_parameters_are_bound_with_their_types(query):
    values = {"a": "5", "b": "2.5", "c": "'5'", "d": "x' OR 1; --"}
    params = [word for name, value in values.items() for word in ("--param", f"{name}={value}")]
    result = query(*params, "SELECT typeof(:a) a, typeof(@b) b, typeof($c) c, :d d")
    assert result.rows == [{"a": "integer", "b": "real", "c": "text", "d": values["d"]}]


@pytest.mark.parametrize(
    "args, status, message",
    [
        (["SELECT :top"], 2, "give it with --param top=VALUE"),
        (["--param", "top", "SELECT 1"], 2, "--param takes NAME=VALUE"),
        ([], 2, "there is no SQL to run"),
        (["/* nothing */"], 2, "there is no SQL to run"),
        (["SELECT", "1"], 2, "put the SQL in quotes"),
        (["--file", "a.sql", "SELECT 1"], 2, "either SQL or --file"),
        (["-f", "cvs", "SELECT 1"], 2, "'csv'"),
        (["-o", "a.csv", "SELECT 1; SELECT 2"], 2, "rows of one statement"),
        (["--file", "absent.sql"], 1, "absent.sql: No such file"),
        (["--file", "."], 1, "Is a directory"),
        (["--file", "run.sqlite"], 1, "is not text"),
        (["-o", "run.sqlite", "--force-overwrite", "true", "SELECT 1"], 1, "is the input"),
        (["SELECT percentile(1, 101)"], 1, "from 0 to 100"),
    ],
)
def test_mistakes(query, args, status, message):
    assert message in query(*args, status=status).error_line


def test_output_file_takes_its_format_from_its_extension(gpuan, example, tmp_path):
    for name, options in [("a.json", []), ("a.tsv", []), ("a.out", []), ("b.json", ["-f", "csv"])]:
        assert gpuan.run("query", "-o", name, *options, example, f"SELECT 1 AS m, ({COUNT}) AS n").out == ""
    assert json.loads((tmp_path / "a.json").read_text()) == [{"m": 1, "n": 6}]
    assert (tmp_path / "a.tsv").read_text() == "m\tn\n1\t6\n"
    assert (tmp_path / "a.out").read_text() == (tmp_path / "b.json").read_text() == "m,n\n1,6\n"
    assert "--force-overwrite" in gpuan.run("query", "-o", "a.tsv", example, COUNT, status=1).error_line
    assert gpuan.run("query", "-o", "@cat", example, COUNT).out == "n\n6\n"


def test_time_unit_applies_to_columns_named_for_nanoseconds(query):
    sql = "SELECT sum(duration_ns) AS total_ns, sum(duration_ns) AS plain FROM kernels"
    assert query("--timeunit", "usec", sql).out == "total (us),plain\n2.000,2000\n"


def test_filters_reach_both_kinds_of_view(query):
    sql = f"SELECT ({COUNT}) AS own, count(*) AS theirs FROM {KERNELS} JOIN StringIds ON id = shortName"
    assert query("--kernel", "double", sql).out == "own,theirs\n2,2\n"


def test_lost_data_is_warned_of_and_fails_strict(query, example):
    edit(example, f"UPDATE {KERNELS} SET end = start - 1 WHERE rowid = 1")
    result = query(f"{COUNT}; {COUNT}")
    assert result.out == "n\n5\n\nn\n5\n" and result.err.count("gpuan: warning:") == 1
    assert query("--strict", COUNT, status=1).out == "n\n5\n"


@pytest.mark.parametrize("count", [2, 3, 100, 101])
def test_statistics_agree_with_pythons(gpuan, path, count):
    durations = random.Random(count).choices(range(1, 10**6), k=count)
    write_kernels(path, {f"k{i}": duration for i, duration in enumerate(durations)})
    calls = ["median(d)", "stdev(d)", *(f"percentile(d, {percent})" for percent in (0, 95, 100))]
    sql = f"SELECT {', '.join(calls)} FROM (SELECT duration_ns AS d FROM kernels UNION ALL SELECT NULL)"
    p95 = statistics.quantiles(durations, n=20, method="inclusive")[-1]
    expected = [statistics.median(durations), statistics.stdev(durations), min(durations), p95, max(durations)]
    (row,) = gpuan.run("query", "-f", "csv", path, sql).rows
    assert [float(value) for value in row.values()] == pytest.approx(expected, rel=1e-12)


def test_functions_on_one_value_and_on_none(query):
    sql = "SELECT median(id) m, percentile(id, 9) p, stdev(id) s, short_name(NULL) n FROM kernels WHERE id = "
    assert json.loads(query("-f", "json:null", sql + "4").out) == [{"m": 4, "p": 4, "s": 0, "n": None}]
    assert query(sql + "-1").out == "m,p,s,n\n,,,\n"


def test_short_name(query):
    names = query("SELECT DISTINCT short_name(name) AS s FROM kernels ORDER BY s").column("s")
    assert names == ["reduce", "scale<double>", "scale<float>"]
    assert query("SELECT short_name('void k<Größe, 4>(int)') AS s").column("s") == ["k<Größe, 4>"]


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM kernels",
        "UPDATE kernels SET name = 'x'",
        "INSERT INTO kernels (id) VALUES (1) RETURNING id",
        f"DELETE FROM {KERNELS}",
        "UPDATE sqlite_master SET name = 'x'",
        "DROP VIEW NVTX_EVENTS",
        f"ALTER TABLE {KERNELS} ADD COLUMN name",
        "DROP TABLE kernels",
        "CREATE VIRTUAL TABLE t USING kernels",
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "PRAGMA temp_store = FILE",
        "PRAGMA hard_heap_limit = 0",
        "SELECT * FROM pragma_database_list",
        "SELECT load_extension('./absent')",
    ],
)
def test_the_capture_can_only_be_read(query, example, tmp_path, sql):
    before = example.read_bytes()
    assert "can only read" in query(sql, status=1).error_line
    assert example.read_bytes() == before and not (tmp_path / "made.db").exists()


@pytest.mark.parametrize("select", ["count(*) FROM c", "n FROM c WHERE n < 3"])
def test_time_limit_stops_endless_recursion(query, select):
    assert "--time-limit" in query("--time-limit", "0.2", f"{ENDLESS}SELECT {select}", status=1).err


@pytest.mark.parametrize("select", ["median(n) FROM c", "count(DISTINCT n) FROM c", "n FROM c ORDER BY -n"])
def test_memory_limit_stops_a_runaway(query, select):
    assert "--memory-limit" in query("--memory-limit", "10", f"{ENDLESS}SELECT {select}", status=1).error_line


def test_ctrl_c_ends_a_script(gpuan, example):
    process = gpuan.start("query", example, f"SELECT 1; {ENDLESS}SELECT count(*) FROM c")
    process.stdout.read(1)
    process.send_signal(signal.SIGINT)
    gpuan.finish(process, -signal.SIGINT)


def test_exported_views_open_in_the_sqlite3_shell(gpuan, example):
    database = gpuan.export("sqlite", example)
    with closing(sqlite3.connect(database)) as db:
        views = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'view'")]
    sql = "".join(f"SELECT count(*) FROM (SELECT DISTINCT * FROM {view});" for view in views)
    shell = subprocess.run(["sqlite3", "-bail", database, sql], capture_output=True, text=True, check=True)
    counts = dict(zip(views, shell.stdout.split()))
    assert (counts["kernels"], counts["gpu_ops"], len(counts)) == ("6", "10", len(views))


def test_exported_views_open_in_pandas(gpuan, example):
    pandas = pytest.importorskip("pandas")
    with closing(sqlite3.connect(gpuan.export("sqlite", example))) as db:
        kernels = pandas.read_sql("SELECT * FROM kernels", db)
    assert kernels.groupby("base_name").duration_ns.sum().to_dict() == {"reduce": 400, "scale": 1600}


def test_a_comment_ends_with_its_line_in_a_file_with_cr_line_ends(gpuan, example):
    (gpuan.folder / "old.sql").write_bytes(b"SELECT 1 -- one\r+ 1\r")
    assert gpuan.run("query", "-f", "csv:nohdr", "--file", "old.sql", example).out == "2\n"


@pytest.mark.parametrize(
    ("window", "bounds"),
    [
        ("ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING", lambda row: (max(row - 3, 0), row + 2)),
        ("ROWS BETWEEN 1 FOLLOWING AND 100 FOLLOWING", lambda row: (row + 1, row + 101)),
        ("ROWS UNBOUNDED PRECEDING", lambda row: (0, row + 1)),
        ("RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING", lambda row: (0, None)),
    ],
)
def test_median_and_percentile_over_a_window(query, window, bounds):
    chance = random.Random(1)
    values = [chance.choice([None, 7, chance.randint(-50, 50), chance.random()]) for _ in range(300)]
    rows = ", ".join(f"({row}, {row // 200}, {'NULL' if value is None else value})" for row, value in enumerate(values))
    result = query(
        f"WITH t (n, part, x) AS (VALUES {rows}) SELECT median(x) OVER w AS m, percentile(x, 90) OVER w AS p FROM t"
        f" WINDOW w AS (PARTITION BY part ORDER BY n {window}) ORDER BY n"
    )
    assert len(result.rows) == len(values)
    for row, cells in enumerate(result.rows):
        part = values[:200] if row < 200 else values[200:]
        known = [value for value in part[slice(*bounds(row % 200))] if value is not None]
        if not known:
            assert cells == {"m": "", "p": ""}
            continue
        tenths = statistics.quantiles(known, n=10, method="inclusive") if len(known) > 1 else known
        assert [float(cells["m"]), float(cells["p"])] == pytest.approx([statistics.median(known), tenths[-1]], abs=1e-6)
    assert "same percentage" in query("SELECT percentile(duration_ns, id) FROM kernels", status=1).error_line


def test_temporary_tables_last_from_one_statement_to_the_next(query, example, tmp_path):
    script = """DROP TABLE IF EXISTS memcpys; CREATE INDEX by_start ON kernels (start_ns);
        CREATE TEMP TABLE memcpys AS SELECT base_name, duration_ns FROM kernels WHERE duration_ns >= :least;
        CREATE INDEX by_name ON memcpys (base_name);
        BEGIN; ALTER TABLE memcpys ADD COLUMN twice; UPDATE memcpys SET twice = 2 * duration_ns; COMMIT;
        INSERT INTO memcpys VALUES ('added', 1, 1); DELETE FROM memcpys WHERE base_name = 'reduce';
        CREATE VIEW totals AS SELECT base_name, count(*) AS n FROM kernels GROUP BY 1;
        SELECT base_name, sum(twice), n FROM temp.memcpys LEFT JOIN totals USING (base_name) GROUP BY 1"""
    before = example.read_bytes()
    assert query("--param", "least=300", "--top", "5", "-o", "out.csv", script).out == ""
    assert (tmp_path / "out.csv").read_text().splitlines()[1:] == ["added,1,", "scale,2600,5"]
    assert example.read_bytes() == before
    assert "unknown view 'totals'" in query("SELECT * FROM totals", status=1).error_line
    for refused in ["INSERT INTO t VALUES (1) RETURNING x", "CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT 1; END"]:
        assert "can only read" in query(f"CREATE TABLE t (x); {refused}", status=1).error_line


def test_temporary_tables_together_stay_within_the_memory_limit(query):
    fill = f"AS {ENDLESS}SELECT zeroblob(10000) || n FROM c LIMIT 1200"
    script = f"CREATE TEMP TABLE a {fill}; SELECT count(*) AS n FROM a; {{}} CREATE TABLE b {fill}"
    result = query("--memory-limit", "20", script.format(""), status=1)
    assert result.out == "n\n1200\n" and "--memory-limit" in result.err
    query("--memory-limit", "40", script.format(""))


@pytest.mark.parametrize("listed", ["*", "END_NS,name , name", "name step", "DISTINCT name", "id * id", "rowid, 1"])
def test_a_plain_listing_of_a_view_is_what_sqlite_gives(gpuan, example, listed):
    plain = f"SELECT {listed} FROM kernels"
    direct, through_sqlite = (gpuan.run("query", "-f", "column:time=us", example, sql) for sql in [plain, plain + " WHERE 1"])
    assert direct.out == through_sqlite.out != ""


def test_a_temporary_table_hides_a_view_from_a_plain_listing(gpuan, example):
    sql = "CREATE TEMP TABLE kernels AS SELECT 'mine' AS name; SELECT name FROM kernels"
    assert gpuan.run("query", "-f", "csv:nohdr", example, sql).out == "mine\n"
