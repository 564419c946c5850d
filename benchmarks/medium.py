"""Test loss and fit time of the default stack on the medium suite, relative to default CatBoost.

    python benchmarks/medium.py --data-directory DIRECTORY --catboost-python PYTHON

DIRECTORY holds NAME.parquet for each set of medium_datasets.csv, with the target in the last
column. PYTHON is an interpreter with CatBoost, pandas and PyArrow. Without it, losses are divided
by the CatBoost losses recorded in medium_datasets.csv, and times are not compared.
"""

import argparse
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
lazy import lightgbm

import pathstack

BENCHMARK_DIRECTORY = Path(__file__).parent
TASKS = ("regression", "classification")
PRESETS = ("fast", "default", "best")
PEERS = ("lightgbm", "sklearn_stack")


class Split(NamedTuple):
    task: str
    X_train: pd.DataFrame
    y_train: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray


class Measurement(NamedTuple):
    loss: float
    seconds: float
    cpu_seconds: float


def load_split(path, task):
    X = pd.read_parquet(path)
    y = X.pop(X.columns[-1])
    y = y.to_numpy(float) if task == "regression" else pd.factorize(y, sort=True)[0]
    is_test = np.random.RandomState(1).permutation(len(X)) % 3 == 0
    return Split(task, X[~is_test], y[~is_test], X[is_test], y[is_test])


def compute_loss(split, predictions):
    if split.task == "regression":
        return mean_squared_error(split.y_test, predictions)
    return log_loss(split.y_test, predictions, labels=np.unique(split.y_train))


def build_sklearn_stack(task):
    """Stack a linear model, a forest and a booster on imputed and one-hot columns."""
    if task == "regression":
        stack_type, folds = ensemble.StackingRegressor, KFold(5, shuffle=True, random_state=0)
        linear = RidgeCV(np.logspace(-4, 5, 28))
        forest, booster = ensemble.RandomForestRegressor, ensemble.HistGradientBoostingRegressor
    else:
        stack_type = ensemble.StackingClassifier
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        linear = LogisticRegression(max_iter=1_000)
        forest, booster = ensemble.RandomForestClassifier, ensemble.HistGradientBoostingClassifier
    members = [
        ("linear", make_pipeline(StandardScaler(), linear)),
        ("forest", forest(random_state=0)),
        ("boosting", booster(random_state=0)),
    ]
    encoder = ColumnTransformer(
        [
            (
                "numbers",
                SimpleImputer(strategy="median"),
                make_column_selector(dtype_include="number"),
            )
        ],
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False, max_categories=100),
    )
    return make_pipeline(encoder, stack_type(members, cv=folds, n_jobs=-1))


def build_estimator(method, task, options):
    is_regression = task == "regression"
    if method == "sklearn_stack":
        return build_sklearn_stack(task)
    if method == "lightgbm":
        return (lightgbm.LGBMRegressor if is_regression else lightgbm.LGBMClassifier)(verbose=-1)
    estimator_type = pathstack.StackedRegressor if is_regression else pathstack.StackedClassifier
    return estimator_type(preset=method, cv=options.cv, n_jobs=options.n_jobs, progress=False)


def convert_for_lightgbm(split):
    """Give text columns the categorical dtype, and all columns names that LightGBM accepts."""
    table = pd.concat([split.X_train, split.X_test])
    table.columns = [f"x{index}" for index in range(table.shape[1])]
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude=["number", "bool"]), "category"))
    return split._replace(X_train=table[: len(split.y_train)], X_test=table[len(split.y_train) :])


def measure_estimator(method, split, options):
    estimator = build_estimator(method, split.task, options)
    if method == "lightgbm":
        split = convert_for_lightgbm(split)
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    estimator.fit(split.X_train, split.y_train)
    seconds = time.perf_counter() - wall_start, time.process_time() - cpu_start
    predict = estimator.predict if split.task == "regression" else estimator.predict_proba
    return Measurement(compute_loss(split, predict(split.X_test)), *seconds)


