"""The time of everything after the fit, and of whole commands."""

import compileall
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import joblib
import pandas as pd
import polars as pl
from measure import (
    build_command_code,
    compare_times,
    format_duration,
    make_friedman,
    measure_median_times,
    run_in_subprocess,
)
from sklearn.model_selection import cross_val_score
from speed_fits import FAMILIES, NEAREST_PEERS, fit_model
from suite import make_ridge_cv

import pathstack as ps

SARATOGA = Path(__file__).parents[1] / "examples" / "saratoga.csv"
READ_SCRIPT = "import joblib, pandas as pd; X = pd.read_csv('data.csv'); y = X.pop('y')\n"
PEER_CLASSES = {"linear": ("linear_model", "LassoCV"), "tree": ("tree", "DecisionTreeRegressor")}


def time_without_peer(name, call):
    return [name, format_duration(measure_median_times(call, budget=1)[0]), "", "", ""]


def time_predictions(family, X, y, tables):
    """Yield a row for one row and for all rows of each of `tables`, by library name."""
    peer_name, fit_peer = NEAREST_PEERS[family]
    frame = pd.DataFrame(X, columns=tables["pandas"].columns)
    array_models = fit_model(family, X, y), fit_peer(X, y)
    frame_models = fit_model(family, frame, y), fit_peer(frame, y)
    for library, table in tables.items():
        model, peer = array_models if library == "NumPy" else frame_models
        for label, rows in (("one row", table[:1]), (f"{len(table):,} rows", table)):
            yield compare_times(
                f"{family}: {label}, {library}",
                partial(model.predict, rows),
                peer_name,
                partial(peer.predict, rows),
                budget=1,
            )


def time_outputs(family, X, y, X_test, directory):
    """Yield rows for model files, intervals, the summary, the report and SQL."""
    model, peer = fit_model(family, X, y), NEAREST_PEERS[family][1](X, y)
    path, peer_path = Path(directory, "model"), Path(directory, "peer")
    save, dump = partial(ps.save, model, path), partial(joblib.dump, peer, peer_path)
    yield compare_times(f"{family}: save", save, "`joblib.dump`", dump, budget=1)
    load, peer_load = partial(ps.load, path), partial(joblib.load, peer_path)
    yield compare_times(f"{family}: load", load, "`joblib.load`", peer_load, budget=1)
    calls = {
        "contributions, 100 rows": partial(model.predict_contributions, X_test[:100]),
        f"intervals, {len(X_test):,} rows": partial(model.predict_interval, X_test),
        "summary": partial(str, model.summary()),
        "report": partial(model.summary().write_report, Path(directory, "report.html")),
    }
    if family in ("tree", "linear"):
        calls["SQL"] = partial(ps.to_sql, model, table="data", dialect="sqlite")
    for label, call in calls.items():
        yield time_without_peer(f"{family}: {label}", call)


def time_calls():
    """Yield rows for models fitted on Friedman 2,000 x 20."""
    X, y = make_friedman(2_000, 20)
    X_large = make_friedman(1_000_000, 20, seed=1)[0]
    X_test, names = X_large[:100_000], [f"x{index}" for index in range(20)]
    tables = {
        "NumPy": X_large,
        "pandas": pd.DataFrame(X_test, columns=names),
        "polars": pl.DataFrame(X_test, names),
    }
    with tempfile.TemporaryDirectory() as directory:
        for family in FAMILIES:
            yield from time_predictions(family, X, y, tables)
            yield from time_outputs(family, X, y, X_test, directory)
    yield compare_times(
        "`assess`, linear",
        partial(ps.assess, ps.StackedLinearRegressor(), X, y),
        "`cross_val_score(RidgeCV)`",
        partial(cross_val_score, make_ridge_cv(), X, y),
    )


def time_commands():
    """Yield rows for whole processes. The peer is a script with pandas, scikit-learn and joblib."""
    compileall.compile_dir(Path(ps.__file__).parent, quiet=1)  # as pip does, unless editable
    help_command = [sys.executable, "-m", "pathstack", "--help"]
    yield time_without_peer("`--help`", partial(subprocess.run, help_command, capture_output=True))
    for family in FAMILIES:
        with tempfile.TemporaryDirectory() as cache:
            code = build_command_code("fit", SARATOGA, "--target", "price", "--model", family)
            seconds, _ = run_in_subprocess(code, env=os.environ | {"NUMBA_CACHE_DIR": cache})
        yield [f"first `fit --model {family}`, compiling", format_duration(seconds), "", "", ""]
    for row_count in (2_000, 500_000):
        with tempfile.TemporaryDirectory() as directory:
            X, y = make_friedman(row_count, 20)
            pl.DataFrame(X.round(6)).with_columns(y=y).write_csv(Path(directory, "data.csv"))
            yield from time_fit_and_predict(directory, f"{row_count:,} x 20")


def time_fit_and_predict(directory, shape):
    """Yield rows for the file data.csv in `directory`."""

    def compare_processes(label, arguments, peer_name, peer_code):
        run_code = partial(run_in_subprocess, cwd=directory)
        call = partial(run_code, build_command_code(*arguments.split()))
        peer_call = partial(run_code, READ_SCRIPT + peer_code)
        return compare_times(f"{label}, {shape}", call, peer_name, peer_call, budget=8)

    for family, (module, name) in PEER_CLASSES.items():
        yield compare_processes(
            f"`fit --model {family}`",
            f"fit data.csv --target y --model {family} -o model",
            f"`{name}`",
            f"from sklearn.{module} import {name}; joblib.dump({name}().fit(X, y), 'peer')",
        )
    yield compare_processes(
        "`predict`, a tree",
        "predict model data.csv -o out.csv",
        "the same script",
        "pd.Series(joblib.load('peer').predict(X)).to_csv('out.csv', index=False)",
    )
