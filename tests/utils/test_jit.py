import os
import subprocess
import sys

import pytest

KERNEL_MODULE = """
from pathstack.utils.jit import compile_kernel
def add_one(x):
    return x + 1
import sys
sys.modules["pathstack.example"] = sys.modules["__main__"]
add_one.__module__ = "pathstack.example"
print(compile_kernel(add_one)(1))
"""
FAILING_METHOD = """
import errno
from numba.core import caching
def raise_error(*arguments):
    raise OSError(errno.{code}, "cannot write")
caching.{method} = raise_error
"""


def run_script(directory, code):
    script = directory / "script.py"
    if not script.exists():
        script.write_text(code)
    environment = os.environ | {"NUMBA_DISABLE_JIT": "0", "NUMBA_CACHE_DIR": str(directory)}
    result = subprocess.run(
        [sys.executable, script], capture_output=True, text=True, env=environment, timeout=120
    )
    assert result.stdout == "2\n", result.stderr
    return result.stderr


def test_second_process_loads_the_cache(tmp_path):
    assert "compiling for this machine" in run_script(tmp_path, KERNEL_MODULE)
    assert run_script(tmp_path, KERNEL_MODULE) == ""


@pytest.mark.parametrize(
    ("code", "method"),
    [("EACCES", "_CacheLocator.ensure_cache_path"), ("ENOSPC", "IndexDataCacheFile._save_data")],
)
def test_kernel_runs_if_the_cache_cannot_be_written(tmp_path, code, method):
    run_script(tmp_path, FAILING_METHOD.format(code=code, method=method) + KERNEL_MODULE)
    assert not list(tmp_path.rglob("*.nbc"))


def test_cached_kernel_expires_when_the_file_of_its_callee_changes(tmp_path):
    header = "from pathstack.utils.jit import compile_kernel\n"
    caller = header + "from callee import get_value\n"
    caller += "@compile_kernel\ndef double_value():\n    return 2 * get_value()\n"
    (tmp_path / "script.py").write_text(caller + "print(double_value())")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for value in (1, 30):
        callee = f"{header}@compile_kernel\ndef get_value():\n    return {value}\n"
        (tmp_path / "callee.py").write_text(callee)
        output = subprocess.check_output([sys.executable, tmp_path / "script.py"], env=environment)
        assert int(output) == 2 * value
