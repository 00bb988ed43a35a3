"""Runs one command again and again under tests/faults/fault_shim.c, and holds it to docs/reference/limits.md.

GPUAN_FAULTS says which calls are spoiled: a number takes a seeded sample of that size from each sweep,
`paths` the first and last call that came each way through the code, and `all` every call.
Commands share most ways of allocating, so `paths` tries each of those under one command only.
"""

import itertools
import os
import random
import re
import signal
import struct
from contextlib import nullcontext

import pytest

EXTENT = os.environ.get("GPUAN_FAULTS", "2")
IS_BRIEF = "GPUAN_FAULTS" not in os.environ
FOR_EVER = 2**62
# Lua asks again for memory that was refused, so it takes two failures in a row to reach a script.
SPANS = {"memory": [2, FOR_EVER, 1], "read": [1, FOR_EVER], "write": [FOR_EVER, 1], "kill": [1], "stop": [1]}
SPANS["thread"] = [FOR_EVER, 1]
# A CSV file has no signature, so one whose start cannot be read is not recognised.
CAUSES = {
    "memory": "memory|stack overflow",  # Lua says that of a stack that cannot grow
    "read": "Input/output error|I/O error|unable to open",
    "write": "space|cannot be kept",
}
CACHE = re.compile(r"\.gpuan-cache(-journal)?$")
# AddressSanitizer allocates when a thread starts, and gives up if that is the call that fails.
SANITIZERS_OWN_ALLOCATION = "((pthread_getattr_np("
allocations_tried = set()


def crossed(firsts, seconds):
    """Every pair; or, for a brief run, each of `firsts` once."""
    return list(zip(firsts, itertools.cycle(seconds)) if IS_BRIEF else itertools.product(firsts, seconds))


