"""A database is data: nothing in it or beside it runs, keeps gpuan busy for ever, or gets a file written."""

import gzip
import os
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest
from captures import ANSWERS, write_many_kernels
from nsys_export import KERNELS, edit
from test_cache import cache_of
from test_one_run_in_every_format import write_nvprof

ANSWER = ANSWERS["cuda_gpu_kern_sum"]
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
# Evaluating it is an error, "integer overflow", which shows that it was.
TRAP = "abs(-9223372036854775807 - 1)"
INTERIOR_PAGE, JOURNAL_MAGIC = 5, bytes.fromhex("d9d505f920a163d7")


def redefine(path, table, old, new):
    """Changes a definition behind SQLite's back, and stores it as a blob, which LIKE does not match."""
    edit(
        path,
        "PRAGMA writable_schema = ON; UPDATE sqlite_master"
        f" SET sql = CAST(replace(sql, '{old}', '{new}') AS BLOB) WHERE name = '{table}'",
    )


def make_endless(path, table):
    """Puts eight pages above a table, each with 50 pointers to the next."""
    edit(path, "PRAGMA page_size = 512; VACUUM")  # the smaller the file, the sooner it is refused
    with closing(sqlite3.connect(path)) as db:
        sql = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        root, size = db.execute(sql, [table]).fetchone()
    data = bytearray(path.read_bytes())
    data += data[(root - 1) * size : root * size]
    for _ in range(8):
        below, cell = len(data) // size, size - 8
        head = struct.pack(">BHHHBI", INTERIOR_PAGE, 0, 50, cell, 0, below) + struct.pack(">H", cell) * 50
        data += head.ljust(cell, b"\0") + struct.pack(">IB3x", below, 1)
    data[(root - 1) * size : root * size] = data[-size:]
    data[28:32] = struct.pack(">I", len(data) // size)
    path.write_bytes(data)


def refusal(gpuan, capture):
    before = capture.read_bytes()
    line = gpuan.kernel_summary(capture, status=1).error_line
    assert capture.read_bytes() == before
    assert {file.name for file in capture.parent.glob(f"{capture.name}*")} <= {capture.name, cache_of(capture).name}
    return line


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_nothing_that_a_database_defines_is_run(gpuan, example, pack):
    edit(
        example,
        f"""CREATE VIEW PROCESSES (globalPid, name) AS SELECT ({ENDLESS}), 'x';
        CREATE VIEW META_DATA_CAPTURE (name, value) AS SELECT ({ENDLESS}), 'x';
        CREATE TRIGGER spin AFTER UPDATE ON {KERNELS} BEGIN {ENDLESS}; END;
        CREATE VIRTUAL TABLE NVTX_EVENTS USING fts5(start, text, content = PROCESSES);
        CREATE INDEX computed ON StringIds (id + 12345) WHERE id + 12345;
        ALTER TABLE {KERNELS} ADD COLUMN mine AS (start + 12345)""",
    )
    redefine(example, "computed", "12345", TRAP)
    redefine(example, KERNELS, "12345", TRAP)
    example.write_bytes(pack(example.read_bytes()))
    assert gpuan.kernel_summary(example).out == ANSWER


@pytest.mark.parametrize(
    ("form", "table", "column"),
    [("nsys", "StringIds", "value"), ("nvprof", "Version", "version"), ("gpuan", "kernel_event", "start_ns")],
)
def test_a_generated_column_is_refused(gpuan, example, form, table, column):
    capture = gpuan.export("sqlite", example) if form == "gpuan" else example
    if form == "nvprof":
        write_nvprof(capture := example.with_name("run.nvvp"))
    edit(
        capture,
        f"""ALTER TABLE {table} RENAME COLUMN {column} TO former;
        ALTER TABLE {table} ADD COLUMN {column} AS (former + 12345)""",
    )
    redefine(capture, table, "12345", TRAP)
    assert "runs no generated column" in refusal(gpuan, capture)


@pytest.mark.parametrize("table", [KERNELS, "ANALYSIS_DETAILS"])
def test_pages_that_repeat_one_another_do_not_make_a_table_endless(gpuan, example, table):
    make_endless(example, table)
    assert "size can explain" in refusal(gpuan, example)


def test_a_small_file_cannot_give_endless_text(gpuan, path):
    write_many_kernels(path, 9)
    edit(
        path,
        f"""UPDATE {KERNELS} SET demangledName = rowid; DROP TABLE StringIds;
        CREATE TABLE StringIds (id INTEGER PRIMARY KEY); INSERT INTO StringIds SELECT rowid FROM {KERNELS};
        ALTER TABLE StringIds ADD COLUMN value DEFAULT '{"x" * 100_000}'""",
    )
    assert "size can explain" in refusal(gpuan, path)


@pytest.mark.parametrize("suffix", ["-journal", "-wal"])
def test_a_pipe_beside_a_database_is_not_waited_for(gpuan, example, suffix):
    os.mkfifo(f"{example}{suffix}")
    assert "not an ordinary file" in gpuan.kernel_summary(example, status=1).error_line


def test_a_cache_that_came_with_a_capture_is_replaced_unread(gpuan, example):
    gpuan.kernel_summary(example)
    cache = cache_of(example)
    copy = cache.with_name("copy")
    shutil.copy(cache, copy)
    edit(copy, "CREATE TABLE baggage (x)")
    copy.rename(cache)
    assert gpuan.kernel_summary(example).out == ANSWER
    assert cache.stat().st_size and b"baggage" not in cache.read_bytes()


@pytest.mark.parametrize("kind", ["names a file", "pipe"])
def test_a_journal_that_came_with_a_capture_is_not_obeyed(gpuan, example, kind):
    gpuan.kernel_summary(example)
    journal, precious = example.with_name(f"{cache_of(example).name}-journal"), example.with_name("notes")
    precious.write_text("precious")
    if kind == "pipe":
        os.mkfifo(journal)
    else:
        name, pages = bytes(precious), cache_of(example).stat().st_size // 16384
        head = JOURNAL_MAGIC + struct.pack(">5I", 0, 0, pages, 512, 16384)
        journal.write_bytes(head.ljust(1024, b"\0") + name + struct.pack(">2I", len(name), sum(name)) + JOURNAL_MAGIC)
    assert gpuan.kernel_summary(example).out == ANSWER
    assert precious.read_text() == "precious"
