"""How accurate the model is, how that was validated, and how it compares with other models."""

import math
from collections.abc import Mapping
from typing import cast

import numpy as np

from pathstack.fitted_stack import FittedStack
from pathstack.losses.base import Loss
from pathstack.losses.quantile import QuantileLoss
from pathstack.report.blocks import Heading, Paragraph, Table, TextBlock
from pathstack.report.evaluation import Evaluation, evaluate_stack
from pathstack.report.measures import capitalize_first, format_error, get_loss_name
from pathstack.report.members import format_member_name
from pathstack.report.verdict import BEST_SINGLE_NAME, compare_errors, format_verdict
from pathstack.results import Validation
from pathstack.utils.messages import format_count
from pathstack.utils.number_format import format_number

_MAX_CONFUSION_CLASSES = 10


def build_overview(stack: FittedStack) -> list[TextBlock]:
    """Return the title, the accuracy and the comparison."""
    evaluation = evaluate_stack(stack)
    return [
        build_title(stack.title, stack.target_name, stack.n_rows),
        *build_accuracy(evaluation),
        *build_comparison(evaluation, _describe_models(stack, evaluation)),
    ]


def build_title(title: str, target_name: str, row_count: int) -> Heading:
    return Heading(f"{title} for {target_name}, on {format_count(row_count, 'row')}", level=1)


def build_accuracy(evaluation: Evaluation) -> list[TextBlock]:
    """Return the stack's measures, and how they were validated."""
    validation, sentences = evaluation.validation, [f"Validation: {evaluation.scores.method}."]
    if validation is not None:
        sentences += [validation.reason, _format_secondary_error(evaluation.loss, validation)]
    return [
        Paragraph(_format_measures(evaluation), "accuracy"),
        Paragraph(" ".join(filter(None, sentences))),
    ]


def _format_secondary_error(loss: Loss, validation: Validation) -> str:
    """With dependent rows, return the error for new rows that resemble the training rows."""
    if not math.isnan(validation.grouped_error):
        case, error = "new groups within the training period", validation.grouped_error
    elif not math.isnan(validation.shuffled_error):
        rows = "within the training period" if validation.scheme == "time" else "of known groups"
        case, error = f"new rows {rows} (shuffled folds)", validation.shuffled_error
    else:
        return ""
    return f"For {case}, expect {format_error(loss, error)} instead."


def _format_measures(evaluation: Evaluation) -> str:
    loss, metrics, error = evaluation.loss, evaluation.metrics, evaluation.scores.stack
    formats = {"mae": "MAE {}", "auc": "AUC {:.3f}", "accuracy": "accuracy {:.1%}"}
    if "coverage" in metrics:  # a quantile is not meant to be close to the target
        del formats["mae"]
    measures = [capitalize_first(format_error(loss, error))]
    for key, template in formats.items():
        if math.isfinite(value := metrics.get(key, math.nan)):
            measures.append(template.format(format_number(value) if key == "mae" else value))
    if not math.isnan(score := evaluation.compute_score(error)):
        measures.append(f"{evaluation.score_name} {score:z.3f}")
    text = f"{', '.join(measures)}."
    if "coverage" in metrics:
        text += (
            f" Coverage: {metrics['coverage']:.1%} of the targets are at or below the prediction, "
            f"for quantile {cast(QuantileLoss, loss).quantile:g}."
        )
    if metrics.get("actual_total"):
        actual, predicted = metrics["actual_total"], metrics["predicted_total"]
        text += (
            f" Predicted total {format_number(predicted)} against actual total "
            f"{format_number(actual)} ({predicted / actual - 1:+z.1%})."
        )
    return text


def build_comparison(
    evaluation: Evaluation, descriptions: Mapping[str, str] = frozendict()
) -> list[TextBlock]:
    """Return the verdict and a table of the models.

    `descriptions` is empty, or describes the models "stack", "reference", "best" and "baseline",
    and names the best single "member".
    """
    scores, reference = evaluation.scores, evaluation.reference
    is_mean = evaluation.baseline_name == "mean"
    models = {"stack": ("Stack", scores.stack)}
    if reference is not None:
        name = capitalize_first(evaluation.reference_name.removeprefix("the "))
        models["reference"] = (name, reference.error)
    models["best"] = ("Best single", scores.best)
    models["baseline"] = ("Mean" if is_mean else "Baseline", scores.base)

    columns = {"": [name for name, _ in models.values()]}
    errors = [error for _, error in models.values()]
    if evaluation.loss.is_least_squares:
        columns["RMSE"] = [format_number(math.sqrt(error)) for error in errors]
    columns[capitalize_first(get_loss_name(evaluation.loss))] = list(map(format_number, errors))
    if scores.base:
        columns[evaluation.score_name] = [f"{evaluation.compute_score(e):z.3f}" for e in errors]
    alignments = "<".ljust(len(columns), ">")
    if descriptions:
        columns["Model"], alignments = [descriptions[key] for key in models], f"{alignments}<"
    blocks: list[TextBlock] = [
        Paragraph(format_verdict(evaluation), "verdict"),
        Table(list(columns), list(zip(*columns.values())), alignments),
    ]
    notes = [f'The best single member is "{descriptions["member"]}".'] if descriptions else []
    if reference is not None and not (evaluation.is_baseline or math.isnan(scores.stack_vs_best)):
        name = "this member" if notes else BEST_SINGLE_NAME
        _, evidence = compare_errors(evaluation, name, scores.best, scores.stack_vs_best)
        notes.append(f"{capitalize_first(evidence)}.")
    return [*blocks, Paragraph(" ".join(notes), "note")] if notes else blocks


def _describe_models(stack: FittedStack, evaluation: Evaluation) -> dict[str, str]:
    descriptions = {
        "stack": stack.model.describe_size(),
        "best": stack.best.describe_size(),
        "member": format_member_name(stack, stack.best_member),
        "baseline": "a constant" if evaluation.has_constant_baseline else evaluation.baseline_name,
    }
    if stack.reference is not None:
        descriptions["reference"] = stack.members.label[stack.reference.member]
    return descriptions


def build_confusion_matrix(stack: FittedStack) -> list[TextBlock]:
    if stack.classification is None or stack.classes is None:
        return []
    labels, confusion = list(map(str, stack.classes)), stack.classification.confusion
    if len(labels) > _MAX_CONFUSION_CLASSES:
        return []
    rows = [[label, *(f"{n:,.0f}" for n in row)] for label, row in zip(labels, np.round(confusion))]
    return [
        Heading("Confusion matrix (out-of-fold; rows are actual, columns are predicted)"),
        Table(["", *labels], rows, "<".ljust(len(labels) + 1, ">")),
    ]
