"""--table NAME=FILE.csv"""

import pytest
from captures import write_kernels
from lua_reports import write

SQL = "SELECT name, flops, typeof(flops) AS type, share FROM mine"
ANSWER = 'name,flops,type,share\n"scale(a, b)",2000000,integer,0.5\nµ,,null,1.25\n'
CLEAN = 'name,flops,share\n"scale(a, b)",2000000,0.5\nµ,,1.25\n'


def query(gpuan, example, content, sql=SQL, **options):
    (gpuan.folder / "mine.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return gpuan.run("query", "-q", "-f", "csv", "--table", "mine=mine.csv", example, sql, **options)


@pytest.mark.parametrize("content", [
    CLEAN,
    CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    CLEAN.encode("utf-16"),
    "sep=;\nname;flops;share\nscale(a, b);2.000.000;0,5\n;;\nµ;N/A;1,25",
    "# counts, by hand\nname\tflops\tshare\nscale(a, b)\t 2,000,000 \t.5\nname\tflops\tshare\nµ\t\t125e-2\t\n\n",
    f"```csv\n{CLEAN}```\n",
], ids=range(6))  # fmt: skip
def test_files_as_people_save_them(gpuan, example, content):
    result = query(gpuan, example, content)
    assert (result.out, result.err) == (ANSWER, "")


@pytest.mark.parametrize("content, words", [
    ("a,b\nf(x, y),1\n", "line 2: has 3 cells"),
    ("a,b\nf,1\ng\n", "line 3: has 1 cell "),
    ('a,b\nf,"1,234"\n', "line 2: '1,234' may have decimals or thousands"),
    ("a;b\nf;1,5\ng;2.5\n", "line 3: '2.5'"),
    ("f,1\ng,2\n", "start the file with a header"),
    ("a,A\n1,2\n", "two columns are named 'A'"),
    ('a,b\n"f,1\n', "never closed"),
    ("a,b\nµ,1\n".encode("cp1252"), "not UTF-8"),
    (b"PK\3\4....", "save its table as CSV"),
    ("\n\n", "no header"),
    ("a,b,c,d,e,f,g,h,i,j\n" + "1,,,,,,,,,\n" * 100_001, "limit of 1000000 cells"),
], ids=range(11))  # fmt: skip
def test_bad_files_are_refused_with_the_place(gpuan, example, content, words):
    line = query(gpuan, example, content, status=2).error_line
    assert "mine.csv" in line and words in line


def test_guesses_are_told(gpuan, example):
    result = query(gpuan, example, "Counts,\na,b\nf,1\ng,2 G\nTotal,3\n", "SELECT typeof(b) AS type FROM mine")
    assert result.column("type") == ["text"] * 3 and "line 5: 'Total'" in result.err
    assert "line 1 is taken for a title" in result.err and "line 4: '2 G' is no number" in result.err


def test_text_stays_text_and_the_table_lasts_through_a_script(gpuan, example):
    sql = "CREATE TABLE copy AS SELECT * FROM mine; SELECT * FROM copy UNION ALL SELECT * FROM mine"
    result = query(gpuan, example, '"a""); DROP--",b\n\'; x,1\n', sql)
    assert result.column('a"); DROP--') == ["'; x", "'; x"]
    query(gpuan, example, CLEAN, "DELETE FROM mine", status=1)


def test_names_copied_from_a_table_of_short_names_join(gpuan):
    full = ["void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_128x128_16x5_nt_align4>(int)", "a::f(int)", "b::f(int)"]
    write_kernels(gpuan.folder / "run.sqlite", dict(zip(full, [3000, 2000, 1000])))
    table = gpuan.run("stats", "-f", "csv", "-r", "gpukernsum", "--names", "short", "--columns", "name,totaltime=ns", "run.sqlite")
    sql = "SELECT k.name FROM kernels k JOIN mine ON distinct_name(k.name) = mine.name ORDER BY duration_ns DESC"
    assert query(gpuan, "run.sqlite", table.out, sql).column("name") == full
    sql = "SELECT distinct_name(name) AS a, distinct_name('c::f(int)') AS b, distinct_name(NULL) AS c FROM kernels"
    (row,) = gpuan.run("query", "-f", "csv", "--kernel", "b::f", "run.sqlite", sql).rows
    assert row == {"a": table.column("Name")[2], "b": "c::f(int)", "c": ""} and row["a"] != "f"


def test_reports_read_it_as_a_table_and_in_sql(gpuan, example):
    write(gpuan, "mine.csv", "name,flops\nreduce(float *),800\n")
    write(gpuan, "r.lua", """return report { columns = { { "rate", "number" } }, run = function()
      assert(gpuan.data("other", { optional = true }) == nil)
      local joined = gpuan.view("kernels"):join(gpuan.data("mine"), { on = "name" }):where("flops")
      assert(#joined:sql("SELECT t.id FROM t JOIN mine USING (name)") == #gpuan.query("SELECT * FROM mine"))
      return joined:with("rate", "flops / duration_ns") end }""")
    assert gpuan.run("stats", "-f", "csv", "-r", "./r.lua", "--table", "mine=mine.csv", example).column("rate") == ["2.0"]
    assert "add --table mine=FILE.csv" in gpuan.csv("./r.lua", example, status=2).err


@pytest.mark.parametrize("args, words", [
    (["--table", "mine.csv"], "NAME=FILE"),
    (["--table", "Kernels=mine.csv"], "already a table"),
    (["--table", "a=mine.csv", "--table", "a=mine.csv"], "already a table"),
    (["--table", "a=absent.csv"], "absent.csv"),
    (["--table", "a=mine.csv", "-o", "./mine.csv", "--force-overwrite", "true"], "is the input of --table a"),
])  # fmt: skip
def test_mistakes(gpuan, example, args, words):
    write(gpuan, "mine.csv", CLEAN)
    assert words in gpuan.run("query", "-q", *args, example, "SELECT 1", status=2).error_line
    assert (gpuan.folder / "mine.csv").read_text() == CLEAN
