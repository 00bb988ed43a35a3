"""Simulated captures of a loop, whose kernels and length a test chooses."""

from nsys_export import ORIGIN_NS, Export, edit

# For each kernel, the durations of its launches in one step. One name covers short and long launches.
STEP = {"attention": [1600, 80_000], "gemm": [20_000, 21_000, 19_000], "norm": [5000], "tiny": [100]}


def write_loop(path, steps=8, step=STEP, *, starts_ns=0, pid=4242, gpu=0, unfinished=False):
    """Each step is a range named "step" around its launches. `starts_ns` moves the capture's origin."""
    path.parent.mkdir(exist_ok=True)
    with Export(path) as export:
        export.gpu(uuid=f"5171a7ed-0000-0000-0000-{gpu:012x}")
        at = 1000
        for number in range(steps):
            start = at
            for name, durations in step.items():
                for duration in durations:
                    launch = export.call("cudaLaunchKernel_v7000", at + 10, at + 20, pid=pid)
                    export.kernel(name, at + 50, at + 50 + duration, correlationId=launch, pid=pid)
                    at += 100 + duration
                if unfinished and number == steps - 1:
                    break
            export.range("step", start, None if unfinished and number == steps - 1 else at, pid=pid)
    edit(path, f"UPDATE TARGET_INFO_SESSION_START_TIME SET utcEpochNs = {ORIGIN_NS + starts_ns}")
    return path


def scaled(**factors):
    return {name: [round(d * factors.get(name, 1)) for d in durations] for name, durations in STEP.items()}
