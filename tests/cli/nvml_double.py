"""Gives gpuan a simulated driver and GPUs. docs/reference/recording.md lists the variables."""

import pytest


class Machine:
    def __init__(self, host):
        self.gpuan = host.gpuan
        built = self.gpuan.binary.parent / "tests" / "nvml_double"
        self.proc = self.gpuan.home / "gpus"
        env = self.gpuan.env
        self.set(
            LD_LIBRARY_PATH=":".join(filter(None, [str(built), env.get("LD_LIBRARY_PATH")])),
            LD_PRELOAD=built / "libproc_shim.so",
            ASAN_OPTIONS=env["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
            GPU_DOUBLE_PROC=self.proc,
            GPUAN_CUPTI=host.double,
            TMPDIR=self.gpuan.folder,
        )

    def set(self, **variables):
        self.gpuan.env |= {name: str(value) for name, value in variables.items()}

    def show_in_proc(self, *models):
        for number, model in enumerate(models):
            folder = self.proc / f"0000:0{number}:00.0"
            folder.mkdir(parents=True)
            (folder / "information").write_text(f"Model: \t\t {model}\nIRQ:   \t\t 130\n")


@pytest.fixture
def machine(host):
    return Machine(host)
