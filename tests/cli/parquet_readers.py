"""Real readers of Parquet, from the conda environment that GPUAN_READERS names. Tests skip without them."""

import json
import os
import shutil
import subprocess

import pytest
from conftest import HANG_SECONDS

ARROW_SCRIPT = """
import json, sys
import pyarrow.parquet as pq
tables = []
for path in sys.argv[1:]:
    table = pq.ParquetFile(path, page_checksum_verification=True).read()
    table.validate(full=True)
    tables.append({"types": {f.name: str(f.type) for f in table.schema}, "rows": table.to_pylist()})
json.dump(tables, sys.stdout)
"""


def run_reader(program, folder, *args):
    prefix = os.environ.get("GPUAN_READERS")
    found = prefix and shutil.which(program, path=f"{prefix}/bin")
    if not found:
        pytest.skip(f"needs GPUAN_READERS to name an environment with {program}; see docs/development/testing.md")
    run = subprocess.run([found, *args], cwd=folder, capture_output=True, text=True, timeout=HANG_SECONDS)
    assert run.returncode == 0, run.stderr
    return run.stdout


def json_values(text):
    """JSON values that follow one another."""
    values, decoder = [], json.JSONDecoder()
    while text := text.lstrip():
        value, end = decoder.raw_decode(text)
        values.append(value)
        text = text[end:]
    return values


def duckdb(gpuan, *statements):
    """The rows of each statement."""
    wrapped = [f"SELECT coalesce(json_group_array(t), '[]') FROM ({sql}) t;" for sql in statements]
    return json_values(run_reader("duckdb", gpuan.folder, "-list", "-noheader", "-c", "".join(wrapped)))


def arrow(gpuan, *paths):
    """The `types` and `rows` of each file."""
    return json.loads(run_reader("python", gpuan.folder, "-c", ARROW_SCRIPT, *paths))


def queried(gpuan, inputs, *statements):
    """The rows of each statement, as gpuan query gives them."""
    return json_values(gpuan.run("query", "-f", "json:null", *inputs, ";".join(statements)).out)
