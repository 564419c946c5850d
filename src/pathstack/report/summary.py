"""`Summary`: the result of an estimator's `summary()`."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from functools import singledispatch
from typing import Any

import numpy as np

from pathstack.fitted_stack import FittedStack
from pathstack.inspection.coefficients import RATIO_NAMES, compute_contrasts, compute_ratio
from pathstack.models.base import Model
from pathstack.models.linear import LinearModel
from pathstack.report.blocks import TextBlock
from pathstack.report.document import Document, to_json_value
from pathstack.report.evaluation import Evaluation, evaluate_stack
from pathstack.report.members import format_member_name
from pathstack.report.sections.accuracy import build_confusion_matrix, build_overview
from pathstack.report.sections.data import build_notes, list_notes
from pathstack.report.sections.method import build_method_sections
from pathstack.report.sections.model import build_model_section
from pathstack.results import Theory
from pathstack.utils.atomic_write import open_atomic
lazy from pathstack.report.page import render_page


class Summary(Document):
    """A fitted stack's accuracy, its comparison with other models, and its members.

    Attributes
    ----------
    scores : Scores
        The mean losses of the stack, the best single member and the baseline.
    verdict : str
        How the stack compares with the model that would otherwise have been picked.

    Examples
    --------
    >>> summary = estimator.summary()  # doctest: +SKIP
    >>> summary.to_dict()["metrics"]["rmse"]  # doctest: +SKIP
    """

    def __init__(self, stack: FittedStack) -> None:
        self.stack, self.scores = stack, stack.scores

    def to_dict(self) -> dict[str, Any]:
        """Return the same content as JSON values. An unknown number is None."""
        stack = self.stack
        content = {
            "title": stack.title,
            "target": stack.target_name,
            "rows": stack.n_rows,
            **self._export_evaluation(),
            **_export_classification(stack),
            "model": stack.model.describe_size(),
            "best_single": format_member_name(stack, stack.best_member),
            "members": _export_members(stack),
            "columns": _export_columns(stack),
            "theory": stack.theory and _export_theory(stack.theory),
            "notes": list_notes(stack),
            **_export_model(stack.model, stack),
        }
        return dict(to_json_value(content))

    def write_report(
        self, path: str | os.PathLike[str], *, notes: Sequence[str] = (), X: Any = None
    ) -> None:
        """Write one self-contained HTML page.

        Parameters
        ----------
        notes : sequence of str
            Added to the section on the data.
        X : data frame or array of shape (n_rows, n_columns), default=None
            The rows for the partial dependence and contribution plots. None means the model's
            summary rows.
        """
        page = render_page(self.stack, notes, X)
        with open_atomic(path) as stream:
            stream.write(page.encode())

    def _get_evaluation(self) -> Evaluation:
        return evaluate_stack(self.stack)

    def _build_blocks(self) -> list[TextBlock]:
        stack = self.stack
        return [
            *build_overview(stack),
            *build_notes(stack),
            *build_confusion_matrix(stack),
            *build_model_section(stack.model, stack),
            *build_method_sections(stack),
        ]


def _export_members(stack: FittedStack) -> list[dict[str, Any]]:
    return [
        {
            "path": stack.members.path[member],
            "member": stack.members.label[member],
            "error": stack.errors[member],
            "weight": stack.weights[member],
        }
        for member in np.flatnonzero(stack.weights)
    ]


def _export_columns(stack: FittedStack) -> list[dict[str, Any]]:
    """The keys "levels" and "gaps" are public: they count categories and missing values."""
    return [
        {
            "name": column.name,
            "kind": column.kind,
            "levels": len(column.categories),
            "gaps": column.missing_count,
        }
        for column in stack.schema.input_columns
    ]


def _export_theory(theory: Theory) -> dict[str, Any]:
    content = asdict(theory)
    content["uncovered"] = content.pop("unmet_assumption")
    return content


def _export_classification(stack: FittedStack) -> dict[str, Any]:
    if stack.classes is None or stack.classification is None:
        return {}
    return {
        "classes": stack.classes.tolist(),
        "confusion": stack.classification.confusion.tolist(),
        "calibration": [
            {"predicted": predicted, "observed": observed, "weight": weight}
            for predicted, observed, weight in stack.classification.calibration.tolist()
        ],
    }


@singledispatch
def _export_model(model: Model, stack: FittedStack) -> dict[str, Any]:
    return {}


@_export_model.register
def _export_linear_model(model: LinearModel, stack: FittedStack) -> dict[str, Any]:
    """With more than two classes, each entry maps the classes to their values."""
    coefficients = [
        {term.name: term.coefficient for term in model.list_terms(stack.schema, output)}
        for output in range(model.n_outputs)
    ]
    content: dict[str, Any] = {"intercept": model.intercept[0], "coefficients": coefficients[0]}
    if stack.classes is not None and model.n_outputs > 1:
        labels = list(map(str, stack.classes))
        content["intercept"] = dict(zip(labels, model.intercept))
        content["coefficients"] = dict(zip(labels, coefficients))
    if ratio_name := RATIO_NAMES.get(stack.loss.link):
        ratios = {
            str(label): {each.term: compute_ratio(each.coefficient) for each in contrasts[1:]}
            for label, contrasts in compute_contrasts(stack, model).items()
        }
        content[f"{ratio_name}s"] = ratios if model.n_outputs > 1 else ratios.popitem()[1]
    return content
