"""Table methods at their edges: errors, overflow, printing and memory."""

import pytest
from lua_reports import run_body
from lua_tables import results

TABLE = """local t = gpuan.table { { id = 1, parent_id = 2, name = "a", bytes = 8 },
  { id = 2, parent_id = 1, name = "name", bytes = 4 } } """.replace("\n", "")
LARGEST = 2**63 - 1


@pytest.mark.parametrize(
    "call, message",
    [
        ('t:with("v", "1 + byts")', "at character 5 (byts): unknown column 'byts'; did you mean 'bytes'?"),
        ('t:with("v", "bytes +")', "at its end: expected a column, a number or text"),
        ('t:with("v", "(bytes")', "expected ')'"),
        ('t:with("v", "bytes id")', "expected an operator, or the end"),
        ('t:with("v", "name * 2")', "this is text, where a number is needed"),
        ('t:with("v", "sqr(id)")', "unknown function 'sqr'; did you mean 'sqrt'?"),
        ('t:with("v", "max(id)")', "max needs a second argument"),
        ('t:with("v", "(id > 1) + 1")', "this is a condition, not a value"),
        ('t:with("v", "9223372036854775808")', "this number is too large"),
        ('t:with("v", "1e999")', "this number is too large"),
        ('t:with("v", ("("):rep(99) .. "1")', "more than 50 levels of nesting"),
        ('t:with("v", ("1+"):rep(9999) .. "1")', "at most 10000 bytes"),
        ('t:with("v", 3)', "expected an expression"),
        ('t:with("v", "id ^ 2")', "expressions have no '^'; write pow(x, y)"),
        ('t:with("v", "abs(id ** 2)")', "expressions have no '**'; write pow(x, y)"),
        ('t:with("v", "CASE WHEN id THEN 1 END")', "write if(CONDITION, THEN, ELSE)"),
        ('t:with("v", "round(id / 3, 2)")', "round takes one argument; a column's 'digits'"),
        ('t:with("v", "id / total(id)")', "for statistics over rows, use t:group"),
        ('t:filter("id > 0 && id < 9")', "write 'and'"),
        ('t:filter("!id")', "write 'not'"),
        ("t:filter(\"name not like 'a%'\")", "to match text, use t:where(column, function)"),
        ('t:where("id > 1")', "for the expression 'id > 1', use t:filter"),
        ('t:with("c", "id > 1"):sort("-id"):reduce("avg", "c")', "'avg' of the condition 'c' would leave out"),
        ('t:reduce("mean", "id")', "did you mean 'avg'?"),
        ('t:moving { window = 5, v = { "count" } }', "'window' is neither an option here nor a statistic"),
        ('t:filter("id = null")', "write 'is null' or 'is not null'"),
        ('t:filter("name = 1")', "text cannot be combined with a number"),
        ('t:filter([[name = "b"]])', "text goes in single quotes"),
        ('t:filter("name = \'b")', "this quote is not closed"),
        ('t:filter("id > :least")', "the parameter 'least' has no value"),
        ('t:filter("id > :least", { least = {} })', "must be text or a number"),
        ('t:lag("v", "id", { offset = -1 })', "'offset' must be a whole number, 0 or more"),
        ('t:lead("v", "id", { ofset = 1 })', "did you mean 'offset'?"),
        ('t:moving { v = { "sum", "id" } }', "moving needs 'before' or 'after'"),
        ('t:moving { before = 1, v = { "first", "id" } }', "has no 'first' or 'distinct'"),
        ('t:moving { before = 1, over = "bytes", v = { "count" } }', "'bytes' is NULL or falls at row 2"),
        ('t:join_all(t, { on = { id = "name" } })', "hold different types"),
        ("t:ancestors()", "column 'parent_id' forms a cycle: the row with the id 1 is its own ancestor"),
        ('t:roll_up { parent = "id", v = { "count" } }', "forms a cycle"),
        ('t:set("id", 7):ancestor()', "two rows have the id 7"),
        ('t:limit(1):roll_up { v = { "median", "id" } }', "a tree takes count, sum"),
        ('t:pivot { key = "name" }', "write a pivot as"),
        ('t:pivot { key = "id", value = { "count" }, prefx = "a" }', "did you mean 'prefix'?"),
        ('t:pivot { by = "name", key = "name", value = { "count" } }', "two columns named 'name'"),
        ('t:sql("SELECT byts FROM t")', "unknown column 'byts'; did you mean 'bytes'?"),
        ('t:sql("DELETE FROM t")', "can only read"),
        ('t:sql("SELECT id, id FROM t")', "two columns are named 'id'"),
        ('t:sql("SELECT iif(id = 1, id, name) AS v FROM t")', "column 'v' mixes text and numbers"),
        ('t:sql("SELECT :x")', "the parameter 'x' has no value"),
        ('t:select({}):sql("SELECT 1 FROM t")', "the table has no columns"),
        ('t:sql("SELECT 1") gpuan.query("SELECT * FROM t")', "unknown view 't'"),
    ],
)
def test_errors_name_the_line_and_the_fault(gpuan, example, call, message):
    error = run_body(gpuan, example, TABLE + call, status=1).err
    assert "r.lua:1: " in error and message in error


