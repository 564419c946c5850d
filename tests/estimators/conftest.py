"""Fixtures that run a test on each estimator in turn."""

import pytest
from estimators.cases import CLASSIFIERS, CV_REGRESSORS, REGRESSORS, make_mixed_labels
from support import make_mixed_table


@pytest.fixture(params=REGRESSORS)
def make_regressor(request):
    return REGRESSORS[request.param]


@pytest.fixture(params=CV_REGRESSORS)
def make_cv_regressor(request):
    return CV_REGRESSORS[request.param]


@pytest.fixture(params=CLASSIFIERS)
def make_classifier(request):
    return CLASSIFIERS[request.param]


@pytest.fixture(scope="session", params=REGRESSORS)
def fitted_regressor(request):
    """Fitted on the mixed table. Tests must not modify it."""
    return REGRESSORS[request.param]().fit(*make_mixed_table())


@pytest.fixture(scope="session", params=CLASSIFIERS)
def fitted_classifier(request):
    """Fitted on the mixed table with three classes. Tests must not modify it."""
    return CLASSIFIERS[request.param]().fit(*make_mixed_labels())
