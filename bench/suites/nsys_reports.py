"""Six reports that nsys also has, and the kernel summary: warm and with no cache, as ratios to nsys.
Then the NVTX listings, as ratios to `cuda_gpu_trace`."""

from dataclasses import dataclass
from statistics import geometric_mean

from harness import Bench, markdown_table
from measure import Cost

REPORTS = ["cuda_api_sum", "nvtx_sum", "cuda_kern_exec_sum", "cuda_gpu_trace", "nvtx_kern_sum", "nvtx_gpu_proj_sum"]


@dataclass(frozen=True)
class Ratios:
    speed: float
    memory: float

    def cells(self) -> list[str]:
        return [f"{self.speed:.1f}", f"{self.memory:.0%}"]


def cost_cells(cost: Cost) -> list[str]:
    return [f"{cost.seconds:.3f}", f"{cost.peak_bytes / 1e6:.0f}"]


def cost_table(case: str, costs: dict[str, Cost], baselines: dict[str, Cost]) -> str:
    header = [case, "Seconds", "Peak MB"]
    if not baselines:
        return markdown_table(header, [[f"`{report}`", *cost_cells(cost)] for report, cost in costs.items()])
    header += ["nsys seconds", "nsys peak MB", "Times as fast as nsys", "Share of nsys's memory"]
    rows, ratios = [], {}
    for report, cost in costs.items():
        baseline = baselines[report]
        ratios[report] = Ratios(baseline.seconds / cost.seconds, cost.peak_bytes / baseline.peak_bytes)
        rows.append([f"`{report}`", *cost_cells(cost), *cost_cells(baseline), *ratios[report].cells()])
    for label, reports in [("the first six", REPORTS), ("all seven", list(costs))]:
        speed = geometric_mean(ratios[report].speed for report in reports)
        memory = geometric_mean(ratios[report].memory for report in reports)
        rows.append([f"Geometric mean of {label}", "", "", "", "", *Ratios(speed, memory).cells()])
    return markdown_table(header, rows)


def listing_table(bench: Bench) -> str:
    reports = ["cuda_gpu_trace", "nvtx_pushpop_trace", "nvtx_gpu_proj_trace"]
    costs = {report: bench.warm(report, bench.capture) for report in reports}
    base = costs["cuda_gpu_trace"].seconds
    rows = [
        [f"`{report}`", f"{cost.output_lines - 1:,}", *cost_cells(cost), f"{cost.seconds / base:.1f}"]
        for report, cost in costs.items()
    ]
    return markdown_table(["Listing", "Rows", "Seconds", "Peak MB", "Times as long as `cuda_gpu_trace`"], rows)


def run(bench: Bench) -> str:
    reports = [*REPORTS, "cuda_gpu_kern_sum"]
    baselines = {report: cost for report in reports if (cost := bench.baseline(report))}
    cases = {"Cache in place": bench.warm, "No cache": bench.cold}
    tables = [
        cost_table(case, {report: measure(report, bench.capture) for report in reports}, baselines)
        for case, measure in cases.items()
    ]
    return "\n\n".join([*tables, listing_table(bench)])
