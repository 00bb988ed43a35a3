"""Runs the recorder against the CUPTI double. docs/development/recorder-testing.md describes the scripts."""

import os
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

RELEASES = ["11.8", "12.1", "12.2", "12.4", "12.6", "12.8", "12.9", "13.0", "13.1", "13.2"]
PATIENCE_SECONDS = 60
MS = 1_000_000


def record(kind, *flags, **fields):
    """One line of a script. A field that is None keeps its default."""
    values = {name: value if isinstance(value, bytes) else str(value) for name, value in fields.items()}
    words = [f"{name}={quote(values[name], safe='+')}" for name in fields if fields[name] is not None]
    return " ".join([kind, *words, *flags])


def kernel(name, *flags, **fields):
    return record("kernel", *flags, name=name, **fields)


def launch(name, correlation, **fields):
    """A call that happens now, and its kernel."""
    return [record("runtime", correlationId=correlation), kernel(name, correlationId=correlation, **fields)]


def flatten(lines):
    return [lines] if isinstance(lines, str) else [line for item in lines for line in flatten(item)]


def toolkit_libraries(pattern):
    folders = [Path(folder).parent for folder in os.environ.get("GPUAN_CUDA_INCLUDES", "").split(":") if folder]
    return sorted({str(path.resolve()) for folder in folders for path in folder.glob(f"lib*/{pattern}")})


def real_cuptis():
    """The toolkit's libcupti, and those in GPUAN_REAL_CUPTIS."""
    found = [Path(path) for path in toolkit_libraries("libcupti.so.*")]
    found += [Path(path) for path in os.environ.get("GPUAN_REAL_CUPTIS", "").split(":") if path]
    return sorted({path.resolve() for path in found})


class Capture:
    """The views of a capture, as they were when this was made."""

    def __init__(self, gpuan, path):
        self.database = gpuan.export("sqlite", path)

    def query(self, sql):
        with closing(sqlite3.connect(self.database)) as db:
            return db.execute(sql).fetchall()

    def count(self, *views):
        return sum(self.query(f"SELECT count(*) FROM {view}")[0][0] for view in views)

    @property
    def kernels(self):
        return [name for (name,) in self.query("SELECT mangled_name FROM kernels ORDER BY 1")]

    @property
    def settings(self):
        return dict(self.query("SELECT name, value FROM settings"))

    @property
    def problems(self):
        """The recorder's warnings and errors: each code's total count, or None if any of it is unknown."""
        total = "CASE WHEN count(count) = count(*) THEN sum(count) END"
        chosen = "origin = 'recorder' AND severity <> 'info'"
        return dict(self.query(f"SELECT code, {total} FROM diagnostics WHERE {chosen} GROUP BY code"))

    def message(self, code):
        return " ".join(text for (text,) in self.query(f"SELECT message FROM diagnostics WHERE code = '{code}'"))


class Host:
    """The program that plays an application and its driver, with the recorder set up by variables alone."""

    def __init__(self, gpuan):
        self.gpuan = gpuan
        built = gpuan.binary.parent / "tests" / "cupti_double"
        self.program = built / "cupti_host"
        self.double = built / "libdouble_cupti.so"
        self.mapped_double = built / "mapped" / "libcupti.so.12"
        self.disk_shim = built / "libdisk_shim.so"
        self.recorder = gpuan.binary.parent / "libgpuan_recorder.so"
        self.output = gpuan.folder / "run.qdz"
        self.scripts = 0
        self.env = gpuan.env | {
            "CUDA_INJECTION64_PATH": self.recorder,
            "GPUAN_CUPTI": self.double,
            "GPUAN_OUTPUT": self.output,
        }

    def script(self, *lines):
        """Writes lines, and lists of lines, to a file. Returns its name."""
        self.scripts += 1
        path = self.gpuan.folder / f"script{self.scripts}"
        path.write_text("\n".join(flatten(lines)) + "\n")
        return path.name

    def start(self, *lines, **env):
        """A variable that is None is unset."""
        env = self.env | {"GPUAN_ORIGIN_NS": time.time_ns()} | env
        return subprocess.Popen(
            [self.program, self.script(*lines)],
            cwd=self.gpuan.folder,
            env={name: str(value) for name, value in env.items() if value is not None},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def finish(self, process, status=0):
        result = self.gpuan.finish(process, status)
        assert "cupti double:" not in result.err
        return result

    def run(self, *lines, status=0, **env):
        return self.finish(self.start(*lines, **env), status)

    def capture(self):
        return Capture(self.gpuan, self.output)

    def record(self, *lines, **env):
        """Initialises CUDA, runs the lines and exits."""
        self.run("init", *lines, **env)
        return self.capture()

    def await_pause(self, process):
        """Returns what the host printed before it reached a `pause`."""
        printed = ""
        while (line := process.stdout.readline().decode()) != "pause\n":
            assert line, self.finish(process, None).err
            printed += line
        return printed

    def resume(self, process):
        process.stdin.write(b"\n")
        process.stdin.flush()

    def await_capture(self, condition):
        """Reads the capture of a running host until the condition holds of it."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.1)
            if any(part.stat().st_size for part in self.gpuan.folder.glob("run.qdz.parts/*.qdz")):
                if condition(capture := self.capture()):
                    return capture
        pytest.fail("the capture never reached the state that was awaited")


@pytest.fixture
def host(gpuan):
    host = Host(gpuan)
    if not host.program.exists():
        pytest.skip("the recorder was left out of this build")
    return host
