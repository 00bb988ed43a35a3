"""The kernel summary, warm and cold, beside DuckDB and on a small capture, and the size of a .qdz."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from harness import Bench, comparison_table, markdown_table, stats_command
from measure import Cost, measure, run_once

REPORT = "cuda_gpu_kern_sum"
SMALL = Path(__file__).resolve().parents[2] / "tests" / "fixtures" / "small-v1.qdz"
SHORT_RUNS = 25
DUCKDB_SUMMARY = """
    SELECT 100 * total / sum(total) OVER (), s.* EXCLUDE (id), name FROM (
        SELECT id, sum(d) AS total, count(*), avg(d), median(d), min(d), max(d), stddev(d) FROM kernels GROUP BY id
    ) AS s JOIN names USING (id) ORDER BY total DESC, name"""


def duckdb_summary(bench: Bench, duckdb: Path, capture: Path) -> Cost:
    """The same rows in DuckDB's own file, with each name stored once, as gpuan has them."""
    rows, database = bench.capture.with_name("kernels.csv"), bench.capture.with_name("kernels.duckdb")
    run_once([bench.gpuan, "query", "-f", "csv:raw", "-o", rows, capture, "SELECT name, duration_ns FROM kernels"])
    load = f"""CREATE TEMP TABLE raw AS FROM read_csv('{rows.name}');
        CREATE TABLE names AS SELECT row_number() OVER ()::INTEGER AS id, name FROM (SELECT DISTINCT name FROM raw);
        CREATE TABLE kernels AS SELECT id, duration_ns AS d FROM raw JOIN names USING (name)"""
    subprocess.run([duckdb, database, load], cwd=rows.parent, check=True)
    rows.unlink()
    cost = measure([duckdb, "-readonly", "-csv", database, DUCKDB_SUMMARY], SHORT_RUNS)
    database.unlink()
    return cost


def duckdb_table(bench: Bench, duckdb: Path) -> str:
    rows = []
    for label, capture in {"The capture": bench.capture, "The large capture": bench.large_capture}.items():
        if capture:
            theirs, ours = duckdb_summary(bench, duckdb, capture), replace(bench, runs=SHORT_RUNS).warm(REPORT, capture)
            costs = [cell for cost in (ours, theirs) for cell in (f"{cost.seconds:.3f}", f"{cost.peak_bytes / 1e6:.0f}")]
            rows.append([label, *costs, f"{theirs.seconds / ours.seconds:.1f}"])
    return markdown_table(["", "Seconds", "Peak MB", "DuckDB seconds", "DuckDB peak MB", "Times as fast"], rows)


def small_capture_table(bench: Bench) -> str:
    small = Path(shutil.copy(SMALL, bench.capture.parent))
    command, cache = stats_command(bench.gpuan, REPORT, small), small.with_name(f"{small.name}.gpuan-cache")
    costs = {
        "No cache": measure(command, SHORT_RUNS, prepare=lambda: cache.unlink(missing_ok=True)),
        "Cache in place": measure(command, SHORT_RUNS),
    }
    rows = [[case, f"{cost.seconds * 1000:.1f}"] for case, cost in costs.items()]
    return markdown_table([f"`{SMALL.name}`, median of {SHORT_RUNS}", "Milliseconds"], rows)


def count_events(bench: Bench) -> int:
    """Rows of every kind that has a time; descriptions of devices, streams and the like do not count."""
    database = bench.export("sqlite")
    timed_tables = (
        "SELECT t.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c"
        " WHERE t.type = 'table' AND t.name <> 'diagnostic_event' AND c.name = 'start_ns'"
    )
    with closing(sqlite3.connect(database)) as db:
        tables = [name for (name,) in db.execute(timed_tables)]
        events = sum(int(db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]) for table in tables)
    database.unlink()
    return events


def run(bench: Bench) -> str:
    costs = {
        "gpuan, cache in place": replace(bench, runs=SHORT_RUNS).warm(REPORT, bench.capture),
        "gpuan, from `.qdz`, no cache": bench.cold(REPORT, bench.qdz),
        "gpuan, from the export, no cache": bench.cold(REPORT, bench.capture),
    }
    baseline = bench.baseline(REPORT)
    events = count_events(bench)
    sizes = {"Capture as given": bench.capture.stat().st_size, "`.qdz`": bench.qdz.stat().st_size}
    size_rows = [[name, f"{size / 1e6:.2f}", f"{size / events:.2f}"] for name, size in sizes.items()]
    return "\n\n".join(
        [
            comparison_table(costs, baseline),
            *([duckdb_table(bench, bench.duckdb)] if bench.duckdb else []),
            small_capture_table(bench),
            markdown_table([f"File of {events:,} events", "MB", "Bytes an event"], size_rows),
        ]
    )
