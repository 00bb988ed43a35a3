"""gpuan doctor on simulated nsys exports and other formats. test_doctor_recorder.py has gpuan's own captures."""

import json
import re
import shutil
from pathlib import Path

import pytest
from conftest import REPOSITORY
from lua_reports import run_body, run_text
from nsys_export import CALLS, KERNELS, MACHINE, Export, edit
from nvprof_database import NvprofDatabase

MS = 1_000_000
INFO, WARNING, ERROR = 1, 2, 3
CORPUS = REPOSITORY.parent / "shared" / "corpus" / "nsys"
NEW_DRIVER = (
    "Installed CUDA driver version (13.1) is not supported by this build of Nsight Systems. "
    "CUDA trace will be collected using libraries for driver version 12.8"
)
IN_USE = "EnableActivity(handle, kind) returned 39: CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED"
LAPTOP = "NVIDIA GeForce RTX 3080 Ti Laptop GPU"


class Diagnosis:
    """What gpuan doctor says of a capture."""

    def __init__(self, gpuan, capture):
        result = gpuan.run("doctor", "-q", "--strict", "-f", "csv", capture, status=None)
        assert result.err == ""
        self.facts = {row["Code"]: row["Finding"] for row in result.rows if row["Severity"] == "fact"}
        self.rows = {row["Code"]: row for row in result.rows if row["Severity"] != "fact"}
        self.ranks = [(row["Severity"], code) for code, row in self.rows.items()]
        self.text = "\n".join(cell for row in self.rows.values() for cell in row.values())
        self.errors = [code for severity, code in self.ranks if severity == "error"]
        assert result.status == (1 if self.errors else 0)

    def evidence(self, code):
        return self.rows[code]["Evidence"]

    def causes(self, code):
        return self.rows[code]["Possible Causes"].splitlines()


def reason(gpuan, capture, report="cuda_gpu_kern_sum"):
    return gpuan.csv(report, capture, status=3).error_line


def with_settings(gpuan, capture, settings):
    """The capture as a gpuan database, with settings added or replaced."""
    database = gpuan.export("sqlite", capture)
    for name, value in settings.items():
        edit(
            database,
            f"""DELETE FROM setting_event WHERE id IN (SELECT id FROM settings WHERE name = '{name}');
                INSERT INTO strings (value) VALUES ('{name}');
                INSERT INTO setting_place (name) SELECT max(id) FROM strings;
                INSERT INTO strings (value) VALUES ('{value}');
                INSERT INTO setting_shape (value) SELECT max(id) FROM strings;
                INSERT INTO setting_event (place, shape)
                VALUES ((SELECT max(id) FROM setting_place), (SELECT max(id) FROM setting_shape))""",
        )
    return database


def say(export, text, severity=ERROR):
    export.add("DIAGNOSTIC_EVENT", timestamp=5, timestampType=1, severity=severity, text=text, globalPid=MACHINE)


def launch(export, **columns):
    return export.call("cudaLaunchKernel_v7000", 10, 20, **columns)


def run_kernel(export):
    export.kernel("k", 30, 40, correlationId=launch(export))


def copy(export):
    export.memcpy(55, 60, 4096, correlationId=export.call("cudaMemcpy_v3020", 50, 70))


def sample_utilisation(export, percent):
    metric = {"typeId": MACHINE | 1 << 32, "metricId": 4}
    export.add("TARGET_INFO_GPU_METRICS", **metric, metricName="GPU Utilization [%]")
    export.add("GPU_METRICS", **metric, timestamp=15, value=percent)


def write(path, *steps):
    """Each step is a function of the export, or the text of a stored error."""
    with Export(path, duration_ns=20 * MS) as export:
        for step in steps:
            say(export, step) if isinstance(step, str) else step(export)
    return path


@pytest.fixture
def examine(gpuan, path):
    return lambda *steps: Diagnosis(gpuan, write(path, *steps))


