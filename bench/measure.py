"""Wall time, processor time and peak memory of a command, on Linux."""

import ctypes
import os
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

PR_SET_CHILD_SUBREAPER = 36

# A process's peak memory includes what its parent held when it was forked, so a child of Python never
# seems smaller than Python. Instead a shell forks the command and exits, and we adopt the orphan. It
# waits for its input to close, which keeps the shell's own start out of the time.
LAUNCHER = 'exec 3<&0; (read -r _ <&3; exec "$@" 3<&- >"$0/out" 2>"$0/err") & echo $!'


class CommandFailed(Exception):
    pass


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int  # of the largest process among the command and the children it waited for
    output_lines: int
    processor_seconds: float  # in the program and in the system
    output_bytes: int = 0


def run_once(command: Command, keep_output: bool = True) -> Cost:
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "cannot adopt the measured command")
    with tempfile.TemporaryDirectory() as folder:
        if not keep_output:
            Path(folder, "out").symlink_to(os.devnull)
        launch = ["sh", "-c", LAUNCHER, folder, *map(str, command)]
        with subprocess.Popen(launch, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
            assert shell.stdin and shell.stdout
            pid = int(shell.stdout.readline())
            shell.wait()
            start = time.perf_counter()
            shell.stdin.close()
            try:
                _, status, usage = os.wait4(pid, 0)
            except KeyboardInterrupt:
                os.kill(pid, signal.SIGTERM)  # a shell's background job ignores the interrupt
                raise
            seconds = time.perf_counter() - start
        if status != 0:
            reason = Path(folder, "err").read_text(errors="replace").strip()
            code = os.waitstatus_to_exitcode(status)
            raise CommandFailed(f"{' '.join(map(str, command))}: exit status {code}: {reason}")
        with Path(folder, "out").open("rb") as output:
            lines = sum(1 for line in output if line.strip())
            size = output.tell()
        return Cost(seconds, usage.ru_maxrss * 1024, lines, usage.ru_utime + usage.ru_stime, size)


def measure(
    command: Command, runs: int, prepare: Callable[[], object] = lambda: None, keep_output: bool = True
) -> Cost:
    """The median time and the greatest memory of several runs. `prepare` runs, untimed, before each."""
    costs = []
    for _ in range(runs):
        prepare()
        costs.append(run_once(command, keep_output))
    seconds = statistics.median(cost.seconds for cost in costs)
    processor_seconds = statistics.median(cost.processor_seconds for cost in costs)
    peak_bytes = max(cost.peak_bytes for cost in costs)
    return Cost(seconds, peak_bytes, costs[0].output_lines, processor_seconds, costs[0].output_bytes)
