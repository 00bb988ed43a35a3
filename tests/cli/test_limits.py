"""The memory limit counts what is really held, and the default limits are only for the user's own code."""

import os
import re

import pytest
from lua_reports import of_body, run_body, write
from nsys_export import Export

MESSAGE = re.compile(r"stopped at (\d+) MB of memory(?:, since (\d+) MB more)?.*; raise the limit with --memory-limit")
SLACK_MB = 8  # by which a step in C may pass the limit, and still finish
SHUFFLED = """local function shuffled(doublings)
                local t = gpuan.table { { one = 1 } }
                for _ = 1, doublings do t = gpuan.concat { t, t } end
                return t:number("id"):with("v", "id * 7919 % 1000003")
              end """
KEEP_15_MB = 'local piece, kept = ("x"):rep(1e6), {} for i = 1, 14 do kept[i] = piece .. i end '
RANGES = 'local t = shuffled(15):with("start_ns", "id"):with("end_ns", "1000000 - id") '
TEXT_OF_8_MB = "SELECT length(randomblob(8000000))"

GREEDY = {
    "one sort": 'shuffled(24):sort("v")',
    "one grouping": 'shuffled(24):with("k", "id * 7919"):group({ by = "k", n = { "count" } })',
    "join_all": 'local t = shuffled(15) t:join_all(t, { on = "one" })',
    "within": RANGES + "t:within(t, {})",
    "ancestors": 'shuffled(15):with("parent_id", "id - 1"):ancestors()',
    "one statement": 'shuffled(22):sql("SELECT count(DISTINCT randomblob(200)) AS n FROM t")',
    "Lua, then SQL": f'gpuan.query("SELECT 1") {KEEP_15_MB} gpuan.query("{TEXT_OF_8_MB}")',
    "small Lua tables": "local last while true do last = { last } end",
}


def stopped_at(result):
    held, wanted = MESSAGE.search(result.err).groups()
    return int(held), int(wanted or 0)


def peak_megabytes(gpuan, capture, body):
    """The process's own peak, and its result, under a limit of 20 MB."""
    write(gpuan, "r.lua", of_body(body))
    measured = ["time", "-o", "peak", "-f", "%M"]  # wait4 here would count Python's memory from before the exec
    result = gpuan.run("stats", "--memory-limit", "20", "-r", "./r.lua", capture, launcher=measured, status=None)
    return int((gpuan.folder / "peak").read_text().split()[-1]) * 1024 / 1e6, result


@pytest.mark.parametrize("name", GREEDY)
def test_a_report_is_stopped_where_it_passes_the_limit_and_the_figure_is_true(gpuan, example, name):
    idle, _ = peak_megabytes(gpuan, example, "")
    peak, result = peak_megabytes(gpuan, example, SHUFFLED + GREEDY[name])
    held, wanted = stopped_at(result)
    assert result.status == 1 and held <= 20 + SLACK_MB and held + wanted + 1 >= 20
    if b"__asan_init" not in gpuan.binary.read_bytes():  # which keeps freed memory
        assert held - 4 <= peak - idle <= 20 + SLACK_MB + 2


def test_pairs_are_counted_by_their_real_size(gpuan, example):
    body = SHUFFLED + 'local t = shuffled(11) return { { #t:join_all(t, { on = "one" }) } }'
    assert run_body(gpuan, example, body, "--memory-limit", "20").column("value") == [str(1 << 22)]


def test_rows_that_take_no_memory_are_not_refused(gpuan, example):
    body = SHUFFLED + "return { { #shuffled(30) } }"
    assert run_body(gpuan, example, body, "--memory-limit", "4").column("value") == [str(1 << 30)]


def test_a_pairing_that_is_stopped_leaves_the_other_reports(gpuan, example):
    write(gpuan, "r.lua", of_body(SHUFFLED + GREEDY["join_all"]))
    result = gpuan.run("stats", "-q", "--memory-limit", "5", "-r", "./r.lua,cuda_gpu_kern_sum", example, status=1)
    assert stopped_at(result) == (5, 0) and "CUDA GPU Kernel Summary" in result.out


def test_a_step_that_ends_the_command_leaves_no_output(gpuan, example):
    stopped_at(run_body(gpuan, example, SHUFFLED + GREEDY["one sort"], "--memory-limit", "5", "-o", "out", status=1))
    assert not [name for name in os.listdir(gpuan.folder) if name.startswith("out")]


@pytest.fixture
def long_names(path):
    """12 MB of kernel names."""
    with Export(path) as export:
        for i in range(300):
            export.kernel(f"k{i}" + "x" * 40000, 1000 * i, 1000 * i + 500)
    return path


@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_the_captures_own_data_does_not_count(gpuan, long_names, cache):
    body = 'return { { #gpuan.view("kernels"):group({ by = "name", n = { "count" } }) } }'
    if cache == "warm":
        run_body(gpuan, long_names, body)
    assert run_body(gpuan, long_names, body, "--memory-limit", "2").column("value") == ["300"]
    sql = "SELECT count(*) AS n FROM kernels WHERE name LIKE 'k1%'"
    cold = ["--force-export=true"] * (cache == "cold")
    assert gpuan.run("query", "-f", "csv", "--memory-limit", "2", *cold, long_names, sql).column("n") == ["111"]


def test_the_message_names_what_the_capture_holds_besides(gpuan, long_names):
    body = 'gpuan.view("kernels"):get(1, "name") local last while true do last = { last } end'
    error = run_body(gpuan, long_names, body, "--memory-limit", "2", status=1).error_line
    assert re.search(r"stopped at 2 MB of memory; the capture holds another \d\d MB;", error)


@pytest.mark.parametrize("command", [["stats"], ["stats", "--runs"], ["diff"]], ids=" ".join)
def test_a_limit_that_is_given_holds_for_built_in_reports(gpuan, example, command):
    inputs = [example] if command == ["stats"] else [example, gpuan.export("qdz", example)]
    result = gpuan.run(*command, "--memory-limit", "0.1", "-r", "cuda_gpu_kern_sum", *inputs, status=1)
    assert "limit of 0.1 MB" in result.err


PAST_THE_DEFAULT = 'local s = ("x"):rep(2100000000)'


def test_the_default_holds_for_a_users_report_and_config(gpuan, example):
    assert "limit of 2000 MB" in run_body(gpuan, example, PAST_THE_DEFAULT, status=1).error_line
    config = os.path.join(gpuan.env["XDG_CONFIG_HOME"], "gpuan", "kernel_classes.lua")
    write(gpuan, config, PAST_THE_DEFAULT)
    assert "limit of 2000 MB" in gpuan.csv("kernel_categories", example, status=1).error_line