def test_what_has_no_finite_answer_is_null(gpuan, example):
    nulls = ["big + 1", "-big - 1", "big * 2", "1 / zero", "0.0 / zero", "1 // zero", "1 % zero", "1.5 % zero"]
    nulls += ["1e308 * 10", "sqrt(zero - 1)", "log2(zero)", "pow(zero, -1)", "round(big * 4.0)"]
    cases = [(f't:with("v", "{text}")', "v") for text in nulls]
    cases.append(('t:moving { before = 1, v = { "sum", "big" } }', "v"))
    *got, sums = results(gpuan, example, {"t": (["big", "zero"], [(LARGEST, 0)] * 2)}, cases)
    assert got == [[(None,), (None,)]] * len(nulls)
    assert sums == [(LARGEST,), (None,)]


def test_expressions_on_a_capture(gpuan, example):
    kernels = 'gpuan.view("kernels")'
    cases = [
        (f"""{kernels}:with("v", "if(duration_ns > 0, null, 'none')"):limit(1)""", "v"),
        (f'{kernels}:with("v", ("duration_ns + "):rep(500) .. "0"):group {{ v = {{ "sum", "v" }} }}', "v"),
        (f"""{kernels}:set("a b", 2):with("v", '"a b" * :n', {{ n = 4 }}):limit(1)""", "v"),
        (f"""{kernels}:with("v", ":text", {{ text = "') or 1" }}):limit(1)""", "v"),
    ]
    assert results(gpuan, example, {}, cases) == [[(None,)], [(500 * 2000,)], [(8,)], [("') or 1",)]]


def test_a_condition_counts_and_its_share_is_a_mean_of_ones_and_zeros(gpuan, example):
    body = """local k = gpuan.view("kernels"):number("n"):with("first", "n = 1"):with("ones", "if(first, 1, 0)")
              assert(not pcall(k.reduce, k:sort("-n"), "median", "first"))
              return { { k:reduce("sum", "first") }, { math.floor(k:reduce("avg", "ones") * #k + 0.5) } }"""
    assert run_body(gpuan, example, body).column("value") == ["1", "1"]


def test_groups_of_looked_up_keys(gpuan, example):
    """Keys that a join took from a short Table, which grouping reads once for each of that Table's rows."""
    labels = [(n, [None, "x", "y"][n * n % 7 % 3], n % 2) for n in range(40)]
    body = """(function()
      local t = gpuan.table { { one = 1 } }
      for _ = 1, 12 do t = gpuan.concat { t, t } end
      return t:number("n"):with("key", "if(n = 4000, 39, 5 + n * n % 31)"):join(labels, { on = "key" })
    end)():group { by = { "label", "odd" }, first = { "first", "n" }, total = { "sum", "n" } }"""
    expected = {}
    for n in range(1, 4097):
        expected.setdefault(labels[39 if n == 4000 else 5 + n * n % 31][1:], []).append(n)
    cases = [(body, ["label", "odd", "first", "total"])]
    [got] = results(gpuan, example, {"labels": (["key", "label", "odd"], labels)}, cases)
    assert got == [(*key, rows[0], sum(rows)) for key, rows in expected.items()]


def test_sql_sees_filtered_views_and_any_column_name(gpuan, example):
    body = """local t = gpuan.table { { ['a "b"'] = 3 } }
              local sql = [[SELECT (SELECT count(*) FROM kernels) * "a ""b""\" + ? AS n FROM t]]
              return { { t:sql(sql, { 1 }):get(1, "n") }, { #gpuan.view("kernels") * 3 + 1 } }"""
    whole = run_body(gpuan, example, body).column("value")
    part = run_body(gpuan, example, body, "--filter-time", "0/3000").column("value")
    assert whole[0] == whole[1] != part[0] == part[1]