def test_a_healthy_capture_raises_no_alarm(gpuan, path, convert):
    with Export(path) as export:
        export.gpu(0, "Tesla T4")
        export.system("NvDriverVersion", "52510517")
        export.system("CudaDriverVersion", "12000")
        export.add("META_DATA_CAPTURE", name="COLLECT_CUDA_TRACE", value="false")
        say(export, "No CUDA events collected. Does the process use CUDA?", WARNING)
        say(export, "Collection of IP samples disabled. perf event paranoid level is 3.")
        run_kernel(export)
    found = Diagnosis(gpuan, convert(path))
    assert found.ranks == [("info", "healthy")]
    assert found.facts["tool"] == "exported by Nsight Systems 2026.1.0.0, driver 525.105.17, CUDA 12.0"
    assert (found.facts["gpus"], found.facts["processes"]) == ("Tesla T4 (1 with work)", "4242")
    assert found.facts["events"] == "1 kernel, 1 api_call"
    assert "events cover 30 ns" in found.facts["time"]


def test_copies_alone_name_the_reports_that_have_data(gpuan, path, examine):
    found = examine(copy)
    assert found.ranks == [("info", "no_kernels_launched")]
    line = reason(gpuan, path)
    assert "CUDA was used, but no kernel was launched" in line
    reports = re.search(r"have data: (.*)\.", line)[1].split(", ")
    assert len(reports) == 4 and all(gpuan.csv(report, path).rows for report in reports)


def test_a_host_function_is_no_kernel_launch(examine):
    assert examine(lambda e: e.call("cudaLaunchHostFunc_v10000", 1, 2)).ranks == [("info", "no_kernels_launched")]


def test_copies_without_calls_cannot_show_that_nothing_was_launched(examine):
    found = examine(lambda e: e.memcpy(1, 2, 8))
    assert found.ranks == [("warning", "no_kernels_recorded")] and len(found.causes("no_kernels_recorded")) == 2


def test_launches_without_kernels_mean_that_tracing_failed(gpuan, path, examine):
    found = examine(launch, copy, lambda e: say(e, "Not all CUDA events might have been collected.", WARNING), IN_USE)
    assert found.errors == ["tracing_failed", "cupti_in_use"]
    assert "another tool" in found.causes("tracing_failed")[0]
    line = reason(gpuan, path)
    assert "tracing failed: 1 launch call was recorded" in line and IN_USE in line
    assert "no kernel was launched" not in line + found.text


@pytest.mark.parametrize(
    "command",
    [["stats"], ["stats", "-r", "gpu_idle"], ["analyze"], ["query", "CAPTURE", "SELECT count(*) FROM kernels"]],
)
def test_no_table_hides_that_tracing_failed(gpuan, path, command):
    write(path, launch, copy)
    words = [path if word == "CAPTURE" else word for word in command] if "CAPTURE" in command else [*command, path]
    assert "tracing failed" in gpuan.run(*words).err
    gpuan.run(*words, "--strict", status=1)


@pytest.mark.parametrize("report", ["gpukernsum", "gpu_time_breakdown", "cuda_gpu_trace", "cuda_gpu_sum", "step_sum"])
def test_a_report_skipped_because_tracing_failed_is_a_loss(gpuan, path, report):
    write(path, launch)
    command = ["stats", "-r", f"cuda_api_sum,{report}", path]
    assert "tracing failed" in gpuan.run(*command).err
    gpuan.run(*command, "--strict", status=1)


def test_a_report_skipped_because_nothing_was_launched_is_no_loss(gpuan, path):
    write(path, lambda export: export.call("cudaMalloc_v3020", 10, 20))
    gpuan.run("stats", "--strict", "-r", "cuda_api_sum,gpu_time_breakdown,cuda_gpu_trace", path)


EXPLAIN = """local reason = require("lib.no_data").explain("%s")
local finding = reason.finding or {}
local likely, stored = finding.likely or {}, finding.stored or {}
return { { ("%%s %%s %%s %%s"):format(reason.code, finding.code, likely.code, stored.severity) } }"""


@pytest.mark.parametrize(
    "events, view, options, fields",
    [
        ([launch, lambda e: say(e, IN_USE)], "kernels", [], "no_gpu_work tracing_failed cupti_in_use error"),
        ([copy], "kernels", [], "no_gpu_work no_kernels_launched nil nil"),
        ([run_kernel], "ranges", [], "not_recorded nil nil nil"),
        ([run_kernel], "kernels", ["--device", "9"], "filtered_out nil nil nil"),
    ],
)
def test_the_reason_for_no_data_is_a_value(gpuan, path, events, view, options, fields):
    write(path, *events)
    assert run_body(gpuan, path, EXPLAIN % view, *options).column("value") == [fields]


