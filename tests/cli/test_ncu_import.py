"""Nsight Compute's CSVs and reports as inputs. They are simulated, but for those of the last two tests."""

import csv
import gzip
import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from captures import write_kernels
from ncu_csvs import OF_PEAK, ROOFLINE, Launch, long_csv, raw_csv, save, traffic
from real_captures import real_capture
from report_rows import cells

TWO = [Launch("void k<(int)1, float>(T2 *)", grid=1024), Launch("g()")]
VALUES = "SELECT launch, name, grid_x, metric, unit, value FROM counters ORDER BY launch, metric"


def query(gpuan, name, sql=VALUES):
    return gpuan.run("query", "-f", "csv:nohdr", name, sql)


def as_spreadsheet(text):
    """Saved in German, with only the quotes that are needed."""
    out = io.StringIO()
    swap = str.maketrans(".,", ",.")
    rows = [[c.translate(swap) if re.fullmatch(r"[\d,]+(\.\d+)?", c) else c for c in row] for row in csv.reader(io.StringIO(text))]
    csv.writer(out, delimiter=";").writerows(rows)
    return b"\xef\xbb\xbf" + out.getvalue().encode()


def test_both_layouts_however_they_were_saved_give_base_units(gpuan):
    expected = query(gpuan, save(gpuan, long_csv(*TWO))).out
    for row in ["gpu__time_duration.sum,ns,2000000.0", "dram__bytes_read.sum,byte,599750000.0", "byte,250000.0"]:
        assert expected.count(row) == 2
    assert "dram__cycles_elapsed.avg.per_second,cycle/s,5000000000.0" in expected
    raw = raw_csv(*TWO)
    forms = [raw, as_spreadsheet(raw), as_spreadsheet(long_csv(*TWO)), raw.encode("utf-16"), gzip.compress(raw.encode())]
    forms += [f"Counters\n\n{raw}\n,,,\n".replace("\n", "\r\n"), f"```csv\n{raw}```\n", raw.replace('","', '"\t"')]
    forms.append('loss, "1.5"\nstep 1, done' + raw + '==PROF== Disconnected\n"0","A GPU","0-15"\nbye\n')
    for number, form in enumerate(forms):
        result = query(gpuan, save(gpuan, form, f"{number}.csv"))
        assert (result.out, result.err) == (expected, ""), number
    assert query(gpuan, gpuan.export("qdz", "0.csv")).out == query(gpuan, gpuan.export("sqlite", "0.csv")).out == expected


@pytest.mark.parametrize(
    "unit, text, value",
    [("nsecond", "31,872", 31872), ("nsecond", "31.872", 31872), ("usecond", "31.872", 31872), ("second", "1,50", 1.5e9)],
)
def test_a_lone_number_is_read_as_ncu_would_have_written_it(gpuan, unit, text, value):
    name = save(gpuan, long_csv(Launch("k", {"Duration": (unit, text)})))
    assert query(gpuan, name, "SELECT metric, value FROM counters").out == f"gpu__time_duration.sum,{float(value)}\n"


def test_labels_texts_and_missing_values(gpuan):
    metrics = {
        "Memory Throughput": ("Gbyte/second", "1.50"),
        "SOL FB": ("%", "n/a"),
        "Waves (launch__waves)": ("", "2.25 (1; 3)"),
        "Function Cache Configuration": ("", "CachePreferNone"),
    }
    rows = query(gpuan, save(gpuan, long_csv(Launch("k", metrics))), "SELECT metric, label, value, text_value FROM counters")
    assert rows.out.splitlines() == [
        "dram__bytes.sum.per_second,Memory Throughput,1500000000.0,",
        f"gpu__dram_throughput{OF_PEAK},SOL FB,,",
        "launch__waves,Waves,2.25,",
        "Function Cache Configuration,Function Cache Configuration,,CachePreferNone",
    ]


