"""Error, interval coverage and fit time on the small suite, beside the peers in the same run.

    python benchmarks/accuracy.py [tree tree-aic linear forest stack auto distilled]

CatBoost is a peer if --catboost-python names an interpreter that has it. A distilled tree fits
its teacher once per inner fold, so it is scored on the first --distillation-folds outer folds.
"""

import argparse
import sys
import warnings
from collections import defaultdict
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from measure import RATIO_HEADER, print_table, summarize_ratios, time_call
from medium import Split, measure_catboost
from suite import PEERS, iter_datasets, iter_outer_folds, make_encoder

import pathstack as ps

FAMILIES = frozendict(
    {
        "tree": (ps.StackedTreeRegressor, ["pruned_tree", "shrunk_tree"]),
        "tree-aic": (partial(ps.StackedTreeRegressor, criterion="aic"), ["pruned_tree"]),
        "linear": (ps.StackedLinearRegressor, ["ridge_cv", "lasso_cv"]),
        "forest": (ps.StackedForestRegressor, ["random_forest"]),
        "stack": (ps.StackedRegressor, ["sklearn_stack", "catboost", "lightgbm"]),
    }
)
LEAF_LIMITS = (None, 64, 32, 16, 8)


def score_model(model, X, y):
    return {"error": np.mean((model.predict(X) - y) ** 2)}


def score_stack(model, X, y):
    lower, upper = model.predict_interval(X, 0.9).T
    return score_model(model, X, y) | {
        "best_error": score_model(model.best_, X, y)["error"],
        "reported_error": model.summary().scores.stack,
        "coverage": np.mean((lower <= y) & (y <= upper)),
    }


def measure_peer(name, split, catboost_python=None):
    encode = make_encoder().fit(split.X_train).transform
    X_train, X_test = encode(split.X_train), encode(split.X_test)
    if name == "catboost":
        X_train, X_test = (pd.DataFrame(X).add_prefix("x") for X in (X_train, X_test))
        result = measure_catboost(split._replace(X_train=X_train, X_test=X_test), catboost_python)
        return {"error": result.loss, "seconds": result.seconds}
    model, seconds = time_call(PEERS[name], X_train, split.y_train)
    return score_model(model, X_test, split.y_test) | {"seconds": seconds}


def measure_stack(estimator, split):
    model, seconds = time_call(estimator.fit, split.X_train, split.y_train)
    return score_stack(model, split.X_test, split.y_test) | {"seconds": seconds}


def run_suite(measure_split, fold_count=None):
    """Return a frame with a row per set, and the columns (method, quantity).

    `measure_split` returns the quantities of each method. Times are medians over the outer folds,
    and the other quantities are means.
    """
    results = {}
    for name, X, y in iter_datasets():
        print(name, file=sys.stderr)
        samples = defaultdict(list)
        for train, test in islice(iter_outer_folds(len(y)), fold_count):
            split = Split("regression", X.iloc[train], y[train], X.iloc[test], y[test])
            for method, quantities in measure_split(split).items():
                for quantity, value in quantities.items():
                    samples[method, quantity].append(value)
        results[name] = {
            key: (np.median if key[1] == "seconds" else np.mean)(values)
            for key, values in samples.items()
        }
    return pd.DataFrame(results).T


def measure_noisiest_coverage(family):
    """Return the coverage in the noisiest fifth, in simulations whose noise varies elevenfold."""
    coverages = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.uniform(size=(7_000, 5))
        y = 3 * X[:, 0] + np.sin(6 * X[:, 2]) + (0.2 + 2 * X[:, 1] ** 2) * rng.normal(size=7_000)
        noisiest = 2_000 + np.flatnonzero(X[2_000:, 1] > 0.8)
        model = FAMILIES[family][0](progress=False).fit(X[:2_000], y[:2_000])
        coverages.append(score_stack(model, X[noisiest], y[noisiest])["coverage"])
    return np.mean(coverages)