def measure_catboost(split, python):
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, name) for name in ("train.parquet", "test.parquet", "out.npz")]
        split.X_train.assign(benchmark_target=split.y_train).to_parquet(files[0], index=False)
        split.X_test.to_parquet(files[1], index=False)
        script = BENCHMARK_DIRECTORY / "catboost_peer.py"
        subprocess.run([python, script, split.task, *files], check=True)
        with np.load(files[2]) as output:
            return Measurement(compute_loss(split, output["predictions"]), *output["seconds"])


def warm_up(methods, task, options):
    """Fit a small table first, so that imports and compilation are not timed."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(300, 3)), columns=["a", "b", "c"])
    y = X["a"] * X["b"] + random.normal(scale=0.1, size=300)
    X["d"] = random.choice(["u", "v", "w"], 300)
    y = y.to_numpy() if task == "regression" else (y > 0).to_numpy(int)
    for method in methods:
        measure_estimator(method, Split(task, X, y, X, y), options)


def format_row(values):
    return f"| {' | '.join(map(str, values))} |"


def format_header(names):
    return f"\n{format_row(names)}\n|{'---|' * len(names)}"


def compute_geometric_mean(ratios):
    return np.exp(np.log(ratios).mean())


def run_task(task, listing, options):
    methods, loss_ratios, time_ratios = [*options.presets, *options.peers], {}, {}
    warm_up(methods, task, options)
    print(format_header([f"Set ({task})", "CatBoost", *methods]))
    for entry in listing.itertuples():
        split = load_split(options.data_directory / f"{entry.Index}.parquet", task)
        reference = Measurement(entry.catboost_loss, np.nan, np.nan)
        if options.catboost_python:
            reference = measure_catboost(split, options.catboost_python)
        results = [measure_estimator(method, split, options) for method in methods]
        loss_ratios[entry.Index] = [result.loss / reference.loss for result in results]
        time_ratios[entry.Index] = [result.seconds / reference.seconds for result in results]
        cells = [
            f"{loss / reference.loss:.3f} in {seconds:.1f} s ({cpu_seconds:.1f} s CPU)"
            for loss, seconds, cpu_seconds in (reference, *results)
        ]
        print(format_row([entry.Index, *cells]), flush=True)
    losses = pd.DataFrame.from_dict(loss_ratios, "index", columns=methods)
    times = pd.DataFrame.from_dict(time_ratios, "index", columns=methods)
    in_tabarena = listing["tabarena_name"].notna()
    names = ["Geometric mean", "Median", "Worst", "Wins", f"{in_tabarena.sum()} TabArena sets"]
    print(format_header([f"Over CatBoost, {len(losses)} sets", *names, "Fit time"]))
    for method, ratios in losses.items():
        figures = [compute_geometric_mean(ratios), ratios.median(), ratios.max()]
        tabarena = compute_geometric_mean(ratios[in_tabarena])
        cells = [*(f"{value:.3f}" for value in figures), (ratios < 1).sum(), f"{tabarena:.3f}"]
        print(format_row([method, *cells, f"{compute_geometric_mean(times[method]):.2f}"]))


def parse_options(set_names):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data-directory", type=Path, required=True)
    parser.add_argument("--catboost-python", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--presets", nargs="*", choices=PRESETS, default=PRESETS)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--sets", nargs="+", choices=set_names, default=set_names, metavar="SET")
    parser.add_argument("--cv", type=lambda text: text if text == "auto" else int(text), default=5)
    parser.add_argument("--n-jobs", type=int, default=-1)
    return parser.parse_args()


def main():
    warnings.simplefilter("ignore")
    listing = pd.read_csv(BENCHMARK_DIRECTORY / "medium_datasets.csv", index_col="name")
    options = parse_options(listing.index.tolist())
    for task, task_listing in listing.loc[options.sets].groupby("task", sort=False):
        if task in options.tasks:
            run_task(task, task_listing, options)


if __name__ == "__main__":
    main()