def test_joined_files_keep_their_launches_apart_and_may_be_wide(gpuan):
    wide = Launch("g()", {f"sm__metric{number}.sum": ("", "1") for number in range(3000)})
    name = save(gpuan, long_csv(*TWO) + raw_csv(wide))
    counts = query(gpuan, name, "SELECT launch, ncu_id, count(*) FROM counters GROUP BY 1")
    assert counts.out.split() == [f"0,0,{len(ROOFLINE)}", f"1,1,{len(ROOFLINE)}", "2,0,3000"]


@pytest.mark.parametrize("cut", [3, 8, 60])
def test_a_cut_row_is_left_out_with_a_warning(gpuan, cut):
    name = save(gpuan, raw_csv(*TWO)[:-cut])
    result = gpuan.run("stats", "--strict", "-r", "kernel_counters", "-f", "csv", name, status=1)
    assert result.column("Name") == [TWO[0].name] and "line 4 is cut short" in result.err


@pytest.mark.parametrize("layout", [raw_csv, long_csv])
@pytest.mark.parametrize("change", [str.upper, str.title])
def test_capitals_change_no_figure(gpuan, layout, change):
    text = layout(Launch("K"))
    assert gpuan.csv("kernel_counters", save(gpuan, change(text), "a.csv")).out == gpuan.csv("kernel_counters", save(gpuan, text)).out


def test_a_second_row_of_units_must_agree_with_the_first(gpuan):
    header, units, row = raw_csv(TWO[1]).splitlines()
    result = gpuan.csv("kernel_counters", save(gpuan, "\n".join([header, units, units, row])))
    assert cells(result, "Duration (ns)") == [(2e6,)] and result.err == ""
    for number, other in enumerate([units.replace('"msecond"', '"us"'), units.replace('""', '"-"').replace("msecond", "-")]):
        name = save(gpuan, "\n".join([header, other, units, row]), f"{number}.csv")
        assert "lines 2 and 3 are both rows of units" in gpuan.csv("kernel_counters", name, status=1).error_line


def test_without_the_row_of_units_no_time_is_guessed(gpuan):
    header, _, *rows = raw_csv(TWO[1]).splitlines()
    result = gpuan.csv("kernel_counters", save(gpuan, "\n".join([header, *rows])))
    assert cells(result, "Duration (ns)", "DRAM (MB)", "Occupancy (%)") == [(None, None, 83.84)]
    assert "row of units" in result.err


@pytest.mark.parametrize(
    "text, message",
    [
        ("==PROF== Connected\n==ERROR== ERR_NVGPUCTRPERM - no permission\n", "said: ==ERROR== ERR_NVGPUCTRPERM"),
        ("==PROF== Connected\n  Duration  usecond  2.5\n", "run ncu with --csv"),
        ('"Kernel Name","Metric Name","Metric Unit","Average"\n', "without --print-summary"),
        ("ID,Kernel Name" + ",a__b" * 17000, "limit of 16384 columns"),
        (raw_csv(*TWO).replace('"Kernel Name",', ""), 'line 1: this table of Nsight Compute\'s lacks its "Kernel Name"'),
        (raw_csv(*TWO).replace("_", " ").replace('"', "").replace(",", ";"), "or its metrics' names"),
    ],
    ids=["error", "text", "summary", "wide", "nameless", "reworded"],
)
def test_what_has_no_metrics_is_refused_with_the_cause(gpuan, text, message):
    assert message in gpuan.run("stats", save(gpuan, text), status=1).error_line


def test_other_commands_lead_to_the_report(gpuan):
    name = save(gpuan, long_csv(*TWO))
    assert "Kernel Counters" in gpuan.run("stats", name).out
    assert "see the report kernel_counters" in gpuan.kernel_summary(name, status=3).err
    write_kernels(gpuan.folder / "run.sqlite", {"k": 1})
    result = gpuan.run("query", "-f", "csv:nohdr", ".", "SELECT count(*) FROM counters")
    assert result.out == "0\n" and "left out ./counters.csv" in result.err


