"""The progress line, as a terminal receives it."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time
import tty

import pytest
from conftest import HANG_SECONDS
from lua_reports import of_body, write

pytestmark = pytest.mark.slow

ERASE = "\r\033[K"
DRAWING = re.compile(r"\rgpuan: [^\r\n\033]*\033\[K")
# More rows than any machine reads in the time that a test looks on. They take no memory.
ONE_LONG_STEP = """local t = gpuan.table { { one = 1 } }
                   for _ = 1, 31 do t = gpuan.concat { t, t } end
                   t:number("id"):with("v", "(id * 7919 % 10007) / 3.0 + id % 13 / 7.0"):reduce("sum", "v")"""
ENDLESS_SQL = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


class Terminal:
    def __init__(self, gpuan, *args, width=100, stdout_too=False, **streams):
        self.gpuan, self.text = gpuan, ""
        self.screen, device = pty.openpty()
        tty.setraw(device)
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, width, 0, 0))
        self.process = gpuan.start(*args, stderr=device, **({"stdout": device} if stdout_too else streams))
        os.close(device)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()
        os.close(self.screen)

    def read(self, until=None, seconds=HANG_SECONDS):
        """Reads until the pattern shows, the time is up, or the command has ended."""
        end = time.monotonic() + seconds
        while not (until and re.search(until, self.text)):
            if not select.select([self.screen], [], [], max(end - time.monotonic(), 0))[0]:
                break
            try:
                self.text += os.read(self.screen, 65536).decode()
            except OSError:  # how Linux says that the other side has closed
                break
        return self.text

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return self.read()


def left_on_screen(text):
    """Each run of drawings must start its line, and be erased."""
    return re.sub(f"(?:^|(?<=\n))(?:(?:{DRAWING.pattern})+{re.escape(ERASE)})+", "", text)


@pytest.fixture
def stalled(gpuan):
    """An output that makes a command wait, without using the processor, until the function is called."""
    os.mkfifo(gpuan.folder / "stalled_cuda_gpu_kern_sum.csv")
    return (gpuan.folder / "stalled_cuda_gpu_kern_sum.csv").read_bytes


def test_one_long_step_in_c_is_shown_and_erased_on_ctrl_c(gpuan, example):
    write(gpuan, "slow.lua", of_body(ONE_LONG_STEP))
    with Terminal(gpuan, "stats", "-r", "./slow.lua", example) as terminal:
        assert re.search(r"\rgpuan: slow: \w+ on 2147483648 rows \(\d+ s\)\033", terminal.read(r"rows.*\r.*rows"))
        assert left_on_screen(terminal.interrupt()) == ""


def test_a_query_is_shown_within_a_narrow_terminal(gpuan, example):
    with Terminal(gpuan, "query", example, ENDLESS_SQL, width=28) as terminal:
        drawings = DRAWING.findall(terminal.read(r"query: run.*\033\[K"))
        assert "query: run" in drawings[-1] and all(len(line) - len(ERASE) < 28 for line in drawings)


def test_an_export_is_shown(gpuan, example, stalled):
    with Terminal(gpuan, "export", "-t", "qdz", "-o", "stalled_cuda_gpu_kern_sum.csv", example) as terminal:
        assert "\rgpuan: export: " in terminal.read("export: ")
        stalled()
        assert left_on_screen(terminal.read()) == "gpuan: wrote stalled_cuda_gpu_kern_sum.csv\n"


THREE_REPORTS = ["stats", "-r", "cuda_api_sum,cuda_gpu_kern_sum,cuda_api_sum", "-f", "csv", "-o", "-,stalled,-"]


def test_it_keeps_out_of_the_output_on_the_same_terminal(gpuan, example, stalled):
    table = gpuan.csv("cuda_api_sum", example).out
    with Terminal(gpuan, *THREE_REPORTS, example, stdout_too=True) as terminal:
        assert "\rgpuan: cuda_gpu_kern_sum: writing (" in terminal.read(r"kern_sum: writing \(")
        stalled()
        assert left_on_screen(terminal.read()) == f"{table}gpuan: wrote stalled_cuda_gpu_kern_sum.csv\n\n{table}"


def test_it_ends_once_a_pipe_has_had_output(gpuan, example, stalled):
    with Terminal(gpuan, *THREE_REPORTS, example) as terminal:
        terminal.process.stdout.readline()
        assert left_on_screen(terminal.read(seconds=1.5)) == ""


def test_quiet_shows_none(gpuan, example):
    with Terminal(gpuan, "query", "-q", "--time-limit", "1.3", example, ENDLESS_SQL) as terminal:
        assert terminal.read().startswith("gpuan: query: stopped after 1.3 s")


def test_a_log_gets_none(gpuan, example):
    error = gpuan.run("query", "--time-limit", "1.3", example, ENDLESS_SQL, status=1).err
    assert error.startswith("gpuan: query: stopped after 1.3 s")
