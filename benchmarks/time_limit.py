"""Wall time of fits under `time_limit`, on tables of several shapes.

python benchmarks/time_limit.py [SECONDS ...]
"""

import sys
import time

from measure import make_friedman, print_table
from sklearn.datasets import make_classification

from pathstack import StackedClassifier, StackedRegressor


def iter_cases():
    for n_rows, n_features in ((40_000, 20), (1_000_000, 20), (2_500, 2_500)):
        name = f"Friedman {n_rows:,} x {n_features:,}"
        yield name, StackedRegressor, make_friedman(n_rows, n_features)
    table = make_classification(30_000, 30, n_informative=15, n_classes=20, random_state=0)
    yield "20 classes, 30,000 x 30", StackedClassifier, table


def main(time_limits):
    rows = []
    for name, estimator_type, (X, y) in iter_cases():
        estimator_type(progress=False).fit(X[:500, :20], y[:500])  # loads the compiled kernels
        for time_limit in time_limits:
            model = estimator_type(preset="best", time_limit=time_limit, progress=False)
            start_time = time.perf_counter()
            model.fit(X, y)
            ratio = (time.perf_counter() - start_time) / time_limit
            rows.append(
                [name, f"{time_limit:g} s", f"{ratio:.2f}", model.members_.path.nunique() - 1]
            )
    print_table(["Table", "time_limit", "Wall time over the limit", "Paths fitted"], rows)


if __name__ == "__main__":
    main([float(argument) for argument in sys.argv[1:]] or [5.0, 20.0])
