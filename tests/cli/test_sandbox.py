"""What a report cannot do, and the limits that stop it."""

import re
import signal

import pytest
from conftest import REPOSITORY
from lua_reports import PRELUDE, of_body, run_body, run_text, write

BYTECODE = b"\x1bLuaT\x00\x19\x93\r\n\x1a\n\x04\x08\x08"
ENDLESS_SQL = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.mark.parametrize(
    "code, name",
    [
        ('io.open("made", "w")', "io"),
        ('os.execute("touch made")', "os"),
        ('package.loadlib("./made.so", "*")', "package"),
        ("debug.sethook()", "debug"),
        ("coroutine.wrap(print)", "coroutine"),
        ('load("return 1")', "load"),
        ('loadfile("r.lua")', "loadfile"),
        ('dofile("r.lua")', "dofile"),
    ],
)
def test_no_files_programs_or_native_code(gpuan, example, code, name):
    error = run_body(gpuan, example, code, status=1).error_line
    assert "./r.lua:1: " in error and f"sandbox, which has no {name}" in error
    assert not (gpuan.folder / "made").exists()


def test_the_globals_are_these_and_no_more(gpuan, example):
    body = """assert(not string.dump and not ("").dump and not getmetatable(gpuan.view("kernels")))
              local rows = {} for name in pairs(_G) do rows[#rows + 1] = { name } end return rows"""
    assert set(run_body(gpuan, example, body).column("value")) == set(
        "_G _VERSION assert collectgarbage error getmetatable gpuan ipairs math next pairs pcall print rawequal"
        " rawget rawlen rawset report require select setmetatable string table tonumber tostring type utf8"
        " xpcall".split()
    )


def test_no_bytecode(gpuan, example):
    assert "./r.lua: is Lua bytecode" in run_text(gpuan, example, BYTECODE, status=1).error_line
    write(gpuan, "compiled.lua", BYTECODE)
    assert "./compiled.lua: is Lua bytecode" in run_body(gpuan, example, 'require("compiled")', status=1).err
    blinded = 'string.find = function() end require("compiled")'
    assert "attempt to load a binary chunk" in run_body(gpuan, example, blinded, status=1).err


@pytest.mark.parametrize(
    "name", ["../secret", "...secret", "sub/../../secret", "{folder}/secret", "x\\0", "io", "native", "lib...x"]
)
def test_modules_come_only_from_the_reports_folder(gpuan, example, name):
    write(gpuan, "secret.lua", 'print("leaked")')
    write(gpuan, "team/sub/x.lua", "")
    write(gpuan, "team/native.so", "")
    name = name.format(folder=gpuan.folder)
    write(gpuan, "team/r.lua", of_body(f'assert(not gpuan.config("{name}")) require("{name}")'))
    error = gpuan.csv("team/r.lua", example, status=1).error_line
    assert "team/r.lua:1: no module" in error


@pytest.mark.parametrize("name", ["./other.lua", "other.lua", "./r.lua", "lib/text"])
def test_other_reports_are_not_run_by_path(gpuan, example, name):
    write(gpuan, "other.lua", of_body(""))
    error = run_body(gpuan, example, f'gpuan.report("{name}")', status=1).error_line
    assert "./r.lua:1: gpuan.report takes a report's name, not a path" in error


def test_paths_are_refused_even_if_the_check_in_lua_is_blinded(gpuan, example):
    write(gpuan, "other.lua", of_body(""))
    body = """local find = string.find
              string.find = function(text, pattern, ...) return pattern ~= "[/.]" and find(text, pattern, ...) end
              gpuan.report("./other.lua")"""
    assert "no such report file" in run_body(gpuan, example, body, status=1).error_line


def test_nothing_comes_from_the_current_folder_unless_named(gpuan, example):
    for name in ["mine", "helper", "cuda_api_sum", "lib/summary", "reports/cuda_api_sum"]:
        write(gpuan, f"{name}.lua", 'error("loaded")')
    write(gpuan, "team/r.lua", 'require("helper")')
    gpuan.env["GPUAN_REPORT_PATH"] = ":"
    assert "cudaMemcpy" in gpuan.csv("cuda_api_sum", example).column("Name")
    assert "unknown report 'mine'" in gpuan.csv("mine", example, status=2).error_line
    assert "no module 'helper'" in gpuan.csv("team/r.lua", example, status=1).error_line
    assert "loaded" in gpuan.run("stats", "--report-dir", ".", "-r", "mine", example, status=1).err


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH 'made' AS other",
        "VACUUM INTO 'made'",
        "SELECT 1; VACUUM INTO 'made'",
        "CREATE TEMP TABLE t (a)",
        "DELETE FROM kernels",
        "PRAGMA writable_schema = ON",
        "SELECT load_extension('./made')",
    ],
)
def test_sql_only_reads(gpuan, example, sql):
    before = example.read_bytes()
    for text in [of_body(f'gpuan.query("{sql}")'), f'return report {{ columns = {{{{"a", "text"}}}}, sql = "{sql}" }}']:
        assert "./r.lua:1: SQL" in run_text(gpuan, example, text, status=1).error_line
    assert not (gpuan.folder / "made").exists() and example.read_bytes() == before


