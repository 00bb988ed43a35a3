"""Every link between the documents leads to a file and a heading, and every page that the code names exists."""

import re
from collections import Counter

import pytest
from conftest import REPOSITORY

PAGES = sorted((REPOSITORY / "docs").rglob("*.md"))
DOCUMENTS = PAGES + [REPOSITORY / name for name in ["README.md", "bench/README.md", "tests/fixtures/README.md"]]
CODE = ["cli", "engine", "examples", "importers", "recorder", "reports", "schema", "scripts", "tests", "types"]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub makes them: a heading that repeats is numbered."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{number}" if number else name for name, count in counts.items() for number in range(count)}


def links(page):
    found = re.findall(r"\]\(([\w./-]*)(?:#([^)]*))?\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize("page", DOCUMENTS, ids=lambda page: str(page.relative_to(REPOSITORY)))
def test_links_resolve(page):
    assert [target for target, _ in links(page) if not target.exists()] == []
    assert [f"{target.name}#{anchor}" for target, anchor in links(page) if anchor and anchor not in anchors(target)] == []


def test_the_pages_that_code_names_exist():
    files = [file for folder in CODE for file in (REPOSITORY / folder).rglob("*") if file.is_file() and file.suffix != ".pyc"]
    named = {page.decode() for file in files for page in re.findall(rb"docs/[\w/-]+\.md", file.read_bytes())}
    assert "docs/reference/lua-api.md" in named
    assert [page for page in named if not (REPOSITORY / page).exists()] == []


def test_the_index_lists_every_page():
    index = REPOSITORY / "docs/README.md"
    assert set(PAGES) - {target for target, _ in links(index)} == {index}
