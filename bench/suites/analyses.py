"""The reports that nsys lacks, with the cache in place."""

from harness import Bench, markdown_table

REPORTS = [
    "overview",
    "what_if",
    "critical_path",
    "gpu_idle",
    "gpu_time_breakdown",
    "step_sum",
    "kernel_overlap",
    "memcpy_bandwidth",
]


def run(bench: Bench) -> str:
    costs = {report: bench.warm(report, bench.capture) for report in REPORTS}
    rows = [[f"`{report}`", f"{cost.seconds:.2f}", f"{cost.peak_bytes / 1e6:.0f}"] for report, cost in costs.items()]
    return markdown_table(["Report", "Seconds", "Peak MB"], rows)
