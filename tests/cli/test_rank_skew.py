"""rank_skew, on simulated jobs whose arrivals are known."""

import random

from nsys_export import Export, global_id

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
ALL_GATHER = "ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
SEND_RECV = "ncclDevKernel_SendRecv(ncclDevKernelArgsStorage<4096ul>)"
US, MS, SECOND = 1000, 1000_000, 1000_000_000


def simulate(steps, groups, slow, jitter=20 * US):
    """Collectives as (name, stream, {rank: (start, end)}). `groups` gives the first two, and the ranks."""
    chance, now, collectives = random.Random(7), 100 * SECOND, []
    for _ in range(steps):
        for name, stream, ranks in groups:
            now += chance.randrange(2 * MS, 9 * MS)
            starts = {rank: now + chance.randrange(MS) + 800 * US * (rank == slow) for rank in ranks}
            now = max(starts.values()) + 400 * US
            collectives.append((name, stream, {r: (starts[r], now + chance.randrange(jitter)) for r in ranks}))
    return collectives


def declare_ranks(export, ranks):
    for rank in ranks:
        export.add("MPI_RANKS", globalTid=global_id(100 + rank, 100 + rank), rank=rank)


def write(path, collectives, offsets=None):
    """Every rank calls its own GPU 0."""
    with Export(path) as export:
        declare_ranks(export, {rank for _, _, parts in collectives for rank in parts})
        for name, stream, parts in collectives:
            for rank, (start, end) in parts.items():
                offset = offsets[rank] if offsets else 0
                export.kernel(name, start + offset, end + offset, pid=100 + rank, streamId=stream + rank)
    return path


def expected(collectives, by_starts):
    """Each rank's collectives, times last, greatest lateness, wait caused and own wait."""
    ranks = {}
    for _, _, parts in collectives:
        arrivals = {rank: start if by_starts else start - end for rank, (start, end) in parts.items()}
        last = max(sorted(arrivals), key=arrivals.get)
        for rank, arrival in arrivals.items():
            row = ranks.setdefault(str(rank), [0] * 5)
            row[0] += 1
            row[2] = max(row[2], arrival - min(arrivals.values()))
            row[4] += arrivals[last] - arrival
        ranks[str(last)][1] += 1
        ranks[str(last)][3] += sum(arrivals[last] - arrival for arrival in arrivals.values())
    return ranks


def figures(result):
    headers = ["Collectives", "Times Last", "Max Late (ns)", "Wait Caused (ns)", "Own Wait (ns)"]
    return {row["Rank"]: [int(row[header]) for header in headers] for row in result.rows}


def skew(gpuan, *captures, args="", status=0):
    return gpuan.run("stats", "-f", "csv", "-r", "rank_skew" + args, *captures, status=status)


def with_ragged_windows(collectives):
    """Rank 0 starts three collectives late, and rank 1 stops two early. Returns all, and the whole ones."""
    for rank, cut in [(0, collectives[:3]), (1, collectives[-2:])]:
        for _, _, parts in cut:
            del parts[rank]
    return collectives, collectives[3:-2]


def test_one_clock_with_several_communicators_and_sends(gpuan, path):
    groups = [(ALL_REDUCE, 10, range(4)), (ALL_GATHER, 20, [0, 1]), (ALL_GATHER, 20, [2, 3])]
    job = simulate(12, [*groups, (SEND_RECV, 30, range(4))], slow=2)
    collectives = [collective for collective in job if collective[0] != SEND_RECV]
    result = skew(gpuan, write(path, job))
    assert figures(result) == expected(collectives, by_starts=True)
    assert result.column("Rank")[0] == "2"
    assert "The straggler is rank 2" in result.err and "start times" in result.err
    assert "unreliable" not in result.err

    rows = skew(gpuan, path, args=":by=collective:sendrecv=true").rows
    starts = [{rank: start for rank, (start, _) in parts.items()} for _, _, parts in job]
    assert [row["Last Rank"] for row in rows] == [str(max(each, key=each.get)) for each in starts]
    assert [int(row["Spread (ns)"]) for row in rows] == [max(s.values()) - min(s.values()) for s in starts]
    assert [row["Operation"] for row in rows[:4]] == ["AllReduce", "AllGather", "AllGather", "SendRecv"]


def test_windows_that_differ(gpuan, path):
    job, whole = with_ragged_windows(simulate(30, [(ALL_REDUCE, 10, range(4))], slow=0))
    result = skew(gpuan, write(path, job))
    assert figures(result) == expected(whole, by_starts=True)
    assert "15 of the ranks' 115" in result.err


def test_unaligned_clocks_and_windows_that_differ(gpuan, path):
    job, whole = with_ragged_windows(simulate(60, [(ALL_REDUCE, 10, range(5))], slow=3))
    result = skew(gpuan, write(path, job, [0, 17 * SECOND, -3 * MS, -40 * SECOND, 300 * US]))
    assert figures(result) == expected(whole, by_starts=False)
    assert "The straggler is rank 3" in result.err and "from durations" in result.err
    assert "unreliable" not in result.err


