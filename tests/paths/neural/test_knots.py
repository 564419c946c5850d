from dataclasses import replace

import numpy as np
import pandas as pd

from pathstack.data.preparation import prepare_dataset
from pathstack.paths.neural.knots import KNOT_COUNT, fit_encoder


def test_an_outlier_attracts_a_minority_of_the_knots():
    x = np.r_[np.linspace(0, 1, 500), 1e9]
    dataset = prepare_dataset(np.arange(501.0)[:, None], np.sin(x), cv=2)
    knots = fit_encoder(replace(dataset, X=x[:, None])).get_knots(0)
    assert (knots[0], knots[-1], len(knots)) == (0, 1e9, KNOT_COUNT)
    assert np.count_nonzero(knots <= 1) > 0.7 * KNOT_COUNT


def test_constant_features_and_rare_categories_get_no_knots():
    X = pd.DataFrame({"constant": 1.0, "category": list("aaabbcccc"), "flag": [1, np.nan, 1] * 3})
    encoder = fit_encoder(prepare_dataset(X, np.arange(9.0), cv=2))
    assert encoder.features.tolist() == [1, 2]
    assert encoder.get_knots(0).tolist() == [0, 2]