def report_families(families, catboost_python):
    peers = {
        family: [peer for peer in FAMILIES[family][1] if peer in PEERS or catboost_python]
        for family in families
    }

    def measure_split(split):
        names = dict.fromkeys(peer for names in peers.values() for peer in names)
        return {
            family: measure_stack(FAMILIES[family][0](progress=False), split) for family in families
        } | {name: measure_peer(name, split, catboost_python) for name in names}

    results, rows = run_suite(measure_split), []
    for family in families:
        errors, seconds = results[family, "error"], results[family, "seconds"].sum()
        for peer in peers[family]:
            time_ratio = f"{seconds / results[peer, 'seconds'].sum():.2f}"
            rows.append(
                [family, peer, *summarize_ratios(errors / results[peer, "error"]), time_ratio]
            )
        ratios = errors / results[family, "best_error"]
        rows.append([family, "its best single", *summarize_ratios(ratios), ""])
    print_table(["Model", "Against", *RATIO_HEADER, "Time"], rows)

    rows = []
    for family in families:
        coverages = results[family, "coverage"]
        figures = coverages.mean(), coverages.min(), measure_noisiest_coverage(family)
        rows.append([family, *(f"{figure:.1%}" for figure in figures)])
    print_table(["Model", "Mean coverage", "Worst set", "Noisiest fifth"], rows)

    ratios = pd.DataFrame(
        {
            f"{family} / {names[0]}": results[family, "error"] / results[names[0], "error"]
            for family, names in peers.items()
        }
    )
    print_table(["Set", *ratios], ratios.map("{:.3f}".format).itertuples())


def report_automatic_folds():
    """Compare the default stack under cv="auto" and cv=5, on the first two outer folds."""

    def measure_split(split):
        estimators = {cv: ps.StackedRegressor(cv=cv, progress=False) for cv in ("auto", 5)}
        return {str(cv): measure_stack(estimator, split) for cv, estimator in estimators.items()}

    results = run_suite(measure_split, fold_count=2)
    automatic, shuffled = results["auto"], results["5"]
    time_ratio = f"{automatic['seconds'].sum() / shuffled['seconds'].sum():.2f}"
    ratios = summarize_ratios(automatic["error"] / shuffled["error"])
    row = ['cv="auto" over cv=5', *ratios, time_ratio, f"{automatic['coverage'].mean():.1%}"]
    print_table(["Default stack", *RATIO_HEADER, "Time", "Mean coverage"], [row])


def make_distilled_tree(teachers, **options):
    """Return a distilled tree that shares its fitted teachers through the dict `teachers`."""

    class DistilledTree(ps.StackedTreeRegressor):
        def _build_teacher(self, dataset):
            fit_teacher = super()._build_teacher(dataset)

            def get_teacher(rows):
                key = rows.X.tobytes()
                if key not in teachers:
                    teachers[key] = fit_teacher(rows)
                return teachers[key]

            return get_teacher

    return DistilledTree(teacher="auto", **options)


def measure_distillation(split):
    results, teachers = {"pruned_tree": measure_peer("pruned_tree", split)}, {}
    for limit in LEAF_LIMITS:
        options = {"max_leaf_nodes": limit, "progress": False}
        results[f"ordinary {limit}"] = measure_stack(ps.StackedTreeRegressor(**options), split)
        results[f"distilled {limit}"] = measure_stack(
            make_distilled_tree(teachers, **options), split
        )
    return results


def report_distillation(fold_count):
    results, rows = run_suite(measure_distillation, fold_count), []
    for limit in LEAF_LIMITS:
        errors = results[f"distilled {limit}", "error"]
        for name, peer in (("pruned_tree", "pruned_tree"), ("ordinary", f"ordinary {limit}")):
            rows.append(
                [limit or "no limit", name, *summarize_ratios(errors / results[peer, "error"])]
            )
    print_table(
        [f"Distilled tree's leaves ({fold_count} outer folds)", "Against", *RATIO_HEADER], rows
    )
    rows = []
    for kind in ("ordinary", "distilled"):
        table = results[f"{kind} None"]
        honesty = (table["reported_error"] / table["error"]).median()
        rows.append([kind, f"{table['coverage'].mean():.1%}", f"{honesty:.3f}"])
    print_table(["Tree", "Mean coverage", "Median reported over test error"], rows)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="*", choices=[*FAMILIES, "auto", "distilled"])
    parser.add_argument("--catboost-python", type=Path)
    parser.add_argument("--distillation-folds", type=int, default=2)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    models = options.models or [*FAMILIES, "auto", "distilled"]
    if families := [model for model in models if model in FAMILIES]:
        report_families(families, options.catboost_python)
    if "auto" in models:
        report_automatic_folds()
    if "distilled" in models:
        report_distillation(options.distillation_folds)


if __name__ == "__main__":
    main()
