import numpy as np
import pytest
from sklearn import metrics

from pathstack.data.preparation import prepare_dataset
from pathstack.losses.log_loss import expand_probabilities
from pathstack.stacking.diagnostics import measure_classification
from pathstack.stacking.weighting import Holdout


@pytest.mark.parametrize("n_classes", [2, 3])
def test_classification_measures_equal_scikit_learn(n_classes):
    rng = np.random.default_rng(0)
    y, weights = rng.integers(0, n_classes, 200), rng.uniform(0.5, 1.5, 200)
    dataset = prepare_dataset(rng.normal(size=(200, 2)), y, weights, loss="log_loss")
    raw = (dataset.target + rng.normal(size=dataset.target.shape)).round(1)
    measures, diagnostics = measure_classification(dataset, Holdout(np.arange(200), raw))
    probabilities = expand_probabilities(dataset.loss.apply_inverse_link(raw))
    scores = probabilities[:, 1] if n_classes == 2 else probabilities
    expected = metrics.roc_auc_score(y, scores, sample_weight=weights, multi_class="ovr")
    assert measures["auc"] == pytest.approx(expected)
    confusion = metrics.confusion_matrix(y, probabilities.argmax(1), sample_weight=dataset.weights)
    np.testing.assert_allclose(diagnostics.confusion, confusion)
    assert diagnostics.calibration[:, 2].sum() == pytest.approx(200)
