import pytest

import pathstack as ps
from pathstack.cli.model_options import LossOptions, ModelOptions, build_estimator


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (ModelOptions(), ps.StackedRegressor()),
        (
            ModelOptions(preset="fast", time_limit=9.0, cv="3"),
            ps.StackedRegressor(preset="fast", time_limit=9.0, cv=3),
        ),
        (
            ModelOptions("tree", teacher="auto", cv="auto", monotonic_cst=["a=1,b=-1", "c=d=+1"]),
            ps.StackedTreeRegressor(teacher="auto", monotonic_cst={"a": 1, "b": -1, "c=d": 1}),
        ),
        (ModelOptions("tree", criterion="3.5"), ps.StackedTreeRegressor(criterion=3.5)),
        (ModelOptions("tree", criterion="bic"), ps.StackedTreeRegressor(criterion="bic")),
        (ModelOptions("forest", max_features="2"), ps.StackedForestRegressor(max_features=2)),
        (
            ModelOptions("linear", path=["pca, ridge", "lasso"], fit_intercept=False),
            ps.StackedLinearRegressor(path=["pca", "ridge", "lasso"], fit_intercept=False),
        ),
    ],
)
def test_options_become_parameters(options, expected):
    assert repr(build_estimator(options, LossOptions(), "regression", list)) == repr(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (ModelOptions("trees"), "--model must be one of"),
        (ModelOptions("tree", preset="fast"), "--preset does not apply to --model tree"),
        (ModelOptions(monotonic_cst=["age=2"]), "--monotonic takes COLUMN=1 or COLUMN=-1"),
        (ModelOptions(terms=["a,b"]), "--term does not apply to --model stack. Use linear"),
    ],
)
def test_inapplicable_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        build_estimator(options, LossOptions(), "regression", list)


def test_loss_parameter_requires_its_loss():
    with pytest.raises(ValueError, match="--power requires --loss tweedie"):
        LossOptions(power=1.2)
    with pytest.raises(ValueError, match="--quantile requires --loss quantile"):
        LossOptions("poisson", quantile=0.9)
