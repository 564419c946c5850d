"""The default stack on a long table in memory: time, error, memory and file size."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import format_duration, make_friedman, run_in_subprocess
from medium import Split, measure_catboost

import pathstack as ps

ROW_COUNT = 1_000_000
FIT_SCRIPT = """
import pathlib, time, pathstack as ps
from sklearn.datasets import make_friedman1
X, y = make_friedman1({row_count}, 20, noise=2, random_state=0)
model = ps.StackedRegressor(preset={preset!r}).fit(X[:500], y[:500])
start = time.perf_counter()
model.fit(X, y)
pathlib.Path("seconds").write_text(str(time.perf_counter() - start))
ps.save(model, "model")
"""


def measure_preset(preset, row_count, X_test, y_test):
    """Fit in a new process. Return the seconds, the test error, and the peak and file bytes."""
    with tempfile.TemporaryDirectory() as directory:
        code = FIT_SCRIPT.format(row_count=row_count, preset=preset)
        peak_bytes, file = run_in_subprocess(code, cwd=directory)[1], Path(directory, "model")
        error = np.mean((ps.load(file).predict(X_test) - y_test) ** 2)
        return float(Path(directory, "seconds").read_text()), error, peak_bytes, file.stat().st_size


def measure_long_stacks(catboost_python=None):
    X_test, y_test = make_friedman(200_000, 20, seed=1)
    for preset, row_count in (("default", 200_000), ("fast", ROW_COUNT), ("default", ROW_COUNT)):
        seconds, error, peak_bytes, file_bytes = measure_preset(preset, row_count, X_test, y_test)
        sizes = f"{peak_bytes / 1e9:.2f} GB", f"{file_bytes / 1e6:.1f} MB"
        yield [preset, f"{row_count:,}", format_duration(seconds), f"{error:.4f}", *sizes]
    if catboost_python:
        X, y = make_friedman(ROW_COUNT, 20)
        train, test = (pd.DataFrame(rows).add_prefix("x") for rows in (X, X_test))
        result = measure_catboost(Split("regression", train, y, test, y_test), catboost_python)
        cells = format_duration(result.seconds), f"{result.loss:.4f}"
        yield ["CatBoost", f"{ROW_COUNT:,}", *cells, "", ""]