def test_no_finalizers(gpuan, example):
    error = run_body(gpuan, example, "setmetatable({}, { __gc = print })", status=1).error_line
    assert "./r.lua:1: a report cannot use __gc" in error
    late = 'local meta = {} kept = setmetatable({}, meta) meta.__gc = function() print("finalized") end'
    assert "finalized" not in run_body(gpuan, example, late).err


SPIN = "function() while true do end end"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("while true do end", id="while loading"),
        pytest.param(of_body(f"while true do pcall({SPIN}) end"), id="pcall"),
        pytest.param(of_body(f"while true do xpcall({SPIN}, {SPIN}) end"), id="xpcall"),
        pytest.param(of_body(f"xpcall(error, {SPIN})"), id="handler"),
        pytest.param(
            of_body(f"local x <close> = setmetatable({{}}, {{ __close = {SPIN} }}) while true do end"), id="close"
        ),
        pytest.param(of_body(f'gpuan.view("kernels"):derive("a", "name", {SPIN})'), id="callback"),
        pytest.param(of_body(f'pcall(gpuan.query, "{ENDLESS_SQL} SELECT max(i) FROM n")'), id="query"),
        pytest.param(
            f'return report {{ columns = {{{{"i", "int"}}}}, sql = "{ENDLESS_SQL} SELECT i FROM n WHERE i < 3" }}',
            id="later row",
        ),
        pytest.param(of_body('("a"):rep(100):find(("a*"):rep(30) .. "b")'), id="find"),
    ],
)
def test_time_limit(gpuan, example, text):
    result = run_text(gpuan, example, text, "--time-limit", "0.2", status=1)
    assert "stopped after 0.2 s of processor time; raise the limit with --time-limit" in result.err


@pytest.mark.parametrize(
    "body",
    [
        'pcall(string.rep, "x", 1 << 30)',
        'local s = "x" while true do pcall(function() s = s .. s end) end',
        "local t = {} while true do t[#t + 1] = {} end",
        'local s = ("x"):rep(30) while true do gpuan.short_name(s) end',
        'local t = gpuan.view("kernels") for _ = 1, 28 do t = gpuan.concat { t, t } end t:sort("start_ns")',
        'gpuan.table(setmetatable({}, { __len = function() n = (n or -1) + 1 return n << 31 end }), { "a" })',
        'pcall(gpuan.query, "SELECT length(randomblob(500000000))")',
    ],
)
def test_memory_limit(gpuan, example, body):
    result = run_body(gpuan, example, body, "--memory-limit", "10", status=1)
    assert re.search(r"stopped at .*\b10 MB.*; raise the limit with --memory-limit", result.error_line)


def test_the_memory_limit_can_be_raised_and_spares_garbage(gpuan, example):
    body = 'local s = ("x"):rep(20000000)'
    run_body(gpuan, example, body, "--memory-limit", "10", status=1)
    assert run_body(gpuan, example, body, "--memory-limit", "100").column("value") == ["done"]
    churn = 'local kept = ("x"):rep(3000000) for i = 1, 100 do local s = kept .. i end'
    assert run_body(gpuan, example, churn, "--memory-limit", "10").column("value") == ["done"]


@pytest.mark.parametrize(
    "body, message",
    [
        ("local function f() return 1 + f() end f()", "stack overflow"),
        ('local function f() gpuan.view("kernels"):derive("a", "name", f) end f()', "stack overflow"),
        ('require("r")\nrequire("loop")', "module 'loop' requires itself"),
        ('gpuan.report("r")', "does 'r' run itself?"),
        ('local t = gpuan.view("kernels") while true do t = t:compute("id", "id", "+", 1) end', "2000 steps"),
        ('local t = gpuan.view("kernels"):select { "id" } while true do t = gpuan.concat { t } end', "2000 steps"),
    ],
)
def test_endless_recursion(gpuan, example, body, message):
    write(gpuan, "loop.lua", 'require("loop")')
    error = run_body(gpuan, example, body, "--report-dir", ".", status=1).error_line
    assert ".lua:1: " in error and message in error


def test_long_chains_give_the_right_answer(gpuan, example):
    body = """local t = gpuan.view("kernels"):select { "duration_ns" }
              local row = t:limit(1)
              for _ = 1, 900 do t = gpuan.concat { t, row }:compute("duration_ns", "duration_ns", "+", 1) end
              return { { t:reduce("sum", "duration_ns") } }"""
    expected = 2000 + 6 * 900 + 900 * 600 + 900 * 901 // 2
    assert run_body(gpuan, example, body).column("value") == [str(expected)]


