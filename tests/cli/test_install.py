"""Installs the build under test, and uses the copy. scripts/check-install covers the other builds and the packages."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from conftest import HANG_SECONDS, REPOSITORY


@pytest.fixture(scope="module")
def installed():
    """Holds the prefix, so that the tests of one worker install once."""
    return []


@pytest.fixture
def prefix(gpuan, installed, tmp_path_factory):
    """An installation that has been moved. `gpuan` then runs it, through a link."""
    build = gpuan.binary.parent
    if not (build / "man1" / "gpuan.1").is_file():
        pytest.skip("build the default target first")
    if not installed:
        folder = tmp_path_factory.mktemp("install")
        subprocess.run(["cmake", "--install", build, "--prefix", folder / "first"], check=True, capture_output=True)
        installed.append((folder / "first").rename(folder / "moved"))
    gpuan.binary = gpuan.home / "gpuan"
    gpuan.binary.symlink_to(installed[0] / "bin" / "gpuan")
    gpuan.env["PATH"] = f"{gpuan.home}:{gpuan.env['PATH']}"
    return installed[0]


def test_the_copy_runs_its_examples_and_its_documents_have_no_dead_links(gpuan, prefix):
    docs = prefix / "share/doc/gpuan"
    capture = shutil.copy(docs / "examples/simulated.qdz", gpuan.folder)
    assert "gemm" in gpuan.csv(docs / "examples/percentiles.lua", capture).out
    links = [
        page.parent / target
        for page in docs.rglob("*.md")
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
        if not re.match(r"(\.\./)*(tests|scripts)/", target)  # only a checkout has these
    ]
    assert docs / "docs/reference/../../types/gpuan.lua" in links
    assert [link for link in links if not link.exists()] == []


def test_the_copy_finds_its_recorder(gpuan, prefix):
    recorder = next(prefix.rglob("libgpuan_recorder.so"), None)
    if recorder:
        assert gpuan.run("profile", "printenv", "NVTX_INJECTION64_PATH").out == f"{recorder.resolve()}\n"
    else:
        assert "built without its recorder" in gpuan.run("profile", "true", status=1).error_line


def test_the_manual_says_what_the_help_does(gpuan, prefix):
    pages = prefix / "share/man/man1"
    commands = re.findall(r"^  (\w+)  ", gpuan.run("--help").out, re.M)
    assert {page.stem for page in pages.iterdir()} == {"gpuan", *(f"gpuan-{command}" for command in commands)}
    if not shutil.which("groff"):
        pytest.skip("no groff")
    groff = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou"]
    assert subprocess.run([*groff, "-z", *pages.iterdir()], capture_output=True, check=True).stderr == b""
    page = subprocess.run([*groff, "-rLL=500n", pages / "gpuan-query.1"], capture_output=True, encoding="utf-8").stdout
    words = iter(page.upper().replace(":", "").split())
    help_words = gpuan.run("query", "--help").out.upper().replace(":", "").split()[1:]
    assert [word for word in help_words if word not in words] == []  # in order, since `words` is used up


@pytest.fixture
def own_report(gpuan):
    folder = gpuan.home / "config/gpuan/reports"
    folder.mkdir(parents=True)
    shutil.copy(REPOSITORY / "examples/percentiles.lua", folder / "my_own.lua")


@pytest.mark.parametrize(
    "line, head, choices",
    [
        ("stat", "words\t", ["stats", "status"]),
        ("stats --launch", "words\t", ["--launched-in"]),
        ("stats -q -r overview,gpukerns", "words\toverview,", ["gpukernsum"]),
        ("analyze --rule=gpu_gaps:rows=1:g", "words\t--rule=gpu_gaps:rows=1:", ["gap="]),
        ("diff a.qdz -fcsv,latex:st", "words\t-fcsv,latex:", ["standalone"]),
        ("stats --report-dir=", "folders\t--report-dir=", []),
        ("stats -- --laun", "files\t", []),
        ("profile --trace cuda,nv", "words\tcuda,", ["nvtx"]),
        ("profile --stats true -o run python -", "program\t5", []),
        ("nonsense -", "words\t", []),
    ],
)
def test_what_is_offered(gpuan, line, head, choices):
    result = gpuan.run("complete", *line.split())
    first, *rest = result.out.splitlines()
    assert (first, [choice.split("\t")[0] for choice in rest], result.err) == (head, choices, "")


SHELLS = {
    "bash": (["--norc"], ". {}/bash-completion/completions/gpuan"),
    "zsh": (["-f"], "fpath=({}/zsh/site-functions $fpath); autoload compinit; compinit -u -D"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_a_command_that_then_runs(gpuan, prefix, own_report, shell):
    if not shutil.which(shell):
        pytest.skip(f"no {shell}")
    options, setup = SHELLS[shell]
    shutil.copy(REPOSITORY / "tests/fixtures/small-v1.qdz", gpuan.folder)
    screen, device = pty.openpty()
    streams = {"stdin": device, "stdout": device, "stderr": device}
    env = gpuan.env | {"TERM": "vt100"}
    process = subprocess.Popen([shell, *options, "-i"], cwd=gpuan.folder, env=env, start_new_session=True, **streams)
    os.close(device)
    keys = f"{setup.format(prefix / 'share')}\ngpuan stats -o out --report=overview,my_\tsmal\t; exit\n"
    os.write(screen, keys.encode())
    try:
        while select.select([screen], [], [], HANG_SECONDS)[0] and os.read(screen, 65536):
            pass
    except OSError:  # how Linux says that the other side has closed
        pass
    os.close(screen)
    gpuan.finish(process)
    assert sorted(path.name for path in gpuan.folder.glob("out_*")) == ["out_my_own.csv", "out_overview.csv"]


def test_fish_completes(gpuan, prefix, own_report):
    if not shutil.which("fish"):
        pytest.skip("no fish")
    script = f"source {prefix}/share/fish/vendor_completions.d/gpuan.fish; complete -C 'gpuan stats -r overview,my_'"
    result = subprocess.run(["fish", "--no-config", "-c", script], env=gpuan.env, capture_output=True, text=True)
    assert [line.split("\t")[0] for line in result.stdout.splitlines()] == ["overview,my_own"]
