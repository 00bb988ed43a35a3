"""The GPU time reports, warm: on the capture, and on simulated ones with few streams and with 128 at once."""

import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from harness import Bench, markdown_table, stats_command
from measure import Cost

REPORTS = """memcpy_bandwidth kernel_overlap kernel_concurrency kernel_overlap_pairs stream_sum gpu_time_breakdown
    gpu_idle gpu_idle:gaps kernel_categories gpu_memory_usage gpu_metrics overview""".split()
NO_DATA = 3
STREAMS = 128
SEED_KERNELS = 1200
SIMULATE = Path(__file__).resolve().parents[2] / "tests" / "fixtures" / "simulate.py"
KERNELS = "CUPTI_ACTIVITY_KIND_KERNEL"
REPEATED = [KERNELS, *(f"CUPTI_ACTIVITY_KIND_{kind}" for kind in ["MEMCPY", "MEMSET", "RUNTIME"]), "NVTX_EVENTS"]

Costs = dict[str, Cost | None]


def count_kernels(bench: Bench, capture: Path) -> int:
    command = stats_command(bench.gpuan, "kernel_overlap", capture)
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    column = lines[0].split(",").index("Kernels")
    return sum(int(line.split(",")[column]) for line in lines[1:])


def repeat(db: sqlite3.Connection, copies: int) -> None:
    """Lays copies of a run end to end. SQLite does this many times faster than the simulation could."""
    (period,) = db.execute("SELECT duration FROM ANALYSIS_DETAILS").fetchone()
    (calls,) = db.execute("SELECT max(correlationId) FROM CUPTI_ACTIVITY_KIND_RUNTIME").fetchone()
    shifts = {"start": period, "end": period, "correlationId": calls}
    for table in REPEATED:
        columns = [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])]
        values = ", ".join(f'"{name}" + n * {shifts[name]}' if name in shifts else name for name in columns)
        db.execute(f"CREATE TEMP TABLE seed AS SELECT * FROM {table}")
        db.execute(
            f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy LIMIT {copies - 1})"
            f" INSERT INTO {table} SELECT {values} FROM copy CROSS JOIN seed"
        )
        db.execute("DROP TABLE seed")
    db.execute("UPDATE ANALYSIS_DETAILS SET duration = ?1, stopTime = ?1", [period * copies])


def crowd(db: sqlite3.Connection) -> None:
    """Deals the kernels to the streams in turn, each with a name of its own, and keeps every stream busy."""
    (first_name,) = db.execute("SELECT max(id) + 1 FROM StringIds").fetchone()
    (period,) = db.execute("SELECT duration FROM ANALYSIS_DETAILS").fetchone()
    (step,) = db.execute(f"SELECT {period} / count(*) FROM {KERNELS}").fetchone()
    names = [(first_name + stream, f"worker_{stream}") for stream in range(STREAMS)]
    db.executemany("INSERT INTO StringIds VALUES (?, ?)", names)
    name = f"{first_name} + rowid % {STREAMS}"
    db.execute(
        f"UPDATE {KERNELS} SET streamId = 100 + rowid % {STREAMS}, demangledName = {name}, shortName = {name},"
        f' mangledName = {name}, start = rowid * {step}, "end" = (rowid + {STREAMS}) * {step}'
    )


@contextmanager
def simulated(bench: Bench, copies: int, crowded: bool) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=bench.capture.parent) as folder:
        capture = Path(folder, "simulated.sqlite")
        subprocess.run([sys.executable, SIMULATE, capture, f"--kernels={SEED_KERNELS}"], check=True)
        with closing(sqlite3.connect(capture)) as db:
            db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            repeat(db, copies)
            if crowded:
                crowd(db)
            db.commit()
        yield capture


def measure_reports(bench: Bench, capture: Path) -> Costs:
    """None for a report that the capture has no data for."""

    def has_data(report: str) -> bool:
        return subprocess.run(stats_command(bench.gpuan, report, capture), capture_output=True).returncode != NO_DATA

    return {report: bench.warm(report, capture) if has_data(report) else None for report in REPORTS}


def figures(cost: Cost | None) -> list[str]:
    return [f"{cost.seconds:.3f}", f"{cost.peak_bytes / 1e6:.0f}"] if cost else ["no data", ""]


def capture_table(bench: Bench) -> str:
    costs, baseline = measure_reports(bench, bench.capture), bench.baseline("cuda_gpu_kern_sum")
    header = ["Report", "Seconds", "Peak MB"]
    rows = [[f"`{report}`", *figures(cost)] for report, cost in costs.items()]
    if baseline:
        header.append("Times as fast as nsys's kernel summary")
        for row, cost in zip(rows, costs.values()):
            row.append(f"{baseline.seconds / cost.seconds:.1f}" if cost else "")
    return markdown_table(header, rows)


def simulated_table(bench: Bench) -> str:
    copies = max(1, round(count_kernels(bench, bench.capture) / SEED_KERNELS))
    runs = []
    for crowded in [False, True]:
        with simulated(bench, copies, crowded) as capture:
            runs.append(measure_reports(bench, capture))
    rows = [[f"`{name}`", *(figures(costs[name])[0] for costs in runs)] for name in REPORTS if runs[0][name]]
    header = [f"{copies * SEED_KERNELS:,} simulated kernels", "Three streams, s", f"{STREAMS} at once, s"]
    return markdown_table(header, rows)


def run(bench: Bench) -> str:
    return f"{capture_table(bench)}\n\n{simulated_table(bench)}"
