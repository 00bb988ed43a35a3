"""Whatever fails, a command gives the right output or a clear error, and leaves the next command sound."""

import gzip
import os
import signal

import pytest
from captures import ANSWERS, write_kernels, write_worked_example
from fault_sweep import Sweep, crossed
from ncu_csvs import Launch, long_csv
from rocprof_output import write_database, write_tables
from test_cache import cache_of, obey_permissions, read_only_example  # noqa: F401
from test_one_run_in_every_format import WRITERS
from test_packed_inputs import zstd
from xplane_profile import jax_on_cuda

STATS = "stats -q -f csv -r"
# A command, whose inputs are made by their names, and what else Sweep should know.
COMMANDS = {
    "nsys": (f"{STATS} cuda_kern_exec_sum a.sqlite", {}),
    "warm": (f"{STATS} cuda_kern_exec_sum a.sqlite", {"warm": True}),
    "nvprof": (f"{STATS} gpusum a.nvvp", {}),
    "database": (f"{STATS} gpusum a.db.gz", {}),
    "parts": (f"{STATS} gpusum parted.qdz", {}),
    "json": (f"{STATS} gpusum a.json.zst", {}),
    "csv": (f"{STATS} gpusum a.csv.gz", {}),
    "xplane": (f"{STATS} gpusum a.pb", {}),
    "rocpd": (f"{STATS} gpusum a.rocpd", {}),
    "tables": (f"{STATS} gpusum a.rocprofv3", {}),
    "piped": (f"{STATS} gpusum -", {"piped": "a.sqlite"}),
    "replace": (f"{STATS} gpukernsum -o out --force-overwrite true a.qdz", {"old_output": "out_gpukernsum.csv"}),
    "diff": ("diff -q -f csv a.qdz b.qdz", {}),
    "pooled": (f"{STATS} gpukernsum --jobs 2 a.qdz b.sqlite", {}),
    "import": ("import -q --jobs 2 a.qdz b.sqlite", {}),
    "to-qdz": ("export -q -o out.qdz a.sqlite", {}),
    "to-sqlite": ("export -q -o out.sqlite a.qdz", {}),
    "to-perfetto": ("export -q -o out.pftrace a.qdz", {}),
    "spilled": (f"{STATS} cuda_kern_exec_sum a.qdz", {"spills": True}),
    "to-parquet": ("export -q -t parquet -o out a.qdz", {}),
    "parquet-table": (f"{STATS.replace('csv', 'parquet')} cuda_gpu_trace -o out.parquet a.qdz", {}),
    "counters": (f"{STATS} kernel_counters a.ncu", {}),
    "own-table": (f"{STATS} gpusum --table mine=a.csv a.qdz", {}),
    "to-html": ("export -q -o out.html a.qdz", {}),
}


def make_input(gpuan, path):
    """A simulated capture in the form that the name says."""
    pack = {".gz": gzip.compress, ".zst": zstd}.get(path.suffix)
    writer = {".nvvp": "nvprof", ".json": "pytorch", ".csv": "nsys csv"}.get(path.suffix)
    if pack:
        plain = make_input(gpuan, path.with_suffix(""))
        path.write_bytes(pack(plain.read_bytes()))
        plain.unlink()
    elif writer:
        WRITERS[writer](path)
    elif path.suffix == ".pb":
        path.write_bytes(jax_on_cuda())
    elif path.suffix == ".ncu":
        path.write_text(long_csv(Launch("gemm")))
    elif path.suffix == ".rocpd":
        write_database(path)
    elif path.suffix == ".rocprofv3":
        write_tables(path.parent, path.stem)
    elif path.suffix == ".sqlite":
        write_worked_example(path)
    elif path.stem == "parted":
        path.with_suffix(".qdz.parts").mkdir()
        make_input(gpuan, path.with_suffix(".qdz.parts") / "1.qdz")
        make_input(gpuan, path.with_stem("whole")).rename(path)
    else:
        source = write_worked_example(path.with_name("source"))
        gpuan.run("export", "--type", "qdz" if path.suffix == ".qdz" else "sqlite", "-o", path, source)
        source.unlink()
    return path


