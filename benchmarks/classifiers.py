"""Log loss and fit time of the tree, linear and forest classifiers, beside their peers.

    python benchmarks/classifiers.py --data-directory DIRECTORY [tree linear forest]

The sets and the split are those of medium.py. Peers get median imputation and one-hot columns,
and their times include that encoding.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import RATIO_HEADER, print_table, summarize_ratios, time_call
from medium import BENCHMARK_DIRECTORY, compute_loss, load_split
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from suite import STRATIFIED_FOLDS, fit_pruned_tree, make_encoder

import pathstack as ps


def fit_logistic_cv(X, y):
    model = LogisticRegressionCV(cv=STRATIFIED_FOLDS, scoring="neg_log_loss", n_jobs=-1)
    return make_pipeline(StandardScaler(), model).fit(X, y)


def fit_random_forest(X, y):
    return RandomForestClassifier(n_jobs=-1, random_state=0).fit(X, y)


FAMILIES = frozendict(
    tree=(
        ps.StackedTreeClassifier,
        "pruned tree",
        partial(fit_pruned_tree, tree_type=DecisionTreeClassifier),
    ),
    linear=(ps.StackedLinearClassifier, "`LogisticRegressionCV`", fit_logistic_cv),
    forest=(ps.StackedForestClassifier, "`RandomForestClassifier`", fit_random_forest),
)


def measure_family(family, split):
    estimator_type, _, fit_peer = FAMILIES[family]
    estimator = estimator_type(cv=estimator_type().default_fold_count, progress=False)
    model, seconds = time_call(estimator.fit, split.X_train, split.y_train)
    encoder = make_encoder()
    peer, peer_seconds = time_call(
        lambda: fit_peer(encoder.fit_transform(split.X_train), split.y_train)
    )
    loss = compute_loss(split, model.predict_proba(split.X_test))
    peer_loss = compute_loss(split, peer.predict_proba(encoder.transform(split.X_test)))
    return {"loss_ratio": loss / peer_loss, "seconds": seconds, "peer_seconds": peer_seconds}


def main():
    listing = pd.read_csv(BENCHMARK_DIRECTORY / "medium_datasets.csv")
    names = listing.loc[listing["task"] == "classification", "name"].tolist()
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("families", nargs="*", choices=list(FAMILIES))
    parser.add_argument("--data-directory", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", choices=names, default=names, metavar="SET")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    def load_set(name):
        return load_split(options.data_directory / f"{name}.parquet", "classification")

    rows, cells = [], {}
    for family in options.families or FAMILIES:
        for name in ("credit_g", "anneal"):  # untimed: compiles for two classes and for more
            measure_family(family, load_set(name))
        results = pd.DataFrame([measure_family(family, load_set(name)) for name in options.sets])
        time_ratios = results["seconds"] / results["peer_seconds"]
        total_ratio = results["seconds"].sum() / results["peer_seconds"].sum()
        times = f"{np.exp(np.log(time_ratios).mean()):.2f}", f"{total_ratio:.2f}"
        rows.append([family, FAMILIES[family][1], *summarize_ratios(results["loss_ratio"]), *times])
        cells[family] = [f"{a:.3f} ({b:.2f})" for a, b in zip(results["loss_ratio"], time_ratios)]
    print_table(["Model", "Against", *RATIO_HEADER, "Time, geometric mean", "Total time"], rows)
    print_table(["Log loss (time) ratio", *cells], zip(options.sets, *cells.values()))


if __name__ == "__main__":
    main()
