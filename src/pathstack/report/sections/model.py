"""The collapsed model as text, for the model types that have a readable form."""

import math
from functools import singledispatch
from typing import Any

import numpy as np

from pathstack.fitted_stack import FittedStack
from pathstack.inspection.coefficients import (
    RATIO_NAMES,
    Contrast,
    compute_contrasts,
    compute_ratio,
)
from pathstack.inspection.ranking import select_largest
from pathstack.models.base import Model
from pathstack.models.linear import LinearModel, Term
from pathstack.report.blocks import Heading, Paragraph, Preformatted, Table, TextBlock
from pathstack.report.measures import get_ratio_label
from pathstack.report.sections import MAX_LISTED_ROWS, build_omission_note
from pathstack.utils.number_format import format_number


@singledispatch
def build_model_section(model: Model, stack: FittedStack) -> list[TextBlock]:
    """Return the blocks that state `model`; none if its description is all there is to say."""
    return []


@build_model_section.register
def _build_linear_section(model: LinearModel, stack: FittedStack) -> list[TextBlock]:
    if stack.loss.link in RATIO_NAMES:
        return _build_ratio_table(model, stack)
    if stack.classes is not None:  # a weighted mean of probabilities: the members table has it
        return []
    terms = [term for term in model.list_terms(stack.schema) if term.coefficient]
    sizes = model.effect_sizes[[term.column for term in terms]]
    shown = select_largest(sizes, MAX_LISTED_ROWS)
    lines = [f"{stack.target_name} = {model.intercept[0]:.7g}"]
    lines += [_format_term(model, stack, terms[index]) for index in shown]
    omitted = build_omission_note(len(terms) - len(shown), "get_coefficients()")
    return [Heading("Linear model"), Preformatted(lines), *omitted]


def _format_term(model: LinearModel, stack: FittedStack, term: Term) -> str:
    column, name = stack.schema.columns[term.column], term.name
    if term.is_missing_indicator:
        name = f"({name})"
    elif not column.categories:
        if column.kind == "date":
            name += " (in seconds since 1970)"
        if column.missing_count:
            name += f" ({model.fill_values[term.column]:.7g} if missing)"
    return f"  {'-' if term.coefficient < 0 else '+'} {abs(term.coefficient):.7g} * {name}"


def _build_ratio_table(model: LinearModel, stack: FittedStack) -> list[TextBlock]:
    sizes: dict[str | None, float] = {
        None: np.inf,
        **dict(zip(stack.schema.names, model.effect_sizes)),
    }
    terms = [
        (label, contrast)
        for label, contrasts in compute_contrasts(stack, model).items()
        for contrast in contrasts
        if sizes[contrast.column]
    ]
    shown = select_largest([sizes[contrast.column] for _, contrast in terms], MAX_LISTED_ROWS)
    rows = [_format_contrast(*terms[index]) for index in shown]
    return [
        Heading(f"Linear model of {_describe_raw_scale(stack)}"),
        Table(["Term", "Coefficient", get_ratio_label(stack.loss)], rows, "<>>"),
        Paragraph("Ratios are per unit of a numeric column, or against the reference.", "note"),
        *build_omission_note(len(terms) - len(rows), "get_coefficients()"),
    ]


def _format_contrast(class_label: Any, contrast: Contrast) -> list[str]:
    name = contrast.term if class_label is None else f"{class_label}: {contrast.term}"
    if contrast.is_reference:
        return [name, "reference", ""]
    if contrast.column is None:
        return [name, format_number(contrast.coefficient), ""]
    # A ratio close to 1 needs more digits for its distance from 1 to show.
    digits = 2 - math.floor(math.log10(abs(contrast.coefficient) or 1.0))
    ratio = format_number(compute_ratio(contrast.coefficient), min(max(digits, 4), 10))
    return [name, format_number(contrast.coefficient), ratio]


def _describe_raw_scale(stack: FittedStack) -> str:
    """Return what the coefficients of a model with a logit, softmax or log link add up to."""
    if stack.classes is None:
        return f"the log of the {'rate' if stack.uses_exposure else 'mean'} of {stack.target_name}"
    if stack.loss.n_outputs == 1:
        return f"the log odds of {stack.target_name} = {stack.classes[1]}"
    return f"the log odds of each class against {stack.target_name} = {stack.classes[0]}"
