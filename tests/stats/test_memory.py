import subprocess
import sys

import pytest

from dementia_kit.stats import memory

GIB = 2**30


def test_a_cap_on_a_control_group_above_counts(tmp_path, monkeypatch):
    (tmp_path / "job" / "step").mkdir(parents=True)
    (tmp_path / "job" / "memory.max").write_text(f"{GIB}\n")
    (tmp_path / "job" / "step" / "memory.max").write_text("max\n")
    (tmp_path / "membership").write_text("0::/job/step\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    assert memory.available_bytes() < GIB


def test_so_does_slurms(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "512")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    assert memory.available_bytes() < GIB


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it")
def test_so_does_ulimit():
    code = (
        f"import resource; resource.setrlimit(resource.RLIMIT_AS, ({GIB}, {GIB}))\n"
        "from dementia_kit.stats.memory import available_bytes; print(available_bytes())"
    )
    assert 0 < int(subprocess.check_output([sys.executable, "-c", code])) < GIB
