"""LaTeX and Markdown tables, from simulated captures with awkward names."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from captures import write_kernels
from lua_reports import write

# Each name, and how it reads on the page.
AWKWARD = {
    "50% of #1 & $x {y} <z> a|b": "50% of #1 & $x {y} <z> a|b",
    "\\input{x} \\\\ \\end{tabular}": "\\input{x} \\\\ \\end{tabular}",
    "a--b---c <<d>> e,,f": "a--b---c <<d>> e,,f",
    "[1pt] first": "[1pt] first",
    "*star": "*star",
    "two\nlines\x1b": "two\\nlines\\x1b",
    b"bad\xff": "bad\\xff",
    "核 😀": "\\u6838 \\U0001f600",
}
OTHERS = ["_~^^M\"!`?`''", "naïve Çà ð µ ± α \uffff", "x" * 100_000]
LONG_NAME = "void outer<" + "space::wrapper<" * 20 + "Op{}" + ">" * 21 + "(float *, int)"

FIGURES = """return report { title = "Costs_in 100%", columns = { { "Name", "text" }, { "N", "number" }, { "T", "ns" } },
  run = function() return { { "a", 100, -1500 }, { "b", -2.25, false }, { "c", 0.5, 20 } } end }"""


def typeset(folder, source):
    """The log and the text of a document."""
    if not shutil.which("pdflatex") or not shutil.which("pdftotext"):
        pytest.skip("needs pdflatex and pdftotext")
    (folder / "paper.tex").write_text(source, encoding="ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=300)
    assert run.returncode == 0, run.stdout
    text = subprocess.run(["pdftotext", "-raw", "paper.pdf", "-"], cwd=folder, capture_output=True, check=True)
    return run.stdout, text.stdout.decode()


def test_latex_compiles_with_booktabs_alone_and_stays_on_the_page(gpuan, path):
    names = [*AWKWARD, *OTHERS, *(LONG_NAME.format(i) for i in range(12))]
    write_kernels(path, {name: 123_456_789 - i for i, name in enumerate(names)})
    reports = "cuda_gpu_kern_sum,gpu_time_breakdown,cuda_gpu_kern_sum:base"
    tables = gpuan.run("stats", "-q", "-r", reports, "-f", "latex:label=k%s,latex,latex:wide:width=345", path).out
    assert set(re.findall(r"\\usepackage{(.*?)}", tables)) == {"booktabs"}
    log, text = typeset(
        gpuan.folder, "\\documentclass{article}\\usepackage{booktabs}\\begin{document}\n" + tables + "\\end{document}"
    )
    assert not re.search("Overfull|too large|Missing character", log), log
    for shown in [*AWKWARD.values(), *(f"Op{i}>" for i in range(12))]:
        assert shown.replace(" ", "") in re.sub(r"\s", "", text)
    assert "Table 1: CUDA GPU Kernel Summary (continued)" in text and "Table 3" in text and "Table 4" not in text
    assert "\\label{k-s}" in tables and "bands" in tables


def test_a_standalone_latex_document_keeps_every_row(gpuan, path):
    write_kernels(path, {f"kernel{i}end": 1000 + i for i in range(80)})
    source = gpuan.run("stats", "-q", "-r", "cuda_gpu_kern_sum", "-f", "latex:standalone", path).out
    _, text = typeset(gpuan.folder, source)
    assert "{longtable}" in source and len(set(re.findall(r"kernel\d+end", text))) == 80


def test_latex_aligns_numbers_on_the_point(gpuan, example):
    write(gpuan, "r.lua", FIGURES)
    assert gpuan.run("stats", "-q", "-r", "./r.lua", "-f", "latex:bare:time=us", example).out.splitlines() == [
        r"% Needs \usepackage{booktabs}",
        r"\begin{tabular}{@{}lrr@{}}",
        r"\toprule",
        r"Name & N & T ($\mu$s) \\",
        r"\midrule",
        r"a & 100.0\phantom{0} & $-$1.500 \\",
        r"b & $-$2.25 & -- \\",
        r"c & 0.5\phantom{0} & 0.020 \\",
        r"\bottomrule",
        r"\end{tabular}%",
    ]


def test_markdown_is_padded_and_aligned(gpuan, example):
    write(gpuan, "r.lua", FIGURES)
    assert gpuan.run("stats", "-q", "-r", "./r.lua", "-f", "markdown:caption=5 * 2", example).out == (
        "**5 \\* 2**\n\n"
        "| Name |     N | T (ns) |\n"
        "| :--- | ----: | -----: |\n"
        "| a    | 100.0 |  -1500 |\n"
        "| b    | -2.25 |        |\n"
        "| c    |   0.5 |     20 |\n\n"
    )


def test_markdown_text_is_inert(gpuan, path):
    names = {
        "a|b\\|c": r"a\|b\\\|c",
        "*b* _i_ in_word `c` ~s~ $m$": r"\*b\* \_i\_ in_word \`c\` \~s\~ \$m\$",
        "<b>[x](y)&lt;": r"\<b\>\[x\](y)\&lt;",
        "http://a.b www.a.b": r"http\://a.b www\.a.b",
        "me@a.bc #1": "me@<!-- -->a.bc #<!-- -->1",
        "two\nlines": r"two\\nlines",
    }
    write_kernels(path, {name: 100 - i for i, name in enumerate(names)})
    lines = gpuan.run("stats", "-q", "-r", "cuda_gpu_kern_sum", "-f", "markdown", path).out.splitlines()
    assert [line.split(" | ")[8][:-1].strip() for line in lines[2:-1]] == list(names.values())


def test_provenance_stays_inside_its_comment(gpuan, example):
    hostile = example.rename(example.with_name("a--><b>]]>\x1b\r&.sqlite"))
    forms = "latex,markdown,htable,hdoc,svg"
    gpuan.run("stats", "--provenance", "-r", "cuda_api_sum,,,,", "-f", forms, "-o", "a,b,c,d,e", hostile)
    latex, markdown, table, page, figure = (file.read_text() for file in sorted(gpuan.folder.glob("?_cuda_api_sum.*")))
    assert {line[0] for line in latex.split("\n") if "sqlite" in line} == {"%"}
    for text in [markdown, table, page]:
        assert "sqlite" in text and "sqlite" not in re.sub("<!--.*?-->", "", text)
    assert page.startswith("<!DOCTYPE") and "-->\n\n|" in markdown
    assert "a--><b>]]>" in ElementTree.fromstring(figure).findtext("{*}metadata")


def test_a_length_is_checked(gpuan, example):
    assert "3.3in" in gpuan.run("stats", "-r", "cuda_api_sum", "-f", "latex:width=wide", example, status=2).error_line
