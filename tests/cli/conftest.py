"""End-to-end tests of the binary named by the GPUAN environment variable."""

import csv
import fcntl
import io
import os
import pty
import re
import signal
import sqlite3
import struct
import subprocess
import termios
import tty
from contextlib import closing
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import pytest
from captures import write_worked_example

REPOSITORY = Path(__file__).resolve().parents[2]
SANITIZER_EXIT = 99
HANG_SECONDS = 300
# These wait on timers, start a browser, or sweep many cases. `@pytest.mark.slow` does the same for one test.
SLOW_TESTS = [
    "test_doctor_recorder.py::*",
    "test_faults.py::*",
    "test_gpu_metrics.py::*",
    "test_query_differential.py::*",
    "test_recorder_faults.py::*",
    "test_recorder_processes.py::*",
    "*browser*",
    "*duration_closes*",
    "*duration_ends*",
    "*::test_time_limit*",
]


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out by scripts/test --quick")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it, and so would its children


def pytest_itemcollected(item):
    if any(fnmatch(f"{item.path.name}::{item.name}", pattern) for pattern in SLOW_TESTS):
        item.add_marker("slow")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        """Standard output, read as one CSV table."""
        return list(csv.DictReader(io.StringIO(self.out, newline=""), strict=True))

    def column(self, name):
        return [row[name] for row in self.rows]

    @property
    def error_line(self):
        """The one line that a failure prints, apart from the call stack of a user's report."""
        assert self.out == ""
        found = re.fullmatch(r"(gpuan: .*\n)(  .*\.lua:\d+: .*\n)*(  \.\.\.\n)?", self.err)
        assert found, self.err
        return found[1]


class Gpuan:
    """Runs gpuan in `folder`, with a home of its own."""

    def __init__(self, binary, folder, home):
        self.binary, self.folder, self.home = binary, folder, home
        self.exports = 0
        self.env = {
            "PATH": os.environ["PATH"],
            "LC_ALL": "C.UTF-8",
            "HOME": str(home),
            "XDG_CACHE_HOME": str(home / "cache"),
            "XDG_CONFIG_HOME": str(home / "config"),
        }
        self.env |= {name: os.environ[name] for name in ["LD_LIBRARY_PATH", "TSAN_OPTIONS"] if name in os.environ}
        for name in ["ASAN_OPTIONS", "UBSAN_OPTIONS"]:
            self.env[name] = f"{os.environ.get(name, '')}:exitcode={SANITIZER_EXIT}"

    def start(self, *args, launcher=(), **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*launcher, self.binary, *args]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, **(streams | options))

    def finish(self, process, status=0):
        """Waits for `process`, and checks its exit status unless `status` is None."""
        try:
            streams = process.communicate(timeout=HANG_SECONDS)
        finally:
            process.kill()
        result = Result(process.returncode, *((s or b"").decode(errors="surrogateescape") for s in streams))
        assert result.status != SANITIZER_EXIT and "Sanitizer" not in result.err, result.err
        assert status is None or result.status == status, result.err
        return result

    def run(self, *args, status=0, **options):
        return self.finish(self.start(*args, **options), status)

    def csv(self, report, capture, **options):
        return self.run("stats", "-q", "-f", "csv", "-r", report, capture, **options)

    def kernel_summary(self, capture, **options):
        return self.csv("cuda_gpu_kern_sum", capture, **options)

    def export(self, kind, capture):
        self.exports += 1
        output = self.folder / f"export{self.exports}.{kind}"
        self.run("export", "--type", kind, "--output", output, capture)
        return output

    def query(self, capture, sql):
        """The rows that `sql` gives on the capture's views."""
        with closing(sqlite3.connect(self.export("sqlite", capture))) as db:
            return db.execute(sql).fetchall()

    def on_terminal(self, width, *args):
        """What a terminal of that width receives on standard output."""
        screen, device = pty.openpty()
        tty.setraw(device)
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        process = self.start(*args, stdout=device)
        os.close(device)
        received = b""
        try:
            while chunk := os.read(screen, 65536):
                received += chunk
        except OSError:  # how Linux says that the other side has closed
            pass
        os.close(screen)
        self.finish(process)
        return received.decode()


@pytest.fixture
def gpuan(tmp_path, tmp_path_factory):
    binary = Path(os.environ.get("GPUAN", REPOSITORY / "build" / "gpuan")).resolve()
    if not binary.is_file():
        pytest.exit(f"{binary} does not exist; build it, or set GPUAN", returncode=2)
    return Gpuan(binary, tmp_path, tmp_path_factory.mktemp("home"))


@pytest.fixture
def path(tmp_path):
    """Where a test writes its simulated export."""
    return tmp_path / "run.sqlite"


@pytest.fixture
def example(path):
    """The capture that captures.ANSWERS describes, as an nsys export."""
    return write_worked_example(path)


@pytest.fixture(params=["nsys", "qdz", "sqlite"])
def convert(request, gpuan):
    """Runs a test on each form of a capture: the nsys export, and both of gpuan's own."""
    return lambda capture: capture if request.param == "nsys" else gpuan.export(request.param, capture)
