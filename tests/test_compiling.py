"""Nobody should ever have to delete a cache."""

import subprocess
import sys

HELPER = """
from dementia_kit.compiling import subroutine
@subroutine
def step(x):
    return x + {}
"""
KERNEL = """
from dementia_kit.compiling import kernel
from toy.helper import step
@kernel
def run(x):
    return step(x)
"""


def test_the_cache_serves_until_a_helper_changes_and_outlives_damage(tmp_path):
    toy = tmp_path / "toy"
    toy.mkdir()
    (toy / "main.py").write_text(KERNEL)

    def result_and_hits(step):
        (toy / "helper.py").write_text(HELPER.format(step))
        code = "from toy.main import run; print(run(1), sum(run.stats.cache_hits.values()))"
        said = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path)
        return tuple(map(int, said.split()))

    assert result_and_hits(1) == (2, 0)
    assert result_and_hits(1) == (2, 1)
    assert result_and_hits(5) == (6, 0)
    for entry in toy.glob("__pycache__/*.nb?"):
        entry.write_bytes(b"")
    assert result_and_hits(5) == (6, 0)
    for entry in toy.glob("__pycache__/*.nbi"):
        entry.unlink()
        entry.mkdir()  # can be neither read nor written, even by root
    assert result_and_hits(5) == (6, 0)
