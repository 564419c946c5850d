import numpy as np
import pandas as pd

from pathstack.paths.tree.synthetic_rows import synthesize_rows


def test_rows_mix_neighbours_and_keep_calendar_features_consistent(make_dataset):
    rng = np.random.default_rng(0)
    clusters = np.repeat([0.0, 100.0], 100)
    X = pd.DataFrame({name: clusters + rng.random(200) for name in "abcdef"})
    dataset = make_dataset(X.assign(day=pd.date_range("2020-01-01", periods=200)), clusters)
    rows, sources = synthesize_rows(dataset.schema, dataset.X, 1_000, rng)
    assert np.abs(rows[:, :6] - clusters[sources, None]).max() < 1
    assert 0.4 < np.mean(rows[:, :7] != dataset.X[sources, :7]) < 0.55
    expected = rows.copy()
    dataset.schema.fill_calendar_features(expected)
    np.testing.assert_array_equal(rows, expected)