def test_a_pivot_names_its_columns_in_order_of_key(gpuan, example):
    body = """local t = gpuan.table { { k = 10, v = 1 }, { v = 2 }, { k = 9, v = 4 }, { k = 10, v = 8 } }
              print(t:pivot { key = "k", value = { "sum", "v" }, prefix = "k" })"""
    assert run_body(gpuan, example, body).err.splitlines() == ["kNULL  k9  k10", "    2   4    9", "(1 row)"]


def test_a_deep_tree_needs_no_stack(gpuan, example):
    body = """local t = gpuan.table { { one = 1 } }
              for _ = 1, 17 do t = gpuan.concat { t, t } end
              t = t:number("id"):with("parent_id", "id + 1"):roll_up { size = { "count" } }
              return { { t:ancestor({ outermost = true }):get(1, "ancestor_size") } }"""
    assert run_body(gpuan, example, body).column("value") == [str(2**17)]


def test_print_shows_rows(gpuan, example):
    body = r"""print("before", gpuan.table { { name = "é\n\27[0m", ns = 5 }, { name = ("x"):rep(50), rate = 0.5 } }, 1)
               local rows = {} for n = 1, 25 do rows[n] = { n = n } end print(gpuan.table(rows))"""
    lines = run_body(gpuan, example, body).err.splitlines()
    assert lines[:6] == [
        "before",
        f"{'name':40}    ns  rate",
        f"{'é  [0m':40}     5  NULL",
        f"{'x' * 37}...  NULL   0.5",
        "(2 rows)",
        "1",
    ]
    assert lines[-2:] == ["20", "(the first 20 of 25 rows)"]


SHUFFLED = """local t = gpuan.table { { one = 1 } }
              for _ = 1, 14 do t = gpuan.concat { t, t } end
              t = t:number("id"):with("v", "id * 7919 % 10007"):sql("SELECT id, v FROM t") """


@pytest.mark.parametrize(
    "step",
    [
        't:sort("v")',
        't:sql("SELECT v FROM t ORDER BY v LIMIT 1")',
        'assert(not pcall(t.moving, t, { before = 1, a = { "sum", "v" }, b = { "first", "v" } }))',
    ],
    ids=["sort", "sql", "error"],
)
def test_unreachable_tables_give_their_memory_back(gpuan, example, step):
    body = f"{SHUFFLED} for _ = 1, 200 do {step} end"
    assert run_body(gpuan, example, body, "--memory-limit", "4").column("value") == ["done"]


def test_reachable_tables_count_against_the_limit(gpuan, example):
    body = f'{SHUFFLED} local all = {{}} for n = 1, 200 do all[n] = t:sort("v") end'
    assert "stopped at 4 MB" in run_body(gpuan, example, body, "--memory-limit", "4", status=1).err


def test_what_a_table_or_a_loop_rests_on_is_kept(gpuan, example):
    body = f"""{SHUFFLED}
        local function churn() for _ = 1, 60 do t:sort("-v") end end
        local joined = t:limit(3):join(t:sort("v"):with("w", "v + 1"), {{ on = "id" }})
        local next_row = t:sort("-id"):each("id")
        local pieces = t:with("start_ns", "id * 2"):with("end_ns", "start_ns + 1"):sort("v"):sweep()
        local derived = t:limit(2):derive("d", "id", function(id) churn() return id * 3 end)
        churn()
        return {{ {{ joined:get(1, "w") }}, {{ select(2, next_row()) }}, {{ pieces:get(2, "after_id") }},
                 {{ derived:get(2, "d") }} }}"""
    assert run_body(gpuan, example, body, "--memory-limit", "4").column("value") == ["7920", "16384", "2", "6"]


def test_a_parent_that_no_row_has_makes_a_root_whatever_the_ids(gpuan, example):
    parents = [None, 0, -1, 6, 1, 2**32]
    tables = {
        name: (["id", "parent_id", "one"], [(first + n, p if p is None else first + p, 1) for n, p in enumerate(parents)])
        for name, first in [("numbered", 0), ("shifted", 10)]
    }
    cases = [(f'{name}:roll_up {{ size = {{ "sum", "one" }} }}', ["size"]) for name in tables]
    assert results(gpuan, example, tables, cases) == [[(3,), (2,), (1,), (1,), (1,), (1,)]] * 2


def test_a_key_of_only_null_does_not_match_the_largest_number(gpuan, example):
    tables = {"largest": (["key"], [(LARGEST,)]), "unknown": (["key", "found"], [(None, 1)])}
    cases = [(f'largest:{method}(unknown, {{ on = "key" }})', ["found"]) for method in ["join", "join_all"]]
    assert results(gpuan, example, tables, cases) == [[(None,)], []]
