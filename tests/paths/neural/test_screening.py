import numpy as np
import pandas as pd
from scipy import stats

from pathstack.data.preparation import prepare_dataset
from pathstack.paths.neural.knots import fit_encoder
from pathstack.paths.neural.screening import compute_association_scores, rank_columns


def select_features(X, y):
    dataset = prepare_dataset(X, y, cv=2)
    encoder = fit_encoder(dataset)
    columns = rank_columns(encoder.transform(dataset.X), dataset.target, encoder)
    return encoder.features[columns]


def test_score_is_the_standardised_chi_squared_statistic():
    generator = np.random.default_rng(0)
    codes, y = generator.integers(5, size=300), generator.integers(2, size=300)
    statistic = stats.chi2_contingency(pd.crosstab(codes, y)).statistic
    scores = compute_association_scores(codes[:, None].astype(np.float32), y[:, None], [True])
    np.testing.assert_allclose(scores, (statistic - 4) / np.sqrt(8))


def test_a_wide_table_keeps_its_informative_features_first():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(200, 300))
    features = select_features(X, 3 * np.abs(X[:, 250]) + X[:, 7])
    assert features[:2].tolist() == [250, 7]
    assert len(features) <= 12


def test_many_categories_are_kept_only_if_they_are_informative():
    generator = np.random.default_rng(0)
    signal, noise = generator.integers(50, size=(2, 1000))
    X = pd.DataFrame({"noise": pd.Categorical(noise), "signal": pd.Categorical(signal)})
    X["constant"], X["number"] = 1.0, generator.normal(size=1000)
    assert set(select_features(X, signal % 2 + generator.normal(size=1000))) == {1, 3}
