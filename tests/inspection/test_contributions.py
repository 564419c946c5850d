from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fixed_stacks import SCHEMA, TABLE, make_classifier, make_linear, make_stack, make_tree
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from support import make_mixed_table

import pathstack as ps
from pathstack.inspection.contributions import compute_contributions
from pathstack.models.additive import AdditiveModel, PiecewiseLinear
from pathstack.models.sum import SumModel

ADDITIVE = AdditiveModel(
    np.ones(1), (PiecewiseLinear(0, np.array([0.0, 4.0]), np.array([0.0, 8.0]), 0.0),)
)


def test_rows_sum_to_the_raw_prediction(fitted):
    stack, X = fitted.stack_, make_mixed_table()[0][:12]
    for model in (stack.model, stack.best):
        contributions = compute_contributions(stack, X, model)
        assert contributions.columns.tolist() == [*X.columns, "bias"]
        expected = stack.predict_raw(X, model=model)[:, 0]
        np.testing.assert_allclose(contributions.sum(axis=1), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("estimator", [ps.StackedLinearClassifier, ps.StackedForestClassifier])
def test_a_classifier_has_one_sum_per_output(estimator, class_count):
    X, y = make_mixed_table(90)
    stack = estimator(cv=2).fit(X, pd.qcut(y, class_count, labels=False)).stack_
    raw = stack.predict_raw(X[:5])
    values = compute_contributions(stack, X[:5]).to_numpy().reshape(*raw.shape, -1)
    np.testing.assert_allclose(values.sum(axis=2), raw, rtol=0, atol=1e-9)


def test_free_text_that_an_external_member_reads_is_credited_to_its_column():
    rng = np.random.default_rng(0)
    is_good, size = rng.random(60) < 0.5, rng.normal(size=60)
    text = [f"item{row} {'good' if flag else 'bad'}" for row, flag in enumerate(is_good)]
    X = pd.DataFrame({"size": size, "text": text})
    encoder = make_column_transformer((CountVectorizer(), "text"), remainder="passthrough")
    estimator = ps.StackedRegressor([("words", make_pipeline(encoder, Ridge()))], cv=2)
    contributions = estimator.fit(X, size + 5 * is_good).predict_contributions(X)
    np.testing.assert_allclose(contributions.sum(axis=1), estimator.predict(X), atol=1e-9)
    assert np.corrcoef(contributions["text"], is_good)[0, 1] > 0.99
    assert np.corrcoef(contributions["size"], size)[0, 1] > 0.99


def test_linear_terms_are_centred_on_the_training_means():
    contributions = compute_contributions(make_stack(make_linear()), TABLE)
    assert contributions.index.equals(TABLE.index)
    np.testing.assert_allclose(contributions["rooms"], 0.5 * (TABLE["rooms"] - 2))
    np.testing.assert_allclose(contributions["area"], np.array([-0.4, -0.25, 0.4, 0]) + 0.025)
    np.testing.assert_allclose(contributions["fuel"], [-0.5, 0.25, 1, -0.5])


def test_additive_terms_are_centred_on_the_summary_rows():
    contributions = compute_contributions(make_stack(ADDITIVE), TABLE)
    np.testing.assert_allclose(contributions["rooms"], np.array([0, 2, 4, 8]) - 5.4)


def test_a_sum_adds_the_contributions_of_its_parts():
    parts = (make_tree(), make_linear(), ADDITIVE)
    expected = sum(compute_contributions(make_stack(part), TABLE) for part in parts)
    expected["bias"] += 2
    total = compute_contributions(make_stack(SumModel(np.array([2.0]), parts)), TABLE)
    np.testing.assert_allclose(total, expected)


def test_each_of_several_classes_has_a_block_of_columns():
    stack = make_classifier(make_linear([1.0, 3.0, -4.0]), "abc")
    contributions = compute_contributions(stack, TABLE)
    assert contributions["b"].columns.tolist() == ["rooms", "area", "fuel", "bias"]
    np.testing.assert_allclose(contributions["c"].sum(axis=1), stack.predict_raw(TABLE)[:, 2])


def test_an_input_named_bias_keeps_a_column_of_its_own():
    schema = replace(SCHEMA, columns=(replace(SCHEMA.columns[0], name="bias"), *SCHEMA.columns[1:]))
    table = TABLE.rename(columns={"rooms": "bias"})
    contributions = compute_contributions(make_stack(make_tree(), schema=schema), table)
    assert contributions.columns.tolist() == ["bias_", "area", "fuel", "bias"]


def test_an_empty_table_gives_an_empty_frame():
    assert compute_contributions(make_stack(make_tree()), TABLE[:0]).shape == (0, 4)


def test_a_model_without_summary_rows_is_refused_only_if_it_needs_them():
    stack = make_stack(make_tree(), background=None, background_weights=None)
    assert compute_contributions(stack, TABLE)["bias"].tolist() == pytest.approx([10.15] * 4)
    with pytest.raises(ValueError, match="no summary rows"):
        compute_contributions(stack, TABLE, ADDITIVE)
