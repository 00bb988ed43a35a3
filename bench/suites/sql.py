"""SQL as public scripts for nsys spell it, through `gpuan query` and through the sqlite3 shell on the export."""

import csv
import math
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from harness import Bench, markdown_table
from measure import Command, CommandFailed, measure

KERNELS, CALLS = "CUPTI_ACTIVITY_KIND_KERNEL", "CUPTI_ACTIVITY_KIND_RUNTIME"
TOTAL = "count(*), sum(k.end - k.start) AS total"
FIVE = f"{TOTAL}, avg(k.end - k.start), min(k.end - k.start), max(k.end - k.start)"
LONGEST = "ORDER BY total DESC"
NAMED = f"{KERNELS} k JOIN StringIds s ON s.id = k.shortName"
DEMANGLED = f"{KERNELS} k JOIN StringIds s ON k.demangledName = s.id"
NAMED_CALLS = f"{CALLS} k JOIN StringIds s ON s.id = k.nameId"
SAMPLE = 10  # kernels for which the shell, which has no index, is given a join on time


def groupings(first: int, last: int) -> dict[str, str]:
    late, early = first + (last - first) // 4, last - (last - first) // 4
    window, instant = f"k.start >= {late} AND k.end <= {early}", late + (last - first) // 1000

    def summary(rows: str, key: str = "s.value", figures: str = TOTAL) -> str:
        return f"SELECT s.value AS name, {figures} FROM {rows} GROUP BY {key} {LONGEST}, name"

    return {
        "`shortName`, by `s.value`": summary(NAMED),
        "`demangledName`, by `s.value`": summary(DEMANGLED),
        "With avg, min and max": summary(DEMANGLED, figures=FIVE),
        "By the kernel's id column": summary(DEMANGLED, "k.demangledName"),
        "By that id, with avg, min and max": summary(NAMED, "k.shortName", FIVE),
        "By `s.id`": summary(NAMED, "s.id"),
        "By an alias, with `LIMIT`": summary(NAMED, "name") + " LIMIT 10",
        "Count alone, ordered by name": f"SELECT s.value, count(*) FROM {NAMED} GROUP BY 1 ORDER BY 1",
        "`StringIds` first": summary(f"StringIds s JOIN {KERNELS} k ON k.shortName = s.id"),
        "Comma join": summary(f"{KERNELS} k, StringIds s WHERE k.shortName = s.id"),
        "One device": summary(f"{NAMED} WHERE k.deviceId = 0"),
        "One device, by id": summary(f"{NAMED} WHERE k.deviceId = 0", "k.shortName"),
        "After a time": summary(f"{NAMED} WHERE k.start > {late}"),
        "Half of the time": summary(f"{NAMED} WHERE {window}"),
        "Half of the time, by id": summary(f"{NAMED} WHERE {window}", "k.shortName"),
        "A thousandth of the time": summary(f"{NAMED} WHERE k.start BETWEEN {late} AND {instant}"),
        "Names `LIKE` a pattern": summary(f"{DEMANGLED} WHERE s.value LIKE '%conv%'"),
        "API calls, by `s.value`": summary(NAMED_CALLS),
        "API calls, by id, with avg, min and max": summary(NAMED_CALLS, "k.nameId", FIVE),
        "`LEFT JOIN`, by id": summary(NAMED.replace("JOIN", "LEFT JOIN"), "k.shortName"),
        "`LEFT JOIN`, by `s.value`": summary(NAMED.replace("JOIN", "LEFT JOIN")),
        "By `s.value` and the stream": summary(NAMED, "s.value, k.streamId"),
    }


