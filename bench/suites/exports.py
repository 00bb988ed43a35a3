"""The Perfetto and HTML exports, with the cache in place."""

from harness import Bench, markdown_table
from measure import measure, run_once


def run(bench: Bench) -> str:
    run_once([bench.gpuan, "import", bench.capture])
    rows = []
    for kind in ["perfetto", "html"]:
        output = bench.capture.with_name(f"exported.{kind}")
        cost = measure([bench.gpuan, "export", "--type", kind, "-f", "true", "-o", output, bench.capture], bench.runs)
        sizes = [f"{cost.peak_bytes / 1e6:.0f}", f"{output.stat().st_size / 1e6:.1f}"]
        rows.append([f"`{kind}`", f"{cost.seconds:.1f}", *sizes])
        output.unlink()
    return markdown_table(["Export", "Seconds", "Peak MB", "File, MB"], rows)
