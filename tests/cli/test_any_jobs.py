"""Reports give the same bytes on any number of threads. The capture is simulated, and just large enough for them."""

import pytest
from test_missing_fields import every_request
from test_spilling import forget_caches, simulate


@pytest.mark.slow
def test_every_report_gives_the_same_bytes(gpuan):
    capture = simulate(gpuan, "a.qdz", 220_000)
    reports = [word for request in every_request(gpuan) if ":" not in request for word in ("-r", request)]
    alone = gpuan.run("stats", "-f", "csv", "--jobs", "1", *reports, capture)
    assert "Warm-up Steps" in alone.out
    forget_caches(gpuan)
    gpuan.env |= {"GPUAN_MEMORY": "30", "TMPDIR": str(gpuan.folder)}  # some of it spills
    assert gpuan.run("stats", "-f", "csv", "--jobs", "3", *reports, capture) == alone
