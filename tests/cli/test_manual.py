"""The manual shows what gpuan prints. If one of these fails after a change, run scripts/regenerate."""

import re
import subprocess
import sys

import pytest
from conftest import REPOSITORY

DOCS = REPOSITORY / "docs"
WITH_OUTPUT = [page for page in [REPOSITORY / "README.md", *sorted(DOCS.rglob("*.md"))] if "```console" in page.read_text()]


def check(script, *args):
    return subprocess.run([sys.executable, REPOSITORY / "scripts" / script, "--check", *args], capture_output=True, text=True)


@pytest.mark.parametrize("page", WITH_OUTPUT, ids=lambda page: page.name)
def test_commands_print_what_the_page_shows(gpuan, page):
    if "$ gpuan profile" in page.read_text() and not (gpuan.binary.parent / "libgpuan_osrt.so").exists():
        pytest.skip("the recorder was left out of this build")
    result = check("run-guides", gpuan.binary, page)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    "block, complaint",
    [
        ("console\n$ echo 1\n2\n", "-2\n+1\n"),
        ("console measured\n$ echo 1 range\n2 marks\n", "+1 range\n"),
        ("console\n$ gpuan stats absent.qdz\n", "exited with 1"),
    ],
)
def test_a_wrong_page_fails(gpuan, block, complaint):
    page = gpuan.folder / "page.md"
    page.write_text(f"```{block}```\n")
    result = check("run-guides", gpuan.binary, page)
    assert result.returncode == 1 and complaint in result.stderr


def test_the_generated_reference_is_current(gpuan):
    result = check("write-reference", gpuan.binary)
    assert result.returncode == 0, result.stderr


def test_the_picture_is_current(gpuan):
    command = re.search(r" (stats .* -f svg\S* -) <(\S+) >(\S+)", (REPOSITORY / "scripts/regenerate").read_text())
    with open(REPOSITORY / command[2]) as capture:
        assert gpuan.run(*command[1].split(), stdin=capture).out == (REPOSITORY / command[3]).read_text()