class Sweep:
    """`command` may read any file that is in the folder by now, with `piped` as its standard input."""

    def __init__(self, gpuan, command, piped=None, warm=False, old_output=None, spills=False):
        self.gpuan, self.command, self.piped, self.warm, self.old_output = gpuan, command, piped, warm, old_output
        self.shim = gpuan.binary.parent / "tests" / "libfault_shim.so"
        if not self.shim.exists():
            pytest.skip("this build has no fault shim; configure it with -DGPUAN_TESTS=ON")
        gpuan.env["TMPDIR"] = str(gpuan.folder)
        gpuan.env["GPUAN_MEMORY"] = "0.01" if spills else ""
        gpuan.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
        self.inputs = {name: data for name, data in self.files().items() if not CACHE.search(name.name)}
        self.log = gpuan.home.with_name(f"{gpuan.home.name}.paths")
        self.right = self.outputs = None
        self.sound_caches = set()

    def files(self):
        found = [*self.gpuan.folder.rglob("*"), *self.gpuan.home.rglob("*")]
        return {file: file.read_bytes() for file in found if file.is_file()}

    def made(self):
        """Outputs and caches, each by name. Checks that the inputs are as they were."""
        files = self.files()
        assert {name: files.pop(name, None) for name in self.inputs} == self.inputs
        caches = {name: files.pop(name) for name in list(files) if CACHE.search(name.name)}
        return files, caches

    def clear(self, caches=True):
        for file in self.files().keys() - self.inputs.keys():
            if caches or not CACHE.search(file.name):
                file.unlink()
        if self.old_output:
            self.old_output.write_bytes(b"old")

    def start(self, **variables):
        plain = self.gpuan.env
        self.gpuan.env = plain | {"LD_PRELOAD": str(self.shim)} | {f"FAULT_{n}": str(v) for n, v in variables.items()}
        if "PATHS" in variables:  # what the unwinder loads looks like a leak
            self.gpuan.env["ASAN_OPTIONS"] += ":detect_leaks=0"
        with self.piped.open() if self.piped else nullcontext() as piped:
            process = self.gpuan.start(*self.command, **({"stdin": piped} if piped else {}))
        self.gpuan.env = plain
        return process

    def reset(self):
        self.clear()
        if self.warm:
            self.gpuan.finish(self.start())
            self.clear(caches=False)

    def plan(self, kind):
        """Learns the right result. Returns the first and last call to spoil, for each trial."""
        self.reset()
        near = {"NEAR": 1} if IS_BRIEF and kind == "memory" else {}
        self.right = self.gpuan.finish(self.start(KIND=kind, PATHS=self.log, **near))
        self.outputs, _ = self.made()
        paths = [path for (path,) in struct.iter_unpack("Q", self.log.read_bytes())]
        if not paths and kind == "memory":
            pytest.skip("the allocator is linked into gpuan, where a shim cannot reach it")
        numbers = list(range(1, len(paths) + 1))
        if EXTENT != "all":
            pairs = [(path, number) for path, number in zip(paths, numbers) if path not in allocations_tried]
            if EXTENT == "paths" and kind == "memory":
                allocations_tried.update(paths)
            numbers = sorted({*dict(pairs).values(), *dict(reversed(pairs)).values()})
            spans = itertools.cycle(SPANS[kind])
            trials = [(number, number + next(spans) - 1) for number in numbers]
        else:
            trials = [(number, number + span - 1) for number in numbers for span in SPANS[kind]]
        if EXTENT.isdigit():
            return random.Random(f"{self.command} {kind}").sample(trials, min(int(EXTENT), len(trials)))
        return trials

    def is_unfinished_dataset(self, outputs):
        """Some of a dataset's files, each whole, without the mark that says that all are there."""
        marks = {name for name in self.outputs if name.name == "_SUCCESS"}
        return marks and not marks & outputs.keys() and outputs.items() <= self.outputs.items()

    def judge(self, kind, result, named):
        outputs, caches = self.made()
        if result.status == 0:
            # A worker that runs out of memory says so, and the command then does its work.
            err = re.sub("gpuan: out of memory.*\n", "", result.err) if self.command[0] == "import" else result.err
            assert (result.out, err) == (self.right.out, self.right.err), "a wrong answer"
            assert outputs == self.outputs, "a wrong output"
        else:
            assert kind != "thread", "the other threads should have done the work"
            status = 2 if result.err.startswith("gpuan: --table") else 1
            assert result.status == (-signal.SIGKILL if kind == "kill" else status), "a crash"
            assert self.right.out.startswith(result.out), "a wrong table"
            if kind == "kill" and (named or self.old_output):
                outputs = {name: data for name, data in outputs.items() if not name.name.startswith(".gpuan-")}
            untouched = {self.old_output: b"old"} if self.old_output else {}
            assert outputs in (untouched, self.outputs) or self.is_unfinished_dataset(outputs), (
                f"left behind: {[name.name for name in outputs]}"
            )
            if kind != "kill":
                assert re.fullmatch(r"(gpuan: .*\n)+", result.err), "no clear error"
                assert re.search(CAUSES[kind], result.err), "the wrong cause"
        # Bytes 60 to 64 of a cache differ from one file to the next.
        state = hash(tuple((name, data[:60] + data[64:]) for name, data in sorted(caches.items())))
        if caches and state not in self.sound_caches:
            self.clear(caches=False)
            after = self.gpuan.finish(self.start(), status=None)
            assert (after, self.made()[0]) == (self.right, self.outputs), "a misleading cache"
            self.sound_caches.add(state)

    def run(self, kind, named=False):
        broken = []
        trials = self.plan(kind)
        for first, last in trials:
            self.reset()
            process = self.start(KIND=kind, FIRST=first, LAST=last, **({"NAMED": 1} if named else {}))
            result = None
            try:
                result = self.gpuan.finish(process, status=None)
                self.judge(kind, result, named)
            except AssertionError as failure:
                if SANITIZERS_OWN_ALLOCATION in str(failure):
                    continue
                told = f"{str(failure).splitlines()[0]}: {result.status} {result.err!r}" if result else failure
                broken.append(f"FAULT_KIND={kind} FAULT_FIRST={first} FAULT_LAST={last}: {told}")
        print(f"{kind}, {len(trials)} trials:", *self.command, *(f"\n{line}" for line in broken), flush=True)
        if broken:
            pytest.fail("\n".join(broken), pytrace=False)
