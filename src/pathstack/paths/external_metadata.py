"""Passing sample weights and groups to an external estimator, with or without metadata routing."""

import inspect
from contextlib import suppress
from typing import Any

from sklearn import config_context, get_config
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter


def fit_with_metadata(estimator: Any, X: Any, y: Any, metadata: dict[str, Any]) -> None:
    """Fit `estimator` in place. `metadata` may contain `sample_weight` and `groups`.

    Weights must reach the final estimator, unless it declines them with `set_fit_request`.
    Groups are passed on only where they can be used.
    """
    if metadata and get_config()["enable_metadata_routing"]:
        requested = get_routing_for_object(estimator).consumes("fit", list(metadata))
        if requested and requested >= metadata.keys() - {"groups"}:
            with suppress(UnsetMetadataPassedError):  # a step has no request: see below
                estimator.fit(X, y, **{name: metadata[name] for name in requested})
                return
    keywords = {name: _find_fit_keyword(estimator, name) for name in metadata}
    arguments = {keyword: metadata[name] for name, keyword in keywords.items() if keyword}
    splitters = {}
    if "groups" in metadata and not keywords["groups"]:
        splitters = _find_group_splitters(estimator)
    # Without routing, estimators such as LassoCV cannot pass groups to their splitter.
    splits = {key: list(cv.split(X, y, metadata["groups"])) for key, cv in splitters.items()}
    with config_context(enable_metadata_routing=False):
        estimator.set_params(**splits).fit(X, y, **arguments)
    estimator.set_params(**splitters)


def _find_fit_keyword(estimator: Any, name: str) -> str | None:
    """Return the keyword of `fit` that delivers `name`, or None if it must not be passed."""
    if isinstance(estimator, Pipeline):
        step_name, final_step = estimator.steps[-1]
        keyword = _find_fit_keyword(final_step, name)
        return keyword and f"{step_name}__{keyword}"
    if has_fit_parameter(estimator, name):
        return None if _declines_metadata(estimator, name) else name
    if name == "groups":
        return None
    if inspect.getfullargspec(inspect.unwrap(estimator.fit)).varkw is None:
        raise TypeError(
            f"{type(estimator).__name__}.fit takes no sample_weight, but the rows have weights"
        )
    wrapped = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    if wrapped is not None:
        return _find_fit_keyword(wrapped, name)
    children = [child for _, child in getattr(estimator, "estimators", ())]
    return None if any(_declines_metadata(child, name) for child in children) else name


def _declines_metadata(estimator: Any, name: str) -> bool:
    request = getattr(get_routing_for_object(estimator), "fit", None)
    return request is not None and request.requests.get(name) is False


def _find_group_splitters(estimator: Any) -> dict[str, Any]:
    """Return the outermost `cv` parameters that need groups. Inner ones split other rows."""
    parameters = estimator.get_params()
    prefixes = [key.removesuffix("cv") for key in parameters if key.rpartition("__")[2] == "cv"]
    keys = [
        f"{prefix}cv"
        for prefix in prefixes
        if not any(prefix != other and prefix.startswith(other) for other in prefixes)
    ]
    return {
        key: parameters[key]
        for key in keys
        if get_routing_for_object(parameters[key]).consumes("split", ["groups"])
    }
