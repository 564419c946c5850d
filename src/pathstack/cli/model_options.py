"""The options that select and configure the estimator."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Annotated, Any

from pathstack.cli.options import make_option
lazy from pathstack.estimators.registry import ESTIMATORS
lazy from pathstack.utils.validation import check_choice

type NameResolver = Callable[[list[str]], list[str]]

_FLAG_BY_PARAMETER = frozendict(terms="term", fit_intercept="intercept", monotonic_cst="monotonic")
_MONOTONIC_ITEM = re.compile(r"(.+?)=\s*([-+]?1|0)\s*(?:,|$)", re.DOTALL)


@dataclass(frozen=True)
class LossOptions:
    """The options of regression. None is the estimator's default."""

    loss: Annotated[
        str | None,
        make_option("NAME", "squared_error (the default), poisson, gamma, tweedie or quantile."),
    ] = None
    power: Annotated[
        float | None, make_option("NUMBER", "For tweedie: from 1 to 2. Default: 1.5.")
    ] = None
    quantile: Annotated[
        float | None, make_option("NUMBER", "For quantile: between 0 and 1. Default: 0.5.")
    ] = None
    bounds: Annotated[
        tuple[float, float] | None,
        make_option("LOW HIGH", "Limits on predictions and intervals; -inf and inf for none."),
    ] = None

    def __post_init__(self) -> None:
        if self.power is not None and self.loss != "tweedie":
            raise ValueError("--power requires --loss tweedie.")
        if self.quantile is not None and self.loss != "quantile":
            raise ValueError("--quantile requires --loss quantile.")

    def get_parameters(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


@dataclass(frozen=True)
class ModelOptions:
    """Estimator parameters, apart from `model`, `task` and `time`. None is the default."""

    model: Annotated[str, make_option("KIND", "stack (the default), tree, linear or forest.")] = (
        "stack"
    )
    task: Annotated[
        str, make_option("NAME", "regression, classification, or auto: classify a text target.")
    ] = "auto"
    time: Annotated[
        str | None, make_option("COLUMN", "Folds train on the past, by this date or number.")
    ] = None
    cv: Annotated[
        str | None, make_option("N", "A number of shuffled folds, or auto (the default).")
    ] = None
    monotonic_cst: Annotated[
        list[str] | None,
        make_option("COLUMN=1", "1: never decreasing in it; -1: never increasing.", "--monotonic"),
    ] = None
    preset: Annotated[str | None, make_option("NAME", "Stack: fast, default or best.")] = None
    time_limit: Annotated[
        float | None, make_option("SECONDS", "Stack: return the best stack found by then.")
    ] = None
    constraint: Annotated[
        str | None, make_option("NAME", "On the weights: nonnegative, simplex or ridge.")
    ] = None
    criterion: Annotated[
        str | None, make_option("NAME", "Tree, linear: cv, aic, bic or a number.")
    ] = None
    max_leaf_nodes: Annotated[
        int | None, make_option("N", "Tree, forest: the maximum leaf count of a tree.")
    ] = None
    min_samples_leaf: Annotated[
        int | None, make_option("N", "Tree, forest: the minimum row count of a leaf.")
    ] = None
    max_depth: Annotated[int | None, make_option("N", "Tree: the maximum depth.")] = None
    shrink: Annotated[
        bool | None,
        make_option(None, "Tree: also stack shrunken trees (the default).", "--shrink/--no-shrink"),
    ] = None
    teacher: Annotated[
        str | None, make_option("auto", "Tree: distil the default stack into the tree.")
    ] = None
    n_estimators: Annotated[int | None, make_option("N", "Forest: trees per candidate.")] = None
    max_features: Annotated[
        str | None, make_option("N", "Forest: columns per split; a count, a fraction or sqrt.")
    ] = None
    path: Annotated[
        list[str] | None,
        make_option(
            "PATHS", "Linear: ordered, pca, forward, random_forward, backward, ridge, lasso."
        ),
    ] = None
    force: Annotated[
        list[str] | None, make_option("COLUMNS", "Linear: always include these, unshrunk.")
    ] = None
    terms: Annotated[
        list[str] | None,
        make_option("A,B", "Linear: columns that enter together. Repeatable.", "--term"),
    ] = None
    min_step: Annotated[
        int | None, make_option("N", "Linear: the minimum degrees of freedom per step.")
    ] = None
    noise_variance: Annotated[
        float | None, make_option("NUMBER", "Linear: the noise variance, if known.")
    ] = None
    fit_intercept: Annotated[
        bool | None,
        make_option(None, "Linear: fit an intercept (the default).", "--intercept/--no-intercept"),
    ] = None
    n_jobs: Annotated[
        int | None, make_option("N", "Threads. Default: all cores.", "--jobs", "--n-jobs")
    ] = None
    random_state: Annotated[
        int | None, make_option("N", "Default: 0.", "--seed", "--random-state")
    ] = None


def build_estimator(
    options: ModelOptions, loss_options: LossOptions, task: str, resolve_names: NameResolver
) -> Any:
    """Return the unfitted estimator. `resolve_names` maps typed column names to the header's."""
    classes = ESTIMATORS[task]
    check_choice("--model", options.model, list(classes))
    estimator = classes[options.model]()
    parameters = loss_options.get_parameters() | {
        name: value
        for name, value in asdict(options).items()
        if value is not None and name not in ("model", "task", "time")
    }
    for name in sorted(parameters.keys() - estimator.get_params().keys()):
        kinds = [kind for kind, class_ in classes.items() if name in class_().get_params()]
        flag = _FLAG_BY_PARAMETER.get(name, name).replace("_", "-")
        if not kinds:
            raise ValueError(f"--{flag} does not apply to {task}.")
        raise ValueError(
            f"--{flag} does not apply to --model {options.model}. Use {' or '.join(kinds)}."
        )
    for name in parameters.keys() & {"criterion", "cv", "max_features"}:
        parameters[name] = _parse_number_or_name(parameters[name])
    if options.path:
        parameters["path"] = [name.strip() for names in options.path for name in names.split(",")]
    if options.force:
        parameters["force"] = resolve_names(options.force)
    if options.terms:
        parameters["terms"] = [resolve_names([term]) for term in options.terms]
    if options.monotonic_cst:
        parameters["monotonic_cst"] = _parse_monotonic(options.monotonic_cst, resolve_names)
    return estimator.set_params(**parameters)


def _parse_monotonic(arguments: list[str], resolve_names: NameResolver) -> dict[str, int]:
    """Parse arguments such as "age=1" and "age=1,size=-1"."""
    directions: dict[str, int] = {}
    for argument in arguments:
        if not argument or _MONOTONIC_ITEM.sub("", argument):
            raise ValueError(f"--monotonic takes COLUMN=1 or COLUMN=-1; got {argument!r}.")
        for names, direction in _MONOTONIC_ITEM.findall(argument):
            directions |= dict.fromkeys(resolve_names([names]), int(direction))
    return directions


def _parse_number_or_name(text: str) -> int | float | str:
    with suppress(ValueError):
        return int(text) if text.isdigit() else float(text)
    return text