def test_a_report_goes_through_ncu_once(gpuan):
    report = save(gpuan, b"NVR\0 a closed format", "my run.ncu-rep")
    gpuan.env["PATH"] = str(gpuan.home)
    if not any(Path(folder).exists() for folder in ["/usr/local/cuda/bin/ncu", "/opt/nvidia/nsight-compute"]):
        assert "ncu --import FILE --csv" in gpuan.run("stats", report, status=1).error_line
    ncu = gpuan.home / "ncu"
    ncu.write_text('#!/bin/sh\necho "$*" >>"$0.log"\n/bin/cat "$0.csv" || { echo "==ERROR== Too new."; exit 1; }\n')
    ncu.chmod(0o755)
    assert "Too new.; set GPUAN_NCU" in gpuan.run("stats", "-q", report, status=1).error_line
    (gpuan.home / "ncu.csv").write_text(raw_csv(Launch("k", traffic(10, 20))))
    for _ in range(2):
        assert query(gpuan, report, "SELECT DISTINCT source, name FROM counters").out == "my run.ncu-rep,k\n"
    assert (gpuan.home / "ncu.log").read_text() == f"--import {report} --csv --page raw --print-units base\n" * 2
    assert "is the input" in gpuan.run("query", "--force-overwrite=true", "-o", report, report, "SELECT 1", status=1).err


def test_a_real_csv(gpuan):
    result = gpuan.csv("kernel_counters", real_capture(gpuan, "corpus-deep/ncu/a100_pooling.csv"))
    assert cells(result, "Occupancy (%)", "Duration (ns)") == [(8.19, None), (23.9, None), (22.4, None)]


@pytest.mark.slow
def test_the_figures_are_those_that_ncu_prints_for_its_samples(gpuan):
    ncu = os.environ.get("GPUAN_NCU") or shutil.which("ncu")
    samples = ncu and sorted(Path(ncu).resolve().parents[1].glob("**/extras/samples/*/*.ncu-rep"))
    if not samples:
        pytest.skip("needs GPUAN_NCU to name an ncu that has its sample reports")
    gpuan.env["GPUAN_NCU"] = ncu
    labels = {
        ("Duration", "ns"): "Duration (ns)",
        ("Memory Throughput", "byte/s"): "Bandwidth (B/s)",
        ("DRAM Throughput", "%"): "DRAM Peak (%)",
        ("Compute (SM) Throughput", "%"): "SM Peak (%)",
        ("Achieved Occupancy", "%"): "Occupancy (%)",
    }
    for sample in samples:
        report = shutil.copy(sample, gpuan.folder)
        command = [ncu, "--import", report, "--csv", "--print-units", "base", "--print-details", "all"]
        text = subprocess.run(command, capture_output=True, text=True, check=True, env=gpuan.env).stdout
        printed = {(row["Metric Name"], row["Metric Unit"]): row["Metric Value"] for row in csv.DictReader(io.StringIO(text))}
        moved = sum(int(printed[f"dram__bytes_{way}.sum", "byte"]) for way in ["read", "write"])
        for capture in [report, save(gpuan, text, f"{sample.stem}.csv")]:
            types = ["fp32", "fp64"]
            requests = ",".join(f"kernel_counters:type={kind}" for kind in types)
            out = gpuan.run("stats", "-q", "--strict", "-r", requests, "-f", "csv:noconv", capture).out
            for kind, table in zip(types, out.split("\n\n")):
                (row,) = csv.DictReader(io.StringIO(table))
                for label, header in labels.items():
                    assert float(row[header]) == pytest.approx(float(printed[label]), abs=0.5 * (label[1] != "%"))
                share = re.search(rf"(\d+)% of (this device's|its) {kind} peak", text)[1]
                assert int(row["DRAM (B)"]) == moved and abs(float(row["FLOP Peak (%)"]) - int(share)) <= 0.55