def test_a_report_declares_that_it_explains_losses(gpuan, path):
    write(path, launch, copy)
    source = gpuan.run("report", "show", "doctor").out
    assert run_text(gpuan, path, source, "--strict").err == ""
    undeclared = source.replace("explains_losses = true,", "")
    assert "kernels are missing" in run_text(gpuan, path, undeclared, "--strict", status=1).err


@pytest.mark.parametrize(
    "sql, warns",
    [
        ("SELECT count(*) AS kernels FROM memcpys", False),
        ("SELECT count(*) FROM gpu_ops", True),
        ("SELECT count(*) FROM CUPTI_ACTIVITY_KIND_KERNEL", True),
    ],
)
def test_the_warning_of_lost_kernels_follows_the_views_that_sql_opens(gpuan, path, sql, warns):
    write(path, launch, copy)
    assert ("kernels are missing" in gpuan.run("query", path, sql).err) == warns


def test_the_default_reports_say_why_there_is_no_kernel_summary(gpuan, path):
    write(path, copy)
    assert "no kernel summary: CUDA was used" in gpuan.run("stats", "--strict", path).err


def test_launches_may_have_gone_into_a_graph_that_never_ran(examine):
    found = examine(lambda e: e.call("cudaStreamBeginCapture_v10000", 1, 2), launch)
    assert "captured into a graph" in found.causes("tracing_failed")[-1]


def test_launches_that_failed_are_the_programs_fault(examine):
    found = examine(lambda e: launch(e, returnValue=209))
    assert found.ranks == [("warning", "launches_failed")] and "error 209" in found.evidence("launches_failed")


def test_one_process_without_its_kernels(examine):
    found = examine(run_kernel, lambda e: launch(e, pid=77))
    assert found.errors == ["tracing_failed"] and "process 77" in found.text


@pytest.mark.parametrize("percent, rank", [(87, ("error", "tracing_failed")), (2, ("warning", "no_cuda_calls"))])
def test_a_busy_gpu_while_nothing_arrived(examine, percent, rank):
    found = examine(lambda e: e.gpu(), lambda e: sample_utilisation(e, percent))
    assert (found.ranks, "87% busy" in found.text) == ([rank], percent == 87)


def test_a_busy_gpu_while_no_traced_process_used_cuda(gpuan, path):
    write(path, lambda e: e.gpu(), lambda e: sample_utilisation(e, 87))
    found = Diagnosis(gpuan, with_settings(gpuan, path, {"tool.name": "gpuan"}))
    assert found.ranks == [("warning", "child_not_traced")] and "87%" in found.evidence("child_not_traced")


def test_no_calls_leave_several_causes(examine):
    def configure(export):
        export.add("META_DATA_CAPTURE", name="START_DELAY_MS", value="5000")
        export.add("META_DATA_CAPTURE", name="INCLUDE_CHILDREN", value="false")
        say(export, "No CUDA events collected. Does the process use CUDA?", WARNING)

    found = examine(configure)
    assert found.ranks == [("warning", "no_cuda_calls")] and "No CUDA events" in found.evidence("no_cuda_calls")
    causes = "\n".join(found.causes("no_cuda_calls"))
    assert all(words in causes for words in ["never initialised", "tracing was off", "children", "a delay of 5"])


@pytest.mark.parametrize(
    "message",
    [
        "Collection of IP samples, backtraces, and scheduling data disabled. perf event paranoid level is 3.",
        "CUDA backtraces will not be collected because CPU sampling is disabled.",
        "CUDA Unified Memory trace failed: CUPTI_ERROR_UM_PROFILING_NOT_SUPPORTED_ON_DEVICE",
        "Unified Memory cannot be traced: CUPTI_ERROR_INSUFFICIENT_PRIVILEGES",
        "EnableActivity(handle, kind) returned 14: CUPTI_ERROR_NOT_COMPATIBLE",
        "GPU Metrics: None of the installed GPUs are supported: Insufficient privilege",
    ],
)
@pytest.mark.parametrize("steps, code", [([], "no_cuda_calls"), ([launch], "tracing_failed")])
def test_an_unrelated_message_is_not_blamed(gpuan, path, examine, message, steps, code):
    found = examine(message, *steps)
    assert found.ranks[0][1] == code and set(found.errors) <= {code}
    assert "likely" not in found.text and message not in found.evidence(code) + reason(gpuan, path)


