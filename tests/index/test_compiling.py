import subprocess
import sys
import time

from evocant.index import compiling

PROGRAM = """
import sys
import numpy as np
from evocant.index import scans

assert scans.moments(np.array([0.5, np.nan], np.float32)) == (1, 0.5, 0.25)
print("numba.np.linalg" in sys.modules)
"""


def test_a_cached_kernel_runs_without_the_compiler_being_imported():
    outputs = [subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) for _ in range(2)]
    assert outputs[1].strip() == "False"


def double(number):
    return 2 * number


def test_a_kernel_is_compiled_again_after_an_edit_to_another_file(monkeypatch):
    def is_cached():
        compiled = compiling.kernel(double)
        assert compiled(2) == 4
        return bool(compiled.stats.cache_hits)

    is_cached()
    assert is_cached()
    edited = time.time_ns()
    monkeypatch.setattr(compiling, "_last_edit", lambda: edited)
    assert not is_cached()