@pytest.mark.parametrize("spin", ["while true do pcall(print) end", '("a"):rep(100):find(("a*"):rep(30) .. "b")'])
def test_ctrl_c_stops_a_report(gpuan, example, spin):
    write(gpuan, "r.lua", of_body(f'print("started"); {spin.replace("print", SPIN)}'))
    process = gpuan.start("stats", "-q", "--time-limit", "0", "-r", "./r.lua", example)
    assert b"started" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    gpuan.finish(process, status=-signal.SIGINT)


@pytest.mark.parametrize("call", ["error", "gpuan.view", "gpuan.query", "gpuan.report", "require"])
def test_a_message_is_one_harmless_line(gpuan, example, call):
    error = run_body(gpuan, example, f'{call}(("%s%n\\n\\27[2J"):rep(100000))', status=1).error_line
    assert len(error) < 10_000 and "\x1b" not in error


@pytest.mark.parametrize(
    "lie", ["nil", "function() end", "function() return {} end", "function() return 1 << 62, -1 end", "error"]
)
def test_tampering_with_the_libraries_harms_only_the_report(gpuan, example, lie):
    write(gpuan, "good.lua", of_body(""))
    targets = ["string", "table", "math", "gpuan", "_G", 'getmetatable("")']
    for number, target in enumerate(targets):
        tamper = f"local t, lie, next = {target}, {lie}, next for name in next, t do t[name] = lie end"
        write(gpuan, f"r{number}.lua", f'{PRELUDE}{tamper} return {{ {{ value = "a" }}, {{ 1 }} }} end }}')
    reports = ",".join(f"./r{number}.lua" for number in range(len(targets)))
    result = gpuan.csv(f"{reports},./good.lua", example, status=None)
    assert result.status in (0, 1) and result.out.endswith("value\ndone\n")


MISUSE = """
local kernels = gpuan.view("kernels"):select { "name", "start_ns", "end_ns", "id" }
local low, high = math.mininteger + 1, math.maxinteger
local function table_of(rows) return gpuan.table(rows, { "name", "start_ns", "end_ns", "id" }) end
local tables = {
  kernels, kernels:limit(0), gpuan.concat {}, gpuan.table { {}, {} }, table_of {}, table_of { {}, {} },
  table_of { { start_ns = low, end_ns = high, id = high, name = "" }, { start_ns = high, end_ns = low, id = high },
             { start_ns = low, end_ns = high, id = low, name = "\\0" }, { start_ns = 0, end_ns = 0, id = -1 } },
  table_of { { start_ns = 5, end_ns = 1, id = 1e308 }, { end_ns = 7, id = -1e308 }, { start_ns = 3, id = 0 / 0 } },
}
local values = table.pack(nil, true, 0, -1, 2, low - 1, low, high, 1e308, 0 / 0, 0.5, "", "-", "name", "id", "start_ns",
  "end_ns", "-id", "+", "-", "*", "/", "or", "if", "==", "<", "sum", "percentile", "stddev", "kernels", {}, { {} },
  { "id", "name" }, { on = {} }, { on = "id" }, { on = "name", keep = true }, { by = "name" }, { by = {} },
  { from = "id" }, { from = "end_ns", to = "start_ns" }, { key = "id" }, { layer = "name", layers = { "", "a", "a" } },
  { value = "id" }, { value = "start_ns", by = "name", p = { "percentile", "end_ns", 99.9 }, d = { "distinct", "id" } },
  function(...) return ... end, function() return high end, function() return {} end, table.unpack(tables))
local function pick() return values[math.random(values.n)] end
local function use(result)
  if type(result) == "function" then result() elseif type(result) == "userdata" then result:rows() end
end
local succeeded = 0
local function try(action, ...)
  local ok, result = pcall(action, ...)
  succeeded = succeeded + (ok and pcall(use, result) and 1 or 0)
end
for name in ("METHODS"):gmatch("%S+") do
  local method = kernels[name]
  try(method)
  for _, t in ipairs(tables) do
    for i = 1, values.n do
      local value, other = values[i], tables[math.random(#tables)]
      try(method, t, value)
      try(method, t, other, value)
      try(method, t, "id", value, pick())
      try(method, t, "new", other, value)
      try(method, t, "new", "id", value, pick())
      try(method, t, "new", "start_ns", value, "end_ns")
      try(method, pick(), pick(), pick(), pick())
    end
  end
end
for name in ("FUNCTIONS"):gmatch("%S+") do
  for i = 1, values.n do
    try(gpuan[name], values[i], pick())
    try(gpuan[name], { values[i], pick() })
  end
end
return { { succeeded } }
"""


def test_no_arguments_crash_the_bindings(gpuan, example):
    types = (REPOSITORY / "types/gpuan.lua").read_text()
    body = MISUSE.replace("METHODS", " ".join(re.findall(r"function Table:(\w+)", types)))
    body = body.replace("FUNCTIONS", " ".join(re.findall(r"function gpuan\.(\w+)", types)))
    assert int(run_body(gpuan, example, body, "--time-limit", "0").column("value")[0]) > 1000