@pytest.mark.parametrize(
    "message, code",
    [
        (IN_USE, "cupti_in_use"),
        ("Unrecognized GPU UUID: 5171a7ed-0000-0000-0000-000000000000", "gpu_unrecognized"),
        ("No GPU associated to the given GPU ID", "gpu_unrecognized"),
        ("No GPU associated to the given UUID", "gpu_unrecognized"),
        ("CUDA driver version is insufficient for CUDA runtime version", "driver_too_old"),
        ("The installed CUDA driver is too old.", "driver_too_old"),
        ("Incompatible CUDA driver version. Please try updating the CUDA driver.", "driver_mismatch"),
        ("GetGraphId returned CUPTI_ERROR_INVALID_PARAMETER", "cupti_refused"),
    ],
)
def test_a_stored_error_is_shown_and_outranked_by_kernels(gpuan, path, examine, message, code):
    found = examine(message)
    assert found.ranks == [("error", code)] and message in found.evidence(code) and message in reason(gpuan, path)
    assert Diagnosis(gpuan, write(path.with_name("ran.sqlite"), message, run_kernel)).ranks == [("warning", code)]


@pytest.mark.parametrize(
    "steps, ranks",
    [
        ([run_kernel], [("warning", "driver_too_new")]),
        ([copy], [("warning", "driver_too_new"), ("info", "no_kernels_launched")]),
        ([], [("warning", "no_cuda_calls"), ("warning", "driver_too_new")]),
        ([launch], [("error", "tracing_failed"), ("error", "driver_too_new")]),
    ],
)
def test_a_newer_driver_is_an_error_only_if_kernels_were_lost(examine, steps, ranks):
    assert examine(lambda e: say(e, NEW_DRIVER, WARNING), *steps).ranks == ranks


@pytest.mark.parametrize("release, is_blamed", [("11.7", False), ("11.8", True), ("12.2", True), ("12.3", False)])
def test_the_laptop_bug_behind_a_false_multiple_subscribers(gpuan, path, examine, release, is_blamed):
    loaded = f"Loaded CUPTI library: /opt/nsight/libcupti.so.{release}"
    found = examine(lambda e: e.gpu(0, LAPTOP), lambda e: say(e, loaded, INFO), IN_USE)
    assert found.errors == ["cupti_in_use", "cupti_laptop_bug"][: 1 + is_blamed]
    assert ("3080 Ti Laptop" in reason(gpuan, path)) == is_blamed


@pytest.mark.parametrize(
    "steps, ranks",
    [([run_kernel], [("info", "healthy")]), ([], [("warning", "no_cuda_calls"), ("warning", "cupti_laptop_bug")])],
)
def test_the_laptop_alone_is_no_error(examine, steps, ranks):
    assert examine(lambda e: e.gpu(0, LAPTOP), *steps).ranks == ranks


@pytest.mark.parametrize(
    "version, library, driver, suspects",
    [
        (18, "libcupti.so", "520.61", {"cupti_laptop_bug": "CUPTI 11.8 to 12.1"}),
        (18, "libcupti.so.2023.1.1", "520.61", {"cupti_laptop_bug": "CUPTI 11.8 to 12.1"}),
        (18, "libcupti.so.12", "520.61", {"cupti_laptop_bug": "12.0 to 12.1", "driver_too_old": "driver 525"}),
        (20, "libcupti.so.12", "535.54", {"cupti_laptop_bug": "CUPTI 12.2"}),
        (21, "libcupti.so.12", "535.54", {}),
        (130001, "libcupti.so.13", "570.86", {"driver_too_old": "CUPTI 13 needs driver 580"}),
    ],
)
def test_cuptis_version_number_gives_its_release(gpuan, path, version, library, driver, suspects):
    settings = {"cupti.version": version, "cupti.path": library, "driver.version": driver}
    found = Diagnosis(gpuan, with_settings(gpuan, write(path, lambda e: e.gpu(0, LAPTOP), launch), settings))
    assert found.errors == ["tracing_failed", *suspects]
    assert all(words in found.evidence(code) for code, words in suspects.items())


@pytest.mark.parametrize("minor, ranks", [(0, [("warning", "metrics_unsupported")]), (5, [("info", "healthy")])])
def test_gpu_metrics_need_turing(examine, minor, ranks):
    def ask(export):
        export.gpu(computeMajor=7, computeMinor=minor)
        export.add("META_DATA_CAPTURE", name="GPU_METRICS_OPTIONS:SAMPLING_FREQUENCY", value="10000")

    assert examine(ask, run_kernel).ranks == ranks


