"""Interrupts and size limits, which need a process of their own."""

import os
import signal
import subprocess
import sys
import time

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux signals and rlimits")

LONG_FIT = """
import numpy as np, pathstack as ps, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).normal(size=(50_000, 10))
ps.StackedForestRegressor(n_estimators=1).fit(X[:50], X[:50, 0] + X[:50, 1])
print("started", flush=True)
ps.StackedForestRegressor(n_estimators=10**6, n_jobs=2).fit(X, X[:, 0] + X[:, 1])
"""
OVERSIZED_FITS = """
import resource, numpy as np
from pathstack import StackedLinearRegressor, StackedTreeRegressor, blend
from sklearn.model_selection import LeaveOneOut
resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for fit, shape in [
    (StackedTreeRegressor().fit, (100_000, 100_000)),
    (StackedLinearRegressor().fit, (10_001, 10_001)),
    (StackedTreeRegressor(cv=LeaveOneOut()).fit, (200_000, 1)),
    (StackedTreeRegressor(cv=10**9).fit, (200_000, 1)),
    (blend, (10, 6_000)),
]:
    try:
        fit(np.broadcast_to(1.0, shape), np.arange(shape[0]))
    except ValueError as error:
        print(error)
"""


def test_sigint_cancels_a_long_fit():
    command = [sys.executable, "-c", LONG_FIT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"started\n"
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=120)[1]
        finally:
            process.kill()


def test_oversized_inputs_are_refused_within_memory_and_cpu_limits():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", OVERSIZED_FITS]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert result.returncode == 0, result.stderr
    limits = ["2,147,483,648", "10,000", "1,000", "1,000", "5,000"]
    for limit, message in zip(limits, result.stdout.splitlines(), strict=True):
        assert limit in message
