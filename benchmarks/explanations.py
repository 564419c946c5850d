"""The speed and the sampling error of contributions, beside the shap package's.

    python benchmarks/explanations.py

The data are Friedman's first function, with 2,000 training rows and 20 columns. Times are for
1,000 new rows. shap's cost is linear in the rows, so it is timed on fewer and scaled.
"""

import time

import numpy as np
import shap
from measure import print_table
from sklearn.datasets import make_friedman1
from sklearn.ensemble import RandomForestRegressor

import pathstack as ps
from pathstack.inspection.contributions import compute_contributions, explain_rows
from pathstack.inspection.permutation_sampling import PermutationSampler

ROW_COUNT = 1_000
TREE_EXPLAINER_ROW_COUNT = 100
PERMUTATION_EXPLAINER_ROW_COUNT = 8


def measure_seconds(explain, rows):
    """Return the wall time per ROW_COUNT rows after a warm-up call, and the result."""
    explain(rows[:1])
    start = time.perf_counter()
    result = explain(rows)
    return (time.perf_counter() - start) * ROW_COUNT / len(rows), result


def compute_rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def compare_forests(X, y, rows):
    """Both sides use one thread, as shap.TreeExplainer has no more."""
    stack = ps.StackedForestRegressor(n_estimators=100).fit(X, y).stack_
    trees = stack.model
    peer = RandomForestRegressor(
        trees.n_trees,
        max_leaf_nodes=trees.n_leaves // trees.n_trees,
        max_features=1 / 3,
        bootstrap=False,
        n_jobs=-1,
        random_state=0,
    ).fit(X, y)
    peer_leaf_count = sum(tree.get_n_leaves() for tree in peer.estimators_)
    seconds, _ = measure_seconds(lambda batch: compute_contributions(stack, batch, n_jobs=1), rows)
    explain = shap.TreeExplainer(peer).shap_values
    peer_seconds, _ = measure_seconds(explain, rows[:TREE_EXPLAINER_ROW_COUNT])
    print_table(
        [f"Forest of {trees.n_trees} trees", "Leaves", "Time", "Speed-up"],
        [
            [
                "pathstack",
                f"{trees.n_leaves:,}",
                f"{seconds:.3g} s",
                f"{peer_seconds / seconds:.1f}",
            ],
            ["shap.TreeExplainer", f"{peer_leaf_count:,}", f"{peer_seconds:.3g} s", "1"],
        ],
    )


def compare_default_stacks(X, y, rows):
    """Both sides may use all cores.

    The permutation error is the standard deviation between two seeds. The total error is the RMS
    difference from Shapley values against all the training rows, so it includes the effect of
    using fewer background rows.
    """
    estimator = ps.StackedRegressor().fit(X, y)
    stack, sample = estimator.stack_, rows[:PERMUTATION_EXPLAINER_ROW_COUNT]

    def explain_sample(seed):
        return explain_rows(stack, stack.encode_table(sample), stack.model, seed=seed).values[
            :, :, 0
        ]

    def create_peer(seed):
        explainer = shap.Explainer(estimator.predict, X, seed=seed)
        return lambda batch: explainer(batch, silent=True).values

    rng = np.random.default_rng(2)
    sampler = PermutationSampler(
        stack.model, stack.schema, stack.encode_table(X), np.ones(len(X)), rng
    )
    reference = sampler.explain_rows(stack.encode_table(sample))[:, :, 0]
    seconds, contributions = measure_seconds(
        lambda batch: compute_contributions(stack, batch), rows
    )
    repeats = [explain_sample(0), explain_sample(1)]
    peer_seconds, peer_values = measure_seconds(create_peer(0), sample)
    results = {
        "pathstack": (seconds, repeats, contributions.to_numpy()[: len(sample), :-1]),
        "shap.Explainer": (peer_seconds, [peer_values, create_peer(1)(sample)], peer_values),
    }
    print_table(
        ["Default stack", "Time", "Speed-up", "Permutation error", "Total error"],
        [
            [
                name,
                f"{elapsed:,.1f} s",
                f"{peer_seconds / elapsed:.1f}",
                f"{compute_rms(first - second) / np.sqrt(2):.2g}",
                f"{compute_rms(values - reference):.2g}",
            ]
            for name, (elapsed, (first, second), values) in results.items()
        ],
    )
    print(
        f"\nThe RMS contribution is {compute_rms(reference):.2g}. "
        f"Model: {stack.model.describe_size()}."
    )


def main():
    X, y = make_friedman1(2_000, 20, noise=2, random_state=0)
    rows = make_friedman1(ROW_COUNT, 20, random_state=1)[0]
    compare_forests(X, y, rows)
    compare_default_stacks(X, y, rows)


if __name__ == "__main__":
    main()