def test_gpu_metrics_refused_for_privileges_do_not_blame_the_gpu(examine):
    found = examine(run_kernel, "None of the installed GPUs are supported: RTX 4090 - Insufficient privilege")
    assert found.ranks == [("warning", "metrics_unsupported")]
    assert "needs privileges" in found.text and "Turing" not in found.text


def test_whole_graphs_hide_their_kernels(gpuan, path, examine):
    found = examine(lambda e: e.graph(30, 900, correlationId=e.call("cudaGraphLaunch_v10000", 10, 20)))
    assert found.ranks == [("warning", "graphs_hide_kernels")] and "nearly all" in found.text
    assert "--cuda-graph-trace=node" in reason(gpuan, path)


@pytest.mark.parametrize(
    "step, ranks",
    [
        (lambda e: e.kernel("k", 0, 0), [("error", "invalid_records")]),
        (
            lambda e: e.kernel("k", MS, 2 * MS, correlationId=e.call("cudaLaunchKernel", 6 * MS, 7 * MS)),
            [("warning", "clock_skew")],
        ),
        (lambda e: e.kernel("k", 1, 2), [("info", "healthy"), ("info", "launches_not_recorded")]),
        (lambda e: e.range("step", 1, None), [("info", "healthy"), ("info", "ranges_unfinished")]),
    ],
)
def test_flaws_beside_good_kernels(examine, step, ranks):
    assert examine(run_kernel, step).ranks == ranks


@pytest.mark.parametrize(
    "damage, code",
    [
        (f"ALTER TABLE {KERNELS} DROP COLUMN start", "missing_column"),
        (f"UPDATE {CALLS} SET nameId = 999", "missing_names"),
    ],
)
def test_a_damaged_export_is_an_error(gpuan, path, damage, code):
    edit(write(path, copy, lambda e: e.kernel("k", 1, 2) if code == "missing_column" else launch(e)), damage)
    assert Diagnosis(gpuan, path).ranks == [("error", code)]
    assert "no kernel was launched" not in gpuan.kernel_summary(path, status=3).err


@pytest.mark.parametrize(
    "code, shown",
    [("write_failed",) * 2, ("recorder_not_started",) * 2, ("from_the_future",) * 2, (None, "data_lost")],
)
def test_any_stored_loss_is_an_error(gpuan, path, code, shown):
    database = gpuan.export("sqlite", write(path, run_kernel, "something is gone"))
    edit(
        database,
        f"""INSERT INTO strings (value) VALUES ('{code}');
            UPDATE diagnostic_shape SET lost = 1, code = {"(SELECT max(id) FROM strings)" if code else "NULL"}""",
    )
    found = Diagnosis(gpuan, database)
    assert (found.ranks, found.evidence(shown)) == ([("error", shown)], "something is gone")


@pytest.mark.parametrize(
    "steps, report, words",
    [
        ([run_kernel], "nvtx_sum", "no NVTX ranges; the program made none, or NVTX was not traced"),
        ([run_kernel], "memcpy_bandwidth", "no copies; the program made none"),
        ([run_kernel, lambda e: e.call("cudaMemcpy", 50, 60)], "memcpy_bandwidth", "1 memcpy call"),
        ([run_kernel, lambda e: e.memcpy(9, 3, 8)], "memcpy_bandwidth", "may have been lost"),
        ([], "cuda_api_sum", "no CUDA call was seen"),
    ],
)
def test_other_reports_give_their_reason(gpuan, path, steps, report, words):
    assert words in gpuan.csv(report, write(path, *steps), status=3).err


def test_what_a_format_lacks_is_a_fact_and_no_finding(gpuan, path):
    settings = {"format.name": "an nvprof trace CSV", "format.lacks": "api_calls,ranges"}
    capture = with_settings(gpuan, write(path, lambda e: e.kernel("k", 1, 2)), settings)
    found = Diagnosis(gpuan, capture)
    assert found.facts["format"] == "an nvprof trace CSV, which cannot hold api_calls, ranges"
    assert found.ranks == [("info", "healthy")]
    assert "the input is an nvprof trace CSV, which holds no CUDA calls" in reason(gpuan, capture, "cuda_api_sum")
    assert "which holds no NVTX ranges" in reason(gpuan, capture, "nvtx_sum")
    assert "made none" not in reason(gpuan, capture, "memcpy_bandwidth")


