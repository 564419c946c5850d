"""Tables larger than memory, and clusters. It writes 4.5 GB to the temporary directory."""

import pickle
import tempfile
from functools import partial
from pathlib import Path

import dask.array as da
import joblib
import numpy as np
import pyarrow as pa
import pyarrow.parquet
from distributed import Client, LocalCluster
from measure import (
    build_command_code,
    format_duration,
    make_friedman,
    measure_median_times,
    run_in_subprocess,
)
from sklearn.ensemble import RandomForestRegressor

import pathstack as ps
from pathstack.estimators.streaming import Chunk

FILE_ROWS = 1_000_000
READ_LOOP = "import pathlib, {}\nfor file in sorted(pathlib.Path({!r}).iterdir()):\n    {}"
READ_STATEMENTS = {
    "pyarrow.parquet": "for batch in pyarrow.parquet.ParquetFile(file).iter_batches(): pass",
    "pandas": "pandas.read_parquet(file)",
}


def write_parquet_files(directory, file_count, column_count):
    for index in range(file_count):
        X, y = make_friedman(FILE_ROWS, column_count, seed=index)
        table = pa.table({f"x{j}": X[:, j] for j in range(column_count)} | {"y": y})
        pyarrow.parquet.write_table(table, Path(directory, f"part-{index}.parquet"))


def time_linear_streaming(file_count):
    with tempfile.TemporaryDirectory() as directory:
        write_parquet_files(directory, file_count, 50)
        fit_code = build_command_code("fit", directory, "--target", "y", "--model", "linear")
        read_codes = [READ_LOOP.format(k, directory, line) for k, line in READ_STATEMENTS.items()]
        calls = [partial(run_in_subprocess, code) for code in (fit_code, *read_codes)]
        times = measure_median_times(*calls, budget=15 + 3 * file_count)
        fit_time, arrow_time, pandas_time = map(format_duration, times)
        return [
            f"`fit --model linear`, Parquet, {file_count * FILE_ROWS:,} x 50",
            f"{fit_time}, peak {run_in_subprocess(fit_code)[1] / 1e9:.2f} GB. Only reading it: "
            f"{arrow_time} in PyArrow's batches, {pandas_time} with pandas",
        ]


def time_stack_streaming(file_count=10):
    with tempfile.TemporaryDirectory() as directory:
        write_parquet_files(directory, file_count, 20)
        code = build_command_code("fit", directory, "--target", "y", "--preset", "fast")
        seconds, peak_bytes = run_in_subprocess(code)
        return [
            f"`fit --preset fast`, Parquet, {file_count * FILE_ROWS:,} x 20",
            f"{format_duration(seconds)}, peak {peak_bytes / 1e9:.2f} GB",
        ]


def compare_sharded_error(noise, row_count=1_000_000):
    """The table is sorted by its first column, and is large enough for two shards."""
    X, y = make_friedman(row_count, 20, noise=noise)
    X_test, y_test = make_friedman(100_000, 20, seed=1, noise=noise)
    order = np.argsort(X[:, 0])
    arrays = [da.from_array(array[order], chunks={0: -(-row_count // 6)}) for array in (X, y)]
    model = ps.StackedRegressor(preset="fast", progress=False)
    sharded, in_memory = (
        np.mean((model.fit(*table).predict(X_test) - y_test) ** 2) for table in (arrays, (X, y))
    )
    return [
        f'`preset="fast"`, {row_count:,} x 20 with noise {noise} in six sorted partitions',
        f"{sharded / in_memory:.3f} of the in-memory fit's test error",
    ]


def make_dask_table(row_count, column_count):
    X = da.random.default_rng(0).normal(size=(row_count, column_count), chunks=(250_000, -1))
    noise = da.random.default_rng(1).normal(size=row_count, chunks=250_000)
    return X, X[:, :5].sum(axis=1) + da.sin(X[:, 0] * X[:, 1]) + noise


def fit_slow_members():
    members = [(f"forest {k}", RandomForestRegressor(30, max_features=k)) for k in (2, 3, 4, 5)]
    with joblib.parallel_config(backend="dask"):
        ps.StackedRegressor(members, progress=False).fit(*make_friedman(10_000, 10))


def load_kernels():
    ps.StackedRegressor(preset="fast").fit(*make_friedman(300, 5))


def time_cluster_jobs():
    stack = ps.StackedRegressor(preset="fast", progress=False)
    jobs = {
        "Linear model, Dask array, 8,000,000 x 50": partial(
            ps.StackedLinearRegressor(progress=False).fit, *make_dask_table(8_000_000, 50)
        ),
        '`preset="fast"`, Dask array, 1,500,000 x 20': partial(
            stack.fit, *make_dask_table(1_500_000, 20)
        ),
        "Four slow members, 10,000 x 10": fit_slow_members,
    }
    times = {name: [] for name in jobs}
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    for worker_count in (1, 2):
        with (
            LocalCluster(n_workers=worker_count, processes=True, **options) as cluster,
            Client(cluster) as client,
        ):
            client.run(load_kernels)
            for name, job in jobs.items():
                times[name] += measure_median_times(job, budget=5)
    for name, (one, two) in times.items():
        durations = f"{format_duration(one)} on one worker, {format_duration(two)} on two"
        yield [name, f"{durations}: {one / two:.2f} times faster"]


def measure_message_size(total_rows):
    statistics = Chunk(*make_friedman(FILE_ROWS, 50)).compute_statistics(0, 5, 0, total_rows)
    return [
        f"Linear model: sent by a partition of {FILE_ROWS:,} x 50, of {total_rows:,} rows in all",
        f"{len(pickle.dumps(statistics)) / 1e6:.2f} MB",
    ]


def measure_linear_scale():
    yield from map(time_linear_streaming, (1, 10))
    yield from map(measure_message_size, (10**7, 10**9))


def measure_stack_scale():
    yield from map(compare_sharded_error, (2, 0.2))
    yield time_stack_streaming()
