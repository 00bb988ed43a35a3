"""The methods that group enclosed rows without making pairs, against the pairs themselves."""

import random
from contextlib import closing

import pytest
from lua_reports import run_body
from lua_tables import database, nearly, results
from nsys_export import Export

COLUMNS = ["n", "g", "k", "v", "start_ns", "end_ns"]
ENCLOSES = "o.start_ns <= i.start_ns AND i.start_ns <= i.end_ns AND i.end_ns <= o.end_ns AND i.start_ns < o.end_ns"
SEVEN = ["count", "total", "avg", "median", "min", "max", "stddev"]


def intervals(rng, size, span, lengths):
    """They nest, cross and tie. Some are points, and some have no start or end before it."""
    rows = []
    for n in range(size):
        start = rng.randrange(span)
        value = rng.choice([None, rng.randint(-5, 5), rng.randint(-(10**9), 10**9)])
        end = start + rng.choice(lengths)
        rows.append((n, rng.randrange(2), rng.choice(["a", "b", "c", None]), value, start if n % 17 != 9 else None, end))
    return COLUMNS, rows


# The largest crosses a batch of 1024 rows.
@pytest.fixture(params=[(0, 5, 9), (5, 0, 9), (30, 30, 12), (60, 200, 60), (200, 60, 400), (1100, 150, 900)], ids=str)
def tables(request):
    inner, outer, span = request.param
    rng = random.Random(inner)
    return {
        "i": intervals(rng, inner, span, [-1, 0, 0, 1, 1, 2, 5, 20]),
        "o": intervals(rng, outer, span, [-1, 0, 1, 2, 5, 9, 20, span // 3, span]),
    }


def test_group_within_matches_a_join(gpuan, example, tables):
    lua = """i:group_within(o, { on = "g", all = { "count" }, known = { "count", "v" }, total = { "sum", "v" },
      low = { "min", "v" }, high = { "max", "v" }, mean = { "avg", "v" } }):sort("outer_n")"""
    (rows,) = results(gpuan, example, tables, [(lua, ["outer_n", "all", "known", "total", "low", "high", "mean"])])
    sql = f"""SELECT o.n, count(*), count(i.v), coalesce(sum(i.v), 0), min(i.v), max(i.v), avg(i.v)
              FROM o JOIN i ON o.g = i.g AND {ENCLOSES} GROUP BY o.n ORDER BY o.n"""
    with closing(database(tables)) as db:
        assert rows == nearly(db.execute(sql))


@pytest.mark.parametrize("keep", ["true", "false"])
def test_weighted_keys_match_the_pairs(gpuan, example, tables, keep):
    def summary(pairs, more, weight):
        return f"""{pairs}:stats({{ by = {{ "g", "k", "outer_k" }}, value = "v", weight = {weight}, {more},
          p90 = {{ "percentile", "v", 90, weight = {weight} }} }}):sort("g", "k", "outer_k")"""

    merged = f'i:within_keys(o, {{ on = "g", keys = "k", by = "k", keep = {keep} }})'
    every = f'i:within(o, {{ on = "g", keep = {keep} }})'
    names = ["g", "k", "outer_k", "outers", "p90", *SEVEN]
    cases = [
        (summary(merged, 'outers = { "sum", "distinct" }', '"pairs"'), names),
        (summary(every, 'outers = { "distinct", "outer_n" }', "nil"), names),
    ]
    got, expected = results(gpuan, example, tables, cases)
    assert got == nearly(expected)


def test_stats_within_matches_the_pairs(gpuan, example, tables):
    names = ["outer_g", "outer_k", "rows", "distinct", *SEVEN]
    direct = 'i:stats_within(o, { on = "g", keys = { "g", "k" }, value = "v" })'
    paired = """i:where("v"):within(o, { on = "g" }):stats { by = { "outer_g", "outer_k" }, value = "v",
      rows = { "distinct", "n" }, distinct = { "distinct", "outer_n" } }"""
    cases = [(f'({rows}):sort("outer_g", "outer_k")', names) for rows in [direct, paired]]
    got, expected = results(gpuan, example, tables, cases)
    assert got == nearly(expected)


def test_within_keys_gives_nothing_past_its_limit(gpuan, example):
    body = """local t = gpuan.table { { start_ns = 0, end_ns = 9, k = 1 }, { start_ns = 1, end_ns = 2, k = 2 } }
      assert(#t:within_keys(t, { keys = "k", limit = 3 }) == 3 and not t:within_keys(t, { keys = "k", limit = 2 }))"""
    assert run_body(gpuan, example, body).column("value") == ["done"]


def test_nest_finds_the_parents_of_crossing_rows(gpuan, example, tables):
    (rows,) = results(gpuan, example, tables, [('o:nest { by = "g" }', ["parent_n"])])
    sql = f"""SELECT (SELECT o.n FROM o WHERE o.g = i.g AND {ENCLOSES}
                      AND (o.start_ns, -o.end_ns, o.n) < (i.start_ns, -i.end_ns, i.n)
                      ORDER BY o.start_ns DESC, o.end_ns, o.n DESC) FROM o AS i ORDER BY i.n"""
    with closing(database(tables)) as db:
        assert rows == db.execute(sql).fetchall()


def test_a_statistic_may_be_named_weight(gpuan, example):
    case = ('t:stats { value = "v", weight = { "max", "v" } }', ["count", "weight"])
    assert results(gpuan, example, {"t": (["v"], [(3,), (4,)])}, [case]) == [[(2, 4)]]


@pytest.mark.parametrize(
    "call, message",
    [
        ('stats { value = "start_ns", weight = "zero" }', "the weight 'zero' must be a whole number from 1"),
        ('stats { value = "start_ns", weight = "half" }', "the weight 'half' must be a whole number from 1"),
        ('stats { value = "half", weight = "start_ns" }', "needs whole numbers"),
        ('group { d = { "distinct", "zero", weight = "start_ns" } }', "cannot be distinct or first"),
        ('group_within(t, { s = { "sum", "zero", weight = "start_ns" } })', "only group and stats take"),
        ('group_within(t, { m = { "median", "zero" } })', "group_within takes count, sum"),
        ('stats_within(t, { value = "half" })', "stats_within needs whole numbers"),
        ('within_keys(t, { limit = -1 })', "the option 'limit' is a number of rows"),
    ],
)
def test_misuse_is_named(gpuan, example, call, message):
    body = f"local t = gpuan.table {{ {{ start_ns = 2, zero = 0, half = 0.5 }} }} t:{call}"
    assert message in run_body(gpuan, example, body, status=1).err


def test_depths_past_a_byte_and_ranges_that_outlast_many_others(gpuan, path):
    with Export(path) as export:
        for depth in range(1500):
            export.range("nested", 10 * depth, 100_000 - 10 * depth)
    body = """
      local ranges = gpuan.view("ranges")
      local points = ranges:where("depth", "==", 1200):with("end_ns", "start_ns")
      local around = gpuan.concat({ points, points }):group_within(ranges, { points = { "count" } })
      return { { a = ranges:reduce("sum", "depth"), b = #around, c = around:reduce("sum", "points") } }"""
    columns = '{ { "a", "int" }, { "b", "int" }, { "c", "int" } }'
    script = f'return report {{ title = "t", columns = {columns}, run = function() {body} end }}'
    (gpuan.folder / "r.lua").write_text(script)
    assert gpuan.csv("./r.lua", path).rows == [{"a": str(sum(range(1500))), "b": "1201", "c": "2402"}]
