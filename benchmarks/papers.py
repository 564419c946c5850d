"""The papers' results, and the figure in docs/method.md.

python benchmarks/papers.py [table1 simulation randomization figure]
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from measure import print_table

import pathstack as ps
from pathstack.solvers.nested import estimate_guaranteed_gain

ROOT = Path(__file__).parents[1]
CORRELATIONS = (-0.7, 0.0, 0.7)
CLUSTER_RADII = range(1, 6)


def reproduce_table1():
    """Breiman (1996), Table 1: 50 test rows, 10 folds, 200 repeats."""
    rows = []
    for name, target, paper in (("housing", "medv", "20.9, 19.0"), ("ozone", "O3", "23.9, 21.6")):
        X = pd.read_csv(ROOT / "examples" / f"{name}.csv")
        y, results = X.pop(target), []
        for seed in range(200):
            test, train = np.split(np.random.default_rng(seed).permutation(len(y)), [50])
            model = ps.StackedTreeRegressor(
                shrink=False, min_samples_leaf=1, cv=10, bounds=None, random_state=seed
            )
            model.fit(X.iloc[train], y[train])
            errors = [
                np.mean((predictor.predict(X.iloc[test]) - y[test]) ** 2)
                for predictor in (model.best_, model)
            ]
            results.append([*errors, np.count_nonzero(model.weights_)])
        best, stack, member_count = np.mean(results, axis=0)
        cells = f"{best:.1f}", f"{stack:.1f}", f"{stack / best:.3f}", f"{member_count:.1f}"
        rows.append([name, *cells, paper])
    print_table(["Set", "Best single", "Stack", "Ratio", "Members with weight", "Paper"], rows)


def simulate_draw(path, correlation, radius, seed):
    """Fit one draw of Breiman's linear simulation. Model errors are times n / sigma^2."""
    indices = np.arange(1, 41)
    covariance = correlation ** np.abs(indices[:, None] - indices)
    beta = sum(np.maximum(radius - np.abs(indices - center), 0) ** 2 for center in (10, 20, 30))
    beta = beta / np.sqrt(beta @ covariance @ beta)  # with unit noise, R2 is 0.5
    rng = np.random.default_rng([seed, radius])
    X = rng.normal(size=(60, 40)) @ np.linalg.cholesky(covariance).T
    y = X @ beta + rng.normal(size=60)
    stack = ps.StackedLinearRegressor(path=path, cv=10, random_state=seed).fit(X, y).stack_

    def compute_model_error(model):
        error = model.coefficients[:, 0] - beta
        return len(y) * (error @ covariance @ error + model.intercept[0] ** 2)

    return {
        "best": compute_model_error(stack.best),
        "stack": compute_model_error(stack.model),
        "weight_sum": stack.weights[1:].sum(),
    }


def simulate_draws(path, correlation, n_seeds):
    return pd.DataFrame(
        simulate_draw(path, correlation, radius, seed)
        for radius in CLUSTER_RADII
        for seed in range(n_seeds)
    )


def reproduce_simulation():
    """Breiman's linear simulation, as reconstructed: 500 draws for each correlation."""
    paths, rows = {"subsets": "backward", "ridge": "ridge", "both": ["backward", "ridge"]}, []
    for correlation in CORRELATIONS:
        for name, path in paths.items():
            draws = simulate_draws(path, correlation, n_seeds=100)
            best, stack, weight_sum = draws.mean()
            errors = f"{best:.1f}", f"{stack:.1f}", f"{stack / best:.2f}"
            weight_sums = f"{weight_sum:.2f}", f"{draws['weight_sum'].median():.2f}"
            rows.append([correlation, name, *errors, *weight_sums])
    header = ["Correlation", "Members", "Best single", "Stack", "Ratio"]
    print_table([*header, "Mean weight sum", "Median"], rows)