def test_a_small_clock_error_is_not_taken_for_lateness(gpuan, path):
    job = simulate(20, [(ALL_REDUCE, 10, range(2))], slow=None, jitter=1)
    result = skew(gpuan, write(path, job, [0, 80 * US]))
    assert figures(result) == expected(job, by_starts=False)


def test_two_streams_whose_collectives_end_at_once(gpuan, path):
    job = [
        (ALL_REDUCE, 10, {0: (1 * MS, 9 * MS), 1: (2 * MS, 9 * MS + 30)}),
        (ALL_REDUCE, 20, {0: (7 * MS, 9 * MS + 20), 1: (4 * MS, 9 * MS + 10)}),
    ]
    assert figures(skew(gpuan, write(path, job))) == expected(job, by_starts=True)


def test_steps_too_regular_to_align_are_warned_of(gpuan, path):
    job = [(ALL_REDUCE, 10, {r: (at + r * MS, at + 2 * MS) for r in (0, 1)}) for at in range(MS, 99 * MS, 7 * MS)]
    result = skew(gpuan, write(path, job, [0, 5 * SECOND]))
    assert figures(result) == expected(job, by_starts=False)
    assert "unreliable" in result.err and "too regular" in result.err


def test_mpi_counts_only_blocking_collectives(gpuan, path):
    names = ["MPI_Allreduce", "MPI_Barrier", "MPI_Sendrecv", "MPI_Iallreduce"]
    job = simulate(8, [(name, 0, range(3)) for name in names], slow=1)
    with Export(path) as export:
        declare_ranks(export, range(3))
        for name, _, parts in job:
            for rank, (start, end) in parts.items():
                thread = global_id(100 + rank, 100 + rank)
                export.add("MPI_OTHER_EVENTS", start=start, end=end, globalTid=thread, textId=export.string(name))
    assert figures(skew(gpuan, path)) == expected([each for each in job if each[0] in names[:2]], by_starts=True)


def test_gpus_of_one_process_are_ranks(gpuan, path):
    with Export(path) as export:
        for device in range(2):
            export.gpu(device)
            export.kernel(ALL_REDUCE, (1 + device) * MS, 3 * MS, pid=9, deviceId=device)
    assert figures(skew(gpuan, path)) == {
        "run.sqlite pid 9 GPU 1": [1, 1, MS, MS, 0],
        "run.sqlite pid 9 GPU 0": [1, 0, 0, 0, MS],
    }


def test_no_data(gpuan, example, tmp_path):
    assert "no collective kernel or MPI collective" in skew(gpuan, example, status=3).err
    alone = write(tmp_path / "alone.sqlite", simulate(2, [(ALL_REDUCE, 10, [0])], slow=0))
    assert "only one rank" in skew(gpuan, alone, status=3).err
    sends = write(tmp_path / "sends.sqlite", simulate(2, [(SEND_RECV, 10, [0, 1])], slow=0))
    assert "point-to-point" in skew(gpuan, sends, args=":sendrecv=false", status=3).err


def test_one_file_a_rank(gpuan, tmp_path):
    job = simulate(20, [(ALL_REDUCE, 10, range(3))], slow=1)
    offsets, files = [0, 2 * SECOND, -7 * MS], []
    for rank in range(3):
        own = [(name, stream, {rank: parts[rank]}) for name, stream, parts in job]
        files.append(write(tmp_path / f"{rank}.sqlite", own, offsets))
    assert figures(skew(gpuan, *files)) == expected(job, by_starts=False)


def test_mpi_calls_are_counted_off_only_from_mpi_init_on(gpuan, tmp_path):
    """Rank 1 is 3 ms late each time, and the ranks leave milliseconds apart, as on a busy machine."""

    def write_job(name, has_init):
        with Export(tmp_path / name) as export:
            declare_ranks(export, range(3))
            for rank in range(3):
                thread = {"globalTid": global_id(100 + rank, 100 + rank)}
                if has_init or rank:
                    export.add("MPI_OTHER_EVENTS", start=0, end=1, textId=export.string("MPI_Init"), **thread)
                for turn in range(1, 6 if rank else 5):  # rank 0's capture ends sooner
                    start, end = (20 * turn + 3 * (rank == 1)) * MS, (20 * turn + 4 + 3 * rank) * MS
                    call = {"textId": export.string("MPI_Allreduce"), "commUid": 1}
                    export.add("MPI_COLLECTIVES_EVENTS", start=start, end=end, **call, **thread)
        return tmp_path / name

    assert figures(skew(gpuan, write_job("whole.sqlite", True)))["1"] == [4, 4, 3 * MS, 24 * MS, 0]
    assert "by their order" not in skew(gpuan, write_job("late.sqlite", False), status=None).err


def test_little_waiting_makes_no_straggler(gpuan, path):
    """Rank 1 is always last, by 5 us in a step of 10 ms."""
    ends = [100 * SECOND + step * 10 * MS + step * step * US for step in range(20)]
    job = [(ALL_REDUCE, 10, {0: (end - 500 * US, end), 1: (end - 495 * US, end)}) for end in ends]
    result = skew(gpuan, write(path, job))
    assert figures(result) == expected(job, by_starts=True) and result.column("Times Last") == ["20", "0"]
    assert "There is no straggler" in result.err and "Waiting is 0.5% of the ranks' time" in result.err
