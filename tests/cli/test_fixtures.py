"""Captures written by earlier versions still open, with the same answers."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from captures import ANSWERS
from conftest import REPOSITORY
from stated_captures import read_stated

FIXTURES = REPOSITORY / "tests" / "fixtures"


@pytest.mark.parametrize("name", ["small-v1.qdz", "small-v1.sqlite"])
def test_frozen_capture_equals_its_source(gpuan, path, name):
    subprocess.run([sys.executable, FIXTURES / "simulate.py", path], check=True)
    frozen = shutil.copy(FIXTURES / name, gpuan.folder)
    for report in ANSWERS:
        result = gpuan.csv(report, frozen)
        assert (result.out, result.err) == (gpuan.csv(report, path).out, ""), report
    assert sum(map(int, gpuan.kernel_summary(frozen).column("Instances"))) == 240
    ranges = "SELECT name, start_ns, end_ns, tid FROM ranges ORDER BY start_ns, name"
    assert gpuan.query(frozen, ranges) == gpuan.query(path, ranges) != []


EVERY_KIND = json.loads((FIXTURES / "every-kind.json").read_bytes())


def assert_every_kind(select):
    found = read_stated(select, EVERY_KIND)
    # gpuan adds settings of its own, which say how it read the file.
    found["settings"] = [row for row in found["settings"] if not row["name"].startswith(("capture.", "format."))]
    for view, rows in EVERY_KIND.items():
        assert json.dumps(found[view], sort_keys=True) == json.dumps(rows, sort_keys=True), view  # 1 is not 1.0


@pytest.mark.parametrize("name", ["every-kind-v1.qdz", "every-kind-v1.sqlite"])
def test_every_field_of_every_kind_is_read_as_it_was_frozen(gpuan, name):
    frozen = shutil.copy(FIXTURES / name, gpuan.folder)
    result = gpuan.run("export", "--strict", "-o", "again.sqlite", frozen)
    assert "warning" not in result.err
    with closing(sqlite3.connect(gpuan.folder / "again.sqlite")) as db:
        assert_every_kind(lambda sql: db.execute(sql).fetchall())


def test_the_frozen_database_says_the_same_without_gpuan():
    with closing(sqlite3.connect(f"{(FIXTURES / 'every-kind-v1.sqlite').as_uri()}?immutable=1", uri=True)) as db:
        assert_every_kind(lambda sql: db.execute(sql).fetchall())
