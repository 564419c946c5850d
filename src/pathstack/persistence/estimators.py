"""`save` and `load`: a fitted estimator or blend, to a model file and back."""

import json
import numbers
from collections.abc import Mapping
from typing import Any

from pathstack.estimators.base import BaseClassifier, BaseStack
from pathstack.estimators.blending import Blend, build_blend
from pathstack.estimators.registry import ESTIMATORS
from pathstack.estimators.views import FittedStackMixin
from pathstack.persistence import archive

_CLASSES = frozendict(
    {cls.__name__: cls for kinds in ESTIMATORS.values() for cls in kinds.values()}
)


def save(model: Any, path: archive.FilePath) -> None:
    """Write a fitted model to one file, without pickle.

    Parameters
    ----------
    model : fitted estimator or blend
        A stack with another library's estimator as a member is refused: pickle it instead.
    path : str or path-like
        If writing fails, an existing file is left unchanged.

    Examples
    --------
    >>> ps.save(ps.StackedTreeRegressor().fit(X, y), "tree.pathstack")
    """
    if not isinstance(model, FittedStackMixin):
        raise TypeError(f"save takes a pathstack estimator or blend; got {type(model).__name__}.")
    stack = model._get_fitted_stack()
    description = None if isinstance(model, Blend) else _describe_estimator(model)
    if stack.model.needs_table or stack.best.needs_table:
        raise ValueError(
            "A member with its own options for the stack, such as cv, loss or monotonic_cst, is a "
            "nested estimator, which a model file cannot hold. Use pickle or joblib.dump."
        )
    if stack.classes is not None and stack.classes.dtype.kind in "mM":
        raise ValueError(
            f"The class labels have dtype {stack.classes.dtype}, which a model file cannot hold. "
            "Convert y to text and fit again, or use pickle or joblib.dump."
        )
    archive.write_archive(stack, description, path)


def load(path: archive.FilePath) -> Any:
    """Read a file that `save` wrote. The file is validated, and runs no code.

    Parameters
    ----------
    path : str or path-like

    Returns
    -------
    fitted estimator or blend

    Examples
    --------
    >>> ps.save(ps.StackedTreeRegressor(max_depth=3).fit(X, y), "tree.pathstack")
    >>> ps.load("tree.pathstack")
    StackedTreeRegressor(max_depth=3)
    """
    stack, description = archive.read_archive(path)
    if description is None:
        return build_blend(stack)
    try:
        model = _build_estimator(description)
        if isinstance(model, BaseClassifier) == (stack.classes is None):
            raise TypeError("the estimator's task differs from the model's")
        model._set_stack(stack)
    except (AttributeError, LookupError, RecursionError, TypeError) as error:
        raise archive.make_corruption_error(path, error) from None
    return model


def _describe_estimator(estimator: Any, name: str = "") -> Any:
    """Return the class name and the options of `estimator` as JSON values."""
    if isinstance(estimator, str):  # "drop"
        return estimator
    if not isinstance(estimator, BaseStack):
        raise ValueError(
            f"Member {name!r} is a {type(estimator).__name__}, which a model file cannot hold. "
            "Use pickle or joblib.dump for this stack."
        )
    cls = next(base for base in type(estimator).__mro__ if base in _CLASSES.values())
    options = {key: getattr(estimator, key) for key in cls().get_params(deep=False)}
    if options.get("estimators"):
        options["estimators"] = [
            (key, _describe_estimator(member, key)) for key, member in options["estimators"]
        ]
    for key in ("cv", "teacher"):  # objects that only a refit would need
        if not isinstance(options.get(key), numbers.Integral | str | None):
            options[key] = f"<{type(options[key]).__name__}, not saved>"
    options = {key: _stringify_keys(value) for key, value in options.items()}
    text = json.dumps(options, default=_convert_to_json)
    return {"class": cls.__name__, "options": json.loads(text, parse_constant=lambda _: None)}


def _stringify_keys(option: Any) -> Any:
    """A mapping's keys are names, which may be NumPy integers or tuples. JSON has only strings."""
    if isinstance(option, Mapping):
        return {str(key): value for key, value in option.items()}
    return option


def _convert_to_json(option: Any) -> Any:
    """Convert arrays and other iterables to lists, and a random generator to None."""
    if hasattr(option, "tolist"):
        return option.tolist()
    return list(option) if hasattr(option, "__iter__") else None


def _build_estimator(description: Any) -> Any:
    if description == "drop":
        return description
    estimator = _CLASSES[description["class"]](**description["options"])
    if members := getattr(estimator, "estimators", None):
        estimator.set_params(estimators=[(name, _build_estimator(each)) for name, each in members])
    return estimator