def compare_randomization():
    """The stacks' model errors on the same simulation: 100 draws for each correlation."""
    errors = pd.DataFrame(
        {
            path: [simulate_draws(path, value, 20)["stack"].mean() for value in CORRELATIONS]
            for path in ("forward", "auto", "random_forward")
        },
        index=CORRELATIONS,
    )
    errors.loc["all"] = errors.mean()
    rows = [
        [label, *row.round(1), f"{row['random_forward'] / row['forward']:.3f}"]
        for label, row in errors.iterrows()
    ]
    print_table(["Correlation", *(f"`{path}`" for path in errors), "Randomised over plain"], rows)


def simulate_nested_gains(n_rows, signal_to_noise, criterion, n_draws=4_000):
    """Nested projections of 6, 12, ..., 60 dimensions, with coefficients that fall as 1 / j."""
    mean = 1 / np.arange(1, 61)
    mean *= np.sqrt(n_rows * signal_to_noise / (mean @ mean))
    dof, rng, results = np.arange(0, 61, 6), np.random.default_rng(0), []
    for _ in range(n_draws):
        y = mean + rng.normal(size=60)
        rss = np.append(np.cumsum(y[::-1] ** 2)[::-1], 0)[dof]
        fit = ps.nested_weights(rss, dof, 1.0, criterion=criterion)
        best = y * (np.arange(60) < dof[fit.best])
        stack = y * np.repeat(np.cumsum(fit.weights[::-1])[::-1][1:], 6)
        stein = best * max(1 - (dof[fit.best] - 2) / (best @ best), 0) if fit.best else best
        errors = [np.sum((estimate - mean) ** 2) for estimate in (best, stack, stein)]
        bound = estimate_guaranteed_gain(rss, dof, 1.0, criterion)
        results.append([*errors, bound, dof[fit.best], fit.dimension, fit.dof])
    best, stack, stein, bound, *sizes = np.mean(results, axis=0)
    return [100 * gain / best for gain in (best - stack, best - stein, bound)] + sizes


def draw_figure():
    figure = Figure(figsize=(11, 6.4), layout="constrained")
    signals, row_counts = np.geomspace(0.03, 10, 11), np.geomspace(60, 20_000, 11)
    gain_labels = "stack", "James-Stein on the best single", "lower bound for the stack"
    size_labels = "best single's dimension", "stack's dimension", "stack's degrees of freedom"
    x_labels = "Signal / noise (n = 200)", "n (signal / noise = 0.25)", "Signal / noise (n = 200)"
    criteria = {"AIC": lambda n_rows: 2.0, "BIC": np.log}
    for axes, (name, criterion) in zip(figure.subplots(2, 3), criteria.items()):
        by_signal = np.transpose([simulate_nested_gains(200, s, criterion(200)) for s in signals])
        by_rows = np.transpose([simulate_nested_gains(n, 0.25, criterion(n)) for n in row_counts])
        for ax, x, curves in ((axes[0], signals, by_signal), (axes[1], row_counts, by_rows)):
            for curve, label, style in zip(curves, gain_labels, ("C0-o", "C1-s", "k--")):
                ax.semilogx(x, curve, style, ms=3, label=label)
            ax.set_ylabel(f"Error below {name}'s best single (%)")
        for curve, label, style in zip(by_signal[3:], size_labels, ("C1-s", "C0:", "C0-o")):
            axes[2].semilogx(signals, curve, style, ms=3, label=label)
        axes[2].set_ylabel(f"Size under {name}")
        for ax, label in zip(axes, x_labels):
            ax.set_xlabel(label)
            ax.xaxis.set_major_formatter("{x:g}")
            ax.spines[["top", "right"]].set_visible(False)
            if name == "AIC":
                ax.legend(frameon=False, fontsize=8)
    figure.savefig(ROOT / "docs" / "nested-gain.png", dpi=90, metadata={"Software": None})


BENCHMARKS = frozendict(
    table1=reproduce_table1,
    simulation=reproduce_simulation,
    randomization=compare_randomization,
    figure=draw_figure,
)

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or BENCHMARKS:
        BENCHMARKS[name]()
