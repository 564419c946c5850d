"""Stacked regression: where you would pick one model from a path, stack the path."""

# The imports are lazy so that the command line starts without scikit-learn or numba.
lazy from pathstack.estimators.assessment import assess
lazy from pathstack.estimators.blending import blend
lazy from pathstack.estimators.forest import StackedForestClassifier, StackedForestRegressor
lazy from pathstack.estimators.linear import StackedLinearClassifier, StackedLinearRegressor
lazy from pathstack.estimators.stack import StackedClassifier, StackedRegressor
lazy from pathstack.estimators.tree import StackedTreeClassifier, StackedTreeRegressor
lazy from pathstack.export.sql import to_sql
lazy from pathstack.persistence.estimators import load, save
lazy from pathstack.solvers.nested import nested_weights

__version__ = "0.2.0.dev0"

__all__ = [
    "StackedClassifier",
    "StackedForestClassifier",
    "StackedForestRegressor",
    "StackedLinearClassifier",
    "StackedLinearRegressor",
    "StackedRegressor",
    "StackedTreeClassifier",
    "StackedTreeRegressor",
    "assess",
    "blend",
    "load",
    "nested_weights",
    "save",
    "to_sql",
]
