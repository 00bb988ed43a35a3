"""--names short and --rename, on simulated captures. tests/unit/test_distinct_names.c has the kinds of names."""

import pytest
from captures import write_kernels
from lua_reports import run_body

ELEMENTWISE = "void at::native::vectorized_elementwise_kernel<4, at::native::{}, std::array<char*, 2ul> >(int)"
ADD, ADD_SCALAR = (ELEMENTWISE.format(f"CUDAFunctor{kind}_add<float>") for kind in ["", "OnSelf"])
FILL = ELEMENTWISE.format("FillFunctor<c10::Half>")
KERNELS = [ADD, ADD_SCALAR, FILL, "pick(int, float *)", "#odd = name, really", "plain"]


@pytest.fixture
def summary(gpuan, path, tmp_path):
    write_kernels(path, {name: 100 - index for index, name in enumerate(KERNELS)})

    def run(*options, rules=None, status=0):
        if rules is not None:
            (tmp_path / "names.txt").write_bytes(rules)
            options += ("--rename", "names.txt")
        return gpuan.run("stats", "-q", "-f", "csv", "-r", "cuda_gpu_kern_sum", *options, path, status=status)

    return run


def test_short_names_differ_where_the_full_ones_do(summary):
    shown = ["elementwise<add, float>", "elementwise<add, float> [OnSelf]", "elementwise<Fill, half>", "pick"]
    assert summary("--names", "short").column("Name") == shown + KERNELS[4:]


def test_full_names_come_before_short_ones_and_those_before_patterns(summary):
    lines = [
        "\ufeff# a comment => not a rule",
        "~ FillFunctor|nothing => Fill",
        "~ ^elementwise<*half>$ => a later pattern",
        "~ OnSelf => a pattern",
        "",
        "  elementwise<add, float> [OnSelf]=>Add scalar  ",
        "pick => a short name",
        "pick(int, float *) => Pick, x = 1",
        '"#odd = name, really" => Odd',
        "lain => only part of a name",
    ]
    result = summary(rules="\r\n".join(lines).encode())
    assert result.column("Name") == [ADD, "Add scalar", "Fill", "Pick, x = 1", "Odd", "plain"]
    assert result.err == ""


def test_rows_that_read_alike_are_warned_of(summary):
    result = summary("--names", "short", rules=b"# sums\n~ _add< => Add\npick => plain\n")
    assert result.column("Name") == ["Add", "Add", "elementwise<Fill, half>", "plain", KERNELS[4], "plain"]
    assert "names.txt:2: 2 different names now read 'Add'" in result.err
    assert "names.txt:3: 2 different names now read 'plain'" in result.err


@pytest.mark.parametrize(
    "rules, message",
    [
        (b"# first\npick = Pick\n", "names.txt:2: the line has no '=>'"),
        (b"pick =>\n", "names.txt:1: nothing follows"),
        (b"~ | => all\n", "names.txt:1: nothing comes before"),
        (b"pick => a\npick => b\n", "names.txt:2: line 1 gives this name another"),
        ("pick => a\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_faulty_rename_file_is_wrong_usage(summary, rules, message):
    assert message in summary(rules=rules, status=2).error_line


def test_a_table_is_shortened_as_a_list_is(gpuan, example):
    body = """local names = { "void a::f<int>(int)", "void b::f<int>(int)", "void g<float>()" }
      local t = gpuan.table { { k = names[1] }, { n = 2 }, { k = names[2] }, { k = names[3] }, { k = names[1] } }
      local short, listed = t:shorten("short", "k"), gpuan.short_names(names)
      for row, place in ipairs { 1, 0, 2, 3, 1 } do assert(short:get(row, "short") == listed[place]) end
      assert(#t:set("k", nil):shorten("short", "k"):where("short") == 0 and #t:limit(0):shorten("short", "k") == 0)"""
    assert run_body(gpuan, example, body).column("value") == ["done"]
    refused = run_body(gpuan, example, 'gpuan.table({ { n = 2 } }):shorten("short", "n")', status=1)
    assert "shorten needs text" in refused.err


@pytest.mark.parametrize(
    "pattern, names",
    [
        ("elementwise<Fill, half>", [FILL]),
        ("elementwise<add, float> [OnSelf]", [ADD_SCALAR]),
        ("elementwise<Fill, half>|plain", [FILL, "plain"]),
        ("vectorized_elementwise_kernel<4, FillFunctor, Half>", [FILL]),  # as notes print it
        ("elementwise", [ADD, ADD_SCALAR, FILL]),
    ],
)
def test_a_short_name_selects_its_kernel(summary, pattern, names):
    result = summary("--kernel", pattern)
    assert (result.column("Name"), result.err) == (names, "")


def test_a_short_name_that_a_smaller_table_gives_another_kernel_is_warned_of(summary):
    result = summary("--kernel", "elementwise<add, float>")
    assert result.column("Name") == [ADD] and "does not select 'elementwise<add, float> [OnSelf]'" in result.err


def test_what_if_takes_the_names_that_it_and_the_overview_print(gpuan, path):
    write_kernels(path, {ADD_SCALAR: 9000, FILL: 500, ADD: 100})
    short = "elementwise<add, float> [OnSelf]"
    assert short in gpuan.csv("overview:top=1", path).column("Item")
    [ranked] = [row for row in gpuan.csv("what_if:top=1", path).rows if "Kernel" in row["Change"]]
    assert gpuan.csv(f"what_if:kernel={short}", path).rows == [ranked]


@pytest.mark.parametrize("pattern", ["elementwise<Fill, half>", "pick(int, float *)", "pick("])
def test_a_comma_within_closed_brackets_does_not_end_a_report(gpuan, path, pattern):
    write_kernels(path, dict.fromkeys(KERNELS, 100))
    printed = gpuan.run("stats", "-r", f"what_if:kernel={pattern},gpukernsum", path).out
    assert f"Kernel {pattern} 2x as fast" in printed and "Kernel Summary" in printed
