"""Simulated Nsight Systems exports in shapes that can make a report quadratic. bench/suites/hard_shapes.py uses them too.

One thread launches a kernel every 10 us, each inside a range of its own, where one CPU sample also falls.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from nsys_export import CALLS, KERNELS, PUSH_POP, START_END

SHAPES = {
    "plain": "nothing more",
    "deep": "recursion, a tenth as deep as there are kernels, under 500 names",
    "requests": "a server: every ten kernels a range starts, and stays open for a fifth of the run",
    "leak": "every ten kernels a range is pushed and never popped",
    "names": "every kernel, range and sampled function has a name of its own",
}
FIRST_NS, PERIOD_NS = 10_000_000, 10_000
PROCESS = 100 << 24
THREAD = PROCESS + 100
NOW = f"({FIRST_NS} + n * {PERIOD_NS})"


def enclosing_range(shape: str, kernels: int) -> str | None:
    """SQL for the start, end, type and text of the range that comes with every tenth kernel."""
    length = kernels * PERIOD_NS
    return {
        "deep": f"1000 + n, {2 * FIRST_NS + length} - n, {PUSH_POP}, 'level' || (n % 500)",
        "requests": f"{NOW} - 100, {NOW} + {length // 5}, {START_END}, 'request'",
        "leak": f"{NOW} - 100, NULL, {PUSH_POP}, 'step'",
    }.get(shape)


def write_shape(path: Path, shape: str, kernels: int) -> Path:
    names = kernels if shape == "names" else min(20, kernels)
    label = "'aten::mm, op_id = ' || n" if shape == "names" else "'op' || (n % 30)"
    ranges = f"SELECT 2 * n AS place, {NOW}, {NOW} + 2000, {PUSH_POP}, {label} FROM numbers"
    if outer := enclosing_range(shape, kernels):
        ranges += f" UNION ALL SELECT 2 * n + 1, {outer} FROM numbers WHERE n % 10 = 0"
    main, first_function = names + 1, names + 2
    script = f"""
        PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = MEMORY;
        CREATE TEMP TABLE numbers(n INTEGER PRIMARY KEY);
        WITH RECURSIVE up(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up LIMIT {kernels})
            INSERT INTO numbers SELECT n FROM up;

        CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value TEXT);
        INSERT INTO StringIds VALUES (0, 'cudaLaunchKernel_v7000');
        INSERT INTO StringIds SELECT 1 + n, 'void step<Functor' || n || '>(float *)' FROM numbers WHERE n < {names};
        INSERT INTO StringIds VALUES ({main}, 'main');
        INSERT INTO StringIds SELECT {first_function} + n, 'prepare' || n FROM numbers WHERE n < {names};

        CREATE TABLE {KERNELS} AS SELECT {NOW} + 3000 AS start, {NOW} + 6000 + n * 7919 % 2000 AS end,
            0 AS deviceId, 1 AS contextId, 7 AS streamId, n + 1 AS correlationId, {PROCESS} AS globalPid,
            1 + n % {names} AS demangledName, 1 + n % {names} AS shortName FROM numbers;
        CREATE TABLE {CALLS} AS SELECT {NOW} + 500 AS start, {NOW} + 1500 AS end, {THREAD} AS globalTid,
            n + 1 AS correlationId, 0 AS nameId, 0 AS returnValue FROM numbers;
        CREATE TABLE NVTX_EVENTS(start, end, eventType, text, globalTid, domainId);
        WITH ranges(place, start, end, eventType, text) AS ({ranges})
            INSERT INTO NVTX_EVENTS SELECT start, end, eventType, text, {THREAD}, 0 FROM ranges ORDER BY place;

        CREATE TABLE COMPOSITE_EVENTS AS SELECT n + 1 AS id, {NOW} + 100 AS start, 0 AS cpu, {THREAD} AS globalTid,
            1 AS cpuCycles FROM numbers;
        CREATE TABLE SAMPLING_CALLCHAINS AS SELECT n + 1 AS id, {main} AS module, depth AS stackDepth,
            CASE depth WHEN 0 THEN {first_function} + n % {names} ELSE {main} END AS symbol
            FROM numbers CROSS JOIN (SELECT 0 AS depth UNION ALL SELECT 1);
    """
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path
