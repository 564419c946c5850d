"""The estimator classes, by task and by kind of model."""

from pathstack.estimators.base import BaseStack
from pathstack.estimators.forest import StackedForestClassifier, StackedForestRegressor
from pathstack.estimators.linear import StackedLinearClassifier, StackedLinearRegressor
from pathstack.estimators.stack import StackedClassifier, StackedRegressor
from pathstack.estimators.tree import StackedTreeClassifier, StackedTreeRegressor

ESTIMATORS: frozendict[str, frozendict[str, type[BaseStack]]] = frozendict(
    regression=frozendict(
        stack=StackedRegressor,
        tree=StackedTreeRegressor,
        linear=StackedLinearRegressor,
        forest=StackedForestRegressor,
    ),
    classification=frozendict(
        stack=StackedClassifier,
        tree=StackedTreeClassifier,
        linear=StackedLinearClassifier,
        forest=StackedForestClassifier,
    ),
)
