"""256 simulated rank files in one command, beside the sum of their single times."""

import shutil
import sys
from pathlib import Path

from harness import Bench, markdown_table
from measure import Cost, measure, run_once

NEEDS_CAPTURE = False
RANKS, KERNELS = 256, 5000
OPTIONS: list[list[str]] = [["--jobs", "1"], [], ["--per-file"]]
SIMULATE = Path(__file__).resolve().parents[2] / "tests" / "fixtures" / "simulate.py"


def write_ranks(bench: Bench, folder: Path) -> list[Path]:
    folder.mkdir()
    export, first = folder.with_name("rank.sqlite"), folder.with_name("rank.qdz")
    run_once([sys.executable, SIMULATE, export, f"--kernels={KERNELS}"])
    run_once([bench.gpuan, "export", "--output", first, export])
    return [Path(shutil.copy(first, folder / f"rank{rank}.qdz")) for rank in range(RANKS)]


def run(bench: Bench) -> str:
    folder = bench.capture.with_name("ranks")
    ranks = write_ranks(bench, folder)

    def drop_caches() -> None:
        for cache in folder.glob("*.gpuan-cache"):
            cache.unlink()

    def summary(*arguments: str | Path, cold: bool) -> Cost:
        command: list[str | Path] = [bench.gpuan, "stats", "-q", "-f", "csv", "-r", "cuda_gpu_kern_sum", *arguments]
        if arguments[-1] != folder:
            return measure(command, 1)
        return measure(command, bench.runs, prepare=drop_caches if cold else lambda: None)

    rows = []
    for cold in [True, False]:
        state = "no cache" if cold else "caches in place"
        singly = sum(summary(rank, cold=cold).seconds for rank in ranks)
        rows.append([f"One by one, {state}", f"{singly:.2f}", "", "1.00"])
        for options in OPTIONS:
            cost = summary(*options, folder, cold=cold)
            case = f"Together{''.join(' ' + word for word in options)}, {state}"
            rows.append([case, f"{cost.seconds:.2f}", f"{cost.peak_bytes / 1e6:.0f}", f"{cost.seconds / singly:.2f}"])
    return markdown_table([f"{RANKS} ranks of {KERNELS:,} kernels", "Seconds", "Peak MB", "Of the single times"], rows)
