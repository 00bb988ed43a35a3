"""Every report on the capture and on a larger one: growth in time, and the memory of summaries for each event."""

import subprocess
from pathlib import Path

from harness import Bench, markdown_table
from measure import Command, measure, run_once

NEEDS_LARGE_CAPTURE = True
BASE_BYTES = 64e6
GPU_OPS = ["kernels", "memcpys", "memsets", "graphs"]
# The views that each summary reads.
SUMMARIES = {
    "cuda_gpu_kern_sum": ["kernels"],
    "cuda_gpu_kern_gb_sum": ["kernels"],
    "cuda_gpu_mem_time_sum": ["memcpys", "memsets"],
    "cuda_gpu_mem_size_sum": ["memcpys", "memsets"],
    "cuda_gpu_sum": GPU_OPS,
    "cuda_api_sum": ["api_calls"],
    "cuda_api_gpu_sum": [*GPU_OPS, "api_calls"],
    "cuda_kern_exec_sum": ["kernels", "api_calls"],
    "nvtx_sum": ["ranges"],
    "nvtx_pushpop_sum": ["ranges"],
    "nvtx_startend_sum": ["ranges"],
    "nvtx_kern_sum": ["kernels", "api_calls", "ranges"],
    "nvtx_gpu_proj_sum": [*GPU_OPS, "api_calls", "ranges"],
    "stream_sum": GPU_OPS,
    "kernel_categories": ["kernels"],
    "kernel_overlap": ["kernels", "memcpys"],
    "kernel_concurrency": GPU_OPS,
    "gpu_time_breakdown": GPU_OPS,
    "gpu_idle": [*GPU_OPS, "api_calls"],
    "overview": [*GPU_OPS, "api_calls"],
}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def count_rows(bench: Bench, capture: Path, view: str) -> int:
    return int(output_of(bench.gpuan, "query", "-f", "csv:nohdr", capture, f"SELECT count(*) FROM {view}"))


def report_command(bench: Bench, report: str, capture: Path) -> Command:
    return [bench.gpuan, "stats", "-q", "-f", "csv", "-r", report, capture]


def reports_with_data(bench: Bench) -> list[str]:
    listing = output_of(bench.gpuan, "stats", "--help-reports").splitlines()
    reports = [line.split()[0].rstrip(",") for line in listing if line.startswith("  ")]
    quiet = subprocess.DEVNULL
    return [
        report
        for report in reports
        if not subprocess.run(report_command(bench, report, bench.capture), stdout=quiet, stderr=quiet).returncode
    ]


def run(bench: Bench) -> str:
    """Output is discarded, since the listings of the large capture take gigabytes. That is run once."""
    large = bench.large_capture
    assert large
    for capture in [bench.capture, large]:
        run_once([bench.gpuan, "import", capture])
    counts = {view: count_rows(bench, large, view) for view in [*GPU_OPS, "api_calls", "ranges"]}
    rows = []
    for report in reports_with_data(bench):
        small_cost = measure(report_command(bench, report, bench.capture), bench.runs, keep_output=False)
        cost = run_once(report_command(bench, report, large), keep_output=False)
        events = sum(counts[view] for view in SUMMARIES.get(report, []))
        each = f"{max(0, cost.peak_bytes - BASE_BYTES) / events:.1f}" if events else ""
        times = [f"{small_cost.seconds:.3f}", f"{cost.seconds:.2f}", f"{cost.seconds / small_cost.seconds:.1f}"]
        rows.append([f"`{report}`", *times, f"{cost.peak_bytes / 1e6:.0f}", each])
    sizes = [f"{count_rows(bench, bench.capture, 'kernels'):,} kernels, s", f"{counts['kernels']:,} kernels, s"]
    return markdown_table(["Report", *sizes, "Growth", "Peak MB", "Bytes an event, past 64 MB"], rows)
