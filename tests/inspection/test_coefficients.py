from dataclasses import replace

import numpy as np
import pytest
from fixed_stacks import SCHEMA, make_classifier, make_linear, make_stack, make_tree

from pathstack.data.schema import Column
from pathstack.inspection.coefficients import get_coefficients
from pathstack.losses.tweedie import TweedieLoss


def test_categories_are_contrasted_with_the_first():
    table = get_coefficients(make_stack(make_linear()))
    assert table["coefficient"].to_dict() == {
        "(intercept)": 2.5,
        "rooms": 0.5,
        "area": 0.02,
        "area is missing": -0.25,
        "fuel[gas]": 0.0,
        "fuel[oil]": 0.75,
        "fuel[wood]": 1.5,
    }
    assert table.index[table["is_reference"]].tolist() == ["fuel[gas]"]
    assert table["shrinkage"].tolist()[1:] == [1.0, 0.5, 0.5, 0.8, 0.8, 0.8]


def test_another_reference_gives_the_same_predictions():
    model = make_linear()
    beta = get_coefficients(make_stack(model), reference={"fuel": "wood"})["coefficient"]
    prediction = beta["(intercept)"] + 2 * beta["rooms"] + 60 * beta["area"] + beta["fuel[oil]"]
    assert beta["fuel[wood]"] == 0
    assert prediction == pytest.approx(model.predict(np.array([[2.0, 60, 1]])).item())


def test_the_slope_of_a_date_is_per_year():
    schema = replace(SCHEMA, columns=(Column("sold", "date"), *SCHEMA.columns[1:]))
    table = get_coefficients(make_stack(make_linear(), schema=schema))
    assert table["coefficient"]["sold (years since 1970)"] == 0.5 * 365.25 * 24 * 3600


def test_links_add_ratios():
    rates = get_coefficients(make_stack(make_linear(), loss=TweedieLoss(1.0)))
    odds = get_coefficients(make_classifier(make_linear()))
    assert rates["rate_ratio"]["rooms"] == odds["odds_ratio"]["rooms"] == np.exp(0.5)


def test_classes_are_contrasted_with_a_reference_class():
    stack = make_classifier(make_linear([1.0, 3.0, -4.0]), "abc")
    table = get_coefficients(stack, reference={"sold": "b"})
    assert table["coefficient"].xs("rooms", level="term").to_dict() == {"a": -1.0, "c": -3.5}


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ({"rooms": 1}, "'rooms', which is not a categorical column"),
        ({"fuel": "oils"}, "no category 'oils'. Did you mean 'oil'"),
    ],
)
def test_an_invalid_reference_is_refused(reference, message):
    with pytest.raises(ValueError, match=message):
        get_coefficients(make_stack(make_linear()), reference=reference)


def test_another_model_type_is_refused():
    with pytest.raises(ValueError, match=r"Only a linear model .* a tree of 5 leaves"):
        get_coefficients(make_stack(make_tree()))
