"""Every built-in report and every way to compare captures, warm, on each hard shape, and their growth at ten times
the size.

GPUAN_SHAPE_KERNELS sets the larger size, by default 200,000. GPUAN_SHAPE_CASES is a regular expression that chooses
among the cases, such as "^names .*diff"."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import Bench, markdown_table, stats_command
from measure import Command, CommandFailed, Cost, run_once

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests" / "cli"))
from shaped_captures import SHAPES, write_shape  # type: ignore[import]

NEEDS_CAPTURE = False
MOST_GROWTH = 12
# A case stops short of a size at which its growth so far would take it past these.
MOST_SECONDS, MOST_OUTPUT_BYTES = 60, 3e8
# Arguments that make a report do other work.
VARIANTS = [
    "cpu_sample_sum:by=range",
    "cpu_sample_sum:idle",
    "critical_path:by=name",
    "flame_graph:by=range",
    "flame_graph:by=operator",
    "gpu_idle:by=host",
    "operator_sum:by=range",
]
KERNEL_SUMMARY = ["-q", "-f", "csv", "-r", "cuda_gpu_kern_sum"]


def cases(bench: Bench, reports: list[str], capture: Path, twin: Path) -> dict[str, Command]:
    """`twin` has the same events as `capture`."""
    summary: Command = [bench.gpuan, "stats", *KERNEL_SUMMARY]
    return {report: stats_command(bench.gpuan, report, capture) for report in reports} | {
        "--names short": [*summary, "--names", "short", capture],
        "--launched-in": [*summary, "--launched-in", "*", capture],
        "--per-file": [*summary, "--per-file", capture, twin],
        "--runs": [*summary, "--runs", capture, twin],
        "diff": [bench.gpuan, "diff", *KERNEL_SUMMARY, capture, twin],
        "compare": [bench.gpuan, "compare", *KERNEL_SUMMARY, f"a={capture}", f"b={twin}"],
    }


def built_in_reports(bench: Bench) -> list[str]:
    listing = subprocess.run([bench.gpuan, "report", "list"], capture_output=True, text=True, check=True).stdout
    return sorted(re.findall(r"^  (\w+)", listing, re.M) + VARIANTS)


def has_data(command: Command) -> bool:
    no_data = 3
    return subprocess.run(command, capture_output=True).returncode != no_data


@dataclass
class Growth:
    """A case's last two sizes."""

    kernels: int
    commands: list[Command]
    costs: list[Cost]

    @property
    def of_time(self) -> float:
        return self.costs[1].processor_seconds / self.costs[0].processor_seconds

    @property
    def of_output(self) -> float:
        return self.costs[1].output_bytes / max(1, self.costs[0].output_bytes)

    @property
    def is_over(self) -> bool:
        return self.of_time > MOST_GROWTH * max(1, self.of_output / 10)

    @property
    def can_go_on(self) -> bool:
        last = self.costs[1]
        return (
            last.processor_seconds * self.of_time < MOST_SECONDS and last.output_bytes * self.of_output < MOST_OUTPUT_BYTES
        )

    def measure_again(self) -> None:
        """Keeps the least times, as other work on the machine can only add to them."""
        self.costs = [
            min(cost, run_once(command), key=lambda cost: cost.processor_seconds)
            for cost, command in zip(self.costs, self.commands)
        ]


def climb(commands: dict[int, Command], runs: int) -> Growth:
    """Runs a case at each size in turn. One that seems to be over is run up to `runs` times."""
    (_, first), *larger = commands.items()
    growth = Growth(0, [first], [run_once(first)])
    for kernels, command in larger:
        growth = Growth(kernels, [growth.commands[-1], command], [growth.costs[-1], run_once(command)])
        if not growth.can_go_on:
            break
    for _ in range(runs - 1):
        if growth.is_over:
            growth.measure_again()
    return growth


def figures(commands: dict[int, Command], runs: int) -> list[str]:
    try:
        growth = climb(commands, runs)
    except CommandFailed as error:
        return [""] * 6 + [f"FAILS: {str(error).rpartition('gpuan: ')[2].splitlines()[0]}"]
    small, large = growth.costs
    times = [f"{small.processor_seconds:.3f}", f"{large.processor_seconds:.3f}"]
    ratios = [f"{growth.of_time:.1f}", f"{growth.of_output:.1f}"]
    return [f"{growth.kernels:,}", *times, f"{large.peak_bytes / 1e6:.0f}", *ratios, "OVER" if growth.is_over else ""]


def measure_shape(bench: Bench, shape: str, largest: int, chosen: re.Pattern[str]) -> list[list[str]]:
    reports = built_in_reports(bench)
    labels = [label for label in cases(bench, reports, Path(), Path()) if chosen.search(f"{shape} {label}")]
    with tempfile.TemporaryDirectory() as folder:
        by_size = {}
        for kernels in [largest // 1000, largest // 100, largest // 10, largest] if labels else []:
            capture, twin = Path(folder, f"{kernels}.sqlite"), Path(folder, f"{kernels}-twin.sqlite")
            shutil.copyfile(write_shape(capture, shape, kernels), twin)
            run_once([bench.gpuan, "import", capture, twin])
            by_size[kernels] = cases(bench, reports, capture, twin)
        rows = []
        for label in labels:
            commands = {kernels: listed[label] for kernels, listed in by_size.items()}
            if has_data(commands[largest // 1000]):
                rows.append([f"{shape}: `{label}`", *figures(commands, bench.runs)])
        return rows


def run(bench: Bench) -> str:
    largest = max(10_000, int(os.environ.get("GPUAN_SHAPE_KERNELS", 200_000)))
    chosen = re.compile(os.environ.get("GPUAN_SHAPE_CASES", ""))
    rows = [row for shape in SHAPES for row in measure_shape(bench, shape, largest, chosen)]
    header = ["Simulated", "Kernels", "Processor s at a tenth", "Processor s", "Peak MB", "Growth", "Of the output", ""]
    faults = sum(1 for row in rows if row[-1])
    verdict = f"{faults} of {len(rows)} cases fail, or grow more than {MOST_GROWTH} times and faster than their output."
    return f"{markdown_table(header, rows)}\n\n{verdict}"