@pytest.mark.parametrize(
    "lacks, steps, rank, words",
    [
        ("kernels,memcpys,memsets", [launch], ("info", "healthy"), "the input is a CSV, which holds no kernels"),
        ("api_calls", [], ("warning", "no_kernels_recorded"), "no kernel was recorded"),
    ],
)
def test_nothing_is_concluded_from_what_a_format_lacks(gpuan, path, lacks, steps, rank, words):
    capture = with_settings(gpuan, write(path, *steps), {"format.name": "a CSV", "format.lacks": lacks})
    assert Diagnosis(gpuan, capture).ranks == [rank] and words in reason(gpuan, capture)


@pytest.mark.parametrize("steps", [[], [lambda e: e.call("cudaDeviceSynchronize", 1, 2)]])
def test_a_pytorch_trace_without_gpu_events(gpuan, path, steps):
    capture = with_settings(gpuan, write(path, *steps), {"tool.name": "PyTorch profiler"})
    found = Diagnosis(gpuan, capture)
    assert found.ranks == [("warning", "pytorch_no_gpu_events")]
    causes = "\n".join(found.causes("pytorch_no_gpu_events"))
    assert all(words in causes for words in ["ProfilerActivity.CUDA", "active window", "CUPTI"])
    assert "this PyTorch trace has no GPU events" in reason(gpuan, capture)


def test_prose_puts_facts_first_and_the_worst_finding_next(gpuan, path):
    write(path, lambda e: e.range("step", 1, None), launch, IN_USE)
    prose = gpuan.run("doctor", "-q", path).out
    labels = re.findall(r"^(\w+):", prose, re.MULTILINE)
    assert labels == ["Tool", "GPUs", "Processes", "Events", "Time", "error", "error", "info"]
    assert all(words in prose for words in ["[tracing_failed]", "Evidence", "Possibly", "Next"])
    assert max(map(len, gpuan.on_terminal(60, "doctor", "-q", path).splitlines())) <= 60


@pytest.mark.parametrize("form", ["column", "table", "csv", "tsv", "json", "hdoc"])
def test_strict_works_in_every_format(gpuan, path, form):
    write(path, launch)
    assert "tracing_failed" in gpuan.run("doctor", "-f", form, path).out
    gpuan.run("doctor", "--strict", "-f", form, "-o", "found", path, status=1)
    assert "tracing_failed" in next(gpuan.folder.glob("found_doctor.*")).read_text()


def test_strict_works_with_prose(gpuan, path):
    assert "[tracing_failed]" in gpuan.run("doctor", "--strict", write(path, launch), status=1).out


def test_a_file_that_cannot_be_read(gpuan, path):
    path.write_text("no capture")
    assert path.name in gpuan.run("doctor", path, status=1).error_line
    gpuan.run("doctor", status=2)


def test_awkward_text_is_inert(gpuan, path):
    awkward = 'CUPTI_ERROR_X %s %1 100% "q",\nerror: \x1b[2J <script> \u202e' + "x" * 300
    write(path, lambda e: e.gpu(0, "%d\x1b[31m"), lambda e: e.process("a\nerror: b"), awkward)
    edit(path, "UPDATE DIAGNOSTIC_EVENT SET text = text || CAST(x'ff' AS TEXT)")
    prose = gpuan.run("doctor", path).out
    assert len(re.findall("^error:", prose, re.MULTILINE)) == 1 and '%s %1 100% "q"' in prose
    for printed in [prose, reason(gpuan, path)]:
        assert printed.replace("\n", "").isprintable()
    assert "<script>" in json.loads(gpuan.run("doctor", "-f", "json", path).out.encode())[-1]["Evidence"]
    assert "<script>" not in gpuan.run("doctor", "-f", "hdoc", path).out


def codes_in_the_reports():
    sources = [REPOSITORY / "reports" / "doctor.lua"]
    for folder in "reports/lib/doctor", "engine/stdlib/doctor":
        sources += (REPOSITORY / folder).glob("*.lua")
    lua = "".join(source.read_text() for source in sources if source.name != "contents.lua")
    in_faults, in_losses = r'\{ "[^"\n]*", "([a-z]+_\w+)",\s+"[^"\n]* ', r'^  (\w+) = \{\s+"\w+ '
    places = [r'code = "(\w+)"', r'warning\("(\w+)"', in_faults, in_losses]
    return {code for place in places for code in re.findall(place, lua, re.MULTILINE)} | {"data_lost"}


