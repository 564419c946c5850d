"""One function per released format, which upgrades a stack's document to the next format."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pathstack.models.base import check_consistent

FORMAT_VERSION = 2

type Document = dict[str, Any]


def upgrade_stack(stack: Document, version: int) -> Document:
    check_consistent(type(version) is int and version >= 1, "format")
    for migrate in _MIGRATIONS[version - 1 :]:
        stack = migrate(stack)
    return stack


def _rename_keys(document: Document, **new_keys: str) -> Document:
    return {new_keys.get(key, key): value for key, value in document.items()}


def _migrate_format_1(stack: Document) -> Document:
    """Rename the fields, add the output axis, and record the loss, which was squared error."""
    stack = _rename_keys(stack, target="target_name", scatter="histogram", limits="input_limits")
    schema = _rename_keys(stack["schema"], named="has_names")
    check_consistent(schema.pop("opaque") is False, "columns")
    schema["columns"] = [
        _rename_keys(column, levels="categories", gaps="missing_count")
        for column in schema["columns"]
    ]
    errors = _rename_keys(stack["intervals"], curves="scale_functions")
    errors["scale_functions"] = list(map(_migrate_function_1, errors["scale_functions"]))
    return stack | {
        "loss": {"type": "squared_error"},
        "schema": schema,
        "model": _migrate_model_1(stack["model"]),
        "best": _migrate_model_1(stack["best"]),
        "members": _rename_keys(stack["members"], nested="is_nested"),
        "theory": stack["theory"] and _rename_keys(stack["theory"], uncovered="unmet_assumption"),
        "intervals": {"errors": errors | {"type": "residuals"}},
    }


def _migrate_function_1(function: Document) -> Document:
    return _rename_keys(function, column="feature", gap="missing_value") | {"output": 0}


def _migrate_model_1(model: Document) -> Document:
    model = _rename_keys(model, model="type", offset="intercept")
    model["intercept"] = np.array([float(model["intercept"])])
    per_output: tuple[str, ...] = ()
    match model["type"]:
        case "trees":
            model = _rename_keys(
                model, column="feature", gaps_left="missing_go_to_left", lookup="category_offset",
                scores="category_scores", rows="node_weight", overlap="redundancy",
            )  # fmt: skip
            model["first_output"] = np.zeros(len(model["redundancy"]), dtype=np.int32)
            per_output = ("value",)
        case "linear":
            model = _rename_keys(
                model, slopes="coefficients", fills="fill_values", gap_effects="missing_effects",
                starts="category_offsets", effects="category_effects", moves="effect_sizes",
            )  # fmt: skip
            per_output = ("coefficients", "missing_effects", "category_effects")
        case "kernel":
            model = _rename_keys(
                model, landmarks="centers", centre="feature_means", factors="nominal_indices",
                mismatch="mismatch_penalty", heights="dual_coef",
            )  # fmt: skip
            model["feature_limits"] = None
            per_output = ("dual_coef",)
        case "curves":
            model["type"] = "additive"
            model["functions"] = list(map(_migrate_function_1, model.pop("curves")))
        case "sum":
            model["parts"] = list(map(_migrate_model_1, model["parts"]))
    return model | {key: model[key].reshape(-1, 1) for key in per_output}


_MIGRATIONS: tuple[Callable[[Document], Document], ...] = (_migrate_format_1,)