def sweep_of(gpuan, name):
    command, options = COMMANDS[name]
    words = command.split()
    for word in [*words, options.get("piped", "")]:
        file = word.rpartition("=")[2]
        if file.startswith(("a.", "b.", "parted.")):
            make_input(gpuan, gpuan.folder / file)
    paths = {key: gpuan.folder / value for key, value in options.items() if isinstance(value, str)}
    return Sweep(gpuan, words, **(options | paths))


@pytest.mark.parametrize(("name", "kind"), crossed(COMMANDS, ["read", "memory", "kill", "write"]))
def test_a_failed_call_or_a_kill(gpuan, name, kind):
    sweep_of(gpuan, name).run(kind)


@pytest.mark.parametrize(("name", "kind"), crossed(["database", "to-sqlite", "spilled"], ["kill", "write"]))
def test_the_same_where_every_file_needs_a_name(gpuan, name, kind):
    sweep_of(gpuan, name).run(kind, named=True)


def test_a_disk_that_fills_while_spilling(gpuan):
    sweep_of(gpuan, "spilled").run("write")


def stopped_at(sweep, number):
    process = sweep.start(KIND="stop", FIRST=number, LAST=number)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
    return process


@pytest.mark.parametrize(("form", "change"), crossed(["sqlite", "qdz", "csv"], ["rewritten", "grown"]))
def test_an_input_that_changes_while_it_is_read(gpuan, form, change):
    versions = []
    for durations in [{"old": 100}, {"new": 200, "newer": 300}]:
        source = write_kernels(gpuan.folder / f"{len(versions)}.nsys", durations)
        if form == "csv":
            versions.append(gpuan.csv("cuda_gpu_trace", source).out.encode())
        else:
            versions.append((gpuan.export(form, source) if form == "qdz" else source).read_bytes())
    old, new = versions
    if change == "grown":
        new = old + (new.partition(b"\n")[2] if form == "csv" else new)
    capture = gpuan.folder / "capture"
    capture.write_bytes(new)
    new_answer = gpuan.kernel_summary(capture).out
    capture.write_bytes(old)
    sweep = Sweep(gpuan, [*STATS.split(), "gpukernsum", capture.name])
    for number, _ in sweep.plan("stop"):
        capture.write_bytes(old)
        sweep.reset()
        process = stopped_at(sweep, number)
        capture.write_bytes(new)
        process.send_signal(signal.SIGCONT)
        result = gpuan.finish(process, status=None)
        if result.status:
            assert result.status == 1 and "changed while it was being read" in result.error_line, number
        else:
            assert result.out in (sweep.right.out, new_answer) and result.err == "", number
        assert gpuan.kernel_summary(capture).out == new_answer, number


def test_a_read_only_folder_refuses_each_output(gpuan, read_only_example):
    folder = read_only_example.parent
    for words in [["export", "-o", folder / "out.sqlite"], ["stats", "-r", "gpukernsum", "-o", folder / "out"]]:
        result = gpuan.run(*words, "-q", read_only_example, status=1, preexec_fn=obey_permissions)
        assert "Permission denied; write elsewhere" in result.error_line
    assert os.listdir(folder) == [read_only_example.name]


def test_eight_exports_at_once_to_one_name_leave_one_whole_file(gpuan, example):
    processes = [gpuan.start("export", "-q", "-o", "out.qdz", example) for _ in range(8)]
    results = [gpuan.finish(process, status=None) for process in processes]
    assert sorted(result.status for result in results) == [0] + [1] * 7
    assert all("exists" in result.error_line for result in results if result.status)
    assert sorted(os.listdir(gpuan.folder)) == ["out.qdz", example.name, cache_of(example).name]
    assert gpuan.kernel_summary("out.qdz").out == ANSWERS["cuda_gpu_kern_sum"]