def test_every_code_is_documented_and_tested():
    page = (REPOSITORY / "docs/reference/doctor.md").read_text()
    documented = set(re.findall(r"^\| `(\w+)` \| (?:error|warning|info)", page, re.MULTILINE))
    assert documented == codes_in_the_reports()
    tests = "".join(source.read_text() for source in Path(__file__).parent.glob("test_doctor*.py"))
    assert [code for code in documented if f'"{code}"' not in tests] == []


def from_corpus(name, path):
    if not CORPUS.is_dir():
        pytest.skip("the corpus is not there")
    return shutil.copyfile(CORPUS / f"{name}.sqlite", path)


@pytest.mark.parametrize(
    "name, code, must, must_not",
    [
        ("t4_copies_only", "no_kernels_launched", ["CUDA was used", "cuda_gpu_mem_time_sum"], ["tracing failed"]),
        ("a100_no_cuda", "no_cuda_calls", ["no CUDA call was seen", "No CUDA events collected"], ["likely", "sampl"]),
        ("p100_failed_capture", "no_cuda_calls", ["No CUDA events collected"], ["likely", "sampl", "paranoid"]),
        ("a100_graph_level", "graphs_hide_kernels", ["nearly all", "--cuda-graph-trace=node"], ["no CUDA events"]),
    ],
)
def test_real_captures_that_look_empty(gpuan, path, name, code, must, must_not):
    found = Diagnosis(gpuan, from_corpus(name, path))
    assert (found.ranks[0][1], found.errors) == (code, [])
    assert [words for words in must + must_not if words.lower() in found.text.lower()] == must
    assert (len(found.causes(code)) > 1) == (code == "no_cuda_calls")


def test_a_real_capture_without_its_kernel_table(gpuan, path):
    edit(from_corpus("t4_cupy", path), f"DROP TABLE {KERNELS}")
    found = Diagnosis(gpuan, path)
    assert found.errors == ["tracing_failed"] and "no kernel was launched" not in found.text + reason(gpuan, path)


@pytest.mark.parametrize("name", sorted(capture.stem for capture in CORPUS.glob("*.sqlite")))
def test_no_real_capture_has_an_error(gpuan, path, name):
    assert Diagnosis(gpuan, from_corpus(name, path)).errors == []


@pytest.mark.parametrize(
    "code, text",
    [
        ("unreadable_rows", "name,start_ns,end_ns\na,1,2\nb,3,x\nc,5,6\n"),
        ("broken_json", '{"traceEvents": [KERNEL, {"name": ?}, KERNEL]}'),
        ("unknown_category", '{"traceEvents": [KERNEL, {"ph": "X", "cat": "novel", "name": "n", "ts": 9, "dur": 1}]}'),
    ],
)
def test_losses_in_text_traces(gpuan, path, code, text):
    kernel = {"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": 5, "dur": 1, "args": {"device": 0}}
    path.write_text(text.replace("KERNEL", json.dumps(kernel)))
    assert Diagnosis(gpuan, path).errors == [code]


def test_serialized_kernels(gpuan, path):
    with NvprofDatabase(path) as db:
        db.kernel("plain", 300, 600, table="KERNEL")
    assert Diagnosis(gpuan, path).ranks == [("warning", "kernels_serialized")]


def test_a_message_that_healthy_captures_hold_is_evidence_but_no_reason(gpuan, path, examine):
    routine = "Not all CUDA events might have been collected."
    assert routine in examine(lambda e: say(e, routine, WARNING)).evidence("no_cuda_calls")
    assert "no CUDA call was seen. gpuan doctor" in reason(gpuan, path)


@pytest.mark.parametrize(("end", "said"), [(9, "10.0 ms"), (12, "10.0 ms, before the end of 1 api_call")])
def test_events_that_outlast_the_recording_are_named(gpuan, path, end, said):
    with Export(path, duration_ns=10 * MS) as export:
        export.kernel("work", MS, 2 * MS)
        export.call("cudaDeviceSynchronize", MS, end * MS)
    assert Diagnosis(gpuan, path).facts["time"].endswith("recording ended at " + said)
