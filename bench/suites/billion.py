"""Imports and summaries of far more events than fit in memory, as one input and as many ranks."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from harness import Bench, markdown_table, stats_command
from measure import Command, CommandFailed, run_once

NEEDS_CAPTURE = False
EVENTS = int(os.environ.get("GPUAN_BENCH_EVENTS", 20_000_000))
BOUND_KB = int(os.environ.get("GPUAN_BENCH_KB", 500_000))
RANKS = 256
WATCH_SECONDS = 0.2
CHOSEN = re.compile(os.environ.get("GPUAN_BENCH_CASES", ""))

TOTAL = "Total Time (ns)"
# For each report, what the sums of some columns must be, given the simulator's totals.
CHECKS: dict[str, Callable[[Counter[str]], dict[str, int]]] = {
    "cuda_gpu_kern_sum": lambda true: {"Instances": true["kernels"], TOTAL: true["kernels_ns"]},
    "cuda_api_sum": lambda true: {"Num Calls": true["api_calls"], TOTAL: true["api_calls_ns"]},
    "nvtx_sum": lambda true: {"Instances": true["ranges"], TOTAL: true["ranges_ns"]},
    "nvtx_pushpop_sum": lambda true: {"Instances": true["ranges"], TOTAL: true["ranges_ns"]},
    "step_sum": lambda true: {"Steps": true["steps"]},
    "gpu_time_breakdown": lambda true: {"Compute (ns)": true["compute_ns"]},
    "nvtx_kern_sum": lambda true: {"Kern Inst": true["kernels_in_ranges"]},
    "nvtx_gpu_proj_sum": lambda true: {"Range Instances": true["ranges"], "Total Range Time (ns)": true["ranges_ns"]},
}


def simulate(bench: Bench, folder: Path, ranks: int) -> Counter[str]:
    """Writes the ranks into `folder`, unless an earlier run did, and returns their totals."""
    record = folder / "totals.json"
    if not record.exists():
        folder.mkdir(parents=True, exist_ok=True)
        totals: Counter[str] = Counter()
        for rank in range(ranks):
            words = [f"{folder}/rank{rank}.qdz", str(EVENTS // ranks), str(rank), "marked"]
            totals.update(json.loads(subprocess.check_output([bench.gpuan.parent / "tests/simulate_large", *words])))
        record.write_text(json.dumps(totals))
    return Counter(json.loads(record.read_text()))


def spilled_bytes(folder: Path) -> int:
    """What the children of this process, and theirs, have mapped from `folder`."""
    total, parents = 0, [os.getpid()]
    for pid in parents:
        try:
            parents += map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
            lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
        except OSError:  # it has ended
            continue
        for start, end in (line.split()[0].split("-") for line in lines if str(folder) in line):
            total += int(end, 16) - int(start, 16)
    return total


def measure_bounded(command: Command, scratch: Path) -> list[str]:
    """Seconds, processor seconds, peak resident MB and peak spilled MB. The output goes to `scratch`/out."""
    script = f'ulimit -d {BOUND_KB} && TMPDIR="$0" exec "$@" >"$0/out"'
    finished, spilled = threading.Event(), [0]

    def watch() -> None:
        while not finished.wait(WATCH_SECONDS):
            spilled.append(spilled_bytes(scratch))

    threading.Thread(target=watch, daemon=True).start()
    try:
        cost = run_once(["sh", "-c", script, scratch, *command])
    finally:
        finished.set()
    megabytes = [f"{size / 1e6:,.0f}" for size in (cost.peak_bytes, max(spilled))]
    return [f"{cost.seconds:.1f}", f"{cost.processor_seconds:.1f}", *megabytes]


def check(report: str, output: Path, totals: Counter[str]) -> None:
    wanted, sums = CHECKS[report](totals), Counter[str]()
    with output.open(newline="") as file:
        for row in csv.DictReader(file):
            sums.update({column: int(row[column]) for column in wanted})
    if sums != wanted:
        raise CommandFailed(f"{report} gave {dict(sums)}, but the simulator wrote {wanted}")


def measure_job(bench: Bench, folder: Path, ranks: int) -> str:
    totals, scratch = simulate(bench, folder, ranks), folder / "scratch"
    inputs = [folder / f"rank{rank}.qdz" for rank in range(ranks)]
    commands: dict[str, Command] = {"import": [bench.gpuan, "import", "-q", *inputs]}
    for report in [*CHECKS, "overview"]:
        commands[report] = [*stats_command(bench.gpuan, report, inputs[0]), *inputs[1:]]
    commands["the page"] = [bench.gpuan, "export", "-q", "-o", scratch / "page.html", *inputs]
    rows = []
    scratch.mkdir(exist_ok=True)
    try:
        for name, command in commands.items():
            if name != "import" and not CHOSEN.search(f"{name} {ranks}"):
                continue
            rows.append([name, *measure_bounded(command, scratch)])
            print(*rows[-1], file=sys.stderr)
            if name in CHECKS:
                check(name, scratch / "out", totals)
    finally:
        shutil.rmtree(scratch)
        for cache in folder.glob("*.gpuan-cache"):
            cache.unlink()
    table = markdown_table(["Command", "Seconds", "Processor seconds", "Peak MB", "Spilled MB"], rows)
    return f"{totals['events']:,} simulated events in {ranks} input(s), under `ulimit -d {BOUND_KB}`:\n\n{table}"


def run(bench: Bench) -> str:
    folder = Path(os.environ.get("GPUAN_BENCH_FOLDER", bench.capture.parent)).absolute()
    return "\n\n".join(measure_job(bench, folder / f"{EVENTS}-events-{ranks}-ranks", ranks) for ranks in (1, RANKS))