def joins_on_time(kernels: str) -> dict[str, str]:
    """`kernels` stands for the outer table."""
    ranges = f"SELECT count(*), count(n.start) FROM {kernels} k LEFT JOIN NVTX_EVENTS n ON n.eventType = 59"
    later = f"FROM {KERNELS} b WHERE b.streamId = k.streamId AND b.start > k.start"
    return {
        "`LEFT JOIN NVTX_EVENTS` on containment": f"{ranges} AND n.start <= k.start AND k.end <= n.end",
        "The same, `OR n.end IS NULL`": f"{ranges} AND n.start <= k.start AND (k.end <= n.end OR n.end IS NULL)",
        "The same, by `coalesce()`": f"{ranges} AND n.start <= k.start AND k.end <= coalesce(n.end, 1e18)",
        "Next on the stream, by `min()`": f"SELECT sum((SELECT min(b.start) {later}) - k.end) FROM {kernels} k",
        "The same, by `LIMIT 1`": f"SELECT sum((SELECT b.start {later} ORDER BY 1 LIMIT 1) - k.end) FROM {kernels} k",
    }


def rows_of(command: Command) -> list[list[str]]:
    return list(csv.reader(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()))


def is_same_cell(ours: str, theirs: str) -> bool:
    """The two print reals to different numbers of digits."""
    try:
        return ours == theirs or ("." in theirs and math.isclose(float(ours), float(theirs), rel_tol=1e-12))
    except ValueError:
        return False


def query(bench: Bench, sql: str) -> Command:
    return [bench.gpuan, "query", "-f", "csv:raw", bench.capture, sql]


def compare(bench: Bench, shell: Path, sql: str, shell_sql: str) -> tuple[float, float]:
    """The processor seconds of each, after checking that they give the same rows in the same order."""
    commands: list[Command] = [query(bench, sql), [shell, "-readonly", "-csv", "-header", bench.capture, shell_sql]]
    ours, theirs = (rows_of(command)[1:] for command in commands)
    if len(ours) != len(theirs) or not all(all(map(is_same_cell, a, b)) for a, b in zip(ours, theirs)):
        raise CommandFailed(f"gpuan and sqlite3 give different rows for: {sql}")
    own, peer = measure(commands[0], bench.runs), measure(commands[1], bench.nsys_runs)
    return own.processor_seconds, peer.processor_seconds


def run(bench: Bench) -> str:
    shell = shutil.which("sqlite3")
    if not shell:
        raise CommandFailed("this suite needs the sqlite3 shell")
    with closing(sqlite3.connect(bench.capture)) as db:
        first, last, count = db.execute(f"SELECT min(start), max(end), count(*) FROM {KERNELS}").fetchone()
    cases = {case: (sql, sql) for case, sql in groupings(first, last).items()}
    cases["The view `kernels`, by `name`"] = (
        f"SELECT name, count(*), sum(duration_ns) AS total FROM kernels GROUP BY name {LONGEST}, name",
        cases["`demangledName`, by `s.value`"][1],
    )
    cases["The view `api_calls`, by `symbol`"] = (
        f"SELECT symbol, count(*), sum(end_ns - start_ns) AS total FROM api_calls GROUP BY 1 {LONGEST}, 1",
        cases["API calls, by `s.value`"][1],
    )
    grouped = []
    for case, (sql, shell_sql) in cases.items():
        ours, theirs = compare(bench, Path(shell), sql, shell_sql)
        grouped.append([case, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}"])
    joined = []
    few = joins_on_time(f"(SELECT start, end, streamId FROM {KERNELS} ORDER BY start, end LIMIT {SAMPLE})")
    for case, sql in joins_on_time(KERNELS).items():
        seconds = [*compare(bench, Path(shell), few[case], few[case]), measure(query(bench, sql), 1).processor_seconds]
        joined.append([case, *(f"{figure:.3f}" for figure in seconds)])
    return "\n\n".join(
        [
            markdown_table(["`GROUP BY`, in processor seconds", "gpuan", "sqlite3", "Times as fast"], grouped),
            markdown_table(["Join", f"gpuan, {SAMPLE} kernels", f"sqlite3, {SAMPLE}", f"gpuan, all {count:,}"], joined),
        ]
    )
